"""Fits the Go2's damping and friction to the first part of a real log, for several delays and armatures.

Run it as `python benchmarks/fit_go2.py`, with SIMROBOT_ASSETS naming a folder that holds go2_log/in_the_air.npz.
"""

import os
from pathlib import Path

import mujoco
import numpy as np
from scipy.optimize import least_squares

from simrobot_go2.compare import Log, held_in_the_air, replay

KP, KD = 20, 1.5  # the real robot's, during the log
FITTED_UNTIL = 8.45  # s: the first three of its sweeps, which get ever faster


def errors(losses: np.ndarray, log: Log, delay: float, armature: float) -> np.ndarray:
    """In degrees. The hip and the thigh are the same motor, so they share their damping and their friction."""
    damping, knee_damping, friction, knee_friction = losses
    model = held_in_the_air("unitree", KP, KD)
    model.dof_damping[:] = [damping, damping, knee_damping] * 4
    model.dof_frictionloss[:] = [friction, friction, knee_friction] * 4
    model.dof_armature[:] = armature
    mujoco.mj_setConst(model, mujoco.MjData(model))
    # This plant has no delay. Delaying all its targets is the same as delaying its answer.
    simulated = replay(log, model)
    delayed = np.column_stack([np.interp(log.time - delay, log.time, joint) for joint in simulated.T])
    return np.degrees(delayed - log.measured)


def main() -> None:
    log = Log.load(Path(os.environ["SIMROBOT_ASSETS"], "go2_log/in_the_air.npz"))
    fitted = log.time < FITTED_UNTIL
    first_part = Log(log.time[fitted], log.target[fitted], log.measured[fitted])
    print("delay s  armature  damping, knee's  friction, knee's  fitted part °  the rest °")
    for delay, armature in ((0, 0.01), (0.004, 0.01), (0.008, 0.01), (0.016, 0.01), (0.004, 0.005), (0.004, 0.02)):
        losses = least_squares(
            lambda *arguments: errors(*arguments).ravel(),
            [0.1, 0.1, 0.2, 0.2],
            bounds=(0, 3),
            diff_step=0.01,
            max_nfev=10,
            args=(first_part, delay, armature),
        ).x
        squared = errors(losses, log, delay, armature) ** 2
        figures = (*losses, np.sqrt(squared[fitted].mean()), np.sqrt(squared[~fitted].mean()))
        print(f"{delay:<9}{armature:<8}" + "".join(f"{figure:>10.3f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
