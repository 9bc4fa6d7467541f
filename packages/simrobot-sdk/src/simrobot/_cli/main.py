"""The `simrobot` command. Every subcommand comes from the `simrobot_commands` hook."""

import logging
import os
import sys

import click

from simrobot.commands import run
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
    except BrokenPipeError:  # The reader has gone, so there is nobody to tell.
        return 1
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
    return run(_simrobot, "simrobot", sys.argv[1:] if argv is None else argv)


class _PluginCommands(click.Command):
    """A plugin's command reads its own arguments, with whatever library it likes, so this is no `click.Group`."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted((entry.name, entry.summary) for _, entry in registry().entries(CommandEntry)))


@click.command(cls=_PluginCommands, no_args_is_help=True, context_settings={"allow_interspersed_args": False})
@click.argument("command")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def _simrobot(command: str, args: tuple[str, ...]) -> int | None:
    """Control a simulated robot as if it were a real one. Each command has its own --help."""
    return registry().command(command).main(list(args))


@click.command()
def plugins() -> int:
    """List the plugins and what they offer. The exit status is 1 if two of them offer one name."""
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
