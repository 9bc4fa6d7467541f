"""The controller `hybrid`: the MPC drives, and a policy that runs in its shadow takes over in a crisis."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from simrobot.adapter import Vector
from simrobot_go2 import layout
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.controllers.mpc.gait import PAIRS
from simrobot_go2.controllers.rl import Policy

_TO_RL, _TO_MPC = 0.01, 0.04  # s that the blends take
_LOADED = 10.0  # N on a foot


@dataclass(frozen=True)
class Bounds:
    """Inside them the robot is at most this far off its velocity (m/s), this tilted (rad) and this low (m)."""

    speed_error: float
    tilt: float
    height: float

    def hold(self, speed_error: float, tilt: float, height: float) -> bool:
        return speed_error < self.speed_error and tilt < self.tilt and height > self.height


class Arbiter:
    """Says who drives. It leaves the MPC outside `SAFE`, and returns only after a while inside the narrower `CALM`."""

    SAFE = Bounds(0.65, math.radians(15), 0.21)
    CALM = Bounds(0.35, math.radians(10), 0.23)
    CALM_FOR = 0.3  # s
    PATIENCE = 2.5  # s after which `UPRIGHT` will do, lest a policy that tracks badly keep control for good
    UPRIGHT = Bounds(math.inf, CALM.tilt, CALM.height)

    def __init__(self) -> None:
        self.rl = False
        self._rescuing_for = self._calm_for = 0.0

    def update(self, seconds: float, speed_error: float, tilt: float, height: float, *, footed: bool) -> bool:
        """`footed`: the feet are placed so that the MPC could start a step. Gives whether the driver has changed."""
        if not self.rl:
            self.rl = not self.SAFE.hold(speed_error, tilt, height)
            self._rescuing_for = self._calm_for = 0.0
            return self.rl
        self._rescuing_for += seconds
        bounds = self.CALM if self._rescuing_for < self.PATIENCE else self.UPRIGHT
        self._calm_for = self._calm_for + seconds if bounds.hold(speed_error, tilt, height) else 0.0
        self.rl = not (footed and self._calm_for >= self.CALM_FOR)
        return not self.rl


class Hybrid:
    """Its status `rl` is 1 while the policy is in control. `policy` is an ONNX file, as for the controller `rl`."""

    period = Mpc.period

    def __init__(self, policy: str | Path | None = None) -> None:
        self.mpc, self._policy, self._arbiter = Mpc(), Policy(policy), Arbiter()
        self._policy_ticks = round(self._policy.period / self.period)

    @property
    def status(self) -> dict[str, float]:
        return {"rl": float(self._arbiter.rl), **self.mpc.status}

    def reset(self, observation: Vector) -> None:
        self.mpc.reset(observation)
        self._policy.reset(observation)
        self._arbiter = Arbiter()
        self._due_in, self._share, self._down = 0, 0.0, [True, True]

    def act(self, observation: Vector, command: Vector) -> Vector:
        self._arbitrate(observation, command)
        if not self._due_in:
            self._rl_targets, self._due_in = self._policy.act(observation, command), self._policy_ticks
        self._due_in -= 1

        change = self.period / _TO_RL if self._arbiter.rl else -self.period / _TO_MPC
        self._share = min(max(self._share + change, 0.0), 1.0)
        if self._share == 1:
            self.mpc.observe(observation)
            return self._rl_targets.copy()
        targets = self.mpc.act(observation, command)
        return targets + self._share * (self._rl_targets - targets) if self._share else targets

    def _arbitrate(self, observation: Vector, command: Vector) -> None:
        values = observation.tolist()
        w, x, y, z = values[layout.QUATERNION]
        facing = complex(1 - 2 * (y * y + z * z), 2 * (w * z + x * y))
        velocity_h = complex(*values[layout.VELOCITY][:2]) * facing.conjugate() / (abs(facing) or 1)
        tilt = math.acos(min(max(1 - 2 * (x * x + y * y), -1), 1))
        # The MPC's reference follows a step in the command no faster than the robot can, so a step is no crisis.
        wanted_h = complex(command[0], command[1]) if self._arbiter.rl else self.mpc.reference.velocity_h

        forces = values[layout.FOOT_FORCES]
        was_down, self._down = self._down, [min(forces[a], forces[b]) > _LOADED for a, b in PAIRS]
        landed = [now and not before for now, before in zip(self._down, was_down, strict=True)]
        footed = any(landed) or all(self._down)
        height = values[layout.POSITION][2]
        if not self._arbiter.update(self.period, abs(velocity_h - wanted_h), tilt, height, footed=footed):
            return
        if self._arbiter.rl:
            self._due_in = 0  # The shadow's last action is from before the crisis.
        else:
            self.mpc.take_over(swinging_pair=int(landed[0]))
