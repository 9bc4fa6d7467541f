"""The plugin. Every `simrobot` command imports this module, so the cart itself is named and not imported."""

from simrobot.hooks import AdapterEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_adapters() -> list[AdapterEntry]:
    return [AdapterEntry("unicycle", "A cart that drives and turns", lazy("simrobot_unicycle.cart:Cart"))]
