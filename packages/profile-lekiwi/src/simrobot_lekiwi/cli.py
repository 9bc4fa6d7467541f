"""`simrobot lekiwi SUBCOMMAND`. Each subcommand is imported only when it runs."""

import argparse

from simrobot.commands import command_entry
from simrobot.hooks import CommandEntry, lazy

SUBCOMMANDS = [
    CommandEntry("expert", "Let a scripted expert solve a task", lazy("simrobot_lekiwi.tasks.cli:main")),
    CommandEntry("measure", "Rebuild the links from the URDF", lazy("simrobot_lekiwi.generator.cli:measure")),
    CommandEntry("collisions", "Rebuild the collision hulls", lazy("simrobot_lekiwi.generator.cli:collisions")),
    command_entry("host", "Speak the real host's ZMQ protocol, for LeKiwiClient", "simrobot_lekiwi.host:host"),
]


def main(argv: list[str]) -> int | None:
    commands = {entry.name: entry for entry in SUBCOMMANDS}
    parser = argparse.ArgumentParser(
        prog="simrobot lekiwi",
        description="Tools for the LeKiwi.",
        epilog="subcommands:\n" + "\n".join(f"  {entry.name:<12}{entry.summary}" for entry in SUBCOMMANDS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("subcommand", choices=commands, metavar="SUBCOMMAND", help="one of the subcommands below")
    parser.add_argument("args", nargs=argparse.REMAINDER, default=[], help="see simrobot lekiwi SUBCOMMAND --help")
    args = parser.parse_args(argv or ["--help"])
    return commands[args.subcommand].main(args.args)
