"""The controller `hybrid`: the MPC drives on level ground, and a policy takes over wherever it would fail."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass
from pathlib import Path

from simrobot.adapter import Vector
from simrobot_go2 import layout, motors, plant
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.controllers.mpc.estimator import Motion
from simrobot_go2.controllers.mpc.gait import PAIRS
from simrobot_go2.controllers.mpc.ground import dot
from simrobot_go2.controllers.rl import Policy

_LOADED = 10.0  # N on a foot that stands
_STUBBED = 25.0  # N on a foot in mid-swing
_MID_SWING = (0.25, 0.6)  # shares of a step between which a foot is well clear of level ground
_HOLE = 0.03  # m that a foot has sunk below the ground's plane
_TOPPLED = math.radians(60)


@dataclass(frozen=True)
class Strain:
    """How far the robot is from an easy walk, by the MPC's estimate. It also serves as a bound on that.

    Attributes:
        speed_error: In m/s.
        tilt: Against the ground, in rad.
        sag: In m below the standing height.
        slope: The ground's rise for each metre.
        roughness: How far in m the footholds have lately been from one plane.
        jolt: The level acceleration that the IMU reads, in m/s². It shows a shove before the velocity does.
    """

    speed_error: float
    tilt: float
    sag: float
    slope: float
    roughness: float
    jolt: float

    def is_within(self, bound: Strain) -> bool:
        return (
            self.speed_error < bound.speed_error
            and self.tilt < bound.tilt
            and self.sag < bound.sag
            and self.jolt < bound.jolt
            and self.is_ground_within(bound)
        )

    def is_ground_within(self, bound: Strain) -> bool:
        return self.slope < bound.slope and self.roughness < bound.roughness


class Arbiter:
    """Says who drives. It leaves the MPC outside `SAFE`, and returns only after a while inside the narrower `CALM`."""

    SAFE = Strain(speed_error=0.65, tilt=math.radians(14), sag=0.06, slope=0.12, roughness=0.03, jolt=25)
    CALM = Strain(speed_error=0.35, tilt=math.radians(10), sag=0.04, slope=0.08, roughness=0.025, jolt=math.inf)
    CALM_FOR = 0.4  # s
    LEVEL_FOR = 2.0  # s since the last sign of rough ground: more than it takes to cross a landing
    SHOVED = 1.5  # m/s of error in velocity, which rough ground alone does not cause
    SHAKEN_FOR = 1.5  # s after that in which the scrambling feet make level ground seem rough
    PATIENCE = 2.5  # s after which any speed will do, lest a policy that tracks badly keep control for good
    STEADY = Strain(math.inf, *astuple(CALM)[1:])

    def __init__(self) -> None:
        self.rl = False
        self._driving_for = 0.0
        self._calm_for = 0.0
        self._level_for = math.inf
        self._since_shove = math.inf

    @property
    def is_shaken(self) -> bool:
        return self._since_shove <= self.SHAKEN_FOR

    def update(self, seconds: float, strain: Strain, *, stumbled: bool, too_fast: bool, footed: bool) -> bool:
        """Move on by this much time, and give whether the driver has changed.

        Args:
            seconds: Since the last call.
            strain: As it is now.
            stumbled: One of the MPC's feet has struck something, or has found no ground.
            too_fast: The command is past the MPC's range.
            footed: The feet are placed so that the MPC could start a step.
        """
        self._since_shove = 0.0 if strain.speed_error > self.SHOVED else self._since_shove + seconds
        seems_rough = stumbled or not strain.is_ground_within(self.CALM if self.rl else self.SAFE)
        is_rough = seems_rough and not self.is_shaken
        self._level_for = 0.0 if is_rough else self._level_for + seconds
        if not self.rl:
            self.rl = stumbled or too_fast or not strain.is_within(self.SAFE)
            self._driving_for = 0.0
            self._calm_for = 0.0
            return self.rl
        self._driving_for = 0.0 if too_fast else self._driving_for + seconds
        is_calm = not too_fast and strain.is_within(self.CALM if self._driving_for < self.PATIENCE else self.STEADY)
        self._calm_for = self._calm_for + seconds if is_calm else 0.0
        self.rl = not (footed and self._calm_for >= self.CALM_FOR and self._level_for >= self.LEVEL_FOR)
        return not self.rl


class Hybrid:
    """Its status `rl` or `mpc` is 1 while that part is in control, and its `gains` are that part's.

    Args:
        policy: As for the controller `rl`. It starts afresh at each handover.
    """

    def __init__(self, policy: str | Path | None = None) -> None:
        self.mpc = Mpc()
        self._policy = Policy(policy)
        self._arbiter = Arbiter()
        mpc_steps, policy_steps = (round(part.period / plant.TIMESTEP) for part in (self.mpc, self._policy))
        steps = math.gcd(mpc_steps, policy_steps)
        self.period = steps * plant.TIMESTEP
        self._mpc_calls = mpc_steps // steps
        self._policy_calls = policy_steps // steps

    @property
    def status(self) -> dict[str, float]:
        return {"rl": float(self._arbiter.rl), "mpc": float(not self._arbiter.rl), **self.mpc.status}

    @property
    def gains(self) -> tuple[Vector | float, Vector | float]:
        return self._policy.gains if self._arbiter.rl and self._policy.gains else (motors.KP, motors.KD)

    def reset(self, observation: Vector) -> None:
        self.mpc.reset(observation)
        self._arbiter = Arbiter()
        self._calls = 0
        self._handed_over_at = 0
        self._pairs_down = [True, True]
        self._toppled = False

    def act(self, observation: Vector, command: Vector) -> Vector:
        if self._calls % self._mpc_calls == 0:
            if self._arbiter.rl:
                self.mpc.observe(observation)
            else:
                self._targets = self.mpc.act(observation, command)
            self._arbitrate(observation, command)
        if self._arbiter.rl and (self._calls - self._handed_over_at) % self._policy_calls == 0:
            self._targets = self._policy.act(observation, command)
        self._calls += 1
        return self._targets.copy()

    def _arbitrate(self, observation: Vector, command: Vector) -> None:
        forces = observation[layout.FOOT_FORCES].tolist()
        was_down = self._pairs_down
        self._pairs_down = [min(forces[a], forces[b]) > _LOADED for a, b in PAIRS]
        landed = [now and not before for now, before in zip(self._pairs_down, was_down, strict=True)]
        if self._toppled and all(self._pairs_down):
            # A tumble leaves the estimate of the velocity and of the ground far off.
            self.mpc.reset(observation)
            self._toppled = False

        forward, left, turn_rate, _ = command.tolist()
        tuning = self.mpc.tuning
        in_range = (
            -tuning.top_backward <= forward <= tuning.top_forward
            and abs(left) <= tuning.top_sideways
            and abs(turn_rate) <= tuning.top_turn_rate
        )
        motion = self.mpc.motion
        strain = self._strain(motion, complex(forward, left), observation[layout.ACCELERATION].tolist())
        self._toppled |= strain.tilt > _TOPPLED
        if self._arbiter.is_shaken:
            self.mpc.ground.roughness = 0.0  # Its memory of the scramble would outlast the shove by seconds.
        stumbled = not self._arbiter.rl and self._has_stumbled(motion, forces)
        footed = any(landed) or all(self._pairs_down)
        if not self._arbiter.update(self.mpc.period, strain, stumbled=stumbled, too_fast=not in_range, footed=footed):
            return
        if self._arbiter.rl:
            self._policy.reset(observation)
            self._handed_over_at = self._calls
        else:
            self.mpc.take_over(swinging_pair=int(landed[0]))

    def _strain(self, motion: Motion, commanded_h: complex, acceleration_b: list[float]) -> Strain:
        # The MPC's reference follows a step in the command no faster than the robot can, so a step is no crisis.
        wanted_h = commanded_h if self._arbiter.rl else self.mpc.reference.velocity_h
        return Strain(
            speed_error=abs(motion.velocity_h - wanted_h),
            tilt=motion.tilt,
            sag=self.mpc.dynamics.height - motion.height,
            slope=abs(motion.slope_h),
            roughness=self.mpc.ground.roughness,
            jolt=math.hypot(*acceleration_b[:2]),
        )

    def _has_stumbled(self, motion: Motion, forces: list[float]) -> bool:
        gait = self.mpc.gait
        in_mid_swing = _MID_SWING[0] < gait.progress < _MID_SWING[1]
        struck = in_mid_swing and any(forces[leg] > _STUBBED for leg in gait.swinging)
        lowest = min(motion.height + up - dot(motion.slope_h, place_h) for place_h, up in motion.soles_h)
        return struck or lowest < -_HOLE
