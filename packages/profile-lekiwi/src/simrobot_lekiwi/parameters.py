"""The LeKiwi's data files, and the `parameters` of its profile. SI units throughout."""

from pathlib import Path

from simrobot.profile import Profile
from simrobot.protocol.wire import Message
from simrobot_lekiwi.arm.files import RobotFiles
from simrobot_lekiwi.arm.parameters import ArmParameters, Positive, read_parameters

PROFILE = Path(__file__).with_name("data") / "lekiwi-v2.json"
FILES = RobotFiles("lekiwi", PROFILE, source_folder="URDF", assets_folder="lekiwi/URDF")


class Wheel(Message):
    radius: Positive
    width: Positive
    traction: Positive
    """The friction coefficient on ground whose own is 1."""
    roller_damping: Positive
    """N·m·s/rad, about the wheel's centre: what resists rolling along the axle."""
    speed_gain: Positive
    """N·m·s/rad: of the servo's speed loop."""
    lag: Positive
    """The time constant of the servo's acceleration ramp."""


class Parameters(ArmParameters):
    wheel: Wheel


def load() -> tuple[Profile, Parameters]:
    return read_parameters(Parameters, Profile.load(PROFILE))
