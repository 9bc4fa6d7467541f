"""The `simrobot` command. Every subcommand comes from the `simrobot_commands` hook."""

import argparse
import logging
import os
import sys

from simrobot.errors import SimRobotError
from simrobot.hooks import CommandEntry
from simrobot.plugins import registry


def main(argv: list[str] | None = None) -> int:
    try:
        try:
            return _run(argv)
        finally:
            _flush()
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if _interrupted_import(error):
            return 130
        if not isinstance(error, SimRobotError | OSError):
            raise
        print(f"simrobot: {error}", file=sys.stderr)
        return 1


def _interrupted_import(error: BaseException | None) -> bool:
    """An extension module such as MuJoCo's turns a Ctrl-C during its import into an `ImportError`."""
    while error and not (isinstance(error, ImportError) and isinstance(error.__cause__, KeyboardInterrupt)):
        error = error.__context__
    return error is not None


def _flush() -> None:
    try:
        print(end="", flush=True)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _run(argv: list[str] | None) -> int:
    logging.basicConfig(format="simrobot: %(message)s")
    commands = sorted((entry.name, entry.summary) for _, entry in registry().entries(CommandEntry))
    parser = argparse.ArgumentParser(
        prog="simrobot",
        description="Control a simulated robot as if it were a real one.",
        epilog="commands:\n" + "\n".join(f"  {name:<10} {summary}" for name, summary in commands),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", nargs="?", help="one of the commands below")
    parser.add_argument("args", nargs=argparse.REMAINDER, help="see simrobot COMMAND --help")
    args = parser.parse_args(argv)
    if args.command is None:
        parser.print_help()
        return 2
    return registry().command(args.command).main(args.args) or 0


def list_plugins(argv: list[str]) -> int:
    argparse.ArgumentParser(prog="simrobot plugins", description="List the plugins and what they offer.").parse_args(
        argv
    )
    installed = registry()
    for plugin, offers in sorted(installed.offers.items()):
        print(plugin)
        for entry in offers:
            kind = type(entry).__name__.removesuffix("Entry").lower()
            name = f"{getattr(entry, 'profile', '')} {entry.name}".strip()
            print(f"  {kind:<11}{name:<20} {entry.summary}")
    for plugin, reason in sorted(installed.failures.items()):
        print(f"{plugin}\n  FAILED     {reason}")
    for clash in installed.clashes():
        print(f"simrobot: {clash}", file=sys.stderr)
    return 1 if installed.clashes() else 0
