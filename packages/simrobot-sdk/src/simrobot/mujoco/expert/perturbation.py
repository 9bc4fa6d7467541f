"""Puts the expert off its course, so that demonstrations show how to get back.

The robot gets the perturbed action, and a dataset stores the expert's own. A policy then learns to correct mistakes,
and not to make them. The method is DART (Laskey and others, 2017).
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from simrobot.adapter import Vector
from simrobot.errors import UnsupportedError
from simrobot.mujoco.expert.expert import GoalExpert
from simrobot.mujoco.expert.hand import Hand
from simrobot.protocol import Values
from simrobot.task import Expert

_SHIFT = 0.012  # m: the standard deviation by which each joint's nudge moves the gripper
_MOST_TURN = 0.2  # rad: the same for a joint that hardly moves it, such as the wrist's roll
_NUDGE_STEPS = (15, 35)
_CALM_STEPS = (0, 20)
_ROOM = 0.003  # m that a nudged arm keeps from things
_SLIP_CHANCE = 0.2  # of each grasp
_SLIP_STEPS = 15  # in which the arm lifts the fingers off the thing
_SLIP_GAP = 0.006  # m


class Perturbation:
    """For one episode. It nudges each arm as it moves, never into anything, and now and then loosens a new grasp."""

    def __init__(self, expert: Expert, seed: int) -> None:
        if not isinstance(expert, GoalExpert) or not expert.has_arms:
            raise UnsupportedError("Only the built-in expert can be perturbed, and only its arms; leave --perturb out.")
        self._expert = expert
        self._rng = np.random.default_rng([seed, *b"perturbation"])
        self._nudges: dict[Hand, Iterator[Values]] = {}
        self._slips: dict[Hand, Iterator[Values]] = {}

    def apply(self, action: Vector) -> Vector:
        """What the robot gets in place of the action that the expert has just given."""
        hands = self._expert.hands
        if hands != list(self._nudges):  # The expert makes new ones whenever it starts over.
            self._nudges = {hand: self._nudge(hand) for hand in hands}
            self._slips = {hand: self._slip(hand) for hand in hands}
        changes: Values = {}
        for hand in hands:
            changes |= next(self._nudges[hand]) | next(self._slips[hand])
        return self._expert.changed(action, changes)

    def _nudge(self, hand: Hand) -> Iterator[Values]:
        while True:
            for _ in range(self._rng.integers(*_CALM_STEPS)):
                yield {}
            before = hand.goal
            yield {}
            if np.array_equal(hand.goal, before):  # An arm that waits to arrive must get the chance to.
                continue
            peak = self._rng.normal(0, _spreads(hand))
            hand.is_nudged = True
            for share in np.sin(np.linspace(0, math.pi, self._rng.integers(*_NUDGE_STEPS))):
                peak = _free_part(hand, peak, share)
                yield hand.channels(share * peak)
            hand.is_nudged = False

    def _slip(self, hand: Hand) -> Iterator[Values]:
        while True:
            was_empty = not hand.load
            yield {}
            if was_empty and hand.load and self._rng.random() < _SLIP_CHANCE:
                loose = hand.gripper.value_for(hand.gap() + _SLIP_GAP)
                for _ in range(_SLIP_STEPS):
                    yield {hand.gripper.channel: loose}


def _spreads(hand: Hand) -> Vector:
    """The standard deviation of each joint's nudge, in rad."""
    turn = 0.01
    here = hand.kinematics.pose(hand.goal).position
    moved = [hand.kinematics.pose(angles).position for angles in hand.goal + turn * np.eye(len(hand.goal))]
    levers = np.linalg.norm(moved - here, axis=1) / turn
    return np.asarray(_SHIFT / np.maximum(levers, _SHIFT / _MOST_TURN))


def _free_part(hand: Hand, peak: Vector, share: float) -> Vector:
    """A nudge's peak, made smaller until this share of it touches nothing."""
    hand.look()
    for scale in (1, 0.7, 0.4):
        if peak.any() and hand.clearance(hand.goal + share * scale * peak) > _ROOM:
            return scale * peak
    return 0 * peak
