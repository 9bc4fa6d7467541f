"""How far a joint goes after a stop, and what the stop costs."""

import time

import numpy as np
from report import figure, finish, size

from simrobot.channels import to_vector
from simrobot.robots import RobotOptions, open_physics

TRIALS = size(60)


def advance(physics, seconds):
    physics.step(round(seconds / physics.model.opt.timestep))


def stopped_on_the_way(physics, move, seconds):
    """Move the targets by `move`, and stop. Gives how far the worst moved joint then goes, and the stop's CPU time."""
    physics.reset()
    advance(physics, 0.4)
    targets = to_vector(physics.profile.actions, physics.targets) + move
    physics.apply_action(targets.clip(physics.actions.low, physics.actions.high))
    advance(physics, seconds)
    before, start = physics.read_observation(), time.process_time()
    physics.safe_stop()
    cost = time.process_time() - start
    advance(physics, 1)
    observed = [channel.id for channel in physics.profile.observations]
    moved = [observed.index(channel.id) for channel, by in zip(physics.profile.actions, move, strict=True) if by]
    return np.abs(physics.read_observation() - before)[moved].max(), cost


def one_joint(joints, channels, distance):
    return lambda rng: np.eye(channels)[rng.integers(joints)] * rng.choice([-1, 1]) * rng.uniform(*distance)


def squat(rng):
    return np.tile([0, 0.5, -1], 4) * rng.uniform(-0.5, 0.8)


if __name__ == "__main__":
    for name, what, draw, seconds, limit in [
        ("lekiwi", "one joint", one_joint(5, 9, (2, 4)), (0.05, 0.3), 0.1),
        ("so101", "one joint", one_joint(5, 6, (2, 4)), (0.05, 0.3), 0.1),
        ("go2", "one joint", one_joint(12, 12, (0.3, 0.8)), (0.02, 0.1), None),
        ("go2", "a squat", squat, (0.02, 0.1), None),
    ]:
        physics, rng = open_physics(RobotOptions(name)), np.random.default_rng(0)
        trials = [stopped_on_the_way(physics, draw(rng), rng.uniform(*seconds)) for _ in range(TRIALS)]
        travel, cost = np.transpose(trials)
        figure(f"`{name}`, {what}: travel after a stop, median", np.median(travel), "rad")
        figure(f"`{name}`, {what}: travel after a stop, worst", travel.max(), "rad", at_most=limit)
        figure(f"`{name}`, {what}: the slowest stop, in CPU time", 1e3 * cost.max(), "ms")
    finish()
