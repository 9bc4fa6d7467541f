"""The base of every JSON document: camelCase names, strict types, finite numbers, no unknown or repeated keys."""

from __future__ import annotations

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, RootModel, ValidationError
from pydantic.alias_generators import to_camel

from simrobot.errors import InvalidMessageError

M = TypeVar("M", bound=BaseModel)


def _not_bool(value: object) -> object:
    # True == 1, so even strict pydantic takes it for Literal[1].
    return str(value) if isinstance(value, bool) else value


Version1 = Annotated[Literal[1], BeforeValidator(_not_bool)]
Count = Annotated[int, Field(ge=0, le=2**53 - 1)]
"""Larger integers would change in JavaScript."""
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Message(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        strict=True,
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        protected_namespaces=(),
        use_attribute_docstrings=False,
        defer_build=True,
    )


class Envelope(RootModel):  # type: ignore[type-arg]
    """One of several messages, as a subclass's `root` says. `RootModel[...]` would build its schema at import."""

    model_config = ConfigDict(defer_build=True)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key[:80]!r} appears twice")
            seen.add(key)
    return result


def parse(kind: type[M], text: bytes | str) -> M:
    """Read JSON from outside, or raise `InvalidMessageError` naming the fields at fault."""
    try:
        # pydantic's own reader would keep the last of two equal keys.
        document = json.loads(text, object_pairs_hook=_unique)
    except RecursionError:
        raise InvalidMessageError("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise InvalidMessageError(f"Not valid JSON: {error}.") from None
    return validate(kind, document)


def validate(kind: type[M], document: object) -> M:
    """Check decoded JSON, whose keys must be the camelCase ones."""
    try:
        return kind.model_validate(document, by_name=False)
    except ValidationError as error:
        if error.error_count() > 1000:  # listing them would take longer than all the rest
            raise InvalidMessageError(f"{error.error_count()} fields are wrong; see the schema.") from None
        faults = error.errors(include_url=False, include_input=False, include_context=False)
        told = [f"{'.'.join(str(part)[:80] for part in f['loc']) or 'document'}: {f['msg'][:300]}" for f in faults[:5]]
        raise InvalidMessageError("; ".join(told) + ".") from None
