"""A bridge keeps its owner and obeys a Stop while others crowd it."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from websockets.sync.client import connect

import simrobot

pytestmark = pytest.mark.slow

CROWD = """
import asyncio, sys, aiohttp
url, token = sys.argv[1] + "/api/control/v1", sys.stdin.readline().strip()
good = {"Authorization": "Bearer " + token, "Content-Type": "application/json"}

async def repeat(session, pause, method, path, **options):
    for _ in range(100_000):
        try:
            async with session.request(method, url + path, **options) as response:
                await response.read()
        except aiohttp.ClientError:
            pass
        await asyncio.sleep(pause)

async def main():
    async with aiohttp.ClientSession() as session, asyncio.timeout(30):
        jobs = [repeat(session, 1 / 30, "GET", "/observation", headers=good) for _ in range(20)]
        jobs += [repeat(session, 0, "GET", "/observation") for _ in range(4)]
        faults = b'{"values": {%s"z": 1}}' % b"".join(b'"%d": "", ' % n for n in range(15_000))
        for body in (b"{}", b"[" * 100_000, b" " * 1_000_000, faults):
            jobs += [repeat(session, 0, "POST", "/action", headers=good, data=body) for _ in range(4)]
        print(flush=True)
        await asyncio.gather(*jobs)

asyncio.run(main())
"""


def test_observers_a_stalled_viewer_and_a_flood_neither_trip_the_watchdog_nor_block_a_stop(serve, operating):
    bridge = serve("lekiwi")
    memory = psutil.Process(bridge.process.pid).memory_info
    with ExitStack() as stack:
        wire = socket.create_connection(("127.0.0.1", bridge.port))
        wire.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        address = bridge.url.replace("http", "ws") + "/ws/control/v1"
        stalled = stack.enter_context(connect(address, sock=wire, max_queue=1, close_timeout=0, ping_interval=None))
        stalled.send(json.dumps({"type": "auth", "token": bridge.token}))
        capture = {"op": "capture", "cameras": [{"name": "front", "width": 1600, "height": 1200}]}
        for number in range(4):  # 23 MB that it never reads, so the socket is full and the bridge's writer must wait
            stalled.send(json.dumps({"type": "request", "id": number, "call": capture}))
        with simrobot.SimRobotClient() as robot:
            for _ in range(2):
                robot.frames()  # drawn in turn, after those
        operator = stack.enter_context(operating(bridge))
        operator("observe")
        before = memory().rss

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        crowd = stack.enter_context(subprocess.Popen([sys.executable, "-c", CROWD, bridge.url], **pipes))
        stack.callback(crowd.kill)
        print(bridge.token, file=crowd.stdin, flush=True)
        crowd.stdout.readline()

        robot = stack.enter_context(simrobot.SimRobotClient())
        control = robot.control()
        for _ in range(100):
            control.act({"x.vel": 0.1})  # raises if the lease has lapsed
            time.sleep(1 / 30)
        assert operator("stop")["type"] == "result"
        with pytest.raises(simrobot.StaleError, match="pressed Stop"):  # so the Stop came before the watchdog
            control.act({"x.vel": 0.1})
        assert crowd.poll() is None
        assert robot.observe().values["base.x"] > 0.2
        assert memory().rss < before + 100 * 2**20
