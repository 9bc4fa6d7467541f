"""What varies from one episode to the next, and by how much. `simrobot.mujoco.variety` does the drawing."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path

from simrobot.errors import InvalidMessageError


@dataclass(frozen=True)
class Randomization:
    """How much each part varies, from 0 (not at all) to below 1. Every draw comes from the episode's seed."""

    colors: float = 0.2
    """Is added to or taken from each colour's red, green and blue. A task's objects vary a quarter as much."""
    light: float = 0.4
    """The share by which the brightness varies. It also tilts the lamps."""
    mass: float = 0.2
    """The share by which each body's mass varies."""
    friction: float = 0.25
    """The share by which all sliding friction varies, together."""
    servos: float = 0
    """The share by which each joint's friction and damping vary, and the gain of each servo of an arm."""
    start: float = 0
    """How far each arm joint starts from its home pose, in rad."""
    textures: float = 0
    """The chance that each floor, table and wall gets another pattern and colour."""
    background: float = 0
    """The chance that the sky gets other colours."""
    distractors: float = 0
    """The chance for each of 8 small things to lie about. They are only seen, and keep clear of the task's objects."""
    camera: float = 0
    """At 1, a fixed camera moves up to 6 cm and a robot's own 1 cm; each turns up to 6°, and zooms up to 15%."""
    effects: float = 0
    """The strength of each camera's exposure, white balance, noise, blur and lens distortion."""
    photos: Path | None = None
    """A folder of pictures for `textures`, in place of the patterns."""

    def __post_init__(self) -> None:
        for name in PARTS:
            if not 0 <= getattr(self, name) < 1:
                raise InvalidMessageError(
                    f"The randomisation of {name} is {getattr(self, name)}; keep it from 0 to below 1."
                )

    def only(self, *parts: str) -> Randomization:
        """The same, with every other part turned off."""
        return replace(self, **{name: 0.0 for name in PARTS if name not in parts})  # type: ignore[arg-type]

    def __str__(self) -> str:
        """As `parse` reads it."""
        settings = [f"{name}={getattr(self, name)}" for name in PARTS]
        return ",".join([*settings, f"photos={self.photos}"] if self.photos else settings)

    @classmethod
    def parse(cls, choice: bool | str | Randomization | None) -> Randomization | None:
        """Read a user's choice: True for all, or text such as `looks`, `mass,friction` or `all,effects=0,photos=DIR`.

        A preset or a part by itself turns that on at its usual strength. `photos` comes last, and takes the rest.

        Raises:
            InvalidMessageError: A name is unknown, or a number is out of range.
        """
        if isinstance(choice, Randomization):
            return choice
        if not isinstance(choice, bool | str | None):
            raise InvalidMessageError(f"randomize is {choice!r}; give True, False, a preset or a Randomization.")
        text = str(choice or "false").strip()
        if text.lower() in ("false", "none"):
            return None
        text, _, photos = text.partition("photos=")
        strengths = {"textures": ALL.textures} if photos else {}
        for setting in filter(None, map(str.strip, text.lower().split(","))):
            strengths |= _read_setting(setting)
        return replace(ALL.only(), photos=Path(photos) if photos else None, **strengths)


PARTS = tuple(field.name for field in fields(Randomization) if field.name != "photos")
ALL = Randomization(servos=0.25, start=0.25, textures=0.9, background=0.9, distractors=0.5, camera=0.5, effects=0.5)
"""What `randomize=True` means."""
PRESETS = {
    "all": PARTS,
    "looks": ("colors", "light", "textures", "background", "distractors", "camera", "effects"),
    "physics": ("mass", "friction", "servos"),
}


def _read_setting(setting: str) -> dict[str, float]:
    name, has_number, number = (word.strip() for word in setting.partition("="))
    name = "all" if name == "true" else name
    if name in PRESETS and not has_number:
        return {part: getattr(ALL, part) for part in PRESETS[name]}
    if name not in PARTS:
        raise InvalidMessageError(f"Cannot randomise {name!r}; use some of {[*PRESETS, *PARTS]}.")
    try:
        return {name: float(number) if has_number else getattr(ALL, name)}
    except ValueError:
        raise InvalidMessageError(f"The randomisation of {name} is {number!r}; give a number.") from None
