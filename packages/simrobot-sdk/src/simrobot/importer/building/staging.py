"""What a bare model lacks: a floor, a light, and a place to start."""

from __future__ import annotations

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.importer.building import shapes
from simrobot.importer.building.linkage import Linkage

_FLOOR = "simrobot floor"
_CLEARANCE = 0.01  # m, under the moving links of a fixed robot
_POSES = 64  # tried, to see how low a fixed robot can reach


def stand(spec: mujoco.MjSpec, linkage: Linkage, *, freed: bool) -> None:
    """Set the height of a URDF's floor, and make the pose of `linkage` the keyframe `home`.

    Args:
        spec: The model, with its floor.
        linkage: Of the model, compiled.
        freed: Whether its free joint was added to the file's own joints. Such a base is set down on the floor.
    """
    model, data = linkage.model, linkage.data
    qpos = data.qpos.copy()
    free_joints = np.flatnonzero(model.jnt_type == shapes.FREE)
    roots = model.body_rootid[model.geom_bodyid]
    floor = _floor_under_fixed(linkage, ~np.isin(roots, model.jnt_bodyid[free_joints]))
    for joint in free_joints:
        own = roots == model.jnt_bodyid[joint]
        solid = own & shapes.colliding(model)
        height = shapes.lowest(model, data, np.flatnonzero(solid if solid.any() else own)) - floor
        if height < 0 or (freed and np.isfinite(height)):
            qpos[model.jnt_qposadr[joint] + 2] -= height
    spec.geom(_FLOOR).pos[2] = floor
    spec.add_key(name="home", qpos=qpos)


def catch_fall(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Give an MJCF model a floor if it has a free body and nothing for it to land on."""
    fixed = model.body_weldid[model.geom_bodyid] == 0
    if shapes.FREE in model.jnt_type and model.opt.gravity[2] < 0 and not (fixed & shapes.colliding(model)).any():
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        add_floor(spec)
        spec.geom(_FLOOR).pos[2] = min(0.0, shapes.lowest(model, data, range(model.ngeom)))


def add_floor(spec: mujoco.MjSpec) -> None:
    spec.add_texture(
        name=_FLOOR,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.62, 0.65, 0.68],
        rgb2=[0.52, 0.55, 0.58],
        width=64,
        height=64,
    )
    material = spec.add_material(name=_FLOOR, texuniform=True, texrepeat=[4, 4])
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = _FLOOR
    world = spec.worldbody
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    world.add_geom(name=_FLOOR, type=plane, size=[0, 0, 0.1], material=_FLOOR, contype=1, conaffinity=-1, group=0)
    world.add_light(pos=[0, 0, 3], dir=[0.2, 0.3, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)


def _floor_under_fixed(linkage: Linkage, among: NDArray[np.bool_]) -> float:
    """An arm stands on its floor. Any other robot whose limbs can reach below its base gets room to swing them."""
    model, data = linkage.model, linkage.data
    moves = model.body_weldid[model.geom_bodyid] > 0
    limbs = np.flatnonzero(among & moves)
    base = min(0.0, shapes.lowest(model, data, np.flatnonzero(among & ~moves)))
    at_start = shapes.lowest(model, data, limbs)
    reach = shapes.reach(model)
    swung = at_start if _is_arm(linkage) else min(at_start, _lowest_centre(linkage, limbs))
    if swung < base - 0.1 * reach:
        return min(-reach, swung - float(model.geom_rbound[limbs].max()))
    return min(base, at_start - _CLEARANCE)


def _is_arm(linkage: Linkage) -> bool:
    """Whether three joints or more stand on an upright hinge, as a robot for a table or a floor has them."""
    deep = [joint for joint in linkage.joints if linkage.depth(joint) == 3]
    return any(linkage.is_upright_hinge(above) for joint in deep for above in (joint, *linkage.ancestors(joint)))


def _lowest_centre(linkage: Linkage, geoms: NDArray[np.intp]) -> float:
    """How low the centre of any of these geoms gets, over a spread of poses."""
    model = linkage.model
    limited = model.jnt_limited[linkage.joints].astype(bool)
    low, high = np.where(limited[:, None], model.jnt_range[linkage.joints], [-np.pi, np.pi]).T
    data = mujoco.MjData(model)
    heights = []
    for positions in np.random.default_rng(0).uniform(low, high, (_POSES, len(low))):
        data.qpos[model.jnt_qposadr[linkage.joints]] = positions
        mujoco.mj_kinematics(model, data)
        heights.append(data.geom_xpos[geoms, 2].min(initial=np.inf))
    return float(min(heights))
