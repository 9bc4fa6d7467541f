"""How a client learns where a bridge is: a private file for a public bridge, a pipe for a launched one."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from pydantic import Field

from simrobot import errors
from simrobot.errors import DisconnectedError, InvalidMessageError, SimRobotError, UnauthorizedError
from simrobot.protocol.wire import Message, Version1, parse

_MARK = "simrobot-launched "


class Connection(Message):
    format_version: Version1 = 1
    url: str
    token: str = Field(repr=False)
    robot: str
    pid: int

    @property
    def page_url(self) -> str:
        return page_url(self.url, self.token)


def page_url(url: str, token: str) -> str:
    """In the fragment, the token is never sent in a request, so no log or referrer can hold it."""
    return f"{url}/#token={quote(token, safe='')}"


def checked_token(token: str) -> str:
    if not re.fullmatch(r"[!-~]{1,512}", token):
        raise UnauthorizedError("A token is up to 512 ASCII characters with no spaces; check SIMROBOT_TOKEN or token=.")
    return token


def state_folder() -> Path:
    from platformdirs import user_state_path

    return Path(os.environ.get("SIMROBOT_STATE_DIR") or user_state_path("simrobot"))


def _root() -> Path:
    return state_folder() / "bridges"


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, whole or not at all."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
    Path(draft).replace(path)


@contextmanager
def published(connection: Connection) -> Iterator[Path]:
    """Let local clients find a bridge. Gives a private folder that goes when the bridge does."""
    from filelock import FileLock

    root = _root()
    with ExitStack() as stack:
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = Path(tempfile.mkdtemp(dir=root, prefix=f"{connection.pid}-"))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            # The system drops this lock however the bridge dies, which is how clients know a stale file.
            stack.enter_context(FileLock(folder / "lock", mode=0o600))
            write_private(folder / "connection.json", connection.model_dump_json())
        except OSError as error:
            raise SimRobotError(
                f"Cannot write the connection file under {root}: {error.strerror}. "
                "Make room there, or set SIMROBOT_STATE_DIR to another folder."
            ) from None
        yield folder


def running() -> list[Connection]:
    """The public bridges. What a killed one left behind is removed."""
    from filelock import FileLock, Timeout

    found = []
    for file in sorted(_root().glob("*/connection.json")):
        with suppress(FileNotFoundError, InvalidMessageError):
            try:
                with FileLock(file.with_name("lock"), timeout=0, mode=0o600):
                    pass
                shutil.rmtree(file.parent, ignore_errors=True)  # only now, since Windows deletes no open file
            except Timeout:
                found.append(parse(Connection, file.read_bytes()))
    return found


def tell_parent(outcome: Connection | Exception) -> None:
    """From a launched bridge. Whatever it prints afterwards goes to stderr, since nobody reads the pipe any more."""
    news: dict[str, object]
    if isinstance(outcome, Connection):
        news = {"ready": outcome.model_dump()}
    else:
        news = {"kind": type(outcome).__name__, "message": str(outcome)}
    print(f"\n{_MARK}{json.dumps(news)}", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def hear_child(pipe: IO[str]) -> Connection:
    for line in pipe:
        if line.startswith(_MARK):
            news = json.loads(line.removeprefix(_MARK))
            if "ready" in news:
                return Connection.model_validate(news["ready"])
            raise getattr(errors, news["kind"], SimRobotError)(news["message"])
    raise DisconnectedError("The bridge exited before it was ready; its own message is above.")
