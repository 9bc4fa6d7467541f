"""The two ends of one of the SDK's services: a topic of requests, and a topic of responses."""

from __future__ import annotations

import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace as Fields
from typing import Any

from simrobot_go2.sdk2 import api
from simrobot_go2.sdk2.messages import REQUEST, RESPONSE
from simrobot_go2.sdk2.network import Network

_DEPTH = 64  # requests or responses that may wait
_Request = REQUEST.idl_class(has_uint8=False)
_Response = RESPONSE.idl_class(has_uint8=False)


@dataclass(frozen=True)
class Request:
    id: int
    call: int
    parameter: str
    wants_answer: bool


class Server:
    def __init__(self, network: Network, service: str) -> None:
        self.service = service
        self._requests = network.reader(api.request_topic(service), REQUEST, _DEPTH, reliable=True)
        self._responses = network.writer(api.response_topic(service), RESPONSE, _DEPTH)

    def requests(self) -> Iterator[Request]:
        """Those that have come. One that is cut short, or whose parameter is not UTF-8, gets no answer."""
        for request in _read(_Request, self._requests.take(_DEPTH)):
            identity = request.header.identity
            yield Request(identity.id, identity.api_id, request.parameter, not request.header.policy.noreply)

    def respond(self, request: Request, code: int, data: str = "") -> None:
        if request.wants_answer:
            header = Fields(identity=Fields(id=request.id, api_id=request.call), status=Fields(code=code))
            self._responses.write(_Response(header, data, b"").serialize())


class Client:
    def __init__(self, network: Network, service: str) -> None:
        self._requests = network.writer(api.request_topic(service), REQUEST, _DEPTH)
        self._responses = network.reader(api.response_topic(service), RESPONSE, _DEPTH)
        self._asked: set[int] = set()

    def send(self, call: int, parameter: str = "{}") -> None:
        """Make a call without waiting. Its answer comes from `answers`."""
        identity = Fields(id=time.monotonic_ns(), api_id=call)
        header = Fields(identity=identity, lease=Fields(id=0), policy=Fields(priority=0, noreply=False))
        self._asked.add(identity.id)
        self._requests.write(_Request(header, parameter, b"").serialize())

    def answers(self) -> list[tuple[int, str]]:
        """The code and the data of each answer to this client that has come."""
        responses = _read(_Response, self._responses.take(_DEPTH))
        ours = [response for response in responses if response.header.identity.id in self._asked]
        self._asked -= {response.header.identity.id for response in ours}
        return [(response.header.status.code, response.data) for response in ours]

    def call(self, call: int, parameter: str = "{}", *, tries: int = 5) -> tuple[int, str]:
        """The answer's code and data. It asks again each second, since the first request may precede discovery.

        Raises:
            TimeoutError: No answer came.
        """
        self._asked.clear()
        for _ in range(tries):
            self.send(call, parameter)
            deadline = time.monotonic() + 1
            while time.monotonic() < deadline:
                if answers := self.answers():
                    return answers[0]
                time.sleep(0.005)
        raise TimeoutError


def _read(idl_class: Any, wires: list[bytes]) -> Iterator[Any]:
    for wire in wires:
        try:
            yield idl_class.deserialize(wire)
        except (UnicodeDecodeError, struct.error):
            continue
