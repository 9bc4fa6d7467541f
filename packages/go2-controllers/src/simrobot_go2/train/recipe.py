"""The size of a training run on each back end."""

from dataclasses import dataclass

UNROLL = 24  # periods that each robot runs between updates


@dataclass(frozen=True)
class Recipe:
    backend: str
    envs: int
    hidden: tuple[int, ...]
    epochs: int
    minibatches: int
    steps: int
    """Policy steps in the whole run, summed over the robots."""
    trials: int
    """Pushes of each kind that score a checkpoint."""

    @property
    def steps_per_iteration(self) -> int:
        return self.envs * UNROLL


RECIPES = {
    "native": Recipe("native", envs=512, hidden=(128, 128), epochs=3, minibatches=4, steps=25_000_000, trials=16),
    "mjx": Recipe("mjx", envs=8192, hidden=(256, 256, 128), epochs=5, minibatches=8, steps=200_000_000, trials=64),
}
