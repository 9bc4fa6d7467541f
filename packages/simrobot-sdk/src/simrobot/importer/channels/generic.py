"""The profile that any model gets."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping

import mujoco

from simrobot.importer.building import tree
from simrobot.importer.building.linkage import Linkage
from simrobot.importer.building.wheels import ADDED_ROLLER
from simrobot.importer.channels.actions import actions, scalar_joint
from simrobot.importer.channels.base import add_base_channels
from simrobot.importer.channels.observations import Names, Observations
from simrobot.importer.pose import UNITS
from simrobot.profile import Joint, Profile
from simrobot.protocol import MAX_IMAGE_SIDE, ActionChannel, Camera, KeyBinding

# Q, R and N are left out: lerobot-record hears them wherever they are typed.
_KEYS = ("AD", "WS", "TG", "YH", "UJ", "IK", "OL", "ZX", "CV")
_START_KEYFRAMES = ("home", "stand")


def name_everything(spec: mujoco.MjSpec) -> None:
    """A profile refers to things by name. An unnamed actuator takes the name of what it drives."""
    free = [joint.parent for joint in tree.joints(spec) if joint.type == mujoco.mjtJoint.mjJNT_FREE]
    kinds = {"joint": tree.joints(spec), "actuator": spec.actuators, "sensor": spec.sensors, "camera": spec.cameras}
    for kind, elements in (kinds | {"body": free}).items():
        names = Names(element.name for element in (tree.bodies(spec) if kind == "body" else elements))
        for index, element in enumerate(elements):
            if not element.name:
                element.name = names.new((kind == "actuator" and element.target) or f"{kind}{index}")


def start_pose(model: mujoco.MjModel, keyframe: str | None = None) -> Linkage:
    """The model after a reset to this keyframe, or with none named, to the generic profile's."""
    data = mujoco.MjData(model)
    key = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_KEY, keyframe or _start_keyframe(model) or "")
    if key >= 0:
        mujoco.mj_resetDataKeyframe(model, data, key)
    mujoco.mj_fwdPosition(model, data)
    mujoco.mj_fwdVelocity(model, data)
    return Linkage(model, data)


def generic_profile(spec: mujoco.MjSpec, linkage: Linkage, soft_limits: Mapping[str, tuple[float, float]]) -> Profile:
    """Describe a model, and add the sensors that the profile reads to `spec`.

    Args:
        spec: The model.
        linkage: The same, compiled and in its start pose.
        soft_limits: By joint, a range that is narrower than its limits, for its position channel.
    """
    model = linkage.model
    spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_SENSOR)  # or every observation would read zero
    observed = Observations(spec, model)
    observed.add_joints(_own_joints(model))
    channels, actuators = actions(model, observed, soft_limits)
    free = [int(body) for body in model.jnt_bodyid[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)]]
    base = _base(model, free)
    for body in sorted(free, key=lambda body: body != base):
        observed.add_body("base" if body == base else model.body(body).name, model.body(body).name)
    observed.add_own_sensors()
    profile = Profile(
        format_version=1,
        # With the prefix, a model that calls itself "go2" is not taken for the registered robot.
        id=f"generic-{spec.modelname}"[:200],
        version=1,
        base=None if base is None else model.body(base).name,
        keyframe=_start_keyframe(model),
        actions=channels,
        actuators=actuators,
        joints=_joints(model),
        observations=observed.channels,
        cameras=[_camera(model, camera) for camera in range(model.ncam)],
    )
    return _with_keys(add_base_channels(profile, linkage))


def _start_keyframe(model: mujoco.MjModel) -> str | None:
    keyframes = {model.key(key).name for key in range(model.nkey)}
    return next((name for name in _START_KEYFRAMES if name in keyframes), None)


def _own_joints(model: mujoco.MjModel) -> list[int]:
    return [joint for joint in range(model.njnt) if not model.joint(joint).name.startswith(ADDED_ROLLER)]


def _with_keys(profile: Profile) -> Profile:
    """Hand the keys that a base has left to the channels that it does not drive."""
    taken = {binding.key for binding in profile.keys}
    pairs = [pair for pair in _KEYS if f"Key{pair[0]}" not in taken]
    driven = {channel for actuator in profile.actuators if len(actuator.terms) > 1 for channel in actuator.terms}
    channels = [channel for channel in profile.actions if channel.id not in driven and channel.min < channel.max]
    keys = [binding for pair, channel in zip(pairs, channels, strict=False) for binding in _keys(pair, channel)]
    return profile.model_copy(update={"keys": [*profile.keys, *keys]})


def _base(model: mujoco.MjModel, free: list[int]) -> int | None:
    """The free body at the root of the most joints. A loose object beside a fixed arm is not a base."""
    joints = Counter(model.body_rootid[model.jnt_bodyid].tolist())
    root = max(joints, key=lambda body: (joints[body], body not in free), default=None)
    return root if root in free else None


def _joints(model: mujoco.MjModel) -> list[Joint]:
    drivers = {scalar_joint(model, actuator): actuator for actuator in reversed(range(model.nactuator))}
    found = []
    for joint in map(model.joint, _own_joints(model)):
        if unit := UNITS.get(int(joint.type[0])):
            actuator = drivers.get(joint.id)
            found.append(
                Joint(
                    name=joint.name,
                    type="hinge" if unit == "rad" else "slide",
                    axis=(joint.axis.round(6) + 0.0).tolist(),
                    actuator=None if actuator is None else model.actuator(actuator).name,
                    gear=1 if actuator is None else float(model.actuator_gear[model.actuator_outadr[actuator], 0]),
                )
            )
    return found


def _camera(model: mujoco.MjModel, camera: int) -> Camera:
    width, height = model.cam_resolution[camera].tolist()
    if min(width, height) <= 1:  # MuJoCo's default
        width, height = 640, 480
    shrink = math.ceil(max(width, height) / MAX_IMAGE_SIDE)
    return Camera(name=model.camera(camera).name, width=width // shrink, height=height // shrink)


def _keys(pair: str, channel: ActionChannel) -> list[KeyBinding]:
    """A position crosses its range in four seconds, and anything else goes halfway to its limit."""
    rate = (channel.max - channel.min) / 4
    values = (rate, -rate) if channel.stop == "hold" else (channel.max / 2, channel.min / 2)
    return [
        KeyBinding(key=f"Key{key}", channel=channel.id, value=float(f"{value:.3g}"))
        for key, value in zip(pair, values, strict=True)
        if value
    ]
