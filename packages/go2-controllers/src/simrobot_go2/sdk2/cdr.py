"""A DDS message type, stated once, as Cyclone's class and as a NumPy record with the layout of the SDK's C struct.

Cyclone's own code takes 0.1 to 0.2 ms to read or write a large message, and there are a thousand a second.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from cyclonedds.idl import annotations as annotate
from cyclonedds.idl import make_idl_struct, types
from numpy.typing import NDArray

Record = NDArray[Any]
"""One message, as an array of shape (). Its fields are reached by name, as in `state["imu_state"]["rpy"]`."""

U8, U16, U32, I16, I32, I64, F32 = "uint8", "uint16", "uint32", "int16", "int32", "int64", "float32"
_HEADER = b"\x00\x01\x00\x00"  # plain CDR, little-endian


class Struct:
    """A type of message.

    Args:
        typename: As DDS knows it.
        fields: Each is the name of a number type, another `Struct`, or a pair of one of those and a length. A
            message that is never used as a record may also have `bool`, `str` and `bytes`.
    """

    def __init__(self, typename: str, **fields: Any) -> None:
        self.typename = typename
        self._fields = fields
        self._classes: dict[bool, Any] = {}

    def idl_class(self, *, has_uint8: bool) -> Any:
        """Cyclone's class for it. Cyclone 0.10 calls every 8-bit number an octet, and crashes on a peer's `uint8`."""

        def idl_type(field: Any) -> Any:
            if isinstance(field, Struct):
                return field.idl_class(has_uint8=has_uint8)
            if isinstance(field, tuple):
                return types.array[idl_type(field[0]), field[1]]  # type: ignore[misc]
            if field is bytes:
                return types.sequence[idl_type(U8)]  # type: ignore[misc]
            if field == U8 and not has_uint8:
                return types.byte
            return getattr(types, field) if isinstance(field, str) else field

        if has_uint8 not in self._classes:
            fields = {name: idl_type(field) for name, field in self._fields.items()}
            made = make_idl_struct(self.typename.rpartition(".")[2], self.typename, fields)
            self._classes[has_uint8] = annotate.final(annotate.autoid("sequential")(made))
        return self._classes[has_uint8]

    def new(self) -> Record:
        """A message of zeros."""
        return np.zeros((), self._dtype)

    def encode(self, message: Record) -> bytes:
        in_struct, on_wire, blank = self._places
        wire = blank.copy()
        wire[on_wire] = np.frombuffer(message, np.uint8).take(in_struct)
        return wire.tobytes()

    def decode(self, wire: bytes) -> Record:
        """Raises `ValueError` if the bytes are not this type of message."""
        in_struct, on_wire, blank = self._places
        if wire[:2] != _HEADER[:2] or len(wire) < len(blank):
            raise ValueError(f"it is not a {self.typename} in little-endian CDR")
        message = self.new()
        np.frombuffer(message, np.uint8)[in_struct] = np.frombuffer(wire, np.uint8).take(on_wire)
        return message

    @cached_property
    def _dtype(self) -> np.dtype[Any]:
        def numpy_type(field: Any) -> Any:
            if isinstance(field, tuple):
                return numpy_type(field[0]), field[1]
            return field._dtype if isinstance(field, Struct) else field

        return np.dtype([(name, numpy_type(field)) for name, field in self._fields.items()], align=True)

    @cached_property
    def _places(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.uint8]]:
        """Where each byte is in the struct and on the wire, and an empty message on the wire.

        The two differ because the wire aligns each number by itself, where C also aligns whole structs.
        """
        in_struct: list[int] = []
        on_wire: list[int] = []
        end = 0
        for offset, size in _numbers(self._dtype):
            start = end + -end % size
            end = start + size
            in_struct += range(offset, offset + size)
            on_wire += range(start, end)
        return np.array(in_struct), np.array(on_wire) + len(_HEADER), np.frombuffer(_HEADER + bytes(end), np.uint8)


def _numbers(dtype: np.dtype[Any], offset: int = 0) -> Iterator[tuple[int, int]]:
    """The offset and the size in bytes of each number in a C struct."""
    if dtype.subdtype:
        element, (length,) = dtype.subdtype
        for index in range(length):
            yield from _numbers(element, offset + index * element.itemsize)
    elif dtype.fields:
        for field, start, *_ in dtype.fields.values():
            yield from _numbers(field, offset + start)
    else:
        yield offset, dtype.itemsize
