"""How large a model will be once compiled. A few lines of MJCF can ask for any amount of memory."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from simrobot.importer import limits
from simrobot.importer.formats.bundle import Bundle, png_pixels
from simrobot.importer.formats.document import Element

Size = NDArray[np.float64]
"""The amounts of `_LIMITS`, in their order."""

_LIMITS = (
    (limits.MAX_ELEMENTS, "elements"),
    (limits.MAX_BODIES, "bodies"),
    (limits.MAX_TRIANGLES, "triangles"),
    (limits.MAX_CELLS, "pixels or cells"),
    (limits.MAX_ARENA_BYTES, "bytes of working memory"),
)


def measure(element: Element, models: Mapping[str, Size], bundle: Bundle) -> Size:
    """Refuse an element that is past a limit. `models` has the sizes of the models that it may attach."""
    triangles = _triangles(element, bundle)
    size = np.array([1, _bodies(element), triangles, _cells(element, bundle.assets), _arena(element)], np.float64)
    if element.tag == "attach" and element.get("model") in models:
        size += models[element.get("model")]
    for child in element.children:
        size += measure(child, models, bundle) * (_product(element, "count") if element.tag == "replicate" else 1)
    if element.tag == "size":
        for key in element.attributes.keys() - {"memory", "nstack", "nuserdata"}:
            limits.require(_product(element, key), 10_000, f"{element.place}: {key}", "entries")
    for amount, (limit, unit) in zip(size.tolist(), _LIMITS, strict=True):
        if not amount <= limit:
            limits.require(amount, limit, element.place, unit)
    return size


def _product(element: Element, *names: str) -> float:
    """Whatever is not a number counts as 1, since MuJoCo will refuse it."""
    numbers = re.findall(r"\d+(?:\.\d*)?(?:[eE][+-]?\d+)?", " ".join(map(element.get, names)))
    return min(math.prod(max(1.0, float(number)) for number in numbers), 1e18)


def _triangles(element: Element, bundle: Bundle) -> float:
    if element.tag != "mesh":
        return 0
    part = bundle.parts.get(element.get("file"))
    return part.triangles if part else _product(element, "params")  # of a built-in mesh, such as its resolution


def _bodies(element: Element) -> float:
    if element.tag in ("composite", "flexcomp"):
        return _product(element, "count")
    return element.tag in ("body", "link")


def _cells(element: Element, assets: Mapping[str, bytes]) -> float:
    if element.tag in ("texture", "hfield"):
        images = [assets.get(value, b"") for key, value in element.attributes.items() if key.startswith("file")]
        pixels = sum(map(png_pixels, images))
        if element.tag == "texture" and element.get("type") != "2d":  # six square faces
            return pixels + 6 * _product(element, "width") ** 2
        return pixels + _product(element, "width", "height", "nrow", "ncol")
    if element.tag in ("size", "numeric", "user"):
        return _product(element, "nuserdata", "size", "dim")
    return _product(element, "nsample") if "nsample" in element.attributes else 0


def _arena(element: Element) -> float:
    if element.tag != "size":
        return 0
    scale = 1024 ** ("KMGTPE".find(element.get("memory").strip()[-1:].upper() or "0") + 1)
    return float(max(_product(element, "memory") * scale, 8 * _product(element, "nstack")))
