"""The stop rule for the position servos of a MuJoCo model. Its gains, limits and loads all come from the model.

- A servo that is at rest keeps its target. So does a gripper or a slow one that presses on something, and one whose
  target has not changed since the last stop.
- A target that is kept comes no further off than gives the full force, so a blocked joint does not lunge once free.
- Any other servo is moving, or has yet to answer its target. It gets the target that holds its load where it is.
  For a fast one that is only the weight that it carries, or it would push on along whatever it brushes against.

schemas/stop-scenarios.json holds the cases that the page's runtime must pass as well.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import mujoco

from simrobot.mujoco.interpreter import driven_joint, find
from simrobot.mujoco.loads import LoadProbe, transmission
from simrobot.mujoco.servos import DC_MOTOR_KI, DC_MOTOR_KP
from simrobot.profile import Profile
from simrobot.protocol import ActionChannel, Values
from simrobot.stopping import slack

REST_TIME = 0.5  # s. A servo is at rest if it would take longer than this to cover its channel's slack,
SPEED_UP_TIME = 0.02  # s; counting the speed that it would gain in this time.
SLOW_TIME = 0.02  # s. It is slow if it would take longer than this.
LOOK_AHEAD = 0.5  # of the slack: a servo presses on whatever would stop it within this distance


@dataclass(frozen=True)
class Spring:
    """A position servo that stands still: force = stiffness × (target − neutral), within limits.

    Targets are in the channel's unit, and forces in the actuator's.
    """

    stiffness: float
    neutral: float
    units_per_length: float
    """How far the channel moves for each unit of the actuator's length."""
    min_force: float
    max_force: float
    integrates: bool
    """Whether an integral term carries the load, so that it needs no gap."""

    def limited(self, force: float) -> float:
        return min(max(force, self.min_force), self.max_force)

    def force(self, target: float) -> float:
        return self.limited(self.stiffness * (target - self.neutral))

    def holding(self, load: float) -> float:
        """The target that holds this load at the present position."""
        return self.neutral if self.integrates else self.neutral + self.limited(load) / self.stiffness

    def within_reach(self, target: float, margin: float) -> float:
        """The target, brought to within `margin` of those that give the full force."""
        low, high = sorted(self.neutral + force / self.stiffness for force in (self.min_force, self.max_force))
        return min(max(target, low - margin), high + margin)


@dataclass(frozen=True)
class Servo:
    """An actuator that one `hold` channel alone drives: ctrl[control] = offset + gain × target."""

    channel: ActionChannel
    actuator: int
    control: int
    gain: float
    offset: float
    is_gripper: bool

    def spring(self, model: mujoco.MjModel, data: mujoco.MjData) -> Spring | None:
        """The servo as it is now, since gains can change. None if it does not pull towards a position."""
        gains = model.actuator_gainprm[self.actuator].tolist()
        bias, per_length = model.actuator_biasprm[self.actuator, :2].tolist()
        takes_position = model.actuator_ctrlspec[self.actuator] & int(mujoco.mjtCtrlInput.mjINPUT_POS)
        # force = per_control × ctrl + bias + per_length × length
        match mujoco.mjtGain(model.actuator_gaintype[self.actuator]):
            case mujoco.mjtGain.mjGAIN_FIXED:
                per_control, integral_gain = gains[0], 0.0
            case mujoco.mjtGain.mjGAIN_PID if takes_position:
                per_control, integral_gain = -per_length, gains[0]
            case mujoco.mjtGain.mjGAIN_DCMOTOR if takes_position:
                per_control, integral_gain = gains[DC_MOTOR_KP], gains[DC_MOTOR_KI]
                bias, per_length = 0.0, -per_control
            case _:
                return None
        if not per_control or per_length >= 0:
            return None
        length = float(data.actuator_length[model.actuator_outadr[self.actuator]])
        neutral_control = -(bias + per_length * length) / per_control
        stiffness = per_control * self.gain
        min_force, max_force = self._force_range(model)
        return Spring(
            stiffness=stiffness,
            neutral=(neutral_control - self.offset) / self.gain,
            units_per_length=abs(per_length / stiffness),
            min_force=min_force,
            max_force=max_force,
            integrates=integral_gain > 0,
        )

    def is_at_rest(self, model: mujoco.MjModel, data: mujoco.MjData, spring: Spring, target: float) -> bool:
        """Whether it stands still, with the force that the target asks for: a delay or a filter may hold that back."""
        dofs, levers = transmission(model, data, self.actuator)
        speed = abs(levers @ data.qvel[dofs]) + SPEED_UP_TIME * abs(levers @ data.qacc[dofs])
        force = spring.limited(data.actuator_force[model.actuator_outadr[self.actuator]])
        unanswered = abs((spring.force(target) - force) / spring.stiffness)
        return bool(max(REST_TIME * speed * spring.units_per_length, unanswered) <= slack(self.channel))

    def is_slow(self, model: mujoco.MjModel, data: mujoco.MjData, spring: Spring) -> bool:
        """Whether it may be trembling against something, rather than on its way."""
        dofs, levers = transmission(model, data, self.actuator)
        return bool(SLOW_TIME * abs(levers @ data.qvel[dofs]) * spring.units_per_length <= slack(self.channel))

    def _force_range(self, model: mujoco.MjModel) -> tuple[float, float]:
        low, high = -math.inf, math.inf
        if model.actuator_forcelimited[self.actuator]:
            low, high = model.actuator_forcerange[self.actuator].tolist()
        joint = driven_joint(model, self.actuator)
        gear = model.actuator_gear[model.actuator_outadr[self.actuator], 0]
        if joint is not None and gear and model.jnt_actfrclimited[joint]:
            joint_low, joint_high = sorted((model.jnt_actfrcrange[joint] / gear).tolist())
            low, high = max(low, joint_low), min(high, joint_high)
        return low, high


def find_servos(model: mujoco.MjModel, profile: Profile) -> list[Servo]:
    """For each `hold` channel, the first actuator that takes it as its own target."""
    channels = {channel.id: channel for channel in profile.actions if channel.stop == "hold"}
    grippers = {arm.gripper for arm in profile.arms}
    servos = []
    for mapping in profile.actuators:
        if len(mapping.terms) != 1 or mapping.input:
            continue
        [(name, gain)] = mapping.terms.items()
        if gain and name in channels:
            actuator = find(model, "actuator", mapping.name)
            control = int(model.actuator_ctrladr[actuator])
            servos.append(Servo(channels.pop(name), actuator, control, gain, mapping.offset, name in grippers))
    return servos


def read_targets(data: mujoco.MjData, servos: list[Servo], assumed: Values) -> Values:
    """The targets that the controls stand for, where those differ from `assumed`."""
    targets = dict(assumed)
    for servo in servos:
        control = float(data.ctrl[servo.control])
        if control != assumed[servo.channel.id] * servo.gain + servo.offset:
            targets[servo.channel.id] = (control - servo.offset) / servo.gain
    return targets


def servo_stop_targets(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    servos: list[Servo],
    targets: Mapping[str, float],
    last_stop: Mapping[str, float],
) -> Values:
    """The targets that stop these servos, by channel. The arguments are as for `simrobot.stopping.stop_targets`."""
    probe = LoadProbe(model, data, [servo.actuator for servo in servos])
    held = {}
    for servo in servos:
        if not (spring := servo.spring(model, data)):
            continue
        name = servo.channel.id
        target = targets[name]
        is_slow = servo.is_slow(model, data, spring)
        is_settled = target == last_stop[name] or servo.is_at_rest(model, data, spring, target)
        if is_settled or ((is_slow or servo.is_gripper) and _presses(probe, servo, spring, target)):
            held[name] = spring.within_reach(target, slack(servo.channel))  # The slack is for a grip that trembles.
        else:
            held[name] = spring.holding(probe.load(servo.actuator) if is_slow else probe.weight(servo.actuator))
    return held


def _presses(probe: LoadProbe, servo: Servo, spring: Spring, target: float) -> bool:
    """Whether something just ahead takes all of the servo's force. A trembling grip may not touch at this instant."""
    force = spring.force(target)
    ahead = math.copysign(LOOK_AHEAD * slack(servo.channel) / spring.units_per_length, force)
    return force != 0 and probe.load(servo.actuator, ahead) / force >= 1
