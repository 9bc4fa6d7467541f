"""One connection to a bridge, which carries a request and its answer at a time.

The standard library's client reads an answer's headers with the email parser, which takes longer than all the rest of a
request. Like that client, this one reads no proxy settings, which would send the token elsewhere, and follows no
redirect.
"""

from __future__ import annotations

import socket
from urllib.parse import urlsplit

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

_BUFFER = 256 * 1024  # bytes


class Connection:
    def __init__(self, url: str, timeout: float) -> None:
        address = urlsplit(url)
        self._socket = socket.create_connection((address.hostname, address.port or 80), timeout)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._buffer = memoryview(bytearray(_BUFFER))
        self._parser = HttpResponseParser(self)  # It calls the methods whose names start with `on_`.
        self._pieces: list[bytes] = []
        self._is_answered = False
        self._stays_open = True

    def exchange(self, request: bytes, timeout: float) -> tuple[int, bytes]:
        """Send a whole HTTP request, and return the answer's status and body.

        Raises:
            OSError: The answer is late, cut short, or not HTTP.
        """
        self._socket.settimeout(timeout)
        self._socket.sendall(request)
        self._is_answered = False
        while not self._is_answered:
            count = self._socket.recv_into(self._buffer)
            if not count:
                raise ConnectionResetError
            try:
                self._parser.feed_data(self._buffer[:count])
            except (HttpParserError, HttpParserUpgrade):
                raise ConnectionError from None
        body = b"".join(self._pieces)
        self._pieces.clear()
        return self._parser.get_status_code(), body

    def on_body(self, piece: bytes) -> None:
        self._pieces.append(piece)

    def on_message_complete(self) -> None:
        self._is_answered = True
        self._stays_open = self._parser.should_keep_alive()

    def has_ended(self) -> bool:
        """An idle connection has something to read only if the bridge has closed it."""
        if not self._stays_open:
            return True
        self._socket.settimeout(0)
        try:
            self._socket.recv(1)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def close(self) -> None:
        self._socket.close()
