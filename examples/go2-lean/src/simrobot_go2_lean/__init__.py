"""The plugin. Every `simrobot` command imports this module, so the controller itself is named and not imported."""

from simrobot.hooks import ControllerEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_controllers() -> list[ControllerEntry]:
    return [ControllerEntry("lean", "Stands, and leans against a push", "go2", lazy("simrobot_go2_lean.lean:Lean"))]
