"""The envelope of the WebSocket, around the calls of `simrobot.protocol.calls`.

The page sends `Auth` first. The result of a `Capture` is a binary message: the request's id as a little-endian
uint64, then the frames.
"""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from simrobot.protocol import ActionResult, Descriptor, ErrorDetail, Identity, Input, Observation, StepResult
from simrobot.protocol.calls import Call, Status
from simrobot.protocol.view import View
from simrobot.protocol.wire import Count, Envelope, Message, Name


class Auth(Message):
    """A tab that connects again names the session that it still has, and is then not loaded anew."""

    type: Literal["auth"]
    token: str = Field(repr=False)
    session_id: Name | None = None


class Request(Message):
    type: Literal["request"] = "request"
    id: Count
    call: Call


class InputUpdate(Message):
    """Sent on each change, and every 100 ms while anything is held down."""

    type: Literal["input"] = "input"
    input: Input


class Result(Message):
    type: Literal["result"] = "result"
    id: Count
    result: Observation | ActionResult | Identity | StepResult | None


class Failure(Message):
    """`id` is null when the message could not be read, or the token is wrong."""

    type: Literal["error"] = "error"
    id: Count | None
    error: ErrorDetail


class RobotUpdate(Message):
    """The first message after `Auth`, and again for each new model."""

    type: Literal["robot"] = "robot"
    descriptor: Descriptor


class StatusUpdate(Message):
    """While `teleoperated`, a program reads the page's keys, so the page does not drive with them."""

    type: Literal["status"] = "status"
    status: Status
    teleoperated: bool


class ViewUpdate(Message):
    type: Literal["view"] = "view"
    view: View


class FromPage(Envelope):
    root: Annotated[Request | InputUpdate, Field(discriminator="type")]


class ToPage(Envelope):
    root: Annotated[Result | Failure | RobotUpdate | StatusUpdate | ViewUpdate, Field(discriminator="type")]
