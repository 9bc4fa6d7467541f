"""Move the `one-joint` robot of a bridge that runs elsewhere."""

import sys

import simrobot

with simrobot.SimRobotClient(sys.argv[1]) as robot, robot.control() as control:
    for _ in range(30):
        step = control.step({"joint.pos": 0.5})
assert abs(step.observation.values["joint.pos"] - 0.5) < 1e-9, step
