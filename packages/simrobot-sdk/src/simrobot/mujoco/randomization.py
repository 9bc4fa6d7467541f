"""Domain randomisation: each episode's colours, light, masses and friction, drawn from its seed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.errors import InvalidMessageError

Fields = dict[str, NDArray[Any]]
"""Values for arrays of an `MjModel`, by attribute path."""

PHYSICS = ("body_mass", "body_inertia", "geom_friction", "pair_friction")
_COLORS = ("geom_rgba", "mat_rgba")
_LIGHTS = ("light_diffuse", "light_ambient", "vis.headlight.diffuse", "vis.headlight.ambient")
LOOKS = (*_COLORS, *_LIGHTS, "light_dir")


@dataclass(frozen=True)
class Randomization:
    """Half-widths of uniform draws, each from 0 (off) to below 1.

    `colors` is added to each colour's red, green and blue. The others are relative: `light` scales the brightness
    and tilts the lamps, `mass` scales each body on its own, and `friction` scales all sliding friction together.
    """

    colors: float = 0.2
    light: float = 0.4
    mass: float = 0.2
    friction: float = 0.25

    def __post_init__(self) -> None:
        for name, width in asdict(self).items():
            if not 0 <= width < 1:
                raise InvalidMessageError(f"The randomisation of {name} is {width}; keep it from 0 to below 1.")


class Randomizer:
    """Draws around the model's own values, so that episodes do not compound. A user's edit becomes the new middle."""

    def __init__(self, model: mujoco.MjModel, widths: Randomization) -> None:
        self._widths = widths
        self._nominal: Fields = {name: attrgetter(name)(model).copy() for name in (*PHYSICS, *LOOKS)}
        self._written: Fields = {name: values.copy() for name, values in self._nominal.items()}
        self._find_palettes()

    def keep_edits(self, model: mujoco.MjModel) -> None:
        """Take whatever the user has written to the model since the last draw as its own value."""
        for name, written in self._written.items():
            present = attrgetter(name)(model)
            edited = present != written
            if edited.any():
                self._nominal[name][edited] = present[edited]
                self._written[name] = present.copy()
                self._find_palettes()

    def draw(self, seed: int) -> Fields:
        # A stream of its own, so that a seed gives the same start state with and without randomisation.
        rng = np.random.default_rng([seed, 1])
        widths = self._widths
        fields = {name: values.copy() for name, values in self._nominal.items()}
        mass = 1 + widths.mass * rng.uniform(-1, 1, len(fields["body_mass"]))
        fields["body_mass"] *= mass
        fields["body_inertia"] *= mass[:, None]
        friction = 1 + widths.friction * rng.uniform(-1, 1)
        fields["geom_friction"][:, 0] *= friction
        fields["pair_friction"][:, :2] *= friction
        for name, (palette, index) in self._palettes.items():
            shifts = widths.colors * rng.uniform(-1, 1, (len(palette), 3))
            # MuJoCo shows a geom's material only while the geom keeps the default colour.
            if name == "geom_rgba":
                shifts[(palette == (0.5, 0.5, 0.5, 1)).all(axis=1)] = 0
            fields[name][:, :3] = (palette[:, :3] + shifts).clip(0, 1)[index]
        brightness = 1 + widths.light * rng.uniform(-1, 1)
        for name in _LIGHTS:
            fields[name] *= brightness
        fields["light_dir"] += widths.light * rng.uniform(-0.5, 0.5, fields["light_dir"].shape)
        fields["light_dir"] /= np.linalg.norm(fields["light_dir"], axis=1, keepdims=True)
        return fields

    def write(self, model: mujoco.MjModel, fields: Fields, names: Iterable[str]) -> None:
        self.keep_edits(model)
        for name in names:
            target = attrgetter(name)(model)
            target[...] = fields[name]
            self._written[name] = target.copy()

    def write_all(self, model: mujoco.MjModel, data: mujoco.MjData, fields: Fields) -> None:
        """Also update the constants that follow from the masses. This uses `data` as scratch space."""
        self.write(model, fields, fields)
        extent = model.stat.extent  # It sets the cameras' clipping planes, and mj_setConst would compute it anew.
        mujoco.mj_setConst(model, data)
        model.stat.extent = extent

    def _find_palettes(self) -> None:
        """Pieces of one colour, such as the hulls of a link, change together."""
        self._palettes = {name: np.unique(self._nominal[name], axis=0, return_inverse=True) for name in _COLORS}
