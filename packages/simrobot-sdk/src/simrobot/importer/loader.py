"""From a model's files to a profile and a spec."""

from __future__ import annotations

import posixpath
from dataclasses import replace

import mujoco

from simrobot.errors import IncompatibleModelError, UnsupportedError
from simrobot.hooks import ProfileEntry
from simrobot.importer import diagnosis, limits
from simrobot.importer.building import contacts, staging, tree, urdf_robot, visuals
from simrobot.importer.channels.generic import generic_profile, name_everything, start_pose
from simrobot.importer.files import Files, suffix
from simrobot.importer.formats import mjcf, urdf, urdf_facts
from simrobot.importer.formats.bundle import Bundle
from simrobot.importer.formats.document import Element
from simrobot.importer.options import Imported, ImportOptions
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.plugins import registry
from simrobot.profile import MAX_PROFILE_BYTES, Profile

_CACHE_PER_TRIANGLE = 250  # bytes


def read(files: Files, path: str, options: ImportOptions, expanded: bytes | None = None) -> Imported:
    """Read a model, or a profile and its model. `expanded` is the URDF that a xacro at `path` stands for."""
    if suffix(path) == ".json":
        return _read_profile(files, path, options)
    return _read_model(files, path, options, expanded=expanded)


def read_plain_mjcf(files: Files, path: str) -> mujoco.MjSpec:
    bundle = Bundle(files, path)
    root = bundle.xml(path)
    if root.tag != "mujoco":
        raise root.fault("this is not MJCF; give a file whose top element is <mujoco>.")
    with bundle.writer.explaining():
        mjcf.rewrite(bundle, root, path)
        spec = _parse(bundle, root)
        spec.compile()  # here, where a refusal can still be traced to its line
    return spec


def _read_profile(files: Files, path: str, options: ImportOptions) -> Imported:
    label = files.label(path)
    profile = Profile.from_json(files.read(path, MAX_PROFILE_BYTES), label)
    if not profile.model:
        raise IncompatibleModelError(f'{label} names no model; add "model": {{"path": "robot.urdf"}}.')
    found = files.first([posixpath.dirname(path)], profile.model.path)
    if not found:
        raise IncompatibleModelError(
            f"{label}, model.path: there is no file {profile.model.path[:300]!r}; give a path relative to the profile."
        )
    options = replace(
        options,
        floating=options.floating or profile.model.floating,
        self_collision=options.self_collision and profile.model.self_collision,
        decompose=options.decompose or profile.model.decompose,
    )
    profile = profile.model_copy(update={"model": None})  # where the model lies is no part of the fingerprint
    imported = _read_model(files, found, options, stored=profile)
    for arm in profile.arms:
        # A URDF has no sites, so it marks a grasp point with an empty link.
        if (link := imported.spec.body(arm.site)) and not imported.spec.site(arm.site):
            link.add_site(name=arm.site, group=3)
    try:
        MujocoAdapter(profile, imported.spec)
        for _, robot in registry().entries(ProfileEntry):
            if robot.name == profile.id and robot.verify:
                robot.verify(profile, imported.spec)
    except IncompatibleModelError as error:
        raise IncompatibleModelError(f"{label} does not fit {files.label(found)}. {error}") from None
    return replace(imported, profile=profile)


def _read_model(
    files: Files, path: str, options: ImportOptions, *, stored: Profile | None = None, expanded: bytes | None = None
) -> Imported:
    bundle = Bundle(files, path)
    root = bundle.xml(path, expanded)
    if root.tag not in ("mujoco", "robot"):
        raise root.fault("this is neither MJCF nor URDF; give a file whose top element is <mujoco> or <robot>.")
    with bundle.writer.explaining():
        if root.tag == "robot":
            spec, soft_limits = _urdf_spec(bundle, root, path, options, stored)
        else:
            spec, soft_limits = _mjcf_spec(bundle, root, path, options), {}
        model = spec.compile()
        if not options.self_collision:
            contacts.end_self_collision(spec, model)
            model = spec.compile()
        linkage = start_pose(model, stored.keyframe if stored else None)
        if not options.whole_meshes:
            visuals.lighten(spec, model)
        profile = generic_profile(spec, linkage, soft_limits)
        warnings = [*dict.fromkeys(bundle.warnings), *diagnosis.warnings(linkage)]
    return Imported(profile, spec, warnings)


def _urdf_spec(
    bundle: Bundle, root: Element, path: str, options: ImportOptions, stored: Profile | None
) -> tuple[mujoco.MjSpec, dict[str, tuple[float, float]]]:
    """The robot, and by joint the limits of its safety controller."""
    urdf.check(root)
    joints = urdf_facts.read_joints(root)
    if options.floating is None and urdf.is_tied_to_world(root):
        options = replace(options, floating=False)
    spec = _parse(bundle, urdf.rewrite(bundle, root, path, bool(options.floating)))
    _name(spec, root)
    urdf_robot.build(spec, bundle, joints, urdf_facts.read_friction(root), options, stored)
    _name(spec, root)
    return spec, {name: joint.soft_limits for name, joint in joints.items() if joint.soft_limits}


def _mjcf_spec(bundle: Bundle, root: Element, path: str, options: ImportOptions) -> mujoco.MjSpec:
    if options.floating:
        raise UnsupportedError(f"{root.source} is MJCF, and --floating is for URDF; give its base a <freejoint/>.")
    mjcf.rewrite(bundle, root, path)
    spec = _parse(bundle, root)
    _name(spec, root)
    model = spec.compile()
    if options.decompose:
        contacts.decompose_hollow_meshes(spec, model, keep={*model.pair_geom1, *model.pair_geom2})
    staging.catch_fall(spec, model)
    return spec


def _parse(bundle: Bundle, root: Element) -> mujoco.MjSpec:
    # A spec is compiled several times, and meshes that overflow MuJoCo's cache are processed anew each time.
    cache = mujoco.mj_getCache()
    mujoco.mj_setCacheCapacity(cache, max(mujoco.mj_getCacheCapacity(cache), _CACHE_PER_TRIANGLE * bundle.triangles))
    return mujoco.MjSpec.from_string(bundle.writer.write(root), include=bundle.while_parsing, assets=bundle.assets)


def _name(spec: mujoco.MjSpec, root: Element) -> None:
    name_everything(spec)
    for element in (*tree.joints(spec), *spec.actuators, *spec.sensors, *spec.cameras, *tree.bodies(spec)):
        limits.require(len(element.name), limits.MAX_NAME, f"{root.source}: the name {element.name[:40]!r}", "letters")
