"""Builds the arm into a MuJoCo model: links, servos, hulls and the grasp point."""

from typing import Any

import mujoco
import numpy as np

from simrobot.profile import Profile
from simrobot_lekiwi.arm.exports import RECIPE_MARK, SOURCE_MARK
from simrobot_lekiwi.arm.generated import UNIT, Collisions, Link, Links, hull_name
from simrobot_lekiwi.arm.parameters import ArmParameters, Contact, joint_ranges
from simrobot_lekiwi.arm.servo import add_position_servo

COLLISION_GROUP = 3


def new_spec(profile: Profile, parameters: ArmParameters, collisions: Collisions) -> mujoco.MjSpec:
    """A model with the physics settings and the hulls' meshes, and no bodies yet."""
    spec = mujoco.MjSpec()
    spec.modelname = profile.id
    spec.compiler.degree = False
    # An exported MJCF says what it was made from.
    spec.add_text(name=SOURCE_MARK, data=collisions.source_sha256)
    spec.add_text(name=RECIPE_MARK, data=collisions.recipe_sha256)
    _set_physics(spec, parameters)
    hulls = {f"{shape.name}_{index}": hull for shape in collisions.shapes for index, hull in enumerate(shape.hulls)}
    hulls |= {piece.name: piece.vertices for piece in collisions.pieces}
    for name, vertices in hulls.items():
        spec.add_mesh(name=name, uservert=[UNIT * value for value in vertices])
    return spec


def add_link(parent: mujoco.MjsBody, link: Link, prefix: str = "") -> mujoco.MjsBody:
    return parent.add_body(
        name=prefix + link.name,
        pos=link.pos,
        mass=link.mass,
        ipos=link.com,
        fullinertia=link.inertia,
        explicitinertial=True,
    )


def add_arm(
    spec: mujoco.MjSpec,
    profile: Profile,
    parameters: ArmParameters,
    links: Links,
    collisions: Collisions,
    prefix: str = "",
) -> None:
    """Add an arm to the body `base`. Every name in the model, that one included, starts with `prefix`."""
    ranges = joint_ranges(profile)
    for link in links.arm:
        name = f"{prefix}{link.joint}"
        body = add_link(spec.body(f"{prefix}{link.parent}"), link, prefix)
        joint = body.add_joint(name=name, axis=link.axis, range=ranges[name], ref=parameters.zero_shifts.get(name, 0))
        add_position_servo(spec, joint, parameters.servo_of(name))
    # The jaw opens about the site's -Y, so that its Z runs from the fixed finger to the jaw.
    sideways = -np.array(links.arm[-1].axis)
    site = spec.body(f"{prefix}gripper").add_site(
        name=f"{prefix}gripper", pos=parameters.grasp_point, size=[0.003] * 3, group=COLLISION_GROUP
    )
    mujoco.mju_axisAngle2Quat(site.quat, np.array([1.0, 0, 0]), np.arctan2(sideways[2], sideways[1]))
    _add_hulls(spec, links, collisions, parameters.contact, prefix)


def add_solid(body: mujoco.MjsBody, name: str, kind: mujoco.mjtGeom, **attributes: Any) -> mujoco.MjsGeom:
    """Add a geom that collides, and that pictures leave out."""
    return body.add_geom(name=name, type=kind, group=COLLISION_GROUP, **attributes)


def add_home(spec: mujoco.MjSpec, name: str | None, parameters: ArmParameters) -> None:
    """Add the keyframe that a reset goes to."""
    qpos: list[float] = []
    for joint in spec.joints:
        if joint.type == mujoco.mjtJoint.mjJNT_FREE:
            qpos += [*joint.parent.pos, *joint.parent.quat]
        elif joint.type == mujoco.mjtJoint.mjJNT_BALL:
            qpos += [1, 0, 0, 0]
        else:
            qpos.append(parameters.home.get(joint.name, 0))
    spec.add_key(name=name, qpos=qpos, ctrl=[parameters.home.get(actuator.name, 0) for actuator in spec.actuators])


def _set_physics(spec: mujoco.MjSpec, parameters: ArmParameters) -> None:
    contact = parameters.contact
    spec.memory = parameters.arena_bytes
    spec.option.timestep = 1 / parameters.steps_per_second
    # This integrator solves contacts and servos together, which keeps stiff contacts stable at a long time step.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    # Elliptic cones with stiff friction keep a held object from creeping.
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = contact.impratio
    # At the usual 1e-8 the solver stops early on a grasp, and a rounding error grows to 1e-4 within one pick.
    spec.option.tolerance = 1e-14
    # With MuJoCo's usual rule, the larger of the two, no object could be more slippery than the fingers.
    spec.option.fricmix = mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC
    # As defaults, these also reach what a scene or a task adds.
    # In this negative form they win over another geom's, where a time constant would be averaged with it.
    spec.default.geom.solref = [-contact.stiffness, -contact.damping]
    spec.default.geom.solimp[:2] = contact.impedance
    spec.default.joint.solref_limit = [-contact.stiffness, -contact.damping]


def _add_hulls(spec: mujoco.MjSpec, links: Links, collisions: Collisions, contact: Contact, prefix: str) -> None:
    mesh = mujoco.mjtGeom.mjGEOM_MESH
    shapes = {file: shape for shape in collisions.shapes for file in shape.files}
    for part in links.parts:
        if not part.in_arm:
            continue
        body = spec.body(prefix + part.link)
        shape = shapes[part.file]
        for index in range(len(shape.hulls)):
            name = prefix + hull_name(part, index)
            geom = add_solid(body, name, mesh, meshname=f"{shape.name}_{index}", pos=part.pos, quat=part.quat)
            geom.friction[0] = contact.friction
            if part.kind == "finger":
                geom.friction[0] = contact.finger_friction
                geom.condim = 4  # A real fingertip touches with a patch, on which a pinched object does not spin.
    for piece in collisions.pieces:
        body = spec.body(prefix + piece.link)
        add_solid(body, prefix + piece.name, mesh, meshname=piece.name, contype=0, conaffinity=0)
    # A joint has one way to move, so friction would add nothing to these contacts but work for the solver.
    default = spec.default.geom
    for joint in collisions.joints:
        for first, second in joint.pairs:
            spec.add_pair(
                geomname1=prefix + first,
                geomname2=prefix + second,
                condim=1,
                solref=default.solref,
                solimp=default.solimp,
            )
