"""`simrobot teleop`: an ordinary client that drives from a terminal's keyboard."""

from __future__ import annotations

import shutil
import time
from contextlib import ExitStack, suppress

import click

from simrobot.errors import SimRobotError


@click.command()
@click.option("--url", help="The bridge's address. Left out, it is SIMROBOT_URL, or else the one running bridge.")
def teleop(url: str | None) -> None:
    """Drive a running robot from the keyboard."""
    from simrobot._client.client import SimRobotClient
    from simrobot.manual.driver import ManualDriver
    from simrobot.manual.keyboard import Keyboard, key_help
    from simrobot.protocol import CONTROL_RATE

    if not (Keyboard.exists() and Keyboard().in_foreground):
        raise SimRobotError("teleop reads a terminal's keys; run it in the foreground of one.")
    with SimRobotClient(url) as robot, Keyboard() as keyboard, robot.control(resume=True) as control:
        descriptor = control.descriptor
        print(f"Driving {descriptor.profile_id}. Hold a key to move; Space lets go, Escape or Ctrl-C quits.")
        print(key_help(descriptor))
        driver = ManualDriver(descriptor)
        due = time.monotonic()
        with suppress(KeyboardInterrupt), ExitStack() as stack:
            stack.callback(print)  # so that an error starts on a line of its own
            while "Escape" not in keyboard.poll():
                observation = robot.observe()
                accepted = control.act(driver.action(keyboard.held(), observation))
                measured = observation.values
                line = " ".join(
                    f"{channel}={measured[channel]:+.2f}" for channel in reversed(accepted) if channel in measured
                )
                print(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K", end="", flush=True)
                due = max(due + 1 / CONTROL_RATE, time.monotonic())
                time.sleep(max(0, due - time.monotonic()))
