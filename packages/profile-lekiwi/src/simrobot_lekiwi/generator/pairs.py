"""Which hulls can meet across a joint.

MuJoCo ignores contacts between a link and its parent, since they overlap at the bearing. Yet it is those links that
stop an elbow. So the parent's hulls are split at a cylinder around the axis, and every piece outside it gets an
explicit pair with each of the child's hulls that it can reach.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.linalg import null_space

from simrobot_lekiwi.generator.hulls import cut
from simrobot_lekiwi.generator.urdf import Array

SIDES = 16  # of the prism inside the cylinder, at which hulls are split
STEP = 0.005  # rad between the angles tried
OVERSHOOT = 0.05  # rad past a joint limit, which is soft
BLOCKED = 0.002  # m of overlap, which no servo can force
CLEARANCE = 1e-4  # m, for rounding


@dataclass(frozen=True)
class Bearing:
    """A cylinder centred on the origin."""

    axis: Array
    radius: float
    half_length: float

    def contains(self, hull: Array) -> bool:
        along, across = hull @ self.axis, np.linalg.norm(np.cross(hull, self.axis), axis=1)
        return bool(np.abs(along).max() <= self.half_length and across.max() <= self.radius)

    def split(self, hull: Array) -> tuple[Array | None, list[Array]]:
        """The hull's core within the bearing, and its pieces outside. A hull with no core stays in one piece."""
        u, v = null_space(self.axis[None]).T
        angles = np.arange(SIDES) * 2 * np.pi / SIDES
        apothem = self.radius * np.cos(np.pi / SIDES)
        planes = [(np.cos(angle) * u + np.sin(angle) * v, apothem) for angle in angles]
        planes += [(self.axis, self.half_length), (-self.axis, self.half_length)]
        # Taking the deepest cuts first leaves fewer pieces.
        planes.sort(key=lambda plane: plane[1] - (hull @ plane[0]).max())
        core, pieces = hull, []
        for normal, offset in planes:
            below, above = cut(core, normal, offset)
            if below is None:
                return None, [hull]
            if above is not None:
                core = below
                pieces.append(above)
        return core, pieces


def reachable_pairs(
    fixed: Mapping[str, Array], moving: Mapping[str, Array], axis: Array, start: float, limits: tuple[float, float]
) -> list[tuple[str, str]]:
    """Turn `moving` both ways from `start` until a limit or the structure stops it, and list the hulls that touch.

    The hulls are by name, in frames whose origin is on the axis and that coincide at angle zero.
    """
    reach = max(np.linalg.norm(np.cross(hull, axis), axis=1).max() for hull in moving.values())
    spec = mujoco.MjSpec()
    spec.memory = 2**27
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
    # Between two angles, no point comes closer than this to what it cleared at the nearer one.
    margin = reach * STEP / 2 + CLEARANCE
    rotor = spec.worldbody.add_body(mass=1, inertia=[1, 1, 1], explicitinertial=True)
    rotor.add_joint(axis=axis)
    for body, hulls in [(spec.worldbody, fixed), (rotor, moving)]:
        for name, hull in hulls.items():
            spec.add_mesh(name=name, uservert=hull.ravel())
            body.add_geom(name=name, type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, margin=margin / 2)
    model = spec.compile()
    data = mujoco.MjData(model)
    found: set[tuple[int, ...]] = set()
    for end, step in [(limits[0] - OVERSHOOT, -STEP), (limits[1] + OVERSHOOT, STEP)]:
        for data.qpos[0] in np.arange(start, end + step, step):
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            found.update(map(tuple, np.sort(data.contact.geom).tolist()))
            if data.contact.dist.min(initial=0) < -BLOCKED:
                break
    return [(model.geom(a).name, model.geom(b).name) for a, b in sorted(found)]
