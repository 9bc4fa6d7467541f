"""Who may ask, and how much: host, origin, token, and the limits on connections, rates and bodies."""

from __future__ import annotations

import asyncio
import hmac
import re
import time
from dataclasses import dataclass, field

from aiohttp import web

from simrobot.errors import InvalidMessageError, UnauthorizedError
from simrobot.protocol.wire import M, parse

MAX_BODY = 256 * 1024  # bytes, of a request or of a page's message
SMALL_BODY = 4096  # bytes: an action of about a hundred channels
LARGE_BODY_RATE = 10e6  # bytes a second, over all connections
MAX_CONNECTIONS = 256
RATE = 5000  # requests a second on one connection, and the most in one burst
REFUSAL_COST = 5  # a refused request counts as this many

_LARGE_BODIES = asyncio.Lock()
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE | re.ASCII)


class TooLargeError(InvalidMessageError):
    status = 413


class TooFrequentError(InvalidMessageError):
    status = 429


class ForeignError(UnauthorizedError):
    status = 403


@dataclass
class Allowance:
    """One connection's token bucket."""

    left: float = RATE
    counted: float = field(default_factory=time.monotonic)
    trusted: bool = False
    """Whether it has shown the token."""

    def spend(self, now: float) -> None:
        self.left = min(RATE, self.left + (now - self.counted) * RATE) - 1
        self.counted = now
        if self.left < 0:
            raise TooFrequentError(
                f"Too many requests: a connection may make {RATE} a second, or {RATE // REFUSAL_COST} refused ones."
            )

    def penalise(self) -> None:
        self.left -= REFUSAL_COST - 1


ALLOWANCE = web.RequestKey("allowance", Allowance)
"""Where a request has that of its connection."""


def check_site(request: web.BaseRequest) -> None:
    """Keep out other sites' pages, even those whose name resolves to this machine."""
    host = request.headers.get("Host", "")
    if not _LOOPBACK.fullmatch(host):
        raise ForeignError("The bridge answers only to 127.0.0.1 and localhost; from afar, tunnel with ssh.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise ForeignError("The bridge answers only to its own page; open the link that it printed.")


def check_token(offered: str, token: str) -> None:
    # As bytes, because compare_digest raises on strings that are not ASCII.
    if not hmac.compare_digest(offered.encode(errors="backslashreplace"), token.encode()):
        raise UnauthorizedError("The token is missing or wrong; use the one in the link that the bridge printed.")


async def read_message(kind: type[M], request: web.BaseRequest) -> M:
    """The body of a request, which must be JSON within the limit. No body reads as an empty object."""
    body = await _read_json(request)
    if len(body) <= SMALL_BODY:
        return parse(kind, body)
    # Parsing blocks the event loop. Large bodies take turns, with a rest, so that no number of them starves it.
    async with _LARGE_BODIES:
        await asyncio.sleep(len(body) / LARGE_BODY_RATE)
        return parse(kind, body)


async def _read_json(request: web.BaseRequest) -> bytes:
    if not request.body_exists:
        return b"{}"
    if request.content_type != "application/json":
        raise InvalidMessageError("Send the body with Content-Type: application/json.")
    body = b""
    while (request.content_length or len(body)) <= MAX_BODY:
        body += await request.content.readany()
        if request.content.at_eof() and len(body) <= MAX_BODY:
            return body
    raise TooLargeError(f"The body is over {MAX_BODY // 1024} KiB, the limit for a request.")
