"""The client of a bridge."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Self
from urllib.parse import parse_qs, urlencode, urlsplit

from simrobot._client.http import Http
from simrobot._client.lease import Control
from simrobot.errors import (
    ConflictError,
    DisconnectedError,
    IncompatibleModelError,
    StaleError,
    UnauthorizedError,
    UnsupportedError,
)
from simrobot.protocol import Descriptor, Health, Input, Observation, Quality, TaskState, discovery
from simrobot.protocol.frames import Frames, unpack


class SimRobotClient:
    """Reads a robot, and gives a `Control` to move it.

    Args:
        url: The bridge's address, or the page's whole link. Default: `SIMROBOT_URL`, else the one running bridge.
        token: Default: the link's, else `SIMROBOT_TOKEN`, else that of the running bridge at `url`.
        timeout: Seconds to wait for an answer.

    Raises:
        DisconnectedError: No bridge is running. Every method raises it too once the bridge is gone, and
            `RequestTimeoutError` if the bridge does not answer in time.
        ConflictError: Several bridges are running, and none was chosen.
        UnauthorizedError: No token is known for `url`.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 5.0) -> None:
        self.url, self.token = _locate(url or os.environ.get("SIMROBOT_URL"), token)
        self._http = Http(self.url, self.token, timeout)
        self._control: Control | None = None  # the one that claimed last

    @property
    def page_url(self) -> str:
        """The link to the page. It holds the token."""
        return discovery.page_url(self.url, self.token)

    def health(self) -> Health:
        """Which back end runs the robot, and whether it is ready: a browser's is not until its tab is open."""
        return self._http.get(Health, "/health")

    def describe(self) -> Descriptor:
        """The robot's channels with their units and ranges, its cameras, its time step and its capabilities."""
        return self._http.get(Descriptor, "/robot")

    def observe(self) -> Observation:
        """Measure the robot now, in SI units. After `act` has returned, this includes that action."""
        return self._http.get(Observation, "/observation")

    def frames(
        self,
        cameras: Iterable[str] | Mapping[str, tuple[int, int]] | None = None,
        *,
        depth: bool | Iterable[str] = False,
        segmentation: bool | Iterable[str] = False,
        quality: Quality = "fast",
    ) -> Frames:
        """Take pictures of one instant.

        Args:
            cameras: Their names, or a (width, height) in pixels for each name. Left out, it is all of them.
            depth: Whether they give depth in m too, or the names of those that do.
            segmentation: Likewise, for the id of what each pixel shows.
            quality: `"high"` adds shadows and smooth edges, and is too slow for real time without a GPU.

        Returns:
            8-bit RGB images of shape (height, width, 3) by camera name, and the observation of the same instant.

        Raises:
            InvalidMessageError: A name is unknown, or the pictures are too large.
            UnsupportedError: The robot has no cameras, the machine cannot draw, or the back end lacks what is asked.
        """
        if isinstance(cameras, Mapping):
            cameras = [f"{name}:{width}x{height}" for name, (width, height) in cameras.items()]
        names = [cameras] if isinstance(cameras, str) else list(cameras or ())
        if cameras is not None and not names:
            return Frames({}, self.observe())
        query = {"camera": names, "depth": _listed(depth), "segmentation": _listed(segmentation), "quality": quality}
        return unpack(self._http.send("GET", f"/frames?{urlencode(query, doseq=True)}", patience=6))

    def task(self) -> TaskState:
        """The episode's sentence, task channels, reward and success, with the observation of the same instant.

        Raises:
            UnsupportedError: The robot runs with no task.
        """
        return self._http.get(TaskState, "/task")

    def input(self) -> Input:
        """The keys and gamepad held down on the page. While this is polled, the page does not drive with them."""
        return self._http.get(Input, "/input")

    def control(self, resume: bool = False) -> Control:
        """Claim the lease, which is the right to move the robot. The simulation runs for as long as it lasts.

        Args:
            resume: Whether to claim a new lease by itself after its own silence or a reset.

        Raises:
            ConflictError: Somebody is in control already.
            PausedError: A person pressed Stop or Pause, and has not allowed external control since.
            UnauthorizedError: External control is not allowed.
        """
        try:
            return Control(self._http, resume, self._note_claim)
        except ConflictError:
            if self._control and self._control.is_live:
                raise ConflictError("This client holds the lease already; use that control, or close() it.") from None
            raise

    def reset(self, seed: int | None = None) -> Observation:
        """Put the simulation in a start state, paused, and return its first observation.

        This takes the lease for a moment, so it raises what `control` does, or it ends the one that this client holds.

        Args:
            seed: The same seed gives the same start state. Left out, the next one is drawn.
        """
        if self._control:
            with suppress(StaleError, IncompatibleModelError):  # its lease has ended, or its model has gone
                return self._control.reset(seed)
        with ExitStack() as unless_reset:
            observation = unless_reset.enter_context(self.control(resume=True)).reset(seed)
            unless_reset.pop_all()  # The reset has ended the lease, and the next one can use the same control.
            return observation

    def close(self) -> None:
        """Release the lease, and end the bridge if `launch` started it. Safe to call twice."""
        with closing(self._http):
            if self._control:
                self._control.close()

    def _note_claim(self, control: Control) -> None:
        self._control = control

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _listed(choice: bool | Iterable[str]) -> list[str]:
    """Cameras as a query names them, in which `*` is all."""
    if not isinstance(choice, Iterable):
        return ["*"] if choice else []
    return [choice] if isinstance(choice, str) else list(choice)


def _locate(link: str | None, token: str | None) -> tuple[str, str]:
    if not link:
        bridges = discovery.running()
        if not bridges:
            raise DisconnectedError("No bridge is running; start one with `simrobot serve lekiwi`, or give url=.")
        if len(bridges) > 1:
            listed = ", ".join(f"{bridge.robot} at {bridge.url}" for bridge in bridges)
            raise ConflictError(f"Several bridges are running: {listed}. Choose one with url= or SIMROBOT_URL.")
        return bridges[0].url, discovery.checked_token(token or bridges[0].token)
    try:
        parts = urlsplit(link.strip() if "//" in link else f"http://{link.strip()}")
        port = parts.port or 80
    except ValueError:
        raise UnsupportedError("The URL is malformed; give one like http://127.0.0.1:8000.") from None
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise UnsupportedError(
            "A bridge is at http://127.0.0.1:PORT; to reach one on another machine, tunnel with `ssh -L`."
        )
    url = f"http://{'[::1]' if parts.hostname == '::1' else parts.hostname}:{port}"
    token = token or parse_qs(parts.fragment).get("token", [""])[0] or os.environ.get("SIMROBOT_TOKEN")
    token = token or next((bridge.token for bridge in discovery.running() if bridge.url.endswith(f":{port}")), None)
    if not token:
        raise UnauthorizedError(f"No token is known for {url}; give the page's whole link, token= or SIMROBOT_TOKEN.")
    return url, discovery.checked_token(token)
