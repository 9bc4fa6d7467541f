"""The flags of `--robot.type=mujoco`, and those that it shares with the env. The comments are their --help."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from lerobot.robots import RobotConfig
from lerobot.utils.constants import HF_LEROBOT_CALIBRATION, ROBOTS

from lerobot_robot_mujoco.features import CameraSize
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.robots import RobotOptions
from simrobot_lerobot.dataset import ROBOT_TYPES
from simrobot_lerobot.units import UnitChoice, calibration_files

MAX_SEED = 2**52  # leaves room to count episodes upward within the protocol's integers


def check_seed(flag: str, seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InvalidMessageError(f"{flag} is {seed}; give a whole number from 0 to {MAX_SEED}.")


@dataclass
class SimulationFlags:
    """What to simulate. A flag that is left out follows the command's dataset or policy, if it has one."""

    # A task's name or file, or "none". Left out, it is pick-cube for a built-in arm.
    task: str | None = None
    # A registered robot, or the path of an MJCF, URDF or profile file. Left out, it is lekiwi.
    profile: str | None = None
    # A scene's name or file. Left out, it is the task's or the robot's own.
    scene: str | None = None
    # Such as '{front: {width: 128, height: 96, use_depth: true}}', or '{}' for none. Left out, all at full size.
    cameras: dict[str, CameraSize] | None = None
    # fast, or high for shadows and smooth edges, which is too slow for real time without a GPU.
    quality: str | None = None
    # What varies with each episode's seed: true for all, or text such as looks or 'mass,friction'.
    randomize: bool | str | None = None
    # If false, joints go from -100 to 100, as in older datasets. Left out, they are in degrees.
    use_degrees: bool | None = None
    # The real arm's file from lerobot-calibrate, which says what -100 and 100 are. Left out, the joints' limits.
    calibration: Path | None = None
    # The model's angles in degrees where the real arm reads zero, such as '{wrist_roll: 90}'.
    joint_offsets: dict[str, float] | None = None

    def unit_choice(self, profile_id: str) -> UnitChoice:
        return UnitChoice(self.use_degrees, self.calibration, self.joint_offsets)


# There is no flag for the token, because LeRobot logs every flag.
@RobotConfig.register_subclass("mujoco")
@dataclass(kw_only=True)
class MujocoRobotConfig(SimulationFlags, RobotConfig):
    # A running bridge to attach to, such as http://127.0.0.1:8000. Left out, the robot launches its own.
    url: str | None = None
    # A controller to put in the physics loop; its commands become the action.
    controller: str | None = None
    # Whether the base of a URDF is free. Left out, it is if the robot stands on wheels.
    floating: bool | None = None
    # Whether the links of a model file collide with each other.
    self_collision: bool = True
    # Let a model file's concave meshes collide as convex pieces, and not as their hulls.
    decompose: bool = False
    # A xacro file's arguments, such as '["arm:=left"]'.
    xacro_args: list[str] = field(default_factory=list)
    # Show the makers' meshes.
    cad: bool = False
    # The first episode's seed; each recorded episode takes the next. Left out, it is drawn at random and printed.
    seed: int | None = None
    # Move time only with actions, by one period of the command's rate each, so that a run is repeatable.
    lockstep: bool = False
    # Actions to a simulated second in lockstep, for a loop of your own. Left out, the command's rate, or else 30.
    fps: int | None = None
    # End an episode as soon as the task succeeds (LeRobot 0.7).
    end_on_success: bool = False
    # The robot type to write into a dataset, to merge it with one of an older type, such as so101_follower.
    robot_type: str | None = None
    # Refuse any other model than the one with this fingerprint.
    expected_model_fingerprint: str | None = None

    def __post_init__(self) -> None:
        # Not RobotConfig's: it wants an fps of each camera, and these cameras draw whenever they are asked.
        if self.calibration_dir is not None and self.id is None:
            raise InvalidMessageError("--robot.calibration_dir needs the --robot.id that names the file in it.")
        if self.seed is not None:
            check_seed("--robot.seed", self.seed)
        if self.fps is not None and not 1 <= self.fps <= 1000:
            raise InvalidMessageError(f"--robot.fps is {self.fps}; keep it from 1 to 1000.")
        if self.url is None:
            return
        if urlsplit(self.url).fragment:
            raise InvalidMessageError("LeRobot would log the token in --robot.url; leave out the part from # on.")
        launched = self.with_model_flags(RobotOptions("", randomize=self.randomize or False))
        for flag, default in vars(RobotOptions("")).items():
            if getattr(launched, flag) != default:
                raise UnsupportedError(f"--robot.url attaches to a robot that runs already; leave --robot.{flag} out.")

    def with_model_flags(self, options: RobotOptions) -> RobotOptions:
        """Add the flags that say how a model is loaded."""
        return replace(
            options,
            cad=self.cad,
            floating=self.floating,
            self_collision=self.self_collision,
            decompose=self.decompose,
            xacro_args=tuple(self.xacro_args),
        )

    def unit_choice(self, profile_id: str) -> UnitChoice:
        return UnitChoice(self.use_degrees, self.calibration or self._file_of_id(profile_id), self.joint_offsets)

    def _file_of_id(self, profile_id: str) -> Path | None:
        """The calibration file that the real robot would load with the same `id` and `calibration_dir`."""
        if self.calibration_dir is not None:
            return Path(self.calibration_dir, f"{self.id}.json")
        if self.id is None or self.use_degrees is not False:
            return None
        # Each of a pair of arms keeps its file in the folder of a single arm.
        folders = ROBOT_TYPES.get(profile_id.removeprefix("bi-"), ())
        paths = [HF_LEROBOT_CALIBRATION / ROBOTS / folder / f"{self.id}.json" for folder in folders]
        return next((path for path in paths if calibration_files(path)), None)
