"""The size of a training run on each back end."""

from dataclasses import dataclass

UPDATES, CRITIC_ITERATIONS = 6000, 15  # in cloning: gradient steps on the actor, and rollouts for the critic


@dataclass(frozen=True)
class Recipe:
    backend: str
    envs: int
    unroll: int
    """Periods that each robot runs between updates."""
    hidden: tuple[int, ...]
    epochs: int
    minibatches: int
    steps: int
    """Policy steps in the whole run, summed over the robots."""
    trials: int
    """Pushes of each kind that score a checkpoint."""

    @property
    def steps_per_iteration(self) -> int:
        return self.envs * self.unroll


RECIPES = {
    "native": Recipe(
        "native", envs=512, unroll=24, hidden=(128, 128), epochs=3, minibatches=4, steps=38_000_000, trials=32
    ),
    "mjx": Recipe(
        "mjx", envs=8192, unroll=12, hidden=(256, 256, 128), epochs=5, minibatches=8, steps=160_000_000, trials=64
    ),
}
