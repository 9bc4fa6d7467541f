"""What one arm can do: reach, pick, place, push and open. Each skill plans first, and then moves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.adapter import Vector
from simrobot.mujoco.expert.grasps import DOWN, Grasp, grasp_across, varied
from simrobot.mujoco.expert.hand import Hand, Motion, Senses, Setback
from simrobot.mujoco.expert.placing import UP, levelled
from simrobot.mujoco.expert.space import Load, Space
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks.shapes import Pose
from simrobot.mujoco.tasks.things import Thing

_ON_TARGET = 0.003  # m
_SIDE_ROOM = 0.007  # m between a finger and the thing, on the way down
_MOST_SIDE_ROOM = 0.012  # m
_HOVER = 0.022  # m between the fingertips and the top of the thing, before that
_GRASPS_TRIED = 24
_TURNS = np.radians([0, 30, -30, 60, -60, 90, -90, 135, -135, 180])
_STROKE = 0.025  # m


class Approach(NamedTuple):
    """Joint angles from over a thing down to it, those at which the fingers have closed, and how far they open."""

    descent: list[Vector]
    closed: Vector
    grip: float


class Skills:
    def __init__(self, hand: Hand, space: Space, senses: Senses) -> None:
        self.hand = hand
        self._space = space
        self._senses = senses

    def can_reach(self, point: Points) -> bool:
        angles = self.hand.solve(Pose(point, self._facing(point, pitch=1.2)))
        pose = self.hand.pose(angles)
        return math.dist(pose.position, point) < _ON_TARGET and pose.rotation[2, 0] < -0.7

    def hovering(self, point: Points) -> Pose:
        """The grasp site at a point, with the fingers down."""
        return Pose(point, self._facing(point, math.pi / 2))

    def reach(self, point: Points) -> Motion:
        hand = self.hand
        for pitch in (0.7, 1.4, 0):
            angles = hand.solve(Pose(point, self._facing(point, pitch)))
            if math.dist(hand.pose(angles).position, point) < 0.01 and hand.clearance(angles) > 0:
                yield from hand.travel([angles])
                yield from hand.settle(_ON_TARGET)
                return
        raise Setback("no free pose of the arm gets there")

    def plan_approach(self, grasps: Sequence[Grasp], top: float) -> Approach:
        """The best of these grasps that the arm can come down to. `top` is the height of what it must clear."""
        hand = self.hand
        self._space.see(self._senses.now)
        present = hand.pose(hand.goal).rotation[:, 2]
        # A little noise, so that a second attempt is not the first again.
        noise = self._senses.rng.uniform(0, 0.03, len(grasps))
        costs = [grasp.cost - 0.05 * grasp.pose.rotation[:, 2] @ present for grasp in grasps] + noise
        best: tuple[float, Approach] | None = None
        for index in np.argsort(costs)[:_GRASPS_TRIED]:
            if best and best[0] < costs[index] + 0.05:
                break
            grasp = grasps[index]
            if approach := self._approach(varied(grasp, self._senses.rng), top) or self._approach(grasp, top):
                askew = 1 - np.trace(hand.pose(approach.closed).rotation.T @ grasp.pose.rotation) / 3
                cost = costs[index] + 8 * askew
                best = (cost, approach) if best is None or cost < best[0] else best
        if best is None:
            raise Setback("no grasp is within reach and free" if grasps else "it is too wide for the fingers")
        return best[1]

    def grasp(self, approach: Approach, thing: Thing) -> Motion:
        hand = self.hand
        start = self._senses.now.position(thing.name)
        yield from hand.travel(approach.descent[:1], approach.grip)
        yield from hand.settle(_ON_TARGET)
        if math.dist(start, self._senses.now.position(thing.name)) > _SIDE_ROOM:
            raise Setback("it moved away")
        yield from hand.follow(approach.descent[1:], pace=0.9)
        yield from hand.settle(_ON_TARGET * 0.7, steps=10)
        yield from hand.follow([approach.closed], hand.gripper.drive.low, pace=0.8)
        yield from hand.wait_for_fingers()
        if not self.is_holding(thing):
            yield from self.release()
            raise Setback("the fingers closed on nothing")

    def is_holding(self, thing: Thing) -> bool:
        self._space.see(self._senses.now)
        return self._space.is_pinched(self.hand.arm, thing)

    def take_load(self, thing: Thing) -> None:
        """Note how the thing sits in the fingers."""
        now = self._senses.now
        self._space.see(now)
        self.hand.load = Load(thing, self._space.site_pose(self.hand.arm).inverse().then(now.pose(thing)))

    def lift(self, height: float) -> Motion:
        self._space.see(self._senses.now)
        yield from self.hand.follow(self.hand.line(self.hand.goal, height * UP))

    def carry(self, spots: Sequence[Points], upright: bool = False, turns: Sequence[float] = ()) -> Motion:
        """Take the load to the first spot that is free, and lower its underside onto that."""
        hand = self.hand
        assert hand.load
        self.take_load(hand.load.thing)
        spot, descent = self._plan_descent(spots, upright, turns)
        yield from hand.travel(descent[:1])
        yield from hand.settle(_ON_TARGET)
        self.take_load(hand.load.thing)  # It may have slipped on the way.
        _, descent = self._plan_descent([spot], upright, [0.0, *_TURNS[1:3]], seed=descent[-1])
        yield from hand.follow(descent[1:], pace=0.9)
        yield from hand.settle(_ON_TARGET * 0.7, steps=8)

    def release(self, rise: float = 0.06) -> Motion:
        """Open the fingers no further than they must, and draw them back."""
        hand = self.hand
        hand.load = None
        self._space.see(self._senses.now)
        (value,) = self._senses.now.measured(hand.gripper.channel)
        hand.grip = value  # Undo the squeeze at once, which moves nothing.
        aside = hand.line(hand.goal, -0.004 * hand.pose(hand.goal).rotation[:, 2])
        yield from hand.follow(aside, hand.gripper.value_for(hand.gripper.gap(value) + 0.018), pace=1.2)
        yield from hand.wait_for_fingers()
        along = hand.pose(hand.goal).rotation[:, 0]
        yield from hand.follow(hand.line(hand.goal, rise * (UP - along) / np.linalg.norm(UP - along)))

    def push(self, thing: Thing, target: Points, tolerance: float) -> Motion:
        """Shove a thing with shut fingers, in short strokes that each aim anew."""
        hand, shut = self.hand, self.hand.gripper.drive.low
        rotation = None
        for _ in range(30):
            now = self._senses.now
            self._space.see(now)
            points, centre = now.points(thing), now.pose(thing).apply(thing.shape.centre_of_mass)
            way = np.append((target - centre)[:2], 0)
            left = float(np.linalg.norm(way))
            if left < tolerance:
                break
            way /= left
            behind = centre - way * (((centre - points) @ way).max() + 0.007)
            behind[2] = points[:, 2].min() + 0.005
            tip = np.array([hand.gripper.tip, 0, hand.gripper.near_face(0)])
            if rotation is None or math.dist(hand.pose(hand.goal).apply(tip), behind) > 0.035:
                if rotation is not None:
                    yield from self.lift(0.04)
                rotation = self._facing(behind, math.pi / 2)
                down = hand.solve(Pose(behind - 0.012 * way - rotation @ tip, rotation))
                descent = hand.line(down, (np.ptp(points[:, 2]) + _HOVER) * UP)[::-1]
                yield from hand.travel(descent, shut)
                yield from hand.settle(_ON_TARGET)
            # Pushing to the other side of the line turns a drifting thing back onto it.
            ahead = behind + min(_STROKE, left) * way
            here = hand.pose(hand.goal)
            yield from hand.follow(hand.line(hand.goal, ahead - here.apply(tip)), pace=1.3)
            yield from hand.settle(_ON_TARGET, steps=4)
        yield from hand.follow(hand.line(hand.goal, 0.07 * UP - 0.01 * way))

    def open(self, thing: Thing, opening: float) -> Motion:
        """Take a drawer or a lid by its handle, and move it to an opening from 0 to 1."""
        hand, now = self.hand, self._senses.now
        mechanism = thing.shape.mechanism
        assert mechanism
        handle = mechanism.part.pieces[-1]
        pose = now.pose(thing)
        held = handle.centre - (np.ptp(handle.points[:, 0]) / 2 - 0.01, 0, 0)
        steps = np.linspace(now.opening(thing), opening, 8)
        track = np.array([pose.then(thing.part_pose(step)).apply(held) for step in steps])
        heading = math.atan2(pose.rotation[1, 1], pose.rotation[0, 1])
        grasps = grasp_across(hand.gripper, track[0] + 0.009 * DOWN, heading, np.ptp(handle.points[:, 1]))
        yield from self.grasp(self.plan_approach(grasps, top=track[0, 2] + 0.01), thing)
        start = hand.pose(hand.goal)
        path = [hand.goal]
        for point in track[1:]:
            path.append(hand.solve(Pose(start.position + point - track[0], start.rotation), path[-1]))
        yield from hand.follow(path, pace=0.6)
        yield from hand.settle(_ON_TARGET, steps=8)
        yield from self.release(rise=0.035)

    def _facing(self, point: Points, pitch: float) -> Points:
        """The site's rotation with the fingers away from the shoulder, `pitch` below level, and the home roll."""
        hand = self.hand
        home = hand.pose(hand.arm.home)
        shoulder = self._space.data.xanchor[hand.arm.joints[0]]
        bearing = math.atan2(*(point - shoulder)[1::-1])
        home_bearing = math.atan2(*(home.position - shoulder)[1::-1])
        level = Rotation.from_rotvec(-home_bearing * UP).as_matrix() @ home.rotation
        home_pitch = math.atan2(-level[2, 0], level[0, 0])
        return np.asarray(Rotation.from_euler("yz", [pitch - home_pitch, bearing]).as_matrix() @ level)

    def _approach(self, grasp: Grasp, top: float) -> Approach | None:
        hand, gripper = self.hand, self.hand.gripper
        closed = self._solve_for_point(
            grasp.pose, np.array([gripper.tip, 0, gripper.near_face(grasp.width) + grasp.width / 2])
        )
        if closed is None:
            return None
        pose = hand.pose(closed)
        if pose.rotation[:, 2] @ grasp.pose.rotation[:, 2] < 0.9 or pose.rotation[2, 0] > -0.6:
            return None
        for room in (self._senses.rng.uniform(_SIDE_ROOM, _MOST_SIDE_ROOM), _SIDE_ROOM, _SIDE_ROOM / 2):
            gap = grasp.width + 3.5 * room
            grip = gripper.value_for(gap)
            # A finger that does not open must keep its distance by the arm's moving aside.
            aside = max(0, room - (gripper.near_face(grasp.width) - gripper.near_face(gap)))
            opened = hand.line(closed, -aside * pose.rotation[:, 2])[-1]
            if hand.clearance(opened, grip) < 0.0005:
                continue
            rise = max(top - pose.apply(np.array([gripper.tip, 0, 0]))[2], 0) + _HOVER
            descent = hand.line(opened, rise * pose.rotation[:, 0] / pose.rotation[2, 0])[::-1]
            if all(hand.clearance(angles, grip) > 0 for angles in descent[:-1]):
                return Approach(descent, closed, grip)
        return None

    def _solve_for_point(self, target: Pose, point: Points, seed: Vector | None = None) -> Vector | None:
        """Joint angles that put a point of the site's frame where `target` has it, even if the hand must tilt."""
        wanted = target.apply(point)
        for _ in range(3):
            seed = self.hand.solve(target, seed)
            miss = wanted - self.hand.pose(seed).apply(point)
            if np.linalg.norm(miss) < 0.001:
                return seed
            target = Pose(target.position + miss, target.rotation)
        return None

    def _plan_descent(
        self, spots: Sequence[Points], upright: bool, turns: Sequence[float], seed: Vector | None = None
    ) -> tuple[Points, list[Vector]]:
        """Choose a spot and a turn about the vertical. Return the spot, and joint angles from over it down."""
        hand = self.hand
        assert hand.load
        thing, in_hand = hand.load
        shoulder = self._space.data.xanchor[hand.arm.joints[0]].copy()
        present = self._senses.now.pose(thing)
        level = levelled(present.rotation, upright)
        best = None
        for rank, spot in enumerate(spots):
            # With no turn of the wrist, the thing turns as the shoulder does.
            swing = math.atan2(*(spot - shoulder)[1::-1]) - math.atan2(*(present.position - shoulder)[1::-1])
            for turn in turns or swing + _TURNS:
                rotation = Rotation.from_rotvec(turn * UP).as_matrix() @ level
                position = spot - np.append(
                    (rotation @ thing.shape.centre_of_mass)[:2], (thing.shape.points @ rotation[2]).min()
                )
                target = Pose(position + 0.001 * UP, rotation).then(in_hand.inverse())
                down = self._solve_for_point(target, in_hand.position, seed)
                if down is None or (found := self._free_descent(down)) is None:
                    continue
                descent, drop = found
                askew = 1 - hand.pose(descent[-1]).then(in_hand).rotation[2] @ rotation[2]
                cost = 20 * drop + 6 * askew + 0.05 * rank
                if best is None or cost < best[0]:
                    best = cost, spot, descent
                if best[0] < 0.15 + 0.05 * rank:
                    return best[1:]
        if best is None:
            raise Setback("no place for it is within reach and free")
        return best[1:]

    def _free_descent(self, down: Vector) -> tuple[list[Vector], float] | None:
        """The free part of a vertical line down to these angles, and how far in m the load must drop from its end."""
        hand = self.hand
        (value,) = self._senses.now.measured(hand.gripper.channel)
        grip = hand.gripper.value_for(hand.gripper.gap(value) + 0.012)
        for drop in (0, 0.006, 0.015, 0.03, 0.05, 0.08):
            end = hand.line(down, drop * UP)[-1]
            if hand.clearance(end, grip) > 0:
                rise = hand.line(end, 0.075 * UP)
                gaps = [hand.clearance(angles, value) for angles in rise[1:]]
                if min(gaps) > 0:
                    return rise[::-1], drop
        return None
