"""Hashing and writing files."""

import hashlib
import json
import os
from pathlib import Path


def json_sha256(document: object) -> str:
    """The same for equal documents, whatever their layout and key order."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def to_json(document: dict[str, object]) -> str:
    """One line for each item of a list, which keeps both the file and its diffs small."""

    def value(item: object) -> str:
        if isinstance(item, list):
            return "[\n" + ",\n".join(f"  {json.dumps(row, separators=(',', ':'))}" for row in item) + "\n ]"
        return json.dumps(item)

    return "{\n" + ",\n".join(f" {json.dumps(key)}: {value(item)}" for key, item in document.items()) + "\n}\n"
