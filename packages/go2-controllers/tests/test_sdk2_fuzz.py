"""Whatever bytes a DDS peer sends are taken or refused, and never crash the host or the client. No DDS runs here."""

import random
from contextlib import suppress

import numpy as np
import pytest

import simrobot
from simrobot_go2 import layout
from simrobot_go2.host.drivers import open_drivers
from simrobot_go2.host.firmware import Firmware
from simrobot_go2.sdk2 import api, messages, motions, rpc
from simrobot_go2.sdk2.client import Client
from simrobot_go2.sdk2.messages import LOW_CMD, LOW_STATE

FLOATS = [0, -1, 1, 999, -999, 1e4, 1e-40, 3e38, np.nan, np.inf, messages.POSITION_STOP, messages.SPEED_STOP]


class Wires:
    """Stands for a network on which every topic holds these messages."""

    def __init__(self, *wires):
        self.wires = list(wires)

    def reader(self, *_, **__):
        return self

    writer = reader

    def take(self, count):
        return self.wires

    def write(self, wire):
        self.wires.append(wire)


def damaged(wire, count):
    rng = random.Random(0)
    yield from (wire[:length] for length in range(0, len(wire), 1 + len(wire) // 100))
    for _ in range(count):
        mutant = bytearray(wire)
        for _ in range(rng.randint(1, 3)):
            mutant[rng.randrange(len(mutant))] = rng.choice([0, 1, 0x7F, 0xFF, rng.randrange(256)])
        yield bytes(mutant)


@pytest.fixture
def robot():
    adapter = open_drivers("floor").adapter
    body = motions.Body(observation=adapter.read_observation()[: layout.OBSERVATION_SIZE])
    statue = simrobot.make_controller("go2", "statue")
    return adapter, Firmware(body, statue, statue)


def test_a_command_that_is_obeyed_leaves_the_physics_sound(robot):
    adapter, firmware = robot
    rng, obeyed = random.Random(0), 0
    for _ in range(600):
        command = messages.new_low_message(LOW_CMD)
        for name in motions.DRIVE_FIELDS:
            command["motor_cmd"][name][rng.randrange(20)] = rng.choice(FLOATS)
        command["motor_cmd"]["kp"][:12] += rng.choice([0, 9000])
        command["crc"] = messages.crc(command)
        with suppress(ValueError):
            firmware.command(LOW_CMD.encode(command), takes_motors=True)
            obeyed += 1
        adapter.apply_action(firmware.drive().ravel())
        adapter.step()
    assert 20 < obeyed < 580
    assert np.isfinite(adapter.read_observation()).all()


def test_a_damaged_command_moves_nothing(robot):
    _, firmware = robot
    command = messages.new_low_message(LOW_CMD)
    command["crc"] = messages.crc(command)
    for wire in damaged(LOW_CMD.encode(command), 500):
        with suppress(ValueError):
            firmware.command(wire, takes_motors=True)
            assert not firmware.drive().any()  # The damage was in the padding.


@pytest.mark.parametrize("service", [api.SPORT, api.SWITCHER])
def test_a_damaged_request_is_answered_or_dropped(robot, service):
    _, firmware = robot
    sent = Wires()
    rpc.Client(sent, service).send(1008 if service == api.SPORT else 1002, '{"x": 0.1, "y": 0, "z": 1e9, "name": "ai"}')
    requests = list(rpc.Server(Wires(*damaged(sent.wires[0], 1000)), service).requests())
    for request in requests:
        with suppress(api.RefusedError):
            firmware.answer(service, request.call, request.parameter)
        assert np.isfinite(firmware.drive()).all()
    assert 100 < len(requests) < 1000


def test_a_damaged_answer_is_read_or_dropped():
    sent = Wires()
    rpc.Server(sent, api.SWITCHER).respond(rpc.Request(1, 1001, "", wants_answer=True), 0, '{"name": "ai"}')
    assert rpc.Client(Wires(*damaged(sent.wires[0], 500)), api.SWITCHER).answers() == []


def test_a_damaged_state_gives_the_client_no_impossible_pose():
    state = messages.new_low_message(LOW_STATE)
    client, sensed = Client(Wires(), 0.1, print), 0
    rng = random.Random(0)
    for tick in range(500):
        state["tick"] = tick
        state["imu_state"]["quaternion"] = [rng.choice(FLOATS) for _ in range(4)]
        state["wireless_remote"] = list(rng.randbytes(40))
        *_, wire = damaged(LOW_STATE.encode(state), 1)
        with suppress(simrobot.SimRobotError):
            sensed += client._sense(wire)
        assert np.isfinite([*client._body.observation, *client._body.velocity, client._body.tilt]).all()
    assert sensed > 50
