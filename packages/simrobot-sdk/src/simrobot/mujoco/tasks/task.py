"""A task file as a task, and a scene file as a scene."""

from __future__ import annotations

import copy
import re
from pathlib import Path
from typing import TYPE_CHECKING

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError, SimRobotError
from simrobot.mujoco.arms import ArmModel
from simrobot.mujoco.interpreter import SensorMap
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.scenes.parts import PREFIX
from simrobot.mujoco.tasks.conditions import Condition, make_condition, reacher
from simrobot.mujoco.tasks.file import TaskFile
from simrobot.mujoco.tasks.instant import Instant, Setting
from simrobot.mujoco.tasks.layout import Layout
from simrobot.mujoco.tasks.reach import check_reach
from simrobot.mujoco.tasks.readings import Readings
from simrobot.mujoco.tasks.source import Source
from simrobot.profile import Profile
from simrobot.robots import RobotOptions, open_robot, open_scene
from simrobot.scene import Scene
from simrobot.task import Task
from simrobot.timing import CONTROL_RATE

if TYPE_CHECKING:
    from simrobot.mujoco.expert.expert import GoalExpert

SUCCESS_REWARD = 10.0
"""Until success, a step's reward is minus the distance in m that is still to go, so that waiting never pays."""
_GOAL, _WORDING = "task/goal", "task/wording"  # mocap bodies, whose heights keep what the episode drew
_COLOR = re.compile(r"\{([^{}]*)\}")
_SAMPLES = 8  # starts that each goal is tried on when the file is opened
_STARTS = 30  # that may all meet the goal before the file is refused


class FileTask(Task):
    """Objects, goals and an expert, from a file or from a `TaskFile` made in Python.

    A subclass may add to `build`, `start` and `score`, and keeps the conditions and the expert.

    Args:
        source: The file's path, or its content.
        robot: Whose task it is, if `make_expert` or `score` is to work before the task is composed with a robot.

    Raises:
        IncompatibleModelError: The file has a mistake. The message gives its line and the remedy.
    """

    def __init__(self, source: str | Path | TaskFile, robot: str | None = None) -> None:
        files = Source.read(source if isinstance(source, TaskFile) else Path(source))
        self._place, self._file = files.files[-1]
        if not self._file.goals:
            raise IncompatibleModelError(f"{self._place.path} has no goals, so it is a scene; give it as the scene.")
        self._robot = robot
        self._layout = Layout(files)
        self._setting: Setting | None = None
        self.scene = files.scene
        self.files = self._layout.files
        self.cameras = self._layout.cameras
        self.tints = self._layout.tints
        self.max_steps = round(self._file.seconds * CONTROL_RATE)
        self._check_sentences()
        self.instruction = self._fill(self._file.goals[0].wordings[0], None)

    def choose_robot(self, profile: Profile) -> None:
        """The channels are each gripper's if a goal needs one, then each object's, then what the episode drew."""
        self._profile = profile
        self._readings = readings = Readings()
        conditions = [condition for goal in self._file.goals for condition in goal.success]
        by_base = [c.kind == "reached" and reacher(c, bool(profile.arms))[0] == "base" for c in conditions]
        self._arms = [] if all(by_base) else profile.arms
        for arm in self._arms:
            readings.add_site(arm.site, "position", "velocity")
        things = self._layout.things.values()
        for thing in things:
            readings.add_site(thing.name, "position")
            at = thing.entry.at
            if thing.is_loose:
                readings.add_site(thing.name, "velocity", "orientation")
            elif any(isinstance(angle, tuple) for angle in (at.roll, at.pitch, at.yaw)):
                readings.add_site(thing.name, "orientation")
            if thing.shape.mechanism:
                readings.add_opening(thing.name, thing.shape.mechanism.travel)
        may_topple = {c.names[0] for c in conditions if c.kind in ("on_top", "upright")}
        for thing in things:
            if thing.name in may_topple:
                readings.add_site(thing.name, "spin")
            if thing.colors:
                readings.add_choice(thing.name, "color", {name: i for i, name in enumerate(thing.switches(""))})
        if len(self._file.goals) > 1:
            readings.add_choice("task", "goal", {_GOAL: 1})
        if any(len(goal.wordings) > 1 for goal in self._file.goals):
            readings.add_choice("task", "wording", {_WORDING: 1})
        self.channels = readings.channels

    def build(self, spec: mujoco.MjSpec) -> None:
        self._layout.build(spec)
        for name in (_GOAL, _WORDING):
            spec.worldbody.add_body(name=name, mocap=True)
        self._readings.build(spec)

    def prepare(self, model: mujoco.MjModel) -> None:
        model = copy.copy(model)  # The expert must know the robot as it was made, not as some episode varied it.
        arms = [ArmModel(model, self._profile, arm) for arm in self._arms]
        self._setting = setting = Setting(
            self._profile, model, Ground(model), arms, self._layout.things, self._readings
        )
        self._observations = SensorMap(model, self._profile.observations)
        self._task_channels = SensorMap(model, self.channels)
        self._goals: list[list[Condition]] = []
        for number, goal in enumerate(self._file.goals):
            places = [self._place.at("goals", number, "success", index) for index in range(len(goal.success))]
            self._goals.append(
                [make_condition(c, setting, place) for c, place in zip(goal.success, places, strict=True)]
            )
        self._try_each_goal(model)

    def start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        goals = self._file.goals
        self._start(model, data, rng, int(rng.integers(len(goals))) if len(goals) > 1 else 0)

    def score(self, observation: Vector, task: Vector) -> tuple[Vector, NDArray[np.bool_]]:
        reward = np.zeros(task.shape[:-1])
        success = np.zeros(task.shape[:-1], dtype=bool)
        for row in np.ndindex(reward.shape):
            now = Instant(self.setting, observation[row], task[row])
            conditions = self.goal(now)
            success[row] = met = all(condition.holds(now) for condition in conditions)
            reward[row] = SUCCESS_REWARD * met - sum(condition.distance(now) for condition in conditions)
        return reward, success

    def sentence(self, task: Vector) -> str:
        now = Instant(self.setting, np.empty(0), task)
        goal = self._file.goals[now.choice("task", "goal")]
        return self._fill(goal.wordings[now.choice("task", "wording")], now)

    def make_expert(self) -> GoalExpert:
        from simrobot.mujoco.expert.expert import GoalExpert

        return GoalExpert(self.setting, self.goal)

    def goal(self, now: Instant) -> list[Condition]:
        """The conditions of the goal that this episode drew."""
        return self._goals[now.choice("task", "goal")]

    @property
    def setting(self) -> Setting:
        if self._setting is None and self._robot:
            open_robot(RobotOptions(self._robot), task=self)
        if self._setting is None:
            raise SimRobotError("This task has no robot yet; give `robot`, or use the task of an open robot or env.")
        return self._setting

    def _start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator, goal: int) -> Instant:
        """Draw layouts until one does not meet the goal."""
        wordings = self._file.goals[goal].wordings
        for _ in range(_STARTS):
            self._layout.start(model, data, self.setting.ground, rng)
            data.mocap_pos[model.body(_GOAL).mocapid[0], 2] = goal
            data.mocap_pos[model.body(_WORDING).mocapid[0], 2] = rng.integers(len(wordings))
            mujoco.mj_step1(model, data)
            now = Instant(self.setting, self._observations(data.sensordata), self._task_channels(data.sensordata))
            if not all(condition.is_there(now) for condition in self._goals[goal]):
                return now
        raise self._place.at("goals", goal, "success").fault("it is met at the start; place the objects otherwise.")

    def _try_each_goal(self, model: mujoco.MjModel) -> None:
        """Find now what would otherwise show only in some later episode. The goals share their sample starts."""
        data = mujoco.MjData(model)
        rng = np.random.default_rng(0)
        home = model.key(self._profile.keyframe).id if self._profile.keyframe else -1

        def draw(goal: int) -> Instant:
            mujoco.mj_resetDataKeyframe(model, data, home)
            return self._start(model, data, rng, goal)

        samples = [draw(number % len(self._goals)) for number in range(_SAMPLES)]
        for number, conditions in enumerate(self._goals):
            starts = [now for now in samples if not all(condition.is_there(now) for condition in conditions)]
            for now in starts or [draw(number)]:
                for index, condition in enumerate(conditions):
                    check_reach(condition, now, self._place.at("goals", number, "success", index))

    def _check_sentences(self) -> None:
        named = {f"{name}.color" for name, thing in self._layout.things.items() if isinstance(thing.color, str)}
        for number, goal in enumerate(self._file.goals):
            for unknown in {name for wording in goal.wordings for name in _COLOR.findall(wording)} - named:
                advice = f"use one of {sorted(named)}" if named else "give the object a colour by name"
                raise self._place.at("goals", number, "say").fault(f"{{{unknown}}} stands for nothing; {advice}.")

    def _fill(self, wording: str, now: Instant | None) -> str:
        def color(found: re.Match[str]) -> str:
            thing = self._layout.things[found[1].removesuffix(".color")]
            return thing.colors[now.choice(thing.name, "color")] if now and thing.colors else str(thing.color)

        return _COLOR.sub(color, wording)


class FileScene(Scene):
    """A file's objects and cameras, on the scene that it names, or else on `floor`. Its goals are left out."""

    def __init__(self, path: Path) -> None:
        source = Source.read(path)
        self._under = open_scene(source.scene or "floor")
        self._layout = Layout(source, PREFIX)
        self.files = [*self._under.files, *self._layout.files]
        self.cameras = [*self._under.cameras, *self._layout.cameras]
        self.tints = self._layout.tints

    def build(self, spec: mujoco.MjSpec) -> None:
        self._under.build(spec)
        self._layout.build(spec)

    def arrange(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        self._under.arrange(model, data, rng)
        self._layout.start(model, data, self._ground, rng)
