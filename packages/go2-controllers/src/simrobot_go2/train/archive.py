"""The container of checkpoints and demonstrations: a NumPy `.npz` of plain arrays and one JSON header. No pickle."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from simrobot.errors import SimRobotError
from simrobot.protocol.wire import Message, parse

H = TypeVar("H", bound=Message)


def pack(header: Message, arrays: Mapping[str, Any]) -> bytes:
    content = io.BytesIO()
    text = np.frombuffer(header.model_dump_json().encode(), np.uint8)
    np.savez_compressed(content, allow_pickle=False, header=text, **arrays)
    return content.getvalue()


def unpack(path: Path, kind: type[H], maker: str) -> tuple[H, dict[str, np.ndarray]]:
    """`maker` is the command that writes such files, for the error."""
    try:
        with path.open("rb") as file:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
        return parse(kind, arrays.pop("header").tobytes()), arrays
    except Exception as error:  # A damaged file raises any of a dozen, from zipfile, zlib and NumPy.
        raise SimRobotError(f"Cannot read {path} ({error}); give a file that `{maker}` wrote.") from None
