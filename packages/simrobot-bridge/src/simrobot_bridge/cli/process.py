"""Starts and stops the bridge's process, and tells people or the launching program where it listens."""

from __future__ import annotations

import asyncio
import gc
import html
import os
import secrets
import signal
import socket
import sys
import threading
import time
import webbrowser
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Literal

from simrobot.errors import SimRobotError
from simrobot.manual.keyboard import Keyboard
from simrobot.protocol import discovery
from simrobot.protocol.discovery import Connection
from simrobot.robots import Broker, RobotOptions
from simrobot_bridge.bridge import Bridge
from simrobot_bridge.cli.reloading import reload_on_save
from simrobot_bridge.cli.terminal import operate
from simrobot_bridge.http import server

EXIT_TIME = 0.6  # s


def run(
    robot: RobotOptions,
    *,
    backend: Literal["native", "browser"],
    lockstep: bool,
    seed: int | None,
    port: int,
    open_page: bool,
    parent: int | None,
) -> None:
    """Serve until a signal comes. With a `parent`, that process alone is told the address, or what went wrong."""
    if parent:
        _follow_parent(parent)
    try:
        token = discovery.checked_token(os.environ.get("SIMROBOT_TOKEN") or secrets.token_urlsafe(24))
        with server.bind_as_before() if backend == "browser" and not port else server.bind(port) as listener:
            asyncio.run(_serve(Bridge(robot, token, backend, lockstep, seed), listener, bool(parent), open_page))
    except (SimRobotError, OSError) as error:
        if not parent:
            raise
        discovery.tell_parent(error)


async def _serve(bridge: Bridge, listener: socket.socket, launched: bool, open_page: bool) -> None:
    done = _quit_signals()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    connection = Connection(url=url, token=bridge.token, robot=bridge.runtime.describe().profile_id, pid=os.getpid())
    # Without this, a full collection of all that the imports made stalls the clock for tens of milliseconds.
    gc.freeze()
    async with AsyncExitStack() as stack:
        stack.callback(lambda: bridge.runtime.close())
        await stack.enter_async_context(server.listen(bridge, listener))
        if launched:
            discovery.tell_parent(connection)
        else:
            folder = stack.enter_context(discovery.published(connection))
            print(f"{connection.robot} is running. Its page:\n\n    {connection.page_url}\n\nCtrl-C quits.", flush=True)
            stack.callback(asyncio.create_task(reload_on_save(bridge)).cancel)
            if open_page:
                _open_browser(folder / "open.html", connection.page_url)
            if Keyboard.exists():
                stack.callback(asyncio.create_task(operate(bridge, stack.enter_context(Keyboard()))).cancel)
        if owner := bridge.runtime.robot.owner:
            owning = asyncio.ensure_future(owner(Broker(lambda call: bridge.runtime.call(call), bridge.input.read)))
            owning.add_done_callback(lambda _: done.set())
            stack.callback(lambda: owning.result() if owning.done() else owning.cancel())
        await done.wait()
    # All is tidy. Python would now wait for its threads, one of which may be loading a model or drawing.
    impatience = threading.Timer(EXIT_TIME, os._exit, [0])
    impatience.daemon = True
    impatience.start()


def _quit_signals() -> asyncio.Event:
    """An event that is set by Ctrl-C, a request to terminate, or the end of the terminal."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()
    others = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    heeded = [number for number in others if signal.getsignal(number) != signal.SIG_IGN]  # as nohup asks
    for number in [signal.SIGINT, *heeded]:
        if sys.platform == "win32":  # whose event loop has no signal handlers of its own
            signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(done.set))
        else:
            loop.add_signal_handler(number, done.set)
    return done


def _open_browser(redirect: Path, link: str) -> None:
    """Through a private file, since every user of the machine can read a command line."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        return  # a text browser would take over the terminal
    discovery.write_private(redirect, f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
    threading.Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()


def _follow_parent(parent: int) -> None:
    """Exit when the launching process does, however it dies and whatever this one is doing."""

    def watch() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.1)
        signal.raise_signal(signal.SIGTERM)
        time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
