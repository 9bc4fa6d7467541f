"""The bridge's end of one tab's socket: calls go out, and each ends in an answer or a prompt refusal."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import time
from dataclasses import dataclass, field

from aiohttp import web

from simrobot.errors import BY_CODE, DisconnectedError, InvalidMessageError, ProtocolError, RequestTimeoutError
from simrobot.protocol import ErrorDetail
from simrobot.protocol.calls import Call, Capture, Halt, Release, Status, Suspend
from simrobot.protocol.messages import Failure
from simrobot.protocol.tab import Beat, Load, Relay, Reply, SampleTask
from simrobot.protocol.wire import Message

PATIENCE = 2.0  # s of silence, after which a tab counts as frozen
RECENT = 0.5  # s; a beat is due every 0.2 s
MAX_CALL_TIME = 60.0  # s, even while the beats go on
_POLL = 0.05  # s

_IDS = itertools.count(1)  # over all sockets: a tab that connects again may still answer a call from before
_FROZEN = "The tab that runs the simulation is frozen; bring it to the front, or reload it."


@dataclass
class _Open:
    reply: asyncio.Future[Message | ProtocolError | None]
    size: int
    """How many bytes of pixels belong to the reply."""
    pixels: bytearray = field(default_factory=bytearray)


class Tab:
    def __init__(self, socket: web.WebSocketResponse) -> None:
        self.socket = socket
        self.beat: Beat | None = None
        self.loaded = False
        self._heard = time.monotonic()
        self._open: dict[int, _Open] = {}
        self._gone: ProtocolError | None = None

    @property
    def frozen(self) -> bool:
        return time.monotonic() - self._heard > PATIENCE

    @property
    def status(self) -> Status | None:
        return self.beat.status if self.beat and self.loaded and not self.frozen else None

    @property
    def session_id(self) -> str | None:
        return self.beat.status.session_id if self.beat and self.beat.status else None

    async def ask(self, call: Call | Load | SampleTask) -> tuple[Message | None, bytearray]:
        """The tab's reply, and the pixels that came with it.

        A call expires on the tab's clock `PATIENCE` after the last beat, which is before this side gives up. So
        whatever waited out a freeze is refused there too. A Stop or a release may come as late as it likes, and a
        load is waited for.
        """
        expires = not isinstance(call, Halt | Suspend | Release | Load)
        not_after = (await self.recent_beat()).clock + PATIENCE if expires else None
        size = sum(3 * camera.width * camera.height for camera in call.cameras) if isinstance(call, Capture) else 0
        number, begun = next(_IDS), time.monotonic()
        entry = self._open[number] = _Open(asyncio.get_running_loop().create_future(), size)
        try:
            await self.send(Relay(id=number, not_after=not_after, call=call))
            while not entry.reply.done():
                self._require_connected()
                await asyncio.wait([entry.reply], timeout=_POLL)
                # A tab sends no beats while it reads a large model.
                if self.frozen and not entry.reply.done() and not isinstance(call, Load):
                    await self.recent_beat()
                if time.monotonic() - begun > MAX_CALL_TIME:
                    await self.dismiss(
                        RequestTimeoutError(f"The tab gave no answer in {MAX_CALL_TIME:g} s; reload it.")
                    )
        finally:
            del self._open[number]
        if isinstance(reply := entry.reply.result(), ProtocolError):
            raise reply
        if len(entry.pixels) != size:
            raise DisconnectedError(f"The tab sent {len(entry.pixels)} bytes of pixels, not {size}; reload it.")
        return reply, entry.pixels

    async def send(self, message: Message) -> None:
        # Once a frozen tab's buffers are full, the write would wait for ever.
        with contextlib.suppress(ConnectionError, TimeoutError):
            async with asyncio.timeout(PATIENCE):
                await self.socket.send_str(message.model_dump_json())

    def awaits(self, number: int | None) -> bool:
        return number in self._open

    def hear(self, message: Beat | Reply | Failure) -> None:
        if isinstance(message, Beat):
            self.beat, self._heard = message, time.monotonic()
        elif message.id is not None and (entry := self._open.get(message.id)) and not entry.reply.done():
            entry.reply.set_result(
                message.result if isinstance(message, Reply) else BY_CODE[message.error.code](message.error.message)
            )

    def hear_pixels(self, piece: bytes) -> None:
        if entry := self._open.get(int.from_bytes(piece[:8], "little")):
            if len(entry.pixels) + len(piece) - 8 > entry.size:
                raise InvalidMessageError(f"The tab sent more than the {entry.size} bytes of pixels that were asked.")
            entry.pixels += memoryview(piece)[8:]

    def end(self, error: ProtocolError) -> None:
        """Fail every call, the later ones too."""
        self._gone = self._gone or error
        for entry in self._open.values():
            if not entry.reply.done():
                entry.reply.set_result(self._gone)

    async def dismiss(self, error: ProtocolError) -> None:
        """Tell the tab why, and hang up."""
        self.end(error)
        await self.send(Failure(id=None, error=ErrorDetail.of(error)))
        await self.socket.close(drain=False)

    def _require_connected(self) -> None:
        if self._gone:
            raise self._gone.with_traceback(None)

    async def recent_beat(self) -> Beat:
        """Make sure that the tab is awake."""
        while not self.beat or time.monotonic() - self._heard > RECENT:
            # Always one wait: if it was the bridge that stalled, the beats lie unread in the socket.
            await asyncio.sleep(_POLL)
            self._require_connected()
            if self.frozen:
                raise RequestTimeoutError(_FROZEN)
        return self.beat
