"""New pictures for a scene's floors, tables, walls and sky."""

from __future__ import annotations

import colorsys
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from simrobot.errors import InvalidMessageError
from simrobot.mujoco.scenes import textures
from simrobot.protocol.frames import Image

_PATTERNS = [textures.wood, textures.planks, textures.slabs, textures.stone, textures.grass, textures.chequers]
_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}


def muted_color(rng: np.random.Generator) -> np.ndarray:
    """Too grey to be taken for a colour that a sentence names."""
    return np.array(colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.45), rng.uniform(0.25, 0.95)))


def find_photos(folder: Path) -> list[Path]:
    """In the order of their names, so that a seed draws the same one on every machine."""
    photos = [path for path in folder.rglob("[!.]*") if path.suffix.lower() in _PHOTO_SUFFIXES]
    if not photos:
        raise InvalidMessageError(f"{folder} has no pictures; give a folder of {sorted(_PHOTO_SUFFIXES)} files.")
    return sorted(photos, key=Path.as_posix)


def draw_surface(rng: np.random.Generator, width: int, height: int, photos: list[Path]) -> Image:
    if photos:
        return _read_photo(photos[rng.integers(len(photos))], width, height)
    shades = _PATTERNS[rng.integers(len(_PATTERNS))](rng)
    shades = (shades - shades.min()) / np.ptp(shades)
    dark = muted_color(rng)
    light = dark + rng.uniform(0.2, 1) * (muted_color(rng) - dark)
    picture = Pillow.fromarray((255 * (dark + shades[..., None] * (light - dark))).astype(np.uint8))
    return np.asarray(picture.rotate(90 * int(rng.integers(4))).resize((width, height)))


def draw_sky(rng: np.random.Generator, old: Image) -> Image:
    """The old sky's shading, between two new colours."""
    shades = old.mean(axis=-1, keepdims=True)
    shares = (shades - shades.min()) / max(np.ptp(shades), 1)
    overhead = muted_color(rng)
    return np.asarray(255 * (overhead + shares * (muted_color(rng) - overhead)), np.uint8)


@lru_cache(maxsize=256)
def _read_photo(path: Path, width: int, height: int) -> Image:
    try:
        with Pillow.open(path, formats=["JPEG", "PNG", "WEBP", "BMP"]) as photo:
            photo.draft("RGB", (width, height))
            return np.asarray(ImageOps.fit(ImageOps.exif_transpose(photo).convert("RGB"), (width, height)))
    except (OSError, Pillow.DecompressionBombError) as error:
        raise InvalidMessageError(f"Cannot read the picture {path} ({error}); take it out of the folder.") from None
