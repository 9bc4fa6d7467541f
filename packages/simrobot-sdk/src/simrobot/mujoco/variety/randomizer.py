"""Varies a compiled model and its start pose, from an episode's seed."""

from __future__ import annotations

import math
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.mujoco.arms import Drive
from simrobot.mujoco.randomization import PARTS, Randomization
from simrobot.mujoco.rendering.canvas import scene_textures, texture_pixels
from simrobot.mujoco.rendering.effects import Effects
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.variety import pictures, surfaces
from simrobot.profile import Profile

Fields = dict[str | int, NDArray[Any]]
"""Values for arrays of an `MjModel`, by attribute path, and for its textures' pixels, by their ids."""

_SERVOS = ("actuator_gainprm", "actuator_biasprm", "dof_frictionloss", "dof_damping")
PHYSICS = ("body_mass", "body_inertia", "geom_friction", "pair_friction", *_SERVOS)
_COLORS = ("geom_rgba", "mat_rgba")
_LIGHTS = ("light_diffuse", "light_ambient", "vis.headlight.diffuse", "vis.headlight.ambient")
_CAMERAS = ("cam_pos", "cam_quat", "cam_fovy", "cam_intrinsic")
_SHOWS_MATERIAL = (0.5, 0.5, 0.5, 1)
_POSE_TRIES = 10


class Randomizer:
    """Draws round the model's own values, so that episodes do not compound. A user's edit becomes the new middle.

    Attributes:
        fields: What the last episode drew for the model.
        looks: The keys of those fields that only pictures show.
    """

    def __init__(self, model: mujoco.MjModel, profile: Profile, widths: Randomization) -> None:
        self._widths = widths
        self._cameras = [camera.name for camera in profile.cameras]
        self._photos = surfaces.find_photos(widths.photos) if widths.photos else []
        self._drives = [Drive.of(model, profile, channel) for arm in profile.arms for channel in arm.joints]
        self._textures = scene_textures(model) if widths.textures or widths.background else []
        self.looks: list[str | int] = [*_COLORS, *_LIGHTS, "light_dir", *_CAMERAS, *self._textures]
        self._nominal: Fields = {key: _array(model, key).copy() for key in (*PHYSICS, *self.looks)}
        self._written: Fields = {key: values.copy() for key, values in self._nominal.items()}
        self.fields: Fields = {}
        self._ground = Ground(model)
        driven = model.actuator_trnid[model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT), 0]
        robot = np.isin(model.body_rootid, model.body_rootid[model.jnt_bodyid[driven]])
        self._is_object = ~robot[model.geom_bodyid] & (model.geom_bodyid > 0)
        self._find_palettes()

    def vary_model(self, model: mujoco.MjModel, data: mujoco.MjData, seed: int) -> None:
        """This uses `data` as scratch space, so it comes before the reset."""
        self._keep_edits(model)
        self.fields = {key: values.copy() for key, values in self._nominal.items()}
        self._vary_physics(model, seed)
        self._vary_colors(self._stream(seed, "colors"))
        self._vary_light(self._stream(seed, "light"))
        self._vary_cameras(model, self._stream(seed, "camera"))
        self._vary_textures(model, seed)
        self.write(model, self.fields, self.fields)
        extent = model.stat.extent  # It sets the cameras' clipping planes, and mj_setConst would compute it anew.
        mujoco.mj_setConst(model, data)
        model.stat.extent = extent

    def vary_start(self, model: mujoco.MjModel, data: mujoco.MjData, seed: int) -> Effects:
        """Move the arms to a pose in which they touch nothing new, and return what the episode adds to pictures."""
        if self._widths.start and self._drives:
            self._vary_pose(model, data, self._stream(seed, "start"))
        mujoco.mj_kinematics(model, data)
        bodies = np.vstack([np.zeros(3), data.xpos[np.unique(model.geom_bodyid)]])
        props = pictures.draw_props(self._stream(seed, "distractors"), self._widths.distractors, bodies, self._ground)
        rng = self._stream(seed, "effects")
        cameras = self._cameras if self._widths.effects else []
        return Effects(props, {name: pictures.draw_flaws(rng, self._widths.effects) for name in cameras})

    def write(self, model: mujoco.MjModel, fields: Fields, keys: Iterable[str | int]) -> None:
        """Give the model some of the fields that an episode drew."""
        self._keep_edits(model)
        for key in keys:
            _array(model, key)[...] = self._written[key][...] = fields[key]

    @staticmethod
    def _stream(seed: int, part: str) -> np.random.Generator:
        """Each part has its own, so that turning one off changes no other, nor the task's start."""
        return np.random.default_rng([seed, 1 + PARTS.index(part)])

    def _factors(self, seed: int, part: str, shape: int | tuple[int, ...]) -> NDArray[np.float64]:
        return np.asarray(1 + getattr(self._widths, part) * self._stream(seed, part).uniform(-1, 1, shape))

    def _vary_physics(self, model: mujoco.MjModel, seed: int) -> None:
        fields = self.fields
        mass = self._factors(seed, "mass", model.nbody)
        fields["body_mass"] *= mass
        fields["body_inertia"] *= mass[:, None]
        friction = self._factors(seed, "friction", 1)
        fields["geom_friction"][:, 0] *= friction
        fields["pair_friction"][:, :2] *= friction
        joint_friction, damping, gain = self._factors(seed, "servos", (3, model.nv))
        fields["dof_frictionloss"] *= joint_friction
        fields["dof_damping"] *= damping
        for drive in self._drives:
            if model.actuator_biastype[drive.actuator] == int(mujoco.mjtBias.mjBIAS_AFFINE):
                factor = gain[model.jnt_dofadr[drive.joint]]
                fields["actuator_gainprm"][drive.actuator, 0] *= factor
                fields["actuator_biasprm"][drive.actuator, :2] *= factor

    def _vary_colors(self, rng: np.random.Generator) -> None:
        for name, (palette, index) in self._palettes.items():
            shifts = self._widths.colors * rng.uniform(-1, 1, (len(palette), 3))
            if name == "geom_rgba":
                shifts[(palette == _SHOWS_MATERIAL).all(axis=1)] = 0
            shifts = shifts[index]
            if name == "geom_rgba":
                shifts[self._is_object] /= 4  # A colour that a sentence names must stay that colour.
            self.fields[name][:, :3] = (self.fields[name][:, :3] + shifts).clip(0, 1)

    def _vary_light(self, rng: np.random.Generator) -> None:
        brightness = 1 + self._widths.light * rng.uniform(-1, 1)
        for name in _LIGHTS:
            self.fields[name] *= brightness
        directions = self.fields["light_dir"]
        directions += self._widths.light * rng.uniform(-0.5, 0.5, directions.shape)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)

    def _vary_cameras(self, model: mujoco.MjModel, rng: np.random.Generator) -> None:
        for camera in range(model.ncam):
            draws = self._widths.camera * rng.uniform(-1, 1, 7)
            self.fields["cam_pos"][camera] += draws[:3] * (0.01 if model.cam_bodyid[camera] else 0.06)
            mujoco.mju_quatIntegrate(self.fields["cam_quat"][camera], draws[3:6], math.radians(6))
            zoom = 1 + 0.15 * draws[6]
            self.fields["cam_fovy"][camera] = min(self.fields["cam_fovy"][camera] / zoom, 179)
            self.fields["cam_intrinsic"][camera, :2] *= zoom

    def _vary_textures(self, model: mujoco.MjModel, seed: int) -> None:
        sky_rng = self._stream(seed, "background")
        rng = self._stream(seed, "textures")
        for texture in self._textures:
            pixels = self.fields[texture][..., :3]
            if model.tex_type[texture] == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX):
                if sky_rng.random() < self._widths.background:
                    pixels[:] = surfaces.draw_sky(sky_rng, pixels)
            elif rng.random() < self._widths.textures:
                pixels[:] = surfaces.draw_surface(rng, pixels.shape[1], pixels.shape[0], self._photos)
                # The picture has its own colours, which the material would tint.
                self.fields["mat_rgba"][(model.mat_texid == texture).any(axis=1), :3] = 1

    def _vary_pose(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        joints = [drive.joint for drive in self._drives]
        addresses = model.jnt_qposadr[joints]
        low, high = np.sort([[d.offset + d.gain * d.low, d.offset + d.gain * d.high] for d in self._drives]).T
        home = data.qpos[addresses]
        at_home = _overlaps(model, data)
        # Drawing within the range, and not clipping to it, keeps episodes from piling up at a limit.
        ends = np.clip([home - self._widths.start, home + self._widths.start], low, high)
        for _ in range(_POSE_TRIES):
            data.qpos[addresses] = rng.uniform(*ends)
            if _overlaps(model, data) <= at_home:
                return
        data.qpos[addresses] = home

    def _keep_edits(self, model: mujoco.MjModel) -> None:
        """Take whatever the user has written to the model since the last draw as its own value."""
        for key, written in self._written.items():
            present = _array(model, key)
            edited = present != written
            if edited.any():
                self._nominal[key][edited] = written[edited] = present[edited]
                self._find_palettes()

    def _find_palettes(self) -> None:
        """Pieces of one colour, such as the hulls of a link, change together."""
        self._palettes = {name: np.unique(self._nominal[name], axis=0, return_inverse=True) for name in _COLORS}


def _array(model: mujoco.MjModel, key: str | int) -> NDArray[Any]:
    values: NDArray[Any] = texture_pixels(model, key) if isinstance(key, int) else attrgetter(key)(model)
    return values


def _overlaps(model: mujoco.MjModel, data: mujoco.MjData) -> set[tuple[int, ...]]:
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    return set(map(tuple, data.contact.geom[data.contact.dist < -1e-5].tolist()))
