"""The MuJoCo model: a LeKiwi on a floor."""

import mujoco

from simrobot_lekiwi import contacts
from simrobot_lekiwi.contacts import COLLISION_GROUP
from simrobot_lekiwi.generated import Link, Links, load_collisions, load_links
from simrobot_lekiwi.parameters import Parameters, joint_ranges, load
from simrobot_lekiwi.scene import add_scene
from simrobot_lekiwi.visuals import add_look


def build() -> mujoco.MjSpec:
    profile, parameters = load()
    links, ranges = load_links(parameters), joint_ranges(profile)
    collisions = load_collisions(profile, parameters, links)
    spec = mujoco.MjSpec()
    spec.modelname = profile.id
    spec.compiler.degree = False
    # An exported MJCF says what it was made from.
    spec.add_text(name="platform_robot_source_sha256", data=collisions.source_sha256)
    spec.add_text(name="platform_lekiwi_collision_recipe_sha256", data=collisions.recipe_sha256)
    _set_physics(spec, parameters)
    add_scene(spec)
    for link in links.links:
        body = _add_link(spec, link)
        if link.joint is None:
            _add_base(spec, body, parameters)
        elif link.joint in ranges:
            _add_arm_servo(spec, _add_joint(spec, body, link, parameters), ranges[link.joint], parameters)
        else:
            _add_wheel_servo(spec, _add_joint(spec, body, link, parameters), parameters)
            contacts.add_wheel(spec, link, parameters.wheel)
    for camera in links.cameras:
        spec.body(camera.link).add_camera(
            name=camera.name, pos=camera.pos, quat=camera.quat, fovy=parameters.fovy[camera.name]
        )
    spec.body("gripper").add_site(name="gripper", pos=parameters.grasp_point, size=[0.003] * 3, group=COLLISION_GROUP)
    contacts.add_arm(spec, links, collisions, parameters.contact)
    contacts.add_chassis(spec, links, parameters.contact)
    add_look(spec, links, collisions, parameters.wheel)
    _add_home(spec, profile.keyframe, links, parameters)
    return spec


def _set_physics(spec: mujoco.MjSpec, parameters: Parameters) -> None:
    contact = parameters.contact
    spec.memory = parameters.arena_bytes
    spec.option.timestep = 1 / parameters.steps_per_second
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # Elliptic cones with stiff friction keep a held object from creeping, and let a roller slide in one direction only.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = contact.impratio
    # At the usual 1e-8 the solver stops early on a grasp, and a rounding error grows to 1e-4 within one pick.
    spec.option.tolerance = 1e-14
    # With MuJoCo's usual rule, the larger of the two, no object could be more slippery than the fingers.
    spec.option.fricmix = mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC
    # As defaults, these also reach the objects that a task adds.
    spec.default.geom.solref = [contact.time_constant, 1]
    spec.default.geom.solimp[:2] = contact.impedance
    spec.default.joint.solref_limit = [contact.time_constant, 1]


def _add_link(spec: mujoco.MjSpec, link: Link) -> mujoco.MjsBody:
    return spec.body(link.parent or "world").add_body(
        name=link.name, pos=link.pos, mass=link.mass, ipos=link.com, fullinertia=link.inertia, explicitinertial=True
    )


def _add_base(spec: mujoco.MjSpec, body: mujoco.MjsBody, parameters: Parameters) -> None:
    body.pos[2] = parameters.wheel.radius
    body.add_freejoint(name="base")
    body.add_site(name="base", group=COLLISION_GROUP)
    kinds = mujoco.mjtSensor
    for name, kind in [
        ("base_pos", kinds.mjSENS_FRAMEPOS),
        ("base_quat", kinds.mjSENS_FRAMEQUAT),
        ("base_linvel", kinds.mjSENS_FRAMELINVEL),
        ("base_angvel", kinds.mjSENS_GYRO),
    ]:
        spec.add_sensor(name=name, type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="base")


def _add_joint(spec: mujoco.MjSpec, body: mujoco.MjsBody, link: Link, parameters: Parameters) -> mujoco.MjsJoint:
    servo = parameters.servo
    joint = body.add_joint(name=link.joint, axis=link.axis, armature=servo.armature)
    # Back EMF: the torque that is left falls from the stall torque at rest to none at the no-load speed.
    joint.damping[0] = servo.stall_torque / servo.no_load_speed
    for suffix, kind in [("pos", mujoco.mjtSensor.mjSENS_JOINTPOS), ("vel", mujoco.mjtSensor.mjSENS_JOINTVEL)]:
        spec.add_sensor(name=f"{joint.name}_{suffix}", type=kind, objtype=mujoco.mjtObj.mjOBJ_JOINT, objname=joint.name)
    return joint


def _add_servo(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, parameters: Parameters) -> mujoco.MjsActuator:
    torque = parameters.servo.stall_torque
    return spec.add_actuator(
        name=joint.name,
        target=joint.name,
        trntype=mujoco.mjtTrn.mjTRN_JOINT,
        biastype=mujoco.mjtBias.mjBIAS_AFFINE,
        forcerange=[-torque, torque],
    )


def _add_arm_servo(
    spec: mujoco.MjSpec, joint: mujoco.MjsJoint, limits: tuple[float, float], parameters: Parameters
) -> None:
    servo, actuator = parameters.servo, _add_servo(spec, joint, parameters)
    joint.range = actuator.ctrlrange = limits
    actuator.gainprm[0] = servo.kp
    actuator.biasprm[1:3] = -servo.kp, -servo.kv


def _add_wheel_servo(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, parameters: Parameters) -> None:
    servo, actuator = parameters.servo, _add_servo(spec, joint, parameters)
    # The servo's speed loop makes up for the back EMF, so a free wheel settles at its target.
    actuator.gainprm[0] = servo.wheel_kv + joint.damping[0]
    actuator.biasprm[2] = -servo.wheel_kv
    actuator.dyntype = mujoco.mjtDyn.mjDYN_FILTEREXACT
    actuator.dynprm[0] = servo.wheel_lag


def _add_home(spec: mujoco.MjSpec, name: str | None, links: Links, parameters: Parameters) -> None:
    angles = [parameters.home.get(link.joint, 0) for link in links.links if link.joint]
    spec.add_key(name=name, qpos=[0, 0, parameters.wheel.radius, 1, 0, 0, 0, *angles], ctrl=angles)
