"""Runs one trial and judges it from the plant's own state, never from what the controller saw or says."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.adapter import Vector
from simrobot.mujoco.scenes.terrain import Floor, Obstacle, Rubble, Slope, Stairs
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.recording import Recording, is_standing, lean
from simrobot_go2.results import Failure, Verdict
from simrobot_go2.simulation import ControllerError, Setup, Simulation, to_steps
from simrobot_go2.terrain.trials import Trial

SPEED = 0.7  # m/s
GET_UP_WITHIN = 4.0  # s
_STAY_UP = 1.0  # s
_WAIT = 0.3  # s of standing before the walk
_CLEAR = 0.5  # m that the base must be past an edge, for the hind feet to be past it too
_LEVEL_LENGTH = 3.0  # m
_LANE = 1.2  # m to each side of the centre line
_FALLEN_LEAN = math.radians(80)
_SLOWEST = SPEED / 4  # m/s, on average
_STUCK_AFTER = 8.0  # s without gaining `_PROGRESS`: a blind policy may feel for a step for some seconds
_PROGRESS = 0.05  # m
_LOOK_AHEAD = 1.0  # m: the steering aims at the centre line this far ahead
_TURN_GAIN = 2.0  # rad/s for each rad
_TURN_LIMIT = 1.0  # rad/s
_HOME_HEIGHT = 0.29  # m: of the base, with the feet just clear of the ground
_LIMP_SPREAD = np.tile([0.4, 0.6, 0.6], 4)  # rad about the home pose, for a fallen robot's joints


class Outcome(Verdict):
    """The result of one attempt at a ground.

    Attributes:
        reached_top: On stairs and slopes, whether the robot got to the middle of the landing.
        seconds: How long a pass took, to cross or to get up.
    """

    trial: Trial
    reached_top: bool | None = None
    seconds: float | None = None


@dataclass
class _Result:
    """What is known of a trial so far, which outlives a controller that raises."""

    reached_top: bool | None = None
    seconds: float | None = None
    failure: Failure | None = None
    reason: str | None = None

    def fail(self, failure: Failure, reason: str) -> None:
        self.failure = failure
        self.reason = reason


def run_trial(setup: Setup, trial: Trial) -> Outcome:
    """Run a new controller through one trial, which ends as soon as it is decided."""
    recording = Recording()
    result = _Result()
    try:
        (_get_up if trial.ground == "getup" else _cross)(setup, trial, recording, result)
    except ControllerError as error:
        result.fail("controller", str(error)[:500])
    passed = result.failure is None
    return Outcome(
        trial=trial, passed=passed, handovers=recording.handovers, residual=recording.residual, **vars(result)
    )


def _cross(setup: Setup, trial: Trial, recording: Recording, result: _Result) -> None:
    """Walk along the centre line, steered as by a person who watches, until the robot stands beyond the obstacle."""
    obstacle = _obstacle(trial)
    x = z = 0.0
    if isinstance(obstacle, Stairs) and trial.ground == "descent":
        x = obstacle.end - (obstacle.steps - 1) * obstacle.tread - trial.approach
        z = obstacle.steps * obstacle.rise
    heading = Rotation.from_euler("z", trial.heading, degrees=True)
    start = _qpos((x, trial.offset, z + _HOME_HEIGHT), heading, layout.HOME)
    sim = Simulation(setup.make_controller(), setup.conditions, trial.seed, scene=obstacle or Floor(), start=start)
    finish = obstacle.end + _CLEAR if obstacle else _LEVEL_LENGTH
    deadline = _WAIT + (finish - x) / _SLOWEST
    top = (obstacle.start + obstacle.end) / 2 if obstacle and trial.ground in ("stairs", "slope") else None
    result.reached_top = None if top is None else False

    furthest = x
    gained_at = _WAIT
    while not result.failure:
        recording.advance(sim, _steer(sim) if sim.time >= _WAIT else np.zeros(4))
        x, y = sim.data.qpos[:2].tolist()
        if x > furthest + _PROGRESS:
            furthest = x
            gained_at = sim.time
        if lean(sim) > _FALLEN_LEAN:
            result.fail("fell", f"fell at {x:.1f} m")
        elif abs(y) > _LANE:
            result.fail("strayed", f"left the lane at {x:.1f} m")
        elif x > finish and is_standing(sim):
            result.seconds = round(sim.time - _WAIT, 2)
            return
        elif sim.time > gained_at + _STUCK_AFTER:
            result.fail("stuck", f"was stuck at {furthest:.1f} m")
        elif sim.time > deadline:
            result.fail("slow", f"ran out of time at {x:.1f} m")
        elif top and x > top:
            result.reached_top = True


def _obstacle(trial: Trial) -> Obstacle | None:
    match trial.ground:
        case "stairs":
            return Stairs(start=trial.approach, rise=trial.level, tread=trial.tread)
        case "descent":  # The landing has room for the approach.
            return Stairs(rise=trial.level, tread=trial.tread, landing=2.0)
        case "slope":
            return Slope(start=trial.approach, degrees=trial.level)
        case "rubble":
            return Rubble(start=trial.approach, height=trial.level, seed=trial.seed)
    return None


def _steer(sim: Simulation) -> Vector:
    _, y, _, qw, qx, qy, qz = sim.data.qpos[:7].tolist()
    heading = math.atan2(2 * (qw * qz + qx * qy), 1 - 2 * (qy * qy + qz * qz))
    turn = _TURN_GAIN * math.remainder(math.atan2(-y, _LOOK_AHEAD) - heading, math.tau)
    return np.array([SPEED, 0, min(max(turn, -_TURN_LIMIT), _TURN_LIMIT), 1])


def _get_up(setup: Setup, trial: Trial, recording: Recording, result: _Result) -> None:
    """From a reset where it lies, and with a zero command, the robot must stand up in time and stay up."""
    start = lying(trial.level, trial.seed, setup.conditions)
    sim = Simulation(setup.make_controller(), setup.conditions, trial.seed, start=start)
    last_down = 0.0
    while sim.time < last_down + _STAY_UP:
        recording.advance(sim, np.zeros(4))
        if not is_standing(sim):
            last_down = sim.time
        if last_down > GET_UP_WITHIN:
            result.fail("stuck", f"was not standing after {GET_UP_WITHIN:g} s")
            return
    result.seconds = round(last_down, 2)


class _Holding(Statue):
    """Holds the angles that it starts with."""

    def reset(self, observation: Vector) -> None:
        self._angles = observation[layout.ANGLES]

    def act(self, observation: Vector, command: Vector) -> Vector:
        return self._angles


def lying(roll: float, seed: int, conditions: Conditions) -> Vector:
    """The `qpos` of a robot that was dropped with its legs anyhow, and came to rest within 35° of `roll` degrees."""
    rng = np.random.default_rng(seed)
    while True:
        attitude = Rotation.from_euler("xz", [rng.choice([-roll, roll]), rng.uniform(0, 360)], degrees=True)
        start = _qpos((0, 0, 0.3), attitude, layout.HOME + rng.uniform(-1, 1, 12) * _LIMP_SPREAD)
        sim = Simulation(_Holding(), conditions, start=start)
        sim.step(np.zeros(4), to_steps(1.0))
        if abs(math.degrees(lean(sim)) - roll) < 35 and np.abs(sim.data.qvel[:6]).max() < 0.3:
            return np.array(sim.data.qpos)


def _qpos(position: tuple[float, float, float], attitude: Rotation, angles: Vector) -> Vector:
    return np.concatenate([position, attitude.as_quat(scalar_first=True), angles])
