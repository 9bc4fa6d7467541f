"""Reads the YAML 1.2 files that users write by hand. Every error gives the file, the line and the way out."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, to_json
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode
from ruamel.yaml.reader import ReaderError

from simrobot.errors import IncompatibleModelError

M = TypeVar("M", bound=BaseModel)

MAX_BYTES = 256 * 2**10
MAX_DEPTH = 32
MAX_VALUES = 100_000
MAX_CHARACTERS = 16 * MAX_BYTES
"""The last two count an alias as all that it stands for, since a few lines of aliases can stand for billions."""
_FAULTS_SHOWN = 5
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_TOO_DEEP = f"it is nested over {MAX_DEPTH} deep, or an alias holds itself; flatten it."


def read_yaml(path: Path, model: type[M]) -> M:
    """Read a file of one document, and check it against a pydantic model, whose aliases are the keys.

    It is checked as JSON would be, so that even a strict model takes a list for a tuple and a string for a path.

    Raises:
        IncompatibleModelError: The file cannot be read, is not YAML, is past a limit, or does not fit the model.
    """
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise IncompatibleModelError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise IncompatibleModelError(f"{path} is over {MAX_BYTES >> 10} KiB, the limit for a YAML file.")
    root, document = _parse(path, content)
    try:
        return model.model_validate_json(document, by_name=False)
    except ValidationError as error:
        raise IncompatibleModelError(_explain_faults(path, root, model, error.errors(include_url=False))) from None


def line_of(path: Path, keys: Sequence[int | str]) -> int:
    """The line at which these keys lead in a file that `read_yaml` has read, for a mistake that shows later."""
    root, _ = _parse(path, path.read_bytes())
    return _locate(root, keys)[1]


def _parse(path: Path, content: bytes) -> tuple[Node, bytes]:
    """The document's nodes, which know their lines, and the document as JSON."""
    yaml = YAML(typ="safe", pure=True)  # The compiled parser reads YAML 1.1.
    try:
        root = yaml.compose(content)
        if root is None:
            raise ValueError("it is empty; start it with `formatVersion: 1`.")
        _check_size(root)
        return root, to_json(yaml.constructor.construct_document(root))
    except MarkedYAMLError as error:
        raise IncompatibleModelError(_explain_syntax(path, content, error)) from None
    except ReaderError as error:
        raise IncompatibleModelError(f"{path} is not text ({error.reason}); save it as UTF-8.") from None
    except RecursionError:
        raise IncompatibleModelError(f"{path}: {_TOO_DEEP}") from None
    except (ValueError, TypeError, LookupError, AssertionError) as error:  # The rest are ruamel's, for an odd value.
        raise IncompatibleModelError(f"{path}: {str(error)[:300]}") from None


def _check_size(root: Node) -> None:
    waiting = [(root, 1)]
    values = 1
    characters = 0
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, MappingNode):
            children = [child for pair in node.value for child in pair]
        elif isinstance(node, SequenceNode):
            children = node.value
        else:
            children = []
            characters += len(node.value)
        values += len(children)
        if depth > MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            raise ValueError(f"it holds over {MAX_VALUES} values or {MAX_CHARACTERS >> 20} MiB; use fewer aliases.")
        waiting += [(child, depth + 1) for child in children]


def _explain_syntax(path: Path, content: bytes, error: MarkedYAMLError) -> str:
    line = (error.problem_mark or error.context_mark).line
    place = f"{path}, line {line + 1}"
    if isinstance(error, DuplicateKeyError):
        return f"{place}: this key appears twice; remove one."
    if b"\t" in b"".join(content.splitlines()[line : line + 1]):
        return f"{place}: YAML takes no tab here; use spaces."
    if _NO_BREAK_SPACE in b"".join(content.splitlines()[max(line - 1, 0) : line + 1]):
        return f"{place}: this line or the one before has a no-break space, as pasted text does; type it again."
    problem = ", ".join(filter(None, (error.context, error.problem)))
    return f"{place}: {problem[:300]}. Check the indentation, brackets and quotes at and before that line."


def _explain_faults(path: Path, root: Node, model: type[BaseModel], faults: Sequence[ErrorDetails]) -> str:
    by_keys: dict[tuple[str, ...], tuple[int, list[str]]] = {}
    for fault in faults[:100]:
        keys, line = _locate(root, fault["loc"])
        by_keys.setdefault(keys, (line, []))[1].append(_remedy(model, fault))
    # A value that fits no form of a union fails once for each. The fault that lies deepest is in the form meant.
    deepest = [keys for keys in by_keys if not any(keys and other[:-1][: len(keys)] == keys for other in by_keys)]
    lines = []
    for keys in sorted(deepest, key=lambda keys: by_keys[keys][0])[:_FAULTS_SHOWN]:
        line, remedies = by_keys[keys]
        where = f"{'.'.join(keys)[:200]}: " if keys else ""
        lines.append(
            f"{path}, line {line}: {where}{'; '.join(dict.fromkeys(remedies)).replace('; it should', ', or')}."
        )
    return "\n".join(lines)


def _locate(root: Node, location: Sequence[int | str]) -> tuple[tuple[str, ...], int]:
    """The keys of a fault that are in the file, and the line of the last. Pydantic adds the names of unions' forms."""
    node = root
    keys = []
    line = root.start_mark.line
    for part in map(str, location):
        entries: dict[str, tuple[Node, Node]] = {}
        if isinstance(node, MappingNode):
            entries = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, SequenceNode):
            entries = {str(index): (item, item) for index, item in enumerate(node.value)}
        if part in entries:
            marker, node = entries[part]
            keys.append(part)
            line = marker.start_mark.line
    return tuple(keys), line + 1


def _remedy(model: type[BaseModel], fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return f"add {fault['loc'][-1]}"
    if fault["type"] == "extra_forbidden":
        key = str(fault["loc"][-1])
        if "\N{NO-BREAK SPACE}" in key:
            return "it has a no-break space, as pasted text does; type it again"
        similar = difflib.get_close_matches(key, _known_keys(model) - {key}, n=1)
        return "no such key belongs here; " + (f"write {similar[0]}, or remove it" if similar else "remove it")
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return message.replace("an object", "a mapping").replace("a valid array", "a list")[:500]


def _known_keys(model: type[BaseModel]) -> set[str]:
    schema: dict[str, Any] = model.model_json_schema()
    return {key for part in (schema, *schema.get("$defs", {}).values()) for key in part.get("properties", {})}
