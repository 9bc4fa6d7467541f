"""A person's Stop outlasts a change of model."""

import asyncio

import pytest

from simrobot.protocol.calls import Halt
from simrobot.robots import RobotOptions
from simrobot_bridge.bridge import Bridge


@pytest.mark.parametrize(("stopped", "grant"), [(False, "lasting"), (True, "none")])
def test_a_new_model_keeps_the_grant_unless_stop_was_pressed_during_the_load(stopped, grant):
    async def load():
        bridge = Bridge(RobotOptions("one-joint"), "token", "native", lockstep=False, seed=None)
        loading = asyncio.create_task(bridge.load(RobotOptions("one-joint")))
        await asyncio.sleep(0)
        if stopped:
            await bridge.runtime.call(Halt(op="stop"))
        await loading
        return bridge.runtime.status().grant

    assert asyncio.run(load()) == grant
