"""What this package offers to simrobot."""

from pathlib import Path

from simrobot.commands import command_entry
from simrobot.hooks import CommandEntry, ControllerEntry, ProfileEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1
_HERE = Path(__file__).parent


@hookimpl
def simrobot_profiles() -> list[ProfileEntry]:
    build, cad = lazy("simrobot_go2.plant:build"), lazy("simrobot_go2.cad:swap_in")
    return [ProfileEntry("go2", "Unitree's Go2 quadruped", _HERE / "go2-v1.json", build, cad, scene="floor")]


@hookimpl
def simrobot_controllers() -> list[ControllerEntry]:
    return [
        ControllerEntry("statue", "Only holds the home pose", "go2", lazy("simrobot_go2.controllers.statue:Statue")),
        ControllerEntry(
            "mpc", "Convex model-predictive control", "go2", lazy("simrobot_go2.controllers.mpc.controller:Mpc")
        ),
        ControllerEntry(
            "hybrid", "MPC on the level, and RL elsewhere", "go2", lazy("simrobot_go2.controllers.hybrid:Hybrid")
        ),
        ControllerEntry(
            "rl",
            "A policy learned with PPO",
            "go2",
            lazy("simrobot_go2.controllers.rl:Policy"),
            _HERE / "controllers" / "policy.onnx",
            preferred=True,
        ),
    ]


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [command_entry("go2", "Benchmark, film and train the Go2's controllers", "simrobot_go2.cli.main:go2")]
