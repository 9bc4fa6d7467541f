"""The one adapter that serves every MuJoCo profile."""

from __future__ import annotations

import hashlib
from functools import cached_property
from typing import TYPE_CHECKING

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from simrobot.adapter import Vector
from simrobot.channels import at_rest, to_values, to_vector
from simrobot.errors import IncompatibleModelError, SimRobotError
from simrobot.hooks import lazy
from simrobot.mujoco.interpreter import ActionMap, SensorMap, find
from simrobot.mujoco.loads import transmission
from simrobot.mujoco.randomization import Randomization
from simrobot.mujoco.servos import Servos, fill_delays
from simrobot.mujoco.stopping import find_servos, read_targets, servo_stop_targets
from simrobot.profile import Profile
from simrobot.protocol import Capabilities, Descriptor, Values
from simrobot.scene import Scene
from simrobot.stopping import stop_targets
from simrobot.task import Task
from simrobot.timing import usable_timestep

if TYPE_CHECKING:
    from simrobot.mujoco.rendering.effects import Effects
    from simrobot.mujoco.variety.randomizer import Randomizer

STATE = mujoco.mjtState.mjSTATE_INTEGRATION
DIVERGED = "The physics diverged. Reset; if it recurs, shorten the time step or lower the gains."
DIVERGENCE_WARNINGS = slice(int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADQACC) + 1)

# MuJoCo would copy each warning from the console to a MUJOCO_LOG.TXT in the user's folder.
_logging = mujoco.MjLogConfig.get()
_logging.logto_file = False
_logging.set()


class MujocoAdapter:
    """Between calls, `data` has its position and velocity stages computed for the present state.

    Whoever writes to `data.qpos`, `data.qvel` or `model` must call `mujoco.mj_forward` before the next step.
    """

    _action: Vector
    _last_stop: Values

    def __init__(
        self,
        profile: Profile,
        spec: mujoco.MjSpec,
        scene: Scene | None = None,
        task: Task | None = None,
        *,
        randomize: Randomization | None = None,
        scene_name: str | None = None,
        task_name: str | None = None,
    ) -> None:
        self.profile = profile
        self.spec = spec
        self.scene = scene
        self.task = task
        self._task_name = task_name
        self._scene_name = scene_name
        self.model = self._compile()
        self._model_fingerprint = self._fingerprint()  # now, before gains or randomisation change the model
        self.data = mujoco.MjData(self.model)
        self.actions = ActionMap(self.model, profile)
        self.observations = SensorMap(self.model, profile.observations)
        self.task_channels = SensorMap(self.model, task.channels if task else [])
        self.base = find(self.model, "body", profile.base) if profile.base else None
        self._key = find(self.model, "key", profile.keyframe) if profile.keyframe else None
        for camera in profile.cameras:
            find(self.model, "camera", camera.name)
        for arm in profile.arms:
            find(self.model, "site", arm.site)
        self._ctrl, self._sensordata = self.data.ctrl, self.data.sensordata
        self._warnings = self.data.warning.number[DIVERGENCE_WARNINGS]
        # mj_step2 would quietly integrate with Euler's method.
        self._splits = self.model.opt.integrator != int(mujoco.mjtIntegrator.mjINT_RK4)
        self._position_servos = find_servos(self.model, profile)
        self._rng = np.random.default_rng()
        if task:
            task.prepare(self.model)
        self.randomizer: Randomizer | None = None
        if randomize:
            self.randomizer = lazy("simrobot.mujoco.variety.randomizer:Randomizer")(self.model, profile, randomize)
        self.effects: Effects | None = None
        """What a randomised episode adds to its pictures."""
        self.reset()

    def describe(self) -> Descriptor:
        return self._descriptor

    def validate_action(self, action: Vector) -> Vector:
        return self.actions.saturate(action)

    def apply_action(self, action: Vector) -> None:
        self._ctrl[self.actions.actuators] = self.actions(action)
        self._action = action.copy()

    @property
    def targets(self) -> Values:
        """The action in force, by channel."""
        return to_values(self.profile.actions, self._action)

    def set_gains(self, kp: ArrayLike | None, kd: ArrayLike | None) -> None:
        """Set the motor drivers' gains, which apply at every physics step from now on. A reset keeps them.

        Args:
            kp: In N·m/rad: one number, or one for each action channel. None gives the model's own.
            kd: In N·m·s/rad, likewise.

        Raises:
            InvalidMessageError: A gain is negative or not finite, or there are too many or too few.
            UnsupportedError: This robot's gains are fixed.
        """
        self._servos.set_gains(kp, kd)

    def step(self, substeps: int = 1) -> None:
        if substeps < 1:
            return
        # mj_step leaves the sensors one step behind. Starting with its second half and ending with its first half
        # gives the same motion and up-to-date sensors, at no cost.
        if self._splits:
            mujoco.mj_step2(self.model, self.data)
            substeps -= 1
        if substeps:
            mujoco.mj_step(self.model, self.data, substeps)
        mujoco.mj_step1(self.model, self.data)
        if any(self._warnings.tolist()):
            raise SimRobotError(DIVERGED)

    def read_observation(self) -> Vector:
        return self.observations(self._sensordata)

    def read_task(self) -> Vector:
        return self.task_channels(self._sensordata)

    def safe_stop(self) -> None:
        """End the motion and keep the effort, as `simrobot.mujoco.stopping` says. `targets` then has the result."""
        channels, targets = self.profile.actions, self.targets
        measured = to_values(self.profile.observations, self.read_observation())
        held = stop_targets(channels, targets, self._last_stop, measured)
        self.apply_action(to_vector(channels, at_rest(channels, targets)))  # or a wheel's push would count as a load
        held |= servo_stop_targets(self.model, self.data, self._position_servos, targets, self._last_stop)
        self._last_stop = at_rest(channels, held)
        self.apply_action(to_vector(channels, self._last_stop))

    def hold_pose(self) -> None:
        """Take the measured pose for the target, as is right after writing to `data.qpos`."""
        self.apply_action(self.actions.at_rest(self.read_observation()))
        self._last_stop = self.targets

    def reset(self, seed: int | None = None) -> None:
        """Without a seed, the next start state comes from the generator of the last seed."""
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        if self.randomizer:
            seed = int(self._rng.spawn(1)[0].integers(2**53)) if seed is None else seed
            self.randomizer.vary_model(self.model, self.data, seed)
        if self._key is None:
            mujoco.mj_resetData(self.model, self.data)
        else:
            mujoco.mj_resetDataKeyframe(self.model, self.data, self._key)
        if self.scene:
            self.scene.arrange(self.model, self.data, self._rng)
        if self.task:
            self.task.start(self.model, self.data, self._rng)
        if self.randomizer and seed is not None:
            self.effects = self.randomizer.vary_start(self.model, self.data, seed)
        mujoco.mj_step1(self.model, self.data)
        self.hold_pose()
        self._use_keyframe_controls()
        fill_delays(self.model, self.data)
        mujoco.mj_forward(self.model, self.data)

    def get_state(self) -> Vector:
        """All that the next step depends on: MuJoCo's `mjSTATE_INTEGRATION`."""
        state = np.empty(mujoco.mj_stateSize(self.model, STATE))
        mujoco.mj_getState(self.model, self.data, state, STATE)
        return state

    def set_state(self, state: Vector) -> None:
        mujoco.mj_setState(self.model, self.data, state, STATE)
        mujoco.mj_forward(self.model, self.data)
        self._action = self.actions.at_rest(self.read_observation())
        self._read_servo_targets()

    def dispose(self) -> None:
        """MuJoCo's memory goes with the Python objects."""

    @cached_property
    def _servos(self) -> Servos:
        return Servos(self.model, self.profile)

    def _use_keyframe_controls(self) -> None:
        """A keyframe's `ctrl` is what holds its pose. It applies to each servo that the task has left in that pose."""
        if self._key is None or not self.model.key_ctrl[self._key].any():
            return
        unmoved = self.data.qpos == self.model.key_qpos[self._key]
        for servo in self._position_servos:
            dofs, _ = transmission(self.model, self.data, servo.actuator)
            if unmoved[self.model.jnt_qposadr[self.model.dof_jntid[dofs]]].all():
                self._ctrl[servo.control] = self.model.key_ctrl[self._key, servo.control]
        self._read_servo_targets()
        self.apply_action(self._action)

    def _read_servo_targets(self) -> None:
        """Bring `targets` in line with controls that came from a keyframe or a saved state."""
        targets = read_targets(self.data, self._position_servos, self.targets)
        self._action = to_vector(self.profile.actions, at_rest(self.profile.actions, targets))

    @cached_property
    def _descriptor(self) -> Descriptor:
        profile = self.profile
        actions = {channel.id for channel in profile.actions}
        return Descriptor(
            profile_id=profile.id,
            profile_version=profile.version,
            model_fingerprint=self._model_fingerprint,
            timestep=float(self.model.opt.timestep),
            action_channels=profile.actions,
            observation_channels=[channel.bare() for channel in profile.observations],
            task_channels=[channel.bare() for channel in self.task.channels] if self.task else [],
            scene=self._scene_name,
            task=self._task_name,
            cameras=profile.cameras,
            keys=[binding for binding in profile.keys if binding.channel in actions],
            gamepad=[binding for binding in profile.gamepad if binding.channel in actions],
            capabilities=Capabilities(cameras=bool(profile.cameras), task=bool(self.task), view=True, push=True),
        )

    def _compile(self) -> mujoco.MjModel:
        self.spec.option.timestep = usable_timestep(self.spec.option.timestep)
        try:
            return self.spec.compile()
        except ValueError as error:
            raise IncompatibleModelError(f"MuJoCo cannot compile the model of {self.profile.id}: {error}") from None

    def _fingerprint(self) -> str:
        digest = hashlib.sha256(model_bytes(self.model))
        digest.update(self.profile.model_dump_json().encode())
        return digest.hexdigest()


def model_bytes(model: mujoco.MjModel) -> memoryview:
    """The compiled model, in MuJoCo's MJB format."""
    content = np.empty(mujoco.mj_sizeModel(model), np.uint8)
    mujoco.mj_saveModel(model, None, content)
    return content.data
