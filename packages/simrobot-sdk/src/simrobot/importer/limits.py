"""How large a model may be. Each limit is checked before the work that it bounds."""

from simrobot.errors import IncompatibleModelError

MAX_ZIP_BYTES = 256 * 2**20
MAX_ZIP_ENTRIES = 20_000
MAX_BYTES = 512 * 2**20
"""All the files that one model reads, unpacked."""
MAX_XML_BYTES = 16 * 2**20
MAX_XML_FILES = 500
MAX_ELEMENTS = 200_000
"""XML elements, with includes, attachments and replicas spelled out."""
MAX_DEPTH = 250
MAX_NAME = 180
"""Leaves room for a channel's ending within the protocol's 200 characters."""
MAX_BODIES = 2_000
MAX_TRIANGLES = 5_000_000
MAX_CELLS = 128 * 2**20
"""Texture pixels, height-field cells and user data."""
MAX_ARENA_BYTES = 2**30


def require(amount: float, limit: int, what: str, unit: str) -> None:
    if not amount <= limit:
        raise IncompatibleModelError(
            f"{what} comes to {amount:,.0f} {unit}, past the limit of {limit:,}; simplify it or leave parts out."
        )
