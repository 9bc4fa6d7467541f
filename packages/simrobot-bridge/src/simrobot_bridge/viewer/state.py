"""One instant of a simulation, as the page draws it."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.protocol import Observation, Values
from simrobot.protocol.view import MAX_CONTACT_POINTS, Contact, Score, View
from simrobot_bridge.runtime.base import score

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter


def view_of(physics: MujocoAdapter, observation: Observation, targets: Values) -> View:
    """The present instant. Call it between steps."""
    data = physics.data
    judged = None
    if physics.task:
        state = score(physics.task, physics.describe(), observation, physics.read_task())
        judged = Score(instruction=state.instruction, reward=state.reward, success=state.success)
    contacts, points = _contacts(physics.model, data)
    return View(
        observation=observation,
        targets=targets,
        xpos=flat(data.xpos),
        xquat=flat(data.xquat),
        cam_xpos=flat(data.cam_xpos),
        cam_xmat=flat(data.cam_xmat),
        qpos=flat(data.qpos),
        contacts=contacts,
        contact_points=points,
        score=judged,
    )


def flat(array: NDArray[Any]) -> list[float]:
    """The numbers in a row, with no more digits than a picture needs."""
    values: list[float] = array.astype(np.float64).ravel().round(6).tolist()
    return values


def _contacts(model: mujoco.MjModel, data: mujoco.MjData) -> tuple[list[Contact], list[float]]:
    """Each pair of geoms that touch, and the hardest points."""
    # A step leaves its new contacts unsolved. The next one solves them again, and no sensor is touched here.
    mujoco.mj_forwardSkip(model, data, mujoco.mjtStage.mjSTAGE_VEL, skipsensor=True)
    contact = data.contact
    active = np.flatnonzero(contact.efc_address >= 0)
    wrenches = np.zeros((len(active), 6))
    for index, wrench in zip(active.tolist(), wrenches, strict=True):
        mujoco.mj_contactForce(model, data, index, wrench)
    normal_forces = wrenches[:, 0]
    by_pair: defaultdict[tuple[int, ...], float] = defaultdict(float)
    for geoms, force in zip(contact.geom[active].tolist(), normal_forces.tolist(), strict=True):
        by_pair[tuple(geoms)] += force
    hardest = active[np.argsort(-normal_forces)[:MAX_CONTACT_POINTS]]
    return [Contact(geoms=list(geoms), force=force) for geoms, force in by_pair.items()], flat(contact.pos[hardest])
