"""The profile that any model gets."""

from __future__ import annotations

from collections import Counter

import mujoco

from simrobot.importer import tree
from simrobot.importer.actions import actions, scalar_joint
from simrobot.importer.observations import Names, Observations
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


def generic_profile(spec: mujoco.MjSpec, model: mujoco.MjModel) -> Profile:
    """Describe `model`, which is `spec` compiled, and add the sensors that the profile reads to `spec`."""
    spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_SENSOR)  # or every observation would read zero
    observed = Observations(spec, model)
    observed.add_joints()
    channels, actuators = actions(model, observed)
    free = [int(body) for body in model.jnt_bodyid[model.jnt_type == int(mujoco.mjtJoint.mjJNT_FREE)]]
    base = _base(model, free)
    for body in sorted(free, key=lambda body: body != base):
        observed.add_body("base" if body == base else model.body(body).name, model.body(body).name)
    observed.add_own_sensors()
    keyframes = {model.key(key).name for key in range(model.nkey)}
    return Profile(
        format_version=1,
        # With the prefix, a model that calls itself "go2" is not taken for the registered robot.
        id=f"generic-{spec.modelname}"[:200],
        version=1,
        base=None if base is None else model.body(base).name,
        keyframe=next((name for name in _START_KEYFRAMES if name in keyframes), None),
        actions=channels,
        actuators=actuators,
        joints=_joints(model),
        observations=observed.channels,
        cameras=[_camera(model, camera) for camera in range(model.ncam)],
        keys=[binding for pair, channel in zip(_KEYS, channels, strict=False) for binding in _keys(pair, channel)],
    )


def _base(model: mujoco.MjModel, free: list[int]) -> int | None:
    """The free body at the root of the most joints. A loose object beside a fixed arm is not a base."""
    joints = Counter(model.body_rootid[model.jnt_bodyid].tolist())
    root = max(joints, key=lambda body: (joints[body], body not in free), default=None)
    return root if root in free else None


def _joints(model: mujoco.MjModel) -> list[Joint]:
    drivers = {scalar_joint(model, actuator): actuator for actuator in reversed(range(model.nactuator))}
    found = []
    for joint in map(model.joint, range(model.njnt)):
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
    size = model.cam_resolution[camera]
    width, height = (size // -(-size.max() // MAX_IMAGE_SIDE)).tolist() if size.min() > 1 else (640, 480)
    return Camera(name=model.camera(camera).name, width=width, height=height)


def _keys(pair: str, channel: ActionChannel) -> list[KeyBinding]:
    """A position crosses its range in four seconds, and anything else goes halfway to its limit."""
    rate = (channel.max - channel.min) / 4
    values = (rate, -rate) if channel.stop == "hold" else (channel.max / 2, channel.min / 2)
    return [
        KeyBinding(key=f"Key{key}", channel=channel.id, value=float(f"{value:.3g}"))
        for key, value in zip(pair, values, strict=True)
        if value
    ]
