"""`simrobot go2`. Each subcommand is a `main(argv)` in a module that is imported on use."""

import argparse

from simrobot.hooks import lazy

_SUBCOMMANDS: dict[str, tuple[str, str]] = {
    "push": ("Run the push-recovery benchmark", "simrobot_go2.cli.push:main"),
    "walk": ("Measure tracking, foot slip and cost of transport", "simrobot_go2.cli.walk:main"),
    "video": ("Film a scripted run", "simrobot_go2.cli.video:main"),
    "train": ("Train a policy with PPO", "simrobot_go2.cli.train:train"),
    "demos": ("Record the MPC, for cloning and training", "simrobot_go2.cli.train:demos"),
    "clone": ("Clone the MPC into a network", "simrobot_go2.cli.train:clone"),
}


def main(argv: list[str]) -> int | None:
    parser = argparse.ArgumentParser(
        prog="simrobot go2",
        description="Benchmark, film and train the Go2's controllers.",
        epilog="subcommands:\n" + "\n".join(f"  {name:<8} {summary}" for name, (summary, _) in _SUBCOMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("subcommand", choices=_SUBCOMMANDS, metavar="subcommand", help="one of those below")
    parser.add_argument("args", nargs=argparse.REMAINDER, help="see simrobot go2 SUBCOMMAND --help")
    args = parser.parse_args(argv)
    status: int | None = lazy(_SUBCOMMANDS[args.subcommand][1])(args.args)
    return status
