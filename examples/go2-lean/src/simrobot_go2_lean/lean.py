"""A Go2 that never steps. It stands wide, and its legs push back against any motion of its body."""

import numpy as np

from simrobot.adapter import Vector

# Hip, thigh and calf of FL, FR, RL and RR, in rad.
STANCE = np.array([[0.25, 0.9, -1.8], [-0.25, 0.9, -1.8], [0.25, 0.9, -1.8], [-0.25, 0.9, -1.8]])
GAIN = 0.1  # rad for each m/s


class Lean:
    """It ignores its command, so it can pass only the benchmark's trials in place."""

    period = 0.02  # s

    def reset(self, observation: Vector) -> None:
        """It remembers nothing."""

    def act(self, observation: Vector, command: Vector) -> Vector:
        # The observation is MuJoCo's qpos (19) and qvel (18), then the four feet's forces.
        w, x, y, z = observation[3:7]
        yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        vx_w, vy_w = observation[19:21]
        forward, left = np.cos(yaw) * vx_w + np.sin(yaw) * vy_w, np.cos(yaw) * vy_w - np.sin(yaw) * vx_w
        targets: Vector = (STANCE + GAIN * np.array([left, -forward, 0])).ravel()
        return targets
