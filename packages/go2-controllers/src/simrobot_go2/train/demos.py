"""What the MPC does, recorded on the plant: lessons to clone, and the states that the hybrid would hand over."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.adapter import Vector
from simrobot.errors import SimRobotError
from simrobot.protocol.wire import Message
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.controllers.mpc.tuning import Tuning
from simrobot_go2.simulation import PULSE, Simulation, to_steps
from simrobot_go2.train import archive, policy_io
from simrobot_go2.workers import Workers

_LESSON = 150  # periods
_HANDOVERS = 3  # for each lesson
_JOSTLE = 0.08  # rad of noise on the servo targets, so that a lesson also shows the way back to the gait

_SHAPES = {
    "lessons": {
        "observation": (_LESSON, layout.OBSERVATION_SIZE),
        "command": (_LESSON, 4),
        "phase": (_LESSON,),
        "targets": (_LESSON, 12),
    },
    "starts": {"qpos": (19,), "qvel": (18,), "command": (4,), "force": (3,), "push_age": ()},
}


class _Header(Message):
    """Version 2 added the accelerometer to the observation."""

    format_version: Literal[1, 2] = 2
    command: str


@dataclass(frozen=True)
class Demos:
    """`lessons` have a row for each episode, with the MPC's gait `phase` (NaN while it stands) and its mean `targets`
    over each period. `starts` are as `Walking` takes them. `command` made the file.
    """

    command: str
    lessons: dict[str, np.ndarray]
    starts: dict[str, np.ndarray]


def record(episodes: int, seed: int) -> bytes:
    """The content of a demonstrations file."""
    dice = [np.random.default_rng([seed, number]) for number in range(episodes)]
    with Workers() as workers:
        lessons, starts = zip(*workers.map(_episode, dice, "mpc", "episode"), strict=True)
    arrays = {
        f"{kind}.{name}": np.array([row[name] for rows in parts for row in rows], np.float32).reshape(-1, *shape)
        for kind, parts in (("lessons", lessons), ("starts", starts))
        for name, shape in _SHAPES[kind].items()
    }
    return archive.pack(_Header(command=f"simrobot go2 demos --episodes {episodes} --seed {seed}"), arrays)


def load(path: Path) -> Demos:
    """Read a file of either version. Raises `SimRobotError` if it is not one."""
    header, arrays = archive.unpack(path, _Header, "simrobot go2 demos")
    observations = arrays.get("lessons.observation", np.empty(0))
    if header.format_version == 1 and observations.shape[1:] == (_LESSON, layout.ACCELERATION.start):
        arrays["lessons.observation"] = _with_accelerometer(observations)
    tables = {}
    for kind, shapes in _SHAPES.items():
        table = tables[kind] = {name: arrays.get(f"{kind}.{name}", np.empty(0)) for name in shapes}
        rows = table["command"].shape[:1]
        if rows == (0,) or any(table[name].shape != (*rows, *shape) for name, shape in shapes.items()):
            raise SimRobotError(f"{path} has no whole {kind}; record more episodes with `simrobot go2 demos`.")
    return Demos(header.command, **tables)


def _with_accelerometer(observations: np.ndarray) -> np.ndarray:
    """Version 1's lessons, with what the accelerometer would have read, from the changes in the base's velocity."""
    felt_w = np.gradient(observations[..., layout.VELOCITY], policy_io.PERIOD, axis=1)
    felt_w[..., 2] += policy_io.GRAVITY
    attitudes = Rotation.from_quat(observations[..., layout.QUATERNION].reshape(-1, 4).astype(float), scalar_first=True)
    felt_b = attitudes.apply(felt_w.reshape(-1, 3), inverse=True).reshape(felt_w.shape)
    return np.concatenate([observations, felt_b], axis=-1, dtype=np.float32)


class _Teacher:
    """The MPC at the policy's cadence, with noise on what it does but not on what it is seen to ask for."""

    def __init__(self, command: Vector) -> None:
        step_time = 0.5 / policy_io.strides_a_second(command).item()
        self.mpc = Mpc(replace(Tuning(), step_time=step_time, shortest_step=step_time))
        self.period = self.mpc.period
        self.reset = self.mpc.reset
        self.jostle = np.zeros(12)
        self.asked: list[Vector] = []

    def act(self, observation: Vector, command: Vector) -> Vector:
        self.asked.append(self.mpc.act(observation, command))
        return self.asked[-1] + self.jostle


def _episode(rng: np.random.Generator) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    return _lesson(rng), [start for _ in range(_HANDOVERS) for start in _handover(rng)]


def _lesson(rng: np.random.Generator) -> list[dict[str, Any]]:
    """One episode, or none if the MPC falls."""
    command = _draw_command(rng, 1.0)
    jostle = _JOSTLE * rng.uniform()
    teacher = _Teacher(command)
    sim = Simulation(teacher, Conditions())
    rows = []
    for _ in range(_LESSON):
        observation = sim.data.sensordata.copy()
        teacher.asked = []
        teacher.jostle = rng.normal(0, jostle, 12)
        _advance(sim, command, 1)
        gait = teacher.mpc.gait
        phase = np.nan if gait.pair is None else (gait.pair + min(gait.progress, 1)) / 2
        rows.append((observation, command, phase, np.mean(teacher.asked, axis=0)))
        if sim.fallen:
            return []
    return [dict(zip(_SHAPES["lessons"], zip(*rows, strict=True), strict=True))]


def _handover(rng: np.random.Generator) -> list[dict[str, Any]]:
    """The stock MPC's states just before a push and in its first 60 ms."""
    sim = Simulation(Mpc(), Conditions())
    command = _draw_command(rng, 1.5)
    _advance(sim, command, int(rng.integers(35, 65)))
    starts = []
    for age in range(-2, 4):
        if age == 0:
            sim.push(rng.uniform(10, 90), rng.uniform(0, 360))
        state = sim.data.sensordata.copy()
        force = sim.data.body("base").xfrc_applied[:3].copy()
        push_age = age if age >= 0 else PULSE / policy_io.PERIOD
        row = (state[layout.QPOS], state[layout.QVEL], command, force, push_age)
        starts.append(dict(zip(_SHAPES["starts"], row, strict=True)))
        _advance(sim, command, 1)
    return [] if sim.fallen else starts


def _draw_command(rng: np.random.Generator, top_speed: float) -> Vector:
    twist = rng.uniform([-0.6, -0.4, -1.5], [top_speed, 0.4, 1.5]) * (rng.uniform(size=3) < [0.7, 0.35, 0.35])
    return np.append(twist, rng.uniform() < 0.7)


def _advance(sim: Simulation, command: Vector, periods: int) -> None:
    sim.step(command, periods * to_steps(policy_io.PERIOD))
