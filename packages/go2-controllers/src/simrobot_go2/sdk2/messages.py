"""The SDK's messages, with their constants and their checksum."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from simrobot_go2.sdk2.cdr import F32, I16, I32, I64, U8, U16, U32, Record, Struct

POSITION_STOP, SPEED_STOP = np.float32(2.146e9), np.float32(16000)
"""A motor that is given one of these as its `q` or its `dq` leaves out that term."""
UNITREE_ORDER = np.array([3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8])
"""Indexes our joints (FL, FR, RL, RR) into the SDK's order (FR, FL, RR, RL), and the SDK's into ours."""
UNITREE_LEGS = np.array([1, 0, 3, 2])
"""The same for the legs."""

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _go(name: str, **fields: Any) -> Struct:
    return Struct(f"unitree_go.msg.dds_.{name}_", **fields)


def _api(name: str, **fields: Any) -> Struct:
    return Struct(f"unitree_api.msg.dds_.{name}_", **fields)


def _floats(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, F32)


_LOW_HEADER = {
    "head": (U8, 2),
    "level_flag": U8,
    "frame_reserve": U8,
    "sn": (U32, 2),
    "version": (U32, 2),
    "bandwidth": U16,
}
_IMU = _go("IMUState", quaternion=(F32, 4), gyroscope=(F32, 3), accelerometer=(F32, 3), rpy=(F32, 3), temperature=U8)
_MOTOR_CMD = _go("MotorCmd", mode=U8, **_floats("q", "dq", "tau", "kp", "kd"), reserve=(U32, 3))
_MOTOR_STATE = _go(
    "MotorState",
    mode=U8,
    **_floats("q", "dq", "ddq", "tau_est", "q_raw", "dq_raw", "ddq_raw"),
    temperature=U8,
    lost=U32,
    reserve=(U32, 2),
)
_BATTERY = _go(
    "BmsState",
    version_high=U8,
    version_low=U8,
    status=U8,
    soc=U8,
    current=I32,
    cycle=U16,
    bq_ntc=(U8, 2),
    mcu_ntc=(U8, 2),
    cell_vol=(U16, 15),
)

LOW_CMD = _go(
    "LowCmd",
    **_LOW_HEADER,
    motor_cmd=(_MOTOR_CMD, 20),
    bms_cmd=_go("BmsCmd", off=U8, reserve=(U8, 3)),
    wireless_remote=(U8, 40),
    led=(U8, 12),
    fan=(U8, 2),
    gpio=U8,
    reserve=U32,
    crc=U32,
)
LOW_STATE = _go(
    "LowState",
    **_LOW_HEADER,
    imu_state=_IMU,
    motor_state=(_MOTOR_STATE, 20),
    bms_state=_BATTERY,
    foot_force=(I16, 4),
    foot_force_est=(I16, 4),
    tick=U32,
    wireless_remote=(U8, 40),
    bit_flag=U8,
    adc_reel=F32,
    temperature_ntc1=U8,
    temperature_ntc2=U8,
    power_v=F32,
    power_a=F32,
    fan_frequency=(U16, 4),
    reserve=U32,
    crc=U32,
)
SPORT_STATE = _go(
    "SportModeState",
    stamp=_go("TimeSpec", sec=I32, nanosec=U32),
    error_code=U32,
    imu_state=_IMU,
    mode=U8,
    progress=F32,
    gait_type=U8,
    foot_raise_height=F32,
    position=(F32, 3),
    body_height=F32,
    velocity=(F32, 3),
    yaw_speed=F32,
    range_obstacle=(F32, 4),
    foot_force=(I16, 4),
    foot_position_body=(F32, 12),
    foot_speed_body=(F32, 12),
    path_point=(_go("PathPoint", **_floats("t_from_start", "x", "y", "yaw", "vx", "vy", "vyaw")), 10),
)
WIRELESS_CONTROLLER = _go("WirelessController", **_floats("lx", "ly", "rx", "ry"), keys=U16)

_IDENTITY = _api("RequestIdentity", id=I64, api_id=I64)
_REQUEST_HEADER = _api(
    "RequestHeader",
    identity=_IDENTITY,
    lease=_api("RequestLease", id=I64),
    policy=_api("RequestPolicy", priority=I32, noreply=bool),
)
_RESPONSE_HEADER = _api("ResponseHeader", identity=_IDENTITY, status=_api("ResponseStatus", code=I32))
REQUEST = _api("Request", header=_REQUEST_HEADER, parameter=str, binary=bytes)
RESPONSE = _api("Response", header=_RESPONSE_HEADER, data=str, binary=bytes)


def new_low_message(kind: Struct) -> Record:
    """A `LOW_CMD` or a `LOW_STATE` with the header that the SDK's examples give it."""
    message = kind.new()
    message["head"] = 0xFE, 0xEF
    message["level_flag"] = 0xFF
    return message


def crc(message: Record) -> int:
    """The SDK's checksum of all but the last word.

    It is CRC-32 with the highest bit of each 32-bit word first and no final inversion. zlib takes the lowest bit of
    each byte first, so the bits are mirrored on the way in and out.
    """
    mirrored = np.frombuffer(message, "<u4")[:-1].byteswap().tobytes().translate(_REVERSED_BITS)
    result = zlib.crc32(mirrored) ^ 0xFFFFFFFF
    return int.from_bytes(result.to_bytes(4, "little").translate(_REVERSED_BITS), "big")
