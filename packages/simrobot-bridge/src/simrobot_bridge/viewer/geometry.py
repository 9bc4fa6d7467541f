"""A MuJoCo model as the page draws it: bodies, lights and arms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import mujoco
import numpy as np

from simrobot.importer import pose
from simrobot.profile import Arm
from simrobot.protocol.view import (
    ArmJoint,
    Lighting,
    Scene,
    SceneArm,
    SceneBody,
    SceneCamera,
    SceneJoint,
    SceneLight,
)
from simrobot.task import Task
from simrobot_bridge.viewer.state import flat
from simrobot_bridge.viewer.surfaces import Surfaces

if TYPE_CHECKING:
    from simrobot.mujoco.adapter import MujocoAdapter

_JOINT_TRANSMISSION = int(mujoco.mjtTrn.mjTRN_JOINT)
_DAYLIGHT = Lighting(
    ambient=[0.4] * 3,
    headlight=[0.3] * 3,
    lights=[SceneLight(pos=None, direction=[-0.3, 0.4, -0.9], rgb=[0.5] * 3, cutoff=None)],
    sky=None,
)
"""For a model with no lights, which MuJoCo's headlight alone would leave in the gloom."""


def scene_bytes(physics: MujocoAdapter, sentences: Sequence[str] = ()) -> bytes:
    """The model in the form of `simrobot.protocol.view.Scene`."""
    model = physics.model
    task = physics.task
    surfaces = Surfaces(model)
    geoms = [surfaces.geom(index) for index in range(model.ngeom)]
    lighting = _lighting(model, surfaces)
    scene = Scene(
        bodies=_bodies(physics),
        geoms=geoms,
        meshes=surfaces.meshes,
        textures=surfaces.textures,
        joints=[SceneJoint(**dict(joint)) for joint in pose.joints(model)],
        cameras=[SceneCamera(name=model.cam(i).name, fovy=float(model.cam_fovy[i])) for i in range(model.ncam)],
        base=physics.base,
        tints=physics.profile.tints,
        lighting=lighting,
        arms=[found for arm in physics.profile.arms if (found := _arm(physics, arm))],
        sentences=list(sentences),
        has_expert=task is not None and type(task).make_expert is not Task.make_expert,
    )
    text = scene.model_dump_json().encode()
    # Typed arrays must start on a multiple of their item size.
    text += b" " * (-len(text) % 4)
    return b"".join([len(text).to_bytes(4, "little"), text, surfaces.data])


def _bodies(physics: MujocoAdapter) -> list[SceneBody]:
    """A tree of bodies is the robot's if it has the base or a driven joint."""
    model = physics.model
    roots = model.body_rootid
    driven = model.jnt_bodyid[model.actuator_trnid[model.actuator_trntype == _JOINT_TRANSMISSION, 0]]
    robot_roots = {*roots[driven].tolist(), int(roots[physics.base or 0])} - {0}
    bodies = []
    for index, root in enumerate(roots.tolist()):
        is_mocap = model.body_mocapid[root] >= 0
        moves = model.body_weldid[index] > 0
        role: Literal["robot", "object", "scenery"] = "object" if moves or is_mocap else "scenery"
        if root in robot_roots:
            role = "robot"
        mass = float(model.body_subtreemass[root]) if moves else 0
        bodies.append(SceneBody(name=model.body(index).name, mass=mass, role=role))
    return bodies


def _lighting(model: mujoco.MjModel, surfaces: Surfaces) -> Lighting:
    skyboxes = np.flatnonzero(model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX))
    sky = surfaces.texture(int(skyboxes[0])) if len(skyboxes) else None
    lit = np.flatnonzero(model.light_active & (model.light_type != int(mujoco.mjtLightType.mjLIGHT_IMAGE)))
    if not len(lit):
        return _DAYLIGHT.model_copy(update={"sky": sky})
    headlight = model.vis.headlight
    is_on = headlight.active != 0
    return Lighting(
        ambient=flat(is_on * headlight.ambient + model.light_ambient[lit].sum(axis=0)),
        headlight=flat(is_on * headlight.diffuse),
        lights=[_light(model, index) for index in lit[: mujoco.mjMAXLIGHT].tolist()],
        sky=sky,
    )


def _light(model: mujoco.MjModel, index: int) -> SceneLight:
    kind = int(model.light_type[index])
    return SceneLight(
        pos=None if kind == int(mujoco.mjtLightType.mjLIGHT_DIRECTIONAL) else flat(model.light_pos0[index]),
        direction=flat(model.light_dir0[index]),
        rgb=flat(model.light_diffuse[index]),
        cutoff=float(model.light_cutoff[index]) if kind == int(mujoco.mjtLightType.mjLIGHT_SPOT) else None,
    )


def _arm(physics: MujocoAdapter, arm: Arm) -> SceneArm | None:
    """None unless each of the arm's channels drives one joint, directly."""
    model = physics.model
    drives = []
    for channel in arm.joints:
        drive = next((drive for drive in physics.profile.actuators if list(drive.terms) == [channel]), None)
        if drive is None or model.actuator(drive.name).trntype[0] != _JOINT_TRANSMISSION:
            return None
        drives.append(drive)
    joint_ids = [int(model.actuator(drive.name).trnid[0]) for drive in drives]
    mount = int(model.body_parentid[model.jnt_bodyid[joint_ids[0]]])

    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    to_mount = data.xmat[mount].reshape(3, 3).T
    joints = []
    for channel, drive, joint in zip(arm.joints, drives, joint_ids, strict=True):
        # The servo aims at gear × q = offset + gain × channel.
        gear = model.actuator(drive.name).gear.flat[0]
        gain = drive.terms[channel]
        joints.append(
            ArmJoint(
                channel=channel,
                slides=int(model.jnt_type[joint]) == int(mujoco.mjtJoint.mjJNT_SLIDE),
                anchor=flat(to_mount @ (data.xanchor[joint] - data.xpos[mount])),
                axis=flat(to_mount @ data.xaxis[joint]),
                zero=float((gear * model.qpos0[model.jnt_qposadr[joint]] - drive.offset) / gain),
                gain=float(gain / gear),
            )
        )
    site = data.site(arm.site)
    site_axes = to_mount @ site.xmat.reshape(3, 3)
    return SceneArm(
        name=arm.name,
        mount=mount,
        joints=joints,
        tip=flat(to_mount @ (site.xpos - data.xpos[mount])),
        fingers=flat(site_axes[:, 0]),
        opens=flat(site_axes[:, 2]),
        gripper=arm.gripper,
    )
