"""Stands a robot in a scene, in place of any floor that its model brought."""

from __future__ import annotations

import mujoco
import numpy as np

from simrobot.errors import IncompatibleModelError
from simrobot.mujoco.scenes.parts import PREFIX
from simrobot.scene import Scene

_PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)
_FREE = int(mujoco.mjtJoint.mjJNT_FREE)
_PAIR_SETTINGS = ("condim", "friction", "solref", "solreffriction", "solimp", "margin", "gap")


def stand_in(spec: mujoco.MjSpec, scene: Scene) -> None:
    """Add the scene to the robot's model, with the robot as high over its ground as it was over its own."""
    floors = [geom for geom in spec.worldbody.geoms if int(geom.type) == _PLANE]
    own_ground = max((geom.pos[2] for geom in floors), default=0)
    if rise := scene.ground_height(0, 0) - own_ground:
        _lift(spec, rise)
    if not floors:
        scene.build(spec)
        return
    # The robot's geoms were set up to touch its own floor, by bit masks or by pairs. The scene takes that role.
    contype = int(np.bitwise_or.reduce([geom.contype for geom in floors]))
    conaffinity = int(np.bitwise_or.reduce([geom.conaffinity for geom in floors]))
    pairs = _take_pairs(spec, {geom.name for geom in floors})
    _remove_surroundings(spec, floors)
    own_geoms = len(spec.worldbody.geoms)
    scene.build(spec)
    for index, geom in enumerate(spec.worldbody.geoms[own_geoms:]):
        if geom.contype or geom.conaffinity:
            geom.name = geom.name or f"{PREFIX}{index}"
            geom.contype |= contype
            geom.conaffinity |= conaffinity
            for partner, settings in pairs:
                spec.add_pair(geomname1=geom.name, geomname2=partner, **settings)


def would_fall(spec: mujoco.MjSpec) -> bool:
    """Whether the model has a free body, and nothing fixed for it to land on."""
    paired = {name for pair in spec.pairs for name in (pair.geomname1, pair.geomname2)}
    has_free_body = False
    world = spec.worldbody
    for body in (world, *world.bodies):
        has_free_body |= any(int(joint.type) == _FREE for joint in body.joints)
        is_fixed_prop = body is world or not (body.mocap or body.find_all("joint"))
        if is_fixed_prop and any(geom.contype or geom.conaffinity or geom.name in paired for geom in body.geoms):
            return False
    return has_free_body and spec.option.gravity[2] < 0


def _lift(spec: mujoco.MjSpec, rise: float) -> None:
    try:
        model = spec.compile()
    except ValueError as error:
        raise IncompatibleModelError(f"MuJoCo cannot compile the robot's model: {error}") from None
    world = spec.worldbody
    for part in (*world.frames, *world.bodies, *world.geoms, *world.sites, *world.cameras):
        if part.frame is None:
            part.pos[2] += rise
    for part in (*world.geoms, *world.sites):
        if part.frame is None:
            part.fromto[2::3] += rise
    heights = model.jnt_qposadr[model.jnt_type == _FREE] + 2
    for key, qpos, places in zip(spec.keys, model.key_qpos, model.key_mpos, strict=False):
        qpos[heights] += rise
        places[2::3] += rise
        key.qpos = qpos
        key.mpos = places


def _take_pairs(spec: mujoco.MjSpec, floors: set[str]) -> list[tuple[str, dict[str, object]]]:
    """Remove the contact pairs with these geoms, and return each one's other geom and settings."""
    taken = []
    for pair in spec.pairs:
        partners = {pair.geomname1, pair.geomname2} - floors
        if len(partners) < 2:
            settings: dict[str, object] = {name: np.array(getattr(pair, name)).tolist() for name in _PAIR_SETTINGS}
            taken += [(partner, settings) for partner in partners]
            spec.delete(pair)
    return taken


def _remove_surroundings(spec: mujoco.MjSpec, floors: list[mujoco.MjsGeom]) -> None:
    """The floor, the sky and the lamps go. So does what an earlier scene left in an exported model."""
    skybox = int(mujoco.mjtTexture.mjTEXTURE_SKYBOX)
    geoms = [geom for geom in spec.worldbody.geoms if geom in floors or geom.material.startswith(PREFIX)]
    materials = [material for material in spec.materials if material.name.startswith(PREFIX)]
    textures = [texture for texture in spec.textures if int(texture.type) == skybox or texture.name.startswith(PREFIX)]
    for part in (*geoms, *materials, *textures, *spec.worldbody.lights):
        spec.delete(part)
