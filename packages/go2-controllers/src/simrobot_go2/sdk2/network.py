"""A place on a DDS network, whose topics carry bytes."""

from __future__ import annotations

import socket
import sys
from typing import Any
from xml.sax.saxutils import quoteattr

import psutil
from cyclonedds.core import DDSException
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from simrobot.errors import SimRobotError, UnsupportedError
from simrobot_go2.sdk2.cdr import Struct

LOOPBACK = "lo"

_CONFIG = """<CycloneDDS><Domain Id="any">
  <General><Interfaces><NetworkInterface name={interface}/></Interfaces>{general}</General>{discovery}
</Domain></CycloneDDS>"""
# On loopback, Cyclone 0.10 finds its peers by trying the first few ports, and later versions by multicast.
_LOCAL_MULTICAST = "<AllowMulticast>spdp</AllowMulticast>"
_LOCAL_DISCOVERY = """<Discovery>
  <ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>30</MaxAutoParticipantIndex>
  <Peers><Peer Address="127.0.0.1"/></Peers>
</Discovery>"""
_RELIABLE = Policy.Reliability.Reliable(max_blocking_time=0)


class Writer:
    def __init__(self, participant: DomainParticipant, topic: Topic[Any], depth: int) -> None:
        self._type = topic.data_type
        self._writer = DataWriter(participant, topic, Qos(_RELIABLE, Policy.History.KeepLast(depth)))

    def write(self, wire: bytes) -> None:
        self._writer.write(self._type(wire))


class Reader:
    def __init__(self, participant: DomainParticipant, topic: Topic[Any], depth: int, *, reliable: bool) -> None:
        self._type = topic.data_type
        reliability = _RELIABLE if reliable else Policy.Reliability.BestEffort
        self._reader = DataReader(participant, topic, Qos(reliability, Policy.History.KeepLast(depth)))

    @property
    def has_writers(self) -> bool:
        return bool(self._reader.get_matched_publications())

    def take(self, count: int) -> list[bytes]:
        """Up to this many of the messages that have come, the oldest first. It does not wait."""
        return [sample.wire for sample in self._reader.take(count) if isinstance(sample, self._type)]


class Network:
    """One DDS domain on one interface. On loopback, nothing from another interface reaches it.

    Args:
        domain: The DDS domain's number.
        interface: The name of a network interface.
        has_uint8: Whether the peers run a Cyclone DDS that is newer than the 0.10.2 which Unitree pins.

    Raises:
        UnsupportedError: The system is not Linux, or has no such interface.
        SimRobotError: DDS cannot start, or cannot be kept to loopback.
    """

    def __init__(self, domain: int, interface: str = LOOPBACK, *, has_uint8: bool = False) -> None:
        check_interface(interface)
        self.domain = domain
        self._has_uint8 = has_uint8
        is_local = interface == LOOPBACK
        config = _CONFIG.format(
            interface=quoteattr(interface),
            general=_LOCAL_MULTICAST if is_local else "",
            discovery=_LOCAL_DISCOVERY if is_local else "",
        )
        before = _udp_sockets()
        try:
            self._domain = Domain(domain, config)
            self._participant = DomainParticipant(domain)
        except DDSException:
            raise SimRobotError(
                f"DDS cannot start on {interface}; check that the interface is up and has an IPv4 address."
            ) from None
        if is_local:
            _keep_to_loopback(_udp_sockets() - before)
        self._topics: dict[str, Topic[Any]] = {}

    def writer(self, topic: str, kind: Struct, depth: int = 1) -> Writer:
        """`depth` is how many messages are kept for a reader that missed them."""
        return Writer(self._participant, self._topic(topic, kind), depth)

    def reader(self, topic: str, kind: Struct, depth: int = 1, *, reliable: bool = False) -> Reader:
        """`depth` is how many messages may wait before the oldest is dropped."""
        return Reader(self._participant, self._topic(topic, kind), depth, reliable=reliable)

    def _topic(self, name: str, kind: Struct) -> Topic[Any]:
        if name not in self._topics:
            self._topics[name] = Topic(self._participant, name, _undecoded(kind.idl_class(has_uint8=self._has_uint8)))
        return self._topics[name]


def check_interface(interface: str) -> None:
    """Raise `UnsupportedError` unless DDS can be used on this interface."""
    if sys.platform != "linux":
        raise UnsupportedError("SDK2 needs Linux, as Unitree's own client does; on Windows, use WSL.")
    names = [name for _, name in socket.if_nameindex()]
    if interface not in names:
        raise UnsupportedError(f"No network interface {interface!r}; use one of {names}.")


def _undecoded(idl_class: Any) -> Any:
    """A topic type that peers see as this class, but whose samples are just their bytes on the wire."""

    class Sample:
        __idl__ = idl_class.__idl__
        __idl_typename__ = idl_class.__idl_typename__

        def __init__(self, wire: bytes) -> None:
            self.wire = wire

        def serialize(self, **_: Any) -> bytes:
            return self.wire

        @classmethod
        def deserialize(cls, wire: bytes) -> Sample:
            return cls(wire)

        @staticmethod
        def deserialize_key(wire: bytes) -> None:
            """For the notice that a writer has gone. No message of the SDK has a key."""

    return Sample


def _udp_sockets() -> set[int]:
    return {connection.fd for connection in psutil.Process().net_connections("udp")}


def _keep_to_loopback(descriptors: set[int]) -> None:
    """Cyclone listens on every address whatever its settings. The kernel can still tie a socket to one interface."""
    for descriptor in descriptors:
        with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_DGRAM) as duplicate:
            try:
                duplicate.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, LOOPBACK.encode())
            except OSError as error:
                raise SimRobotError(
                    f"Cannot keep DDS off the network ({error.strerror}); this needs Linux 5.7 or later."
                ) from None
