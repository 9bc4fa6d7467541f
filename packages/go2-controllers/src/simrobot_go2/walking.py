"""How well a controller walks: tracking, foot slip and cost of transport, measured on the plant's own state."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import fmean

import mujoco
import numpy as np

from simrobot_go2 import layout
from simrobot_go2.plant import FOOT_RADIUS
from simrobot_go2.recording import SAMPLE, Recording, to_samples
from simrobot_go2.simulation import Setup, Simulation, to_steps

Twist = tuple[float, float, float]
"""Forward and leftward speed in m/s, and turning rate in rad/s."""

_STAND = 0.2  # s before the command steps from zero
_LOADED = 10.0  # N on a foot that counts as standing
_MOVING = 0.05  # m/s under which a cost of transport means nothing


@dataclass(frozen=True)
class Walk:
    """Means over the measured time; NaN where the robot fell, or where the figure has no meaning.

    `velocity` is in the body frame. `error` is its distance from the command, as a share of the command.
    `slip` is the speed in m/s of the loaded feet's points on the ground. `cost_of_transport` is the motors' positive
    work per weight and distance. `tilt` is the largest roll or pitch in degrees. `handovers` counts the rises of the
    status `rl` over the whole run, and `residual` is the physics solver's largest force error in N or N·m.
    """

    command: Twist
    fell: bool
    handovers: int
    velocity: Twist = (math.nan, math.nan, math.nan)
    error: float = math.nan
    slip: float = math.nan
    cost_of_transport: float = math.nan
    tilt: float = math.nan
    residual: float = 0.0


def measure_walk(
    setup: Setup,
    command: Twist,
    *,
    trot: bool = False,
    ramp: float = 0.0,
    settle: float = 2.0,
    duration: float = 4.0,
    seed: int = 0,
) -> Walk:
    """Raise the command from zero over `ramp` seconds, wait `settle` seconds, and measure for `duration`.

    Raises:
        ControllerError: The controller raised, or gave something that is not an action.
    """
    sim = Simulation(setup.make_controller(), setup.conditions, seed)
    recording = Recording()
    feet = [sim.model.geom(f"{leg}_foot").id for leg in layout.LEGS]
    unmeasured = to_samples(_STAND + ramp + settle)
    powers: list[float] = []
    slips: list[float] = []
    for sample in range(unmeasured + to_samples(duration)):
        share = 0.0 if sample < to_samples(_STAND) else min((sim.time + SAMPLE - _STAND) / max(ramp, SAMPLE), 1)
        told = np.array([*np.multiply(command, share), trot and share > 0])
        if sample >= unmeasured:
            # The torque jumps with each action, so the power is taken at every step.
            for _ in range(to_steps(SAMPLE) - 1):
                sim.step(told)
                powers.append(_power(sim))
        recording.advance(sim, told)
        if sim.fallen:
            return Walk(command, fell=True, handovers=recording.handovers, residual=recording.residual)
        if sample >= unmeasured:
            powers.append(_power(sim))
            loads = sim.physics.read_observation()[layout.FOOT_FORCES]
            slips += [_slip(sim, foot) for foot, load in zip(feet, loads, strict=True) if load > _LOADED]

    velocity = recording.mean_twist(unmeasured)
    weight = float(-sim.model.opt.gravity[2] * sim.model.body("base").subtreemass[0])
    speed = math.hypot(*velocity[:2])
    return Walk(
        command,
        fell=False,
        handovers=recording.handovers,
        velocity=velocity,
        error=math.dist(velocity, command) / math.hypot(*command) if any(command) else math.nan,
        slip=fmean(slips) if slips else math.nan,
        cost_of_transport=fmean(powers) / (weight * speed) if any(command[:2]) and speed > _MOVING else math.nan,
        tilt=math.degrees(recording.tilts()[unmeasured:].max()),
        residual=recording.residual,
    )


def _power(sim: Simulation) -> float:
    """The motors' positive power, in W."""
    return float(np.maximum(sim.data.qfrc_actuator * sim.data.qvel, 0).sum())


def _slip(sim: Simulation, foot: int) -> float:
    """The speed of the ball's lowest point, which is zero while it rolls."""
    twist = np.empty(6)
    mujoco.mj_objectVelocity(sim.model, sim.data, mujoco.mjtObj.mjOBJ_GEOM, foot, twist, 0)
    return math.hypot(twist[3] - FOOT_RADIUS * twist[1], twist[4] + FOOT_RADIUS * twist[0])
