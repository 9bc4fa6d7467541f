"""A LeRobot plugin that stands in for an SO-101 leader arm: the same six keys, with the gripper past its limit."""

from dataclasses import dataclass

from lerobot.teleoperators import Teleoperator, TeleoperatorConfig

POSE = {
    "shoulder_pan.pos": 20.0,
    "shoulder_lift.pos": -40.0,
    "elbow_flex.pos": 30.0,
    "wrist_flex.pos": 20.0,
    "wrist_roll.pos": 10.0,
    "gripper.pos": 160.0,
}


@TeleoperatorConfig.register_subclass("stand_in")
@dataclass
class StandInConfig(TeleoperatorConfig):
    pass


class StandIn(Teleoperator):
    name = "stand_in"
    action_features = dict.fromkeys(POSE, float)
    feedback_features = {}
    is_connected = False
    is_calibrated = True

    def connect(self, calibrate=True):
        self.is_connected = True

    def disconnect(self):
        self.is_connected = False

    def get_action(self):
        return dict(POSE)

    def calibrate(self): ...

    def configure(self): ...

    def send_feedback(self, feedback): ...
