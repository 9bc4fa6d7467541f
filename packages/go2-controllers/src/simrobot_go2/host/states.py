"""The robot's state, as the messages that it publishes."""

from __future__ import annotations

import math

import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout, plant
from simrobot_go2.host import legs
from simrobot_go2.host.drivers import TORQUES
from simrobot_go2.sdk2 import messages
from simrobot_go2.sdk2.api import SportMode
from simrobot_go2.sdk2.messages import LOW_STATE, SPORT_STATE, UNITREE_LEGS, UNITREE_ORDER, WIRELESS_CONTROLLER
from simrobot_go2.sdk2.remote import Remote

_MAX_FORCE = 2**15 - 1  # N
_MOMENT = 1e-4  # s over which the feet's speeds are taken


class States:
    """Call `low` with each observation. `sport` then describes the same instant."""

    def __init__(self) -> None:
        self._low = messages.new_low_message(LOW_STATE)
        self._imu = self._low["imu_state"]
        self._motors = self._low["motor_state"][: len(layout.JOINTS)]
        self._motors["mode"] = 1
        # Programs watch the battery, which is always full.
        self._low["bms_state"]["soc"] = 100
        self._low["power_v"] = 33.6
        self._sport = SPORT_STATE.new()

    def low(self, time: float, observation: Vector) -> bytes:
        """`observation` is that of `drivers`, and `time` is in s."""
        state, imu, motors = self._low, self._imu, self._motors
        imu["quaternion"] = observation[layout.QUATERNION]
        imu["gyroscope"] = observation[layout.SPIN]
        imu["accelerometer"] = observation[layout.ACCELERATION]
        imu["rpy"] = _roll_pitch_yaw(*observation[layout.QUATERNION].tolist())
        speeds = observation[layout.SPEEDS].take(UNITREE_ORDER)
        motors["ddq"] = (speeds - motors["dq"]) / plant.TIMESTEP
        motors["dq"] = speeds
        motors["q"] = observation[layout.ANGLES].take(UNITREE_ORDER)
        motors["tau_est"] = observation[TORQUES].take(UNITREE_ORDER)
        forces = np.minimum(observation[layout.FOOT_FORCES].take(UNITREE_LEGS), _MAX_FORCE)
        state["foot_force"] = state["foot_force_est"] = np.rint(forces)
        state["tick"] = round(1000 * time) % 2**32
        state["crc"] = messages.crc(state)
        return LOW_STATE.encode(state)

    def sport(self, time: float, observation: Vector, mode: SportMode) -> bytes:
        state = self._sport
        state["stamp"] = divmod(round(time * 1e9), 10**9)
        state["imu_state"] = self._imu
        state["foot_force"] = self._low["foot_force"]
        state["mode"] = mode
        state["gait_type"] = mode == SportMode.LOCOMOTION  # 1 is a trot
        state["position"] = observation[layout.POSITION]
        state["velocity"] = observation[layout.VELOCITY]
        state["yaw_speed"] = observation[layout.SPIN][2]

        angles = observation[layout.ANGLES]
        feet = legs.feet_at(angles)
        feet_later = legs.feet_at(angles + _MOMENT * observation[layout.SPEEDS])
        state["foot_position_body"] = feet[UNITREE_LEGS].ravel()
        state["foot_speed_body"] = ((feet_later - feet) / _MOMENT)[UNITREE_LEGS].ravel()
        w, x, y, z = observation[layout.QUATERNION].tolist()
        up_b = (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y))
        state["body_height"] = plant.FOOT_RADIUS - (feet @ up_b).min()
        return SPORT_STATE.encode(state)

    def remote(self, remote: Remote) -> bytes:
        """Its own topic's message. The low states that follow carry it too."""
        self._low["wireless_remote"] = np.frombuffer(remote.to_bytes(), np.uint8)
        message = WIRELESS_CONTROLLER.new()
        for name, value in vars(remote).items():
            message[name] = value
        return WIRELESS_CONTROLLER.encode(message)


def _roll_pitch_yaw(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """As scipy's `as_euler("xyz")`, which would take as long as the physics step."""
    roll = math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = math.asin(min(max(2 * (w * y - z * x), -1), 1))
    yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return roll, pitch, yaw
