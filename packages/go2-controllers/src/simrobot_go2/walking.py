"""How well a controller walks: tracking, foot slip and cost of transport, measured on the plant's own state."""

from __future__ import annotations

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from simrobot_go2 import layout
from simrobot_go2.plant import FOOT_RADIUS, TIMESTEP
from simrobot_go2.rotations import roll_pitch_yaw, world_to_body
from simrobot_go2.simulation import Setup, Simulation, to_steps

Twist = tuple[float, float, float]
"""Forward and leftward speed in m/s, and turning rate in rad/s."""

_STAND = 0.2  # s before the command steps from zero
_LOADED = 10.0  # N on a foot that counts as standing


@dataclass(frozen=True)
class Walk:
    """Means over the measured time; NaN where the robot fell, or where the figure has no meaning.

    `velocity` is in the body frame. `error` is its distance from the command, as a share of the command.
    `slip` is the speed in m/s of the loaded feet's points on the ground. `cost_of_transport` is the motors' positive
    work per weight and distance. `tilt` is the largest roll or pitch in degrees. `handovers` counts the rises of the
    status `rl` over the whole run.
    """

    command: Twist
    fell: bool
    handovers: int
    velocity: Twist = (math.nan, math.nan, math.nan)
    error: float = math.nan
    slip: float = math.nan
    cost_of_transport: float = math.nan
    tilt: float = math.nan


def measure_walk(
    setup: Setup, command: Twist, *, trot: bool = False, settle: float = 2.0, duration: float = 4.0, seed: int = 0
) -> Walk:
    """Step the command from zero, wait `settle` seconds, and measure for `duration`."""
    sim = Simulation(setup.make_controller(), setup.conditions, seed)
    feet = [sim.model.geom(f"{leg}_foot").id for leg in layout.LEGS]
    states, slips, work, handovers, on_rl = [], [], 0.0, 0, False
    rest, going = np.zeros(4), np.array([*command, trot], dtype=np.float64)
    for step in range(to_steps(_STAND + settle + duration)):
        sim.step(going if step >= to_steps(_STAND) else rest)
        was_on_rl, on_rl = on_rl, sim.status.get("rl", 0) > 0.5
        handovers += on_rl and not was_on_rl
        if sim.fallen:
            return Walk(command, fell=True, handovers=handovers)
        if step >= to_steps(_STAND + settle):
            state = sim.data.sensordata.copy()
            states.append(state)
            work += TIMESTEP * float(np.maximum(sim.data.actuator_force * state[layout.SPEEDS], 0).sum())
            slips += [_slip(sim, f) for f, load in zip(feet, state[layout.FOOT_FORCES], strict=True) if load > _LOADED]

    run = np.array(states)
    attitude = roll_pitch_yaw(run[:, layout.QUATERNION])
    forward, left, _ = world_to_body(run[:, layout.QUATERNION], run[:, layout.VELOCITY]).mean(axis=0).tolist()
    yaw = np.unwrap(attitude[:, 2])
    velocity = (forward, left, float(yaw[-1] - yaw[0]) / ((len(yaw) - 1) * TIMESTEP))
    weight = float(-sim.model.opt.gravity[2] * sim.model.body("base").subtreemass[0])
    return Walk(
        command,
        fell=False,
        handovers=handovers,
        velocity=velocity,
        error=math.dist(velocity, command) / math.hypot(*command) if any(command) else math.nan,
        slip=float(np.mean(slips)) if slips else math.nan,
        cost_of_transport=work / (weight * math.hypot(forward, left) * duration) if any(command[:2]) else math.nan,
        tilt=float(np.degrees(np.abs(attitude[:, :2]).max())),
    )


def _slip(sim: Simulation, foot: int) -> float:
    """The speed of the ball's lowest point, which is zero while it rolls."""
    twist = np.empty(6)
    mujoco.mj_objectVelocity(sim.model, sim.data, mujoco.mjtObj.mjOBJ_GEOM, foot, twist, 0)
    return math.hypot(twist[3] - FOOT_RADIUS * twist[1], twist[4] + FOOT_RADIUS * twist[0])
