"""`simrobot go2 push`."""

from __future__ import annotations

import argparse
from pathlib import Path

from simrobot.errors import SimRobotError
from simrobot_go2.arguments import add_setup_flags, read_setup, within

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def main(argv: list[str]) -> int:
    args = _parse(argv)
    from simrobot.files import check_new, write_new
    from simrobot_go2.push.benchmark import run_benchmark
    from simrobot_go2.push.report import format_report

    for path in filter(None, (args.json, args.plot)):
        check_new(path)
    if args.plot:
        try:
            from simrobot_go2.push.plot import draw
        except ModuleNotFoundError as error:
            raise SimRobotError(f"--plot needs {error.name}; install this package's extra [plot].") from None
    choice = {name: getattr(args, name) for name in ("impulses", "random", "sweep", "seed", "workers", "scheduler")}
    report = run_benchmark(read_setup(args), **choice)
    print(format_report(report))
    if args.json:
        write_new(args.json, report.model_dump_json(indent=1).encode())
    if args.plot:
        write_new(args.plot, draw(report, args.plot.suffix.lower()))
    return 0 if report.controls.solver_converged else 1


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="simrobot go2 push",
        description="Push a Go2 controller and count its recoveries: 72 standard trials, unless told otherwise.",
    )
    add_setup_flags(parser)
    parser.add_argument("--impulses", type=within(float, 0, 1000), nargs="+", metavar="NS", help="default: 10 20 30")
    protocol, count = parser.add_mutually_exclusive_group(), {"nargs": "?", "const": 96, "metavar": "N"}
    for flag, least, purpose in (
        ("--random", 1, "N trials of each impulse, at random angles and instants"),
        ("--sweep", 16, "find the impulse recovered half the time, in N random trials"),
    ):
        protocol.add_argument(flag, type=within(int, least, 10_000), help=f"{purpose} (default 96)", **count)  # type: ignore[arg-type]
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every trial and control to a new file")
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"draw a polar plot: {', '.join(_PLOT_FORMATS)}")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=within(int, 1, 1024), metavar="N", help="processes (default: every core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    args = parser.parse_args(argv)
    if args.sweep and args.impulses:
        parser.error("--sweep chooses its own impulses; leave out --impulses")
    if args.plot and args.plot.suffix.lower() not in _PLOT_FORMATS:
        parser.error(f"--plot needs a name that ends in one of {', '.join(_PLOT_FORMATS)}")
    if args.plot and args.json and args.plot.resolve() == args.json.resolve():
        parser.error("--json and --plot need different files")
    return args
