"""`simrobot go2 host` and `simrobot go2 run`: the two ends of Unitree's SDK2."""

from __future__ import annotations

import signal
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import click

from simrobot.errors import SimRobotError, UnsupportedError
from simrobot.hooks import AdapterEntry, hookimpl
from simrobot.plugins import registry
from simrobot_go2.cli.options import Number

_DOMAIN = click.IntRange(0, 232)
_ROBOT = "go2-sdk2"
_BLIND = ("hybrid", "mpc", "rl", "statue")

_policy_option = click.option("--policy", type=Path, metavar="FILE", help="A policy file or description.")
_cyclone_option = click.option(
    "--new-cyclone",
    is_flag=True,
    help="For a peer on Cyclone DDS 11. This crashes any peer on 0.10.2, the version that Unitree pins.",
)


def _require_extra() -> None:
    if not find_spec("cyclonedds"):
        raise UnsupportedError("This needs cyclonedds; install this package's extra [sdk2].")


@click.command()
@click.option("--scene", default="floor", help="Where the robot stands: a name from `simrobot plugins`, or a file.")
@click.option("--controller", default="hybrid", metavar="NAME", help="What stands and walks in sport mode.")
@_policy_option
@click.option("--domain", type=_DOMAIN, metavar="N", help="Serve only this DDS domain.  [default: 0 and 1]")
@click.option("--lockstep", is_flag=True, help="At the low level, take one step for each command, and wait for it.")
@_cyclone_option
@click.option("--port", type=click.IntRange(0, 2**16 - 1), default=0, help="The page's port; 0 takes any free one.")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
def host(
    scene: str,
    controller: str,
    policy: Path | None,
    domain: int | None,
    lockstep: bool,
    new_cyclone: bool,
    port: int,
    browser: bool,
) -> int | None:
    """Run a Go2 that programs written with Unitree's SDK2 can drive, on the interface `lo` only."""
    _require_extra()
    from simrobot.robots import World
    from simrobot_go2.host.drivers import open_drivers
    from simrobot_go2.host.loop import Host
    from simrobot_go2.sdk2.network import Network
    from simrobot_go2.simulation import Setup

    serve = registry().command("serve")
    controllers = Setup(controller, policy).make_controller(), Setup("rl").make_controller()
    descriptor = open_drivers(scene).adapter.describe()
    domains = [0, 1] if domain is None else [domain]
    networks = [Network(number, has_uint8=new_cyclone) for number in domains]
    owner = Host(descriptor, networks, *controllers, lockstep=lockstep)

    def make() -> World:
        return replace(open_drivers(scene), owner=owner.run)

    # The bridge runs in this process, and no other knows of this robot.
    entry = AdapterEntry(_ROBOT, "The Go2 that SDK2 programs drive", make)
    registry().register(SimpleNamespace(simrobot_adapters=hookimpl(lambda: [entry])), _ROBOT)
    calls = " or ".join(f'ChannelFactoryInitialize({number}, "lo")' for number in domains)
    print(f"SDK2 programs reach this robot with {calls}.")
    return serve.main([_ROBOT, "--lockstep", f"--port={port}", "--browser" if browser else "--no-browser"])


@click.command()
@click.option("--controller", required=True, metavar="NAME", help="Any blind one that `simrobot plugins` lists.")
@_policy_option
@click.option("--interface", required=True, metavar="NAME", help="The robot's network interface; `lo` for the host.")
@click.option("--domain", type=_DOMAIN, default=0, metavar="N", help="The DDS domain.")
@click.option(
    "--stale-after", type=Number(0.01, 10), default=0.1, metavar="SECONDS", help="Damp when no state comes for so long."
)
@_cyclone_option
def run(
    controller: str, policy: Path | None, interface: str, domain: int, stale_after: float, new_cyclone: bool
) -> None:
    """Run a controller as a low-level SDK2 client. It has been tested against `go2 host`, and never on hardware."""
    _require_extra()
    from simrobot_go2.scorecard.blindness import check_blindness
    from simrobot_go2.sdk2.client import Client
    from simrobot_go2.sdk2.network import LOOPBACK, Network, check_interface
    from simrobot_go2.simulation import Setup

    check_interface(interface)
    setup = Setup(controller, policy)
    made = setup.make_controller()
    if policy or controller not in _BLIND:
        print("Checking in simulation that the controller is blind.", flush=True)
        if not (blindness := check_blindness(setup, seed=0)).blind:
            raise SimRobotError(f"A Go2 cannot run a controller that is not shown to be blind. {blindness.reason}")
    if interface != LOOPBACK:
        warning = f"{interface} may lead to a real robot, and this program has never been tried on one. Go on?"
        if not click.confirm(warning):
            raise SimRobotError("Nothing was sent. To drive `simrobot go2 host`, use --interface lo.")
    for number in (signal.SIGTERM, signal.SIGHUP):  # These too must end in damping.
        signal.signal(number, signal.default_int_handler)
    network = Network(domain, interface, has_uint8=new_cyclone)
    Client(network, stale_after, lambda message: print(message, flush=True)).run(made)
