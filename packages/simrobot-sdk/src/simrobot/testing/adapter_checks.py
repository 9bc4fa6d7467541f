"""What every adapter promises. Each check starts after `reset(0)`, and yields what it finds wrong."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from simrobot.adapter import Adapter, Vector
from simrobot.channels import at_rest, to_values, to_vector
from simrobot.protocol import Descriptor

Faults = Iterator[str]
_NOT_SI = {"%", "cm", "deg", "degree", "degrees", "ft", "in", "km", "mm", "ms", "percent", "rpm", "°"}
_RUN = 0.2  # s of simulated time for each trial
_SETTLE = 1.0  # s


class Subject:
    """Two adapters from one factory, and ways to drive the first."""

    def __init__(self, make: Callable[[], Adapter]) -> None:
        self.adapter, self.twin = make(), make()
        self.descriptor = Descriptor.model_validate(self.adapter.describe().model_dump())
        self.actions, self.observations = self.descriptor.action_channels, self.descriptor.observation_channels
        self.low = np.array([channel.min for channel in self.actions])
        self.high = np.array([channel.max for channel in self.actions])
        module = sys.modules.get("simrobot.mujoco.adapter")  # Checking another back end must not need MuJoCo.
        self.is_mujoco = bool(module and isinstance(self.adapter, module.MujocoAdapter))

    def read(self) -> Vector:
        return np.array(self.adapter.read_observation(), dtype=np.float64)

    def rest(self) -> Vector:
        return to_vector(self.actions, at_rest(self.actions, to_values(self.observations, self.read())))

    def away(self, share: float = 0.25) -> Vector:
        """An action that goes this share of the way to each channel's farther limit."""
        rest = self.rest()
        return rest + share * (np.where(self.high - rest >= rest - self.low, self.high, self.low) - rest)

    def run(self, action: Vector | None = None, seconds: float = _RUN) -> Vector:
        if action is not None:
            self.adapter.apply_action(self.adapter.validate_action(action.copy()))
        self.adapter.step(max(1, round(seconds / self.descriptor.timestep)))
        return self.read()

    def differences(self, a: Vector, b: Vector, tolerance: Vector | float = 1e-9) -> list[str]:
        far = ~(np.abs(a - b) <= tolerance)
        return [f"{c.id} is {a[i]:.6g}, not {b[i]:.6g}" for i, c in enumerate(self.observations) if far[i]]


def channels_are_sound(subject: Subject) -> Faults:
    """Its channels are distinct, in SI units, and able to stop."""
    observed = {channel.id: channel for channel in subject.observations}
    for channels in (subject.actions, subject.observations):
        for name, count in Counter(channel.id for channel in channels).items():
            if count > 1:
                yield f"The channel {name} appears {count} times; give each its own id."
        for channel in channels:
            if _NOT_SI.intersection(channel.unit.lower().replace("*", "/").split("/")):
                yield f"{channel.id} is in {channel.unit}; use an SI unit, or ratio for 0 to 1."
    for action in subject.actions:
        twin = observed.get(action.id)
        if action.min > action.max or (action.stop == "zero" and not action.min <= 0 <= action.max):
            yield f"{action.id} runs from {action.min} to {action.max}; make it rise, and include a stop's zero."
        if action.stop == "hold" and not twin:
            yield f"{action.id} holds on a stop; give it an observation channel of that id."
        if action.stop == "hold" and action.mode in ("velocity", "effort"):
            yield f"{action.id} would keep its {action.mode} on a stop; make its stop zero."
        if twin and twin.unit != action.unit:
            yield f"{action.id} is set in {action.unit} and measured in {twin.unit}; use one unit."


def descriptor_is_true(subject: Subject) -> Faults:
    """Its descriptor never changes, and claims nothing that is missing."""
    descriptor = subject.descriptor
    subject.run(subject.away())
    for other in (subject.adapter.describe(), subject.twin.describe()):
        if changed := [name for name in Descriptor.model_fields if getattr(other, name) != getattr(descriptor, name)]:
            yield f"describe() gave another {changed[0]} the second time; make it depend on the model alone."
    bound = {key.channel for key in descriptor.keys} | {axis.channel for axis in descriptor.gamepad}
    for name in sorted(bound - {channel.id for channel in subject.actions}):
        yield f"A key or axis is bound to {name}, which is no action channel."
    if not subject.is_mujoco:
        for name in ("cameras", "task", "view", "push", "pose"):
            if getattr(descriptor.capabilities, name) or getattr(descriptor, name, None):
                yield f"It claims {name}, which only a MuJoCo profile can have; leave that out."


def observations_are_fresh(subject: Subject) -> Faults:
    """An observation is a new array of finite numbers, and reading one changes nothing."""
    for _ in range(2):
        first = subject.adapter.read_observation()
        if not isinstance(first, np.ndarray) or first.shape != (len(subject.observations),):
            yield f"read_observation() gave {first!r}; give an array of {len(subject.observations)} numbers."
        if not np.isfinite(first).all():
            yield f"read_observation() gave {first}; give finite numbers."
        second = subject.adapter.read_observation()
        if first.size and np.shares_memory(first, second):
            yield "read_observation() gave the same array twice, so a caller's copy would change; return a new one."
        yield from (f"Read again with no step, {fault}." for fault in subject.differences(second, first))
        subject.run(subject.away())


def reset_repeats(subject: Subject) -> Faults:
    """A reset with one seed gives one run, whatever came before."""

    def trial() -> Vector:
        subject.adapter.reset(7)
        return np.array([subject.read(), subject.run(), subject.run(subject.away())])

    for before, after in zip(trial(), trial(), strict=True):
        for fault in subject.differences(after, before):
            yield f"After a second reset(7), {fault}; seed all randomness, and clear every target and state."


def adapters_are_separate(subject: Subject) -> Faults:
    """Two adapters share no state."""
    before = subject.read()
    subject.twin.reset(1)
    subject.twin.apply_action(subject.twin.validate_action(subject.away()))
    subject.twin.step(10)
    for fault in subject.differences(subject.read(), before):
        yield f"After another adapter moved, {fault}; keep the state on the instance."


def validation_changes_nothing(subject: Subject) -> Faults:
    """Validating an action gives targets within range, and changes nothing."""
    untouched = subject.run()
    subject.adapter.reset(0)
    for action in (subject.low, subject.high, subject.away()):
        given = action.copy()
        targets = np.asarray(subject.adapter.validate_action(given))
        if targets.shape != action.shape or not ((subject.low <= targets) & (targets <= subject.high)).all():
            yield f"validate_action({action}) gave {targets}; return one target in range for each channel."
        if not np.array_equal(given, action):
            yield "validate_action() wrote to its argument; return a new array."
    for fault in subject.differences(subject.run(), untouched):
        yield f"After validate_action(), {fault}; leave the targets to apply_action()."


def only_steps_move(subject: Subject) -> Faults:
    """Only steps move it, and steps add up."""
    before, action = subject.read(), subject.adapter.validate_action(subject.away())
    subject.adapter.apply_action(action.copy())
    for fault in subject.differences(subject.read(), before):
        yield f"After apply_action() and no step, {fault}; observe the measured state, not the target."
    subject.adapter.step(20)
    together = subject.read()
    subject.adapter.reset(0)
    subject.adapter.apply_action(action.copy())
    for _ in range(20):
        subject.adapter.step()
    for fault in subject.differences(together, subject.read()):
        yield f"After step(20), {fault} as after 20 calls of step(); advance by `substeps` time steps."


def channels_act(subject: Subject) -> Faults:
    """Each position or velocity channel moves its measurement the right way."""
    rest, column = subject.rest(), {channel.id: i for i, channel in enumerate(subject.observations)}
    for index, channel in enumerate(subject.actions):
        if channel.id not in column or channel.mode not in ("position", "velocity") or channel.min == channel.max:
            continue
        ends = []
        for limit in (channel.min, channel.max):
            subject.adapter.reset(0)
            action = rest.copy()
            action[index] += 0.25 * (limit - rest[index])
            ends.append(subject.run(action)[column[channel.id]])
        if not ends[1] > ends[0]:
            yield f"{channel.id} measures {ends[0]:.4g} when lowered and {ends[1]:.4g} when raised; check its sign."


def stop_stops(subject: Subject) -> Faults:
    """A stop zeroes the zero channels, and holds the others where they are."""
    if subject.is_mujoco:
        return  # The stop is the SDK's own, which counts each servo's load.

    def trial(then: Callable[[], object]) -> Vector:
        subject.adapter.reset(0)
        subject.run(subject.away(), 0.05)
        then()
        return subject.run(seconds=_SETTLE)

    going = trial(lambda: None)
    rested = trial(lambda: subject.adapter.apply_action(subject.rest()))
    # A stop may brake in its own way, as long as it ends near where the resting action does.
    tolerance = 1e-3 + 0.1 * np.abs(going - rested)
    for fault in subject.differences(trial(subject.adapter.safe_stop), rested, tolerance):
        yield f"After safe_stop(), {fault}; set the targets to zero, or to the measured values."


def limits_are_safe(subject: Subject) -> Faults:
    """It stays finite at the ends of its ranges."""
    for action in (subject.high, subject.low, subject.high):
        if not np.isfinite(observation := subject.run(action)).all():
            yield f"The action {action} led to {observation}; narrow the ranges, or shorten the time step."


def disposal_repeats(subject: Subject) -> Faults:
    """It can be disposed of twice."""
    for adapter in (subject.twin, subject.adapter, subject.adapter):
        adapter.dispose()
    yield from ()


ADAPTER = (
    channels_are_sound,
    descriptor_is_true,
    observations_are_fresh,
    reset_repeats,
    adapters_are_separate,
    validation_changes_nothing,
    only_steps_move,
    channels_act,
    stop_stops,
    limits_are_safe,
)
CONTROLLER = (
    channels_are_sound,
    observations_are_fresh,
    reset_repeats,
    adapters_are_separate,
    only_steps_move,
    limits_are_safe,
)
LAST = disposal_repeats
