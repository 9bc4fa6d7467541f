"""The flags of `--robot.type=mujoco`."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from lerobot.robots import RobotConfig

from lerobot_robot_mujoco.features import CameraSize
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.protocol import CONTROL_RATE
from simrobot.robots import RobotOptions

DEFAULT_PROFILE, DEFAULT_TASK = "lekiwi", "pick-cube"
MAX_SEED = 2**52  # leaves room to count episodes upward within the protocol's integers


def check_seed(flag: str, seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InvalidMessageError(f"{flag} is {seed}; give a whole number from 0 to {MAX_SEED}.")


# The comments are the flags' --help. There is no flag for the token, because LeRobot logs every flag.
@RobotConfig.register_subclass("mujoco")
@dataclass(kw_only=True)
class MujocoRobotConfig(RobotConfig):
    # A running bridge to attach to, such as http://127.0.0.1:8000. Left out, the robot launches its own.
    url: str | None = None
    # A registered robot, or the path of an MJCF, URDF or profile file. Left out, it is lekiwi.
    profile: str | None = None
    # The scene, or "none" for the bare floor. Left out, lekiwi gets pick-cube and other robots none.
    task: str | None = None
    # A controller to put in the physics loop; its commands become the action.
    controller: str | None = None
    # Free the base of a URDF.
    floating: bool = False
    # Show the makers' meshes.
    cad: bool = False
    # The first scene's seed; each recorded episode takes the next. Left out, it is drawn at random and printed.
    seed: int | None = None
    # Such as '{front: {width: 128, height: 96}}', or '{}' for none. Left out, all of them at full size.
    cameras: dict[str, CameraSize] | None = None
    # Move time only with actions, by 1 / fps each, so that a run is repeatable on any machine.
    lockstep: bool = False
    # Actions to a simulated second in lockstep. Keep it equal to the command's own fps.
    fps: int = CONTROL_RATE
    # End an episode as soon as the task succeeds (LeRobot 0.7).
    end_on_success: bool = False
    # Refuse any other model than the one with this fingerprint.
    expected_model_fingerprint: str | None = None
    # Must stay true.
    use_degrees: bool = True

    def __post_init__(self) -> None:
        # Not RobotConfig's: it wants an fps of each camera, and these cameras draw whenever they are asked.
        if not self.use_degrees:
            raise UnsupportedError("use_degrees=False needs a calibrated servo's range; leave --robot.use_degrees out.")
        if self.calibration_dir is not None:
            raise UnsupportedError("A simulated robot has no calibration; leave --robot.calibration_dir out.")
        if self.seed is not None:
            check_seed("--robot.seed", self.seed)
        if not 1 <= self.fps <= 1000:
            raise InvalidMessageError(f"--robot.fps is {self.fps}; keep it from 1 to 1000.")
        if self.url is None:
            return
        if urlsplit(self.url).fragment:
            raise InvalidMessageError("LeRobot would log the token in --robot.url; leave out the part from # on.")
        for flag in ("floating", "cad"):
            if getattr(self, flag):
                raise UnsupportedError(f"--robot.url attaches to a robot that runs already; leave --robot.{flag} out.")

    def robot_options(self) -> RobotOptions:
        """What to launch."""
        profile = self.profile or DEFAULT_PROFILE
        task = self.task or (DEFAULT_TASK if profile == DEFAULT_PROFILE else "none")
        return RobotOptions(
            str(Path(profile).expanduser()),
            task=None if task == "none" else task,
            controller=self.controller,
            cad=self.cad,
            floating=self.floating,
        )
