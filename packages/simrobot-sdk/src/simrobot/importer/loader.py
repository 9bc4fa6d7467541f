"""From a model's files to a profile and a spec."""

from __future__ import annotations

import posixpath

import mujoco

from simrobot.errors import IncompatibleModelError, UnsupportedError
from simrobot.importer import limits, staging, tree
from simrobot.importer.bundle import Bundle
from simrobot.importer.files import Files, suffix
from simrobot.importer.formats import mjcf, urdf
from simrobot.importer.formats.document import Element
from simrobot.importer.generic import generic_profile, name_everything
from simrobot.importer.servos import add_servos
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.profile import MAX_PROFILE_BYTES, Profile

_CACHE_PER_TRIANGLE = 250  # bytes


def read(files: Files, path: str, floating: bool) -> tuple[Profile, mujoco.MjSpec]:
    return (_read_profile if suffix(path) == ".json" else _read_model)(files, path, floating)


def read_plain_mjcf(files: Files, path: str) -> mujoco.MjSpec:
    bundle = Bundle(files, path)
    root = bundle.xml(path)
    if root.tag != "mujoco":
        raise root.fault("this is not MJCF; give a file whose top element is <mujoco>.")
    with bundle.writer.explaining():
        mjcf.rewrite(bundle, root, path)
        spec = _spec(bundle, root)
        spec.compile()  # here, where a refusal can still be traced to its line
    return spec


def _read_profile(files: Files, path: str, floating: bool) -> tuple[Profile, mujoco.MjSpec]:
    label = files.label(path)
    profile = Profile.from_json(files.read(path, MAX_PROFILE_BYTES), label)
    if not profile.model:
        raise IncompatibleModelError(f'{label} names no model; add "model": {{"path": "robot.urdf"}}.')
    found = files.first([posixpath.dirname(path)], profile.model.path)
    if not found:
        raise IncompatibleModelError(
            f"{label}, model.path: there is no file {profile.model.path[:300]!r}; give a path relative to the profile."
        )
    _, spec = _read_model(files, found, floating or profile.model.floating)
    profile = profile.model_copy(update={"model": None})  # where the model lies is no part of the fingerprint
    try:
        MujocoAdapter(profile, spec)
    except IncompatibleModelError as error:
        raise IncompatibleModelError(f"{label} does not fit {files.label(found)}. {error}") from None
    return profile, spec


def _read_model(files: Files, path: str, floating: bool) -> tuple[Profile, mujoco.MjSpec]:
    bundle = Bundle(files, path)
    root = bundle.xml(path)
    if root.tag not in ("mujoco", "robot"):
        raise root.fault("this is neither MJCF nor URDF; give a file whose top element is <mujoco> or <robot>.")
    if floating and root.tag == "mujoco":
        raise UnsupportedError(f"{root.source} is MJCF, and --floating is for URDF; give its base a <freejoint/>.")
    with bundle.writer.explaining():
        if root.tag == "robot":
            spec = _urdf_spec(bundle, root, path, floating)
            return generic_profile(spec, spec.compile()), spec
        mjcf.rewrite(bundle, root, path)
        spec = _spec(bundle, root)
        model = _compile(spec, root)
        staging.catch_fall(spec, model)
        return generic_profile(spec, model), spec


def _urdf_spec(bundle: Bundle, root: Element, path: str, floating: bool) -> mujoco.MjSpec:
    spec = _spec(bundle, urdf.rewrite(bundle, root, path, floating))
    staging.prepare_urdf(spec, floating)
    model = _compile(spec, root)
    staging.stage_urdf(spec, model)
    add_servos(spec, model, root)
    return spec


def _spec(bundle: Bundle, root: Element) -> mujoco.MjSpec:
    # A spec is compiled several times, and meshes that overflow MuJoCo's cache are processed anew each time.
    cache = mujoco.mj_getCache()
    mujoco.mj_setCacheCapacity(cache, max(mujoco.mj_getCacheCapacity(cache), _CACHE_PER_TRIANGLE * bundle.triangles))
    return mujoco.MjSpec.from_string(bundle.writer.write(root), include=bundle.while_parsing, assets=bundle.assets)


def _compile(spec: mujoco.MjSpec, root: Element) -> mujoco.MjModel:
    name_everything(spec)
    for element in (*tree.joints(spec), *spec.actuators, *spec.sensors, *spec.cameras, *tree.bodies(spec)):
        limits.require(len(element.name), limits.MAX_NAME, f"{root.source}: the name {element.name[:40]!r}", "letters")
    return spec.compile()
