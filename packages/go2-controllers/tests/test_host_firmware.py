"""The host's robot on real physics, with no network and no wall clock."""

import json
import math

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from simrobot.controller import make_controller
from simrobot.protocol import Input
from simrobot_go2 import layout, motors
from simrobot_go2.host import legs
from simrobot_go2.host.drivers import TORQUES, open_drivers
from simrobot_go2.host.firmware import Firmware
from simrobot_go2.host.states import States
from simrobot_go2.sdk2 import api, messages
from simrobot_go2.sdk2.api import Code, RefusedError, SportCall, SportMode, SwitcherCall
from simrobot_go2.sdk2.messages import LOW_CMD, LOW_STATE, SPORT_STATE
from simrobot_go2.sdk2.motions import Body
from simrobot_go2.sdk2.remote import Remote

STANDING, LYING = 0.25, 0.13  # m: the base is above the one or below the other


class Robot:
    def __init__(self, controller="hybrid"):
        self.world = open_drivers("floor")
        self.body = Body()
        controller = make_controller("go2", controller) if isinstance(controller, str) else controller
        self.firmware = Firmware(self.body, controller, make_controller("go2", "rl"))
        self.sense()

    def sense(self):
        self.observation = self.world.adapter.read_observation()
        self.body.observation = self.observation[: layout.OBSERVATION_SIZE]
        self.body.time = self.world.physics.data.time
        self.x, self.y, self.z = self.observation[layout.POSITION]

    def run(self, seconds):
        for _ in range(round(seconds / 0.002)):
            self.world.adapter.apply_action(self.firmware.drive().ravel())
            self.world.adapter.step()
            self.sense()

    @property
    def rpy(self):
        return Rotation.from_quat(self.observation[layout.QUATERNION], scalar_first=True).as_euler("xyz")

    def sport(self, call, *xyz):
        self.firmware.answer(api.SPORT, call, json.dumps(dict(zip("xyz", xyz, strict=False))))

    def switcher(self, call, **parameter):
        return self.firmware.answer(api.SWITCHER, call, json.dumps(parameter))

    @property
    def mode_name(self):
        return json.loads(self.switcher(SwitcherCall.CHECK_MODE))["name"]

    def place(self, **qpos):
        physics = self.world.physics
        for part, values in qpos.items():
            physics.data.qpos[getattr(layout, part.upper())] = values
        mujoco.mj_forward(physics.model, physics.data)
        self.sense()


def low_cmd(crc_error=0, **fields):
    command = messages.new_low_message(LOW_CMD)
    for name, value in fields.items():
        command["motor_cmd"][name][:12] = value
    command["crc"] = messages.crc(command) ^ crc_error
    return LOW_CMD.encode(command)


def refusal(call, *arguments, **keywords):
    with pytest.raises(RefusedError) as caught:
        call(*arguments, **keywords)
    return caught.value.code


def test_each_motor_obeys_the_drivers_law_in_unitrees_order():
    robot = Robot("statue")
    rng = np.random.default_rng(0)
    sent = {"q": layout.HOME + rng.uniform(-0.1, 0.1, 12), "dq": rng.uniform(-1, 1, 12), "tau": rng.uniform(-2, 2, 12)}
    sent |= {"kp": rng.uniform(10, 40, 12), "kd": rng.uniform(0, 2, 12)}
    robot.firmware.command(low_cmd(**sent), takes_motors=True)
    data = robot.world.physics.data
    joints = [data.joint(f"{leg}_{part}") for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
    states = States()
    for _ in range(10):
        angles, speeds = np.array([(joint.qpos[0], joint.qvel[0]) for joint in joints]).T
        robot.run(0.002)
        reported = LOW_STATE.decode(states.low(robot.body.time, robot.observation))["motor_state"][:12]
        law = sent["tau"] + sent["kp"] * (sent["q"] - angles) + sent["kd"] * (sent["dq"] - speeds)
        assert reported["tau_est"] == pytest.approx(law, abs=1e-3)
        assert reported["q"] == pytest.approx([joint.qpos[0] for joint in joints], abs=1e-6)


def test_torque_is_limited_and_stop_values_drop_their_terms():
    robot = Robot("statue")
    robot.firmware.command(low_cmd(q=2.146e9, kp=50, dq=16000, kd=5, tau=1.5), takes_motors=True)
    robot.run(0.01)
    assert robot.observation[TORQUES] == pytest.approx(1.5)
    robot = Robot("statue")
    robot.firmware.command(low_cmd(tau=500), takes_motors=True)
    robot.run(0.002)
    assert robot.observation[TORQUES] == pytest.approx(np.tile(motors.GEARS, 4) * motors.PEAK_TORQUE)


@pytest.mark.parametrize(
    ("wire", "reason"),
    [
        (low_cmd(tau=9, crc_error=1), "CRC"),
        (low_cmd(q=math.nan), "NaN"),
        (low_cmd(tau=math.inf), "infinity"),
        (low_cmd(kp=-5), "kp is outside"),
        (low_cmd(tau=9)[:100], "not a unitree_go"),
    ],
    ids=["crc", "nan", "infinity", "negative gain", "short"],
)
def test_a_bad_command_moves_nothing(wire, reason):
    robot = Robot("statue")
    before = robot.firmware.drive().copy()
    with pytest.raises(ValueError, match=reason):
        robot.firmware.command(wire, takes_motors=True)
    assert robot.mode_name == "normal"
    assert np.array_equal(robot.firmware.drive(), before)


def test_the_switcher_hands_the_motors_over_and_back():
    robot = Robot()
    stand = low_cmd(q=layout.HOME, kp=60, kd=3)
    with pytest.raises(ValueError, match="ReleaseMode"):
        robot.firmware.command(stand, takes_motors=False)
    robot.switcher(SwitcherCall.RELEASE_MODE)
    assert robot.mode_name == ""
    assert refusal(robot.sport, SportCall.STAND_UP) == Code.NOT_READY
    robot.firmware.command(stand, takes_motors=False)
    robot.run(0.49)
    assert robot.z > STANDING
    robot.run(0.02)
    assert robot.firmware.sport_mode == SportMode.DAMPING
    robot.run(2)
    assert robot.z < LYING

    assert refusal(robot.switcher, SwitcherCall.SELECT_MODE, name="flying") == Code.BAD_PARAMETER
    robot.switcher(SwitcherCall.SELECT_MODE, name="mcf")
    robot.run(2.5)
    assert robot.mode_name == "mcf"
    assert robot.z > STANDING


def test_a_move_lapses_after_a_second():
    robot = Robot()
    robot.sport(SportCall.MOVE, 0.5, 0, 0)
    robot.run(0.99)
    assert robot.firmware.sport_mode == SportMode.LOCOMOTION
    robot.run(1.5)
    assert 0.35 < robot.x < 0.65
    assert np.abs(robot.observation[layout.VELOCITY]).max() < 0.05


def test_a_posture_finishes_unaided_even_from_a_walk_and_after_a_release():
    robot = Robot()
    robot.sport(SportCall.MOVE, 0.5, 0, 0)
    robot.run(0.7)
    robot.sport(SportCall.STAND_DOWN)
    assert refusal(robot.sport, SportCall.MOVE, 0.5, 0, 0) == Code.NOT_READY
    robot.switcher(SwitcherCall.RELEASE_MODE)
    modes = set()
    for _ in range(30):
        robot.run(0.1)
        modes.add(robot.firmware.sport_mode)
        assert robot.body.tilt < 0.2
    assert modes == {SportMode.BALANCE_STAND, SportMode.LIE_DOWN, SportMode.DAMPING}
    assert robot.z < LYING


@pytest.mark.parametrize("attitude", [(0.2, -0.3, 0.25), (-0.5, 0, 0), (0, 0.5, 0), (0, 0, 0.5)])
def test_euler_turns_the_body_until_it_walks(attitude):
    robot = Robot()
    robot.sport(SportCall.EULER, *attitude)
    robot.sport(SportCall.BALANCE_STAND)
    robot.run(1.2)
    assert robot.rpy == pytest.approx(attitude, abs=0.06)
    robot.sport(SportCall.MOVE, 0.3, 0, 0)
    robot.run(0.9)
    assert robot.body.tilt < 0.1
    assert refusal(robot.sport, SportCall.EULER, *attitude) == Code.NOT_READY


def test_only_recovery_stand_gets_it_off_its_back():
    robot = Robot()
    robot.sport(SportCall.DAMP)
    robot.place(quaternion=[0, 1, 0, 0], position=[0, 0, 0.1])
    robot.run(0.5)
    assert refusal(robot.sport, SportCall.STAND_UP) == Code.NOT_READY
    robot.sport(SportCall.RECOVERY_STAND)
    robot.run(5)
    assert robot.z > STANDING
    assert robot.firmware.sport_mode == SportMode.BALANCE_STAND


def test_nothing_gets_a_false_success():
    answer = Robot("statue").firmware.answer
    assert refusal(answer, api.SPORT, 2043, "{}") == Code.NOT_IMPLEMENTED
    assert refusal(answer, api.SWITCHER, 1004, "{}") == Code.NOT_IMPLEMENTED
    assert refusal(answer, api.SPORT, SportCall.STAND_UP, "{}", may_move=False) == Code.LEASE_DENIED
    assert refusal(answer, api.SPORT, SportCall.EULER, '{"x": 2, "y": 0, "z": 0}') == Code.BAD_PARAMETER
    for parameter in ("", "[]", '{"x": 1}', '{"x": NaN, "y": 0, "z": 0}', '{"x": "1", "y": 0, "z": 0}', "[" * 10_000):
        assert refusal(answer, api.SPORT, SportCall.MOVE, parameter) == Code.BAD_PARAMETER


def test_a_broken_controller_ends_in_damping(caplog):
    broken = make_controller("go2", "statue")
    broken.act = lambda *_: np.full(12, np.nan)
    robot = Robot(broken)
    robot.run(0.01)
    assert robot.firmware.sport_mode == SportMode.DAMPING
    assert "not finite" in caplog.text


def test_the_states_describe_the_simulated_robot():
    robot = Robot()
    robot.sport(SportCall.MOVE, 0.4, 0.2, 0.8)
    robot.run(0.8)
    states = States()
    low = LOW_STATE.decode(states.low(robot.body.time, robot.observation))
    sport = SPORT_STATE.decode(states.sport(robot.body.time, robot.observation, SportMode.LOCOMOTION))
    data = robot.world.physics.data
    base = data.body("base")
    names = ("FR", "FL", "RR", "RL")
    feet = [(data.site(f"{leg}_foot").xpos - base.xpos) @ base.xmat.reshape(3, 3) for leg in names]
    assert low["tick"] == 800
    assert low["imu_state"]["rpy"] == pytest.approx(robot.rpy, abs=1e-6)
    assert low["foot_force"] == pytest.approx([data.sensor(f"{leg}_force").data[0] for leg in names], abs=0.5)
    assert sport["foot_position_body"] == pytest.approx(np.ravel(feet), abs=0.003)
    assert sport["body_height"] == pytest.approx(robot.z, abs=0.005)
    assert legs.angles_for(legs.feet_at(robot.body.angles)) == pytest.approx(robot.body.angles)


def test_the_keys_and_the_gamepad_are_the_same_remote():
    keys = Remote.from_page(Input(keys=["KeyW", "KeyA", "KeyQ", "KeyG", "Digit1"]))
    gamepad = Remote.from_page(Input(axes=[-1, -1, -1, 0.1], buttons=[1, 0, 0, 0, 0, 0, 0, 0, 0, 1]))
    assert keys == gamepad == Remote.from_bytes(keys.to_bytes())
    assert keys.keys == 0x0104
    assert keys.velocity == (1.0, 0.5, 1.0)
