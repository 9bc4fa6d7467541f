"""Deploys the public policy robot_lab as one would on a real Go2, with the makers' client and nothing of simrobot.

It waits for the remote's start button, and is then steered by the left stick. The figures are from robot_lab.yaml.
"""

import struct
import sys
import zipfile

import numpy as np
from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelPublisher, ChannelSubscriber
from unitree_sdk2py.idl.default import unitree_go_msg_dds__LowCmd_
from unitree_sdk2py.idl.unitree_go.msg.dds_ import LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC

POSE = np.tile([0, 0.8, -1.5], 4)
ACTION_SCALE = np.tile([0.125, 0.25, 0.25], 4)
PERIOD = 20  # ms
START = 0x04


def read_layers(path):
    """The network is four dense layers, whose weights lie in the file as plain floats. So it needs no torch."""
    with zipfile.ZipFile(path) as file:
        folder = file.namelist()[0].split("/")[0]
        arrays = [np.frombuffer(file.read(f"{folder}/data/{index}"), "<f4") for index in range(8)]
    return [(weights.reshape(len(bias), -1), bias) for weights, bias in zip(arrays[::2], arrays[1::2], strict=True)]


def infer(layers, values):
    for weights, bias in layers[:-1]:
        values = weights @ values + bias
        values = np.where(values > 0, values, np.expm1(np.minimum(values, 0)))
    weights, bias = layers[-1]
    return weights @ values + bias


def observe(state, action):
    w, x, y, z = state.imu_state.quaternion
    gravity = [2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1]
    (forward,) = struct.unpack_from("<f", bytes(state.wireless_remote), 20)
    angles, speeds = np.array([(motor.q, motor.dq) for motor in state.motor_state[:12]]).T
    spin = np.array(state.imu_state.gyroscope)
    return np.concatenate([0.25 * spin, gravity, [0.6 * forward, 0, 0], angles - POSE, 0.05 * speeds, action])


layers = read_layers(sys.argv[1])
ChannelFactoryInitialize(1, "lo")
states = ChannelSubscriber("rt/lowstate", LowState_)
commands = ChannelPublisher("rt/lowcmd", LowCmd_)
states.Init()
commands.Init()
print("Waiting for the start button.")
while not states.Read().wireless_remote[2] & START:
    pass

command = unitree_go_msg_dds__LowCmd_()
action = np.zeros(12)
due = 0
while True:
    state = states.Read()
    if state.tick < due:
        continue
    due = state.tick + PERIOD
    action = infer(layers, observe(state, action))
    for motor, target in zip(command.motor_cmd, POSE + ACTION_SCALE * action, strict=False):
        vars(motor).update(mode=1, q=float(target), kp=20.0, kd=0.5)
    command.crc = CRC().Crc(command)
    commands.Write(command)
