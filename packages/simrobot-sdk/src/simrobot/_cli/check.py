"""`simrobot check`."""

import click

from simrobot.commands import robot_options
from simrobot.robots import RobotOptions
from simrobot.testing.runner import check_options


@click.command()
@robot_options
def check(robot: RobotOptions) -> int:
    """Check that a robot, and its task and controller, keep the contract. The exit status is 1 if any check fails.

    ROBOT is a name from `simrobot plugins`, or an MJCF, URDF, zip or profile JSON file.
    """
    broken = 0
    for promise, fault in check_options(robot):
        print(f"FAILED  {promise}\n        {fault}" if fault else f"ok      {promise}", flush=True)
        broken += bool(fault)
    print(f"{robot.name} fails {broken} of the checks." if broken else f"{robot.name} keeps the contract.")
    return 1 if broken else 0
