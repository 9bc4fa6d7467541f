"""Works through a goal's conditions one after another, and plans again after each setback."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest

import numpy as np

from simrobot.adapter import Vector
from simrobot.channels import at_rest, to_values, to_vector
from simrobot.errors import UnsupportedError
from simrobot.mujoco.expert import driving
from simrobot.mujoco.expert.grasps import Grasp, find_grasps
from simrobot.mujoco.expert.hand import Hand, Motion, Senses, Setback
from simrobot.mujoco.expert.kinematics import Kinematics
from simrobot.mujoco.expert.placing import UP, spots_for
from simrobot.mujoco.expert.skills import Skills
from simrobot.mujoco.expert.space import Space
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks import conditions as goals
from simrobot.mujoco.tasks.instant import Instant, Setting
from simrobot.mujoco.tasks.things import Thing
from simrobot.protocol import Values
from simrobot.timing import CONTROL_RATE

_JUMP = 0.1  # m in one step: the world has been reset
_OVERRULED = 0.7  # rad between an arm and its goal: someone else is moving it
_DROPPED = 0.03  # m
_PAUSE = 6  # steps between one plan and the next
_LONG_ENOUGH = 0.1  # m, for two grippers side by side


class GoalExpert:
    """Solves a task with ordinary actions. It follows a plan, so each simulation needs an expert of its own.

    It may take over at any moment, with or without `reset`. A robot whose base is commanded through a controller
    gets that controller's commands.

    Attributes:
        stage: What it is doing now, such as `grasp mug`.
        setback: The stage that last went wrong and why, if one has.
    """

    def __init__(self, setting: Setting, goal: Callable[[Instant], list[goals.Condition]]) -> None:
        self.stage = "start"
        self.setback: str | None = None
        self._setting = setting
        self._goal = goal
        self._space = Space(setting)
        self._kinematics = [Kinematics(setting.model, arm) for arm in setting.arms]
        profile = setting.profile
        walks = not setting.arms and {channel.id for channel in profile.commands} >= set(driving.CHANNELS)
        self._channels = profile.commands if walks else profile.actions
        self._drives = {channel.id for channel in self._channels} >= set(driving.CHANNELS)
        if not (setting.arms or self._drives):
            raise UnsupportedError(f"The expert cannot move {profile.id}; declare `arms` in its profile.")
        self._low = np.array([channel.min for channel in self._channels])
        self._high = np.array([channel.max for channel in self._channels])
        self._positions = [index for index, channel in enumerate(setting.readings.channels) if channel.unit == "m"]
        self._plan: Motion | None = None

    def reset(self, observation: Vector, task: Vector) -> None:
        self.setback = None
        # Its choices follow from where things lie, so that an episode repeats, and the next one differs.
        rng = np.random.default_rng(zlib.crc32(np.rint(task[self._positions] * 200).astype(np.int64).tobytes()))
        self._senses = Senses(Instant(self._setting, observation.copy(), task.copy()), rng, rng.uniform(0.75, 1.1))
        self._space.see(self._senses.now)
        self._driver = driving.Driver(self._space, self._senses) if self._drives else None
        measured = to_values(self._setting.profile.observations, observation[: len(self._setting.observed)])
        self._rest = at_rest(self._channels, measured)
        self._take_over()

    def act(self, observation: Vector, task: Vector) -> Vector:
        if self._plan is None or np.abs(task - self._senses.now.task)[self._positions].max() > _JUMP:
            self.reset(observation, task)
        self._senses.now = Instant(self._setting, observation.copy(), task.copy())
        if trouble := self._trouble():
            self.setback = f"{self.stage}: {trouble}"
            self._take_over()
        assert self._plan
        next(self._plan)
        values = self._rest | (self._driver.channels() if self._driver else {})
        for hand in self.hands:
            values |= hand.channels()
        return self._to_action(values)

    def changed(self, action: Vector, changes: Values) -> Vector:
        """One of its actions, with other values for some channels."""
        return self._to_action(to_values(self._channels, action) | changes)

    @property
    def has_arms(self) -> bool:
        return bool(self._setting.arms)

    @property
    def hands(self) -> list[Hand]:
        return [arm.hand for arm in self._arms]

    def _to_action(self, values: Values) -> Vector:
        return to_vector(self._channels, values).clip(self._low, self._high)

    @property
    def _now(self) -> Instant:
        return self._senses.now

    def _take_over(self) -> None:
        """Start from the measured pose, and keep hold of whatever the fingers hold."""
        self._space.see(self._now)
        self._arms = [
            Skills(Hand(arm, kinematics, self._space, self._senses), self._space, self._senses)
            for arm, kinematics in zip(self._setting.arms, self._kinematics, strict=True)
        ]
        for arm in self._arms:
            for thing in self._setting.things.values():
                near = math.dist(self._now.position(thing.name), self._now.position(arm.hand.arm.site))
                if thing.is_loose and near < thing.shape.radius + 0.03 and arm.is_holding(thing):
                    arm.take_load(thing)
                    arm.hand.grip = arm.hand.gripper.drive.low
        self._plan = self._work()

    def _trouble(self) -> str | None:
        for hand in self.hands:
            if np.abs(hand.angles() - hand.goal).max() > _OVERRULED:
                return "the arm did not follow"
            if hand.load:
                apart = math.dist(self._now.position(hand.load.thing.name), self._now.position(hand.arm.site))
                if apart > np.linalg.norm(hand.load.pose.position) + _DROPPED:
                    return "it fell from the fingers"
        return None

    def _work(self) -> Motion:
        setbacks = 0
        while True:
            if condition := self._next_condition():
                try:
                    yield from self._meet(condition)
                    setbacks = 0
                except Setback as setback:
                    self.setback = f"{self.stage}: {setback}"
                    setbacks += 1
            if self._driver:
                self._driver.velocity[:] = 0
            if setbacks == 2:  # Another hold on the thing may serve where this one does not.
                yield from self._put_down_others(None)
            # Planning what cannot be done is slow, so it is tried ever more rarely.
            for _ in range(_PAUSE * max(1, setbacks - 1)):
                yield

    def _next_condition(self) -> goals.Condition | None:
        """What is in a gripper comes first, and then the order of the file."""
        conditions = self._goal(self._now)
        held = [arm.hand.load.thing for arm in self._arms if arm.hand.load]
        unmet = [condition for condition in conditions if not self._is_done(condition, held)]
        return min(unmet, key=lambda condition: condition.thing not in held, default=None)

    def _is_done(self, condition: goals.Condition, held: list[Thing]) -> bool:
        """A thing that is in its place needs only to come to rest, once the fingers are clear of it."""
        if isinstance(condition, goals.Placed | goals.Upright):
            return condition.thing not in held and condition.is_there(self._now) and self._now.is_clear(condition.thing)
        return condition.holds(self._now)

    def _meet(self, condition: goals.Condition) -> Motion:
        thing = condition.thing
        point = np.array(self._now.position(thing.name))
        self._space.see(self._now)
        if isinstance(condition, goals.Parked):
            self.stage = f"drive to {thing.name}"
            assert self._driver
            self._driver.look([thing, *self._carried()])
            yield from self._driver.drive(complex(*point[:2]), None, condition.within / 2)
        elif isinstance(condition, goals.Reached):
            arm = self._nearest([arm for arm in self._arms if arm.hand.arm in condition.arms], point)
            if not self._is_near(arm, point, share=0.85):
                yield from self._go_to(arm, point, thing.name)
            self.stage = f"reach {thing.name}"
            yield from arm.reach(point)
        elif isinstance(condition, goals.Opened):
            yield from self._open(thing, condition.wanted)
        elif isinstance(condition, goals.Lifted):
            yield from self._lift(condition)
        else:
            assert isinstance(condition, goals.Placed | goals.Upright)
            yield from self._move(condition)

    def _open(self, thing: Thing, wanted: bool) -> Motion:
        pose = self._now.pose(thing)
        arm = self._nearest(self._arms, pose.position)
        yield from self._put_down_others(None)
        yield from self._go_to(arm, pose.apply(np.array([-thing.shape.size[0], 0, 0])), thing.name)
        self.stage = f"{'open' if wanted else 'close'} {thing.name}"
        yield from arm.open(thing, 0.97 if wanted else -0.02)

    def _lift(self, condition: goals.Lifted) -> Motion:
        thing = condition.thing
        allowed = [arm for arm in self._arms if condition.arm in (None, arm.hand.arm)]
        arm = self._holder(thing) if self._holder(thing) in allowed else None
        arm = arm or self._nearest(allowed, np.array(self._now.position(thing.name)))
        yield from self._get(arm, thing)
        self.stage = f"lift {thing.name}"
        yield from arm.lift(condition.still_to_rise(self._now) + 0.02)
        yield from arm.hand.settle(0.003)

    def _move(self, condition: goals.Placed | goals.Upright) -> Motion:
        thing = condition.thing
        goal = self._goal(self._now)
        if not self._holder(thing) and condition.is_there(self._now):
            self.stage = f"let go of {thing.name}"
            yield from self._nearest(self._arms, self._now.pose(thing).position).release()
            return
        if (
            isinstance(condition, goals.Inside)
            and condition.other.shape.mechanism
            and self._now.opening(condition.other) < goals.OPEN
        ):
            yield from self._open(condition.other, wanted=True)
            return
        spots = self._spots(condition)
        arm = self._holder(thing) or self._nearest(self._arms, self._now.pose(thing).position)
        if len(self._arms) > 1 and not arm.can_reach(spots[0] + 0.02 * UP):
            arm = self._nearest(self._arms, spots[0])
        if isinstance(condition, goals.Near) and not self._holder(thing) and not self._grasps(arm, thing):
            yield from self._go_to(arm, self._now.pose(thing).position, thing.name)
            self.stage = f"push {thing.name}"
            yield from arm.push(thing, spots[0], condition.within / 3)
            return
        yield from self._get(arm, thing)
        yield from self._go_to(arm, spots[0], "its place")
        self.stage = f"place {thing.name}"
        upright = any(isinstance(other, goals.Upright) and other.thing is thing for other in goal)
        yield from arm.carry(self._spots(condition) if isinstance(condition, goals.Placed) else spots, upright)
        yield from arm.release()

    def _spots(self, condition: goals.Placed | goals.Upright) -> list[Points]:
        if isinstance(condition, goals.Upright):
            return [self._ground_under(condition.thing)]
        sharing = [c for c in self._goal(self._now) if isinstance(c, goals.Inside) and c.other is condition.other]
        return spots_for(condition, self._now, len(sharing))

    def _get(self, arm: Skills, thing: Thing) -> Motion:
        """End with the thing in this arm's gripper, clear of the ground."""
        holder = self._holder(thing)
        if holder is arm:
            return
        yield from self._put_down_others(thing)
        point = self._now.pose(thing).position
        giver = holder or self._nearest(self._arms, point)
        if giver is not arm and (holder or not arm.can_reach(point)):
            yield from self._hand_over(thing, giver, arm)
        else:
            yield from self._pick(arm, thing)

    def _pick(self, arm: Skills, thing: Thing, near: Points | None = None, rise: float = 0.04) -> Motion:
        yield from self._go_to(arm, self._now.pose(thing).position, thing.name)
        self.stage = f"grasp {thing.name}"
        yield from self._wait_for_rest(thing)
        approach = arm.plan_approach(self._grasps(arm, thing, near), top=self._now.points(thing)[:, 2].max())
        yield from arm.grasp(approach, thing)
        arm.take_load(thing)
        self.stage = f"lift {thing.name}"
        if rise:
            yield from arm.lift(rise)
            if not arm.is_holding(thing):
                arm.hand.load = None
                raise Setback("it slid from the fingers")

    def _wait_for_rest(self, thing: Thing) -> Motion:
        """A thing that starts on a point or an edge has no speed yet, but is about to topple."""
        still = 0
        for _ in range(2 * CONTROL_RATE):
            yield
            still = still + 1 if self._now.speed(thing.name) < 0.003 else 0
            if still == 3:
                return

    def _hand_over(self, thing: Thing, giver: Skills, taker: Skills) -> Motion:
        """In the air if the thing is long enough for two grippers, and else by way of the table."""
        between = giver.hand.arm.shoulder - taker.hand.arm.shoulder
        across = between / np.linalg.norm(between)
        meeting = taker.hand.arm.shoulder + between / 2 + np.array([0.35 * giver.hand.arm.length, 0, 0])
        meeting[2] = self._setting.ground.height(*meeting[:2]) or 0.0
        longest = int(thing.shape.size.argmax())
        end = np.eye(3)[longest] * (thing.shape.size[longest] / 2 - 0.015)
        in_the_air = thing.shape.size[longest] > _LONG_ENOUGH and abs(self._now.pose(thing).rotation[2, longest]) < 0.5
        if not self._holder(thing):
            ends = self._now.pose(thing).apply(np.array([end, -end]))
            yield from self._pick(giver, thing, ends[(ends @ across).argmax()] if in_the_air else None)
        self.stage = f"hand over {thing.name}"
        if in_the_air:
            pose = self._now.pose(thing)
            free_end = end if pose.undo(np.array(self._now.position(giver.hand.arm.site))) @ end < 0 else -end
            turn = math.atan2(*-across[1::-1]) - math.atan2(*(pose.rotation @ free_end)[1::-1])
            yield from giver.carry([meeting + 0.035 * UP], turns=[turn])
            yield from self._pick(taker, thing, self._now.pose(thing).apply(free_end), rise=0)
        else:
            yield from giver.carry([meeting])
        self.stage = f"hand over {thing.name}"
        yield from giver.release(rise=0.04)
        yield from giver.hand.travel([giver.hand.arm.home])
        if not in_the_air:
            yield from self._pick(taker, thing)

    def _put_down_others(self, kept: Thing | None) -> Motion:
        for arm in self._arms:
            if arm.hand.load and arm.hand.load.thing is not kept:
                self.stage = f"put down {arm.hand.load.thing.name}"
                with suppress(Setback):
                    yield from arm.carry([self._ground_under(arm.hand.load.thing)])
                yield from arm.release()

    def _go_to(self, arm: Skills, point: Points, name: str) -> Motion:
        """Make way for an arm to work at a point: by driving there, and by folding the other arms."""
        for other in self._arms:
            if other is not arm and not other.hand.load and np.abs(other.hand.goal - other.hand.arm.home).max() > 0.3:
                yield from other.hand.travel([other.hand.arm.home])
        if not self._driver:
            return
        self.stage = f"drive to {name}"
        hand = arm.hand
        base = self._space.root_pose(hand.arm)
        standoff = hand.arm.shoulder[0] + 0.5 * hand.arm.length
        self._driver.look(self._carried())
        spot = self._driver.stance(complex(*point[:2]), standoff * np.array([1, 1.1, 1.2, 1.3]))
        ahead = base.undo(point)
        if abs(spot - self._driver.where()[0]) < 0.03 and abs(ahead[1]) < 0.3 * ahead[0]:
            return
        # On the way the gripper is high enough to pass over the point, and over a container's rim.
        height = max(ahead[2], base.undo(hand.pose(hand.goal).position)[2] - 0.08) + 0.1
        raised = hand.solve(arm.hovering(base.apply(np.array([0.9 * standoff, 0, min(height, 0.25)]))))
        yield from _together(hand.travel([raised]), self._driver.drive(spot, complex(*point[:2]), 0.012))
        self._space.see(self._now)

    def _grasps(self, arm: Skills, thing: Thing, near: Points | None = None) -> list[Grasp]:
        return find_grasps(thing.shape, self._now.pose(thing), arm.hand.gripper, near)

    def _ground_under(self, thing: Thing) -> Points:
        x, y, _ = self._now.position(thing.name)
        return np.array([x, y, self._setting.ground.height(x, y) or 0.0])

    def _holder(self, thing: Thing) -> Skills | None:
        return next((arm for arm in self._arms if arm.hand.load and arm.hand.load.thing is thing), None)

    def _carried(self) -> list[Thing]:
        return [arm.hand.load.thing for arm in self._arms if arm.hand.load]

    def _nearest(self, arms: list[Skills], point: Points) -> Skills:
        if not arms:
            raise Setback("the robot has no arm")
        return min(arms, key=lambda arm: math.dist(arm.hand.arm.shoulder, point))

    def _is_near(self, arm: Skills, point: Points, share: float) -> bool:
        shoulder = self._space.data.xanchor[arm.hand.arm.joints[0]]
        return math.dist(shoulder, point) < share * arm.hand.arm.length


def _together(*motions: Motion) -> Motion:
    """Step each motion once a step, until all have ended."""
    for _ in zip_longest(*motions):
        yield
