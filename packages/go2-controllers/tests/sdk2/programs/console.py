"""The makers' client on loopback, as a console: each line of input is evaluated, and its value printed as JSON."""

import json
import sys
import time

from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.domain import DomainParticipant
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from unitree_sdk2py.comm.motion_switcher.motion_switcher_client import MotionSwitcherClient
from unitree_sdk2py.core.channel import ChannelFactoryInitialize, ChannelPublisher, ChannelSubscriber
from unitree_sdk2py.go2.sport.sport_client import SportClient
from unitree_sdk2py.idl.default import unitree_go_msg_dds__LowCmd_
from unitree_sdk2py.idl.unitree_go.msg.dds_ import LowCmd_, LowState_, SportModeState_, WirelessController_
from unitree_sdk2py.utils.crc import CRC

domain = int(sys.argv[1])
ChannelFactoryInitialize(domain, "lo")


def opened(thing):
    thing.Init()
    return thing


def published_by_others():
    """The topics that any other process has a writer on."""
    reader = BuiltinDataReader(participant, BuiltinTopicDcpsPublication)
    time.sleep(0.5)
    ours = participant.guid.bytes[:4]
    return sorted({found.topic_name for found in reader.take(500) if found.key.bytes[:4] != ours and found.topic_name})


def send(crc_error=0, **fields):
    """Send a command whose every motor has these fields, a few times."""
    command = unitree_go_msg_dds__LowCmd_()
    for motor in command.motor_cmd:
        vars(motor).update(fields)
    command.crc = CRC().Crc(command) ^ crc_error
    for _ in range(5):
        commands.Write(command)
        time.sleep(0.01)


def last_gains():
    """Those of the last command on `rt/lowcmd`, whoever sent it."""
    motor = heard_commands.take()[0].motor_cmd[0]
    return motor.kp, motor.kd


def remote():
    """The buttons and sticks of `rt/lowstate`, as the makers' own class reads them."""
    from unitree_sdk2py.utils.joystick import Joystick  # which needs pygame

    joystick = Joystick()
    joystick.ly.smooth = joystick.rx.smooth = 1
    joystick.extract(low_state.Read(30).wireless_remote)
    return {"start": joystick.start.data, "A": joystick.A.data, "ly": joystick.ly.data, "rx": joystick.rx.data}


participant = DomainParticipant(domain)
low_state = opened(ChannelSubscriber("rt/lowstate", LowState_))
sport_state = opened(ChannelSubscriber("rt/sportmodestate", SportModeState_))
wireless = opened(ChannelSubscriber("rt/wirelesscontroller", WirelessController_))
heard_commands = DataReader(participant, Topic(participant, "rt/lowcmd", LowCmd_))
commands = opened(ChannelPublisher("rt/lowcmd", LowCmd_))
sport = opened(SportClient())
switcher = opened(MotionSwitcherClient())
sport.SetTimeout(20)
switcher.SetTimeout(20)
for number, line in enumerate(sys.stdin, 1):
    print(f"answer {number}: {json.dumps(eval(line))}")
