"""What a training run does: its size, its networks, and the weight of each term of the reward."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from simrobot.errors import InvalidMessageError, SimRobotError
from simrobot.protocol.wire import Message, Version1, validate

UPDATES = 6000  # gradient steps on the actor, in cloning
CRITIC_ITERATIONS = 15  # rollouts in which a new critic learns what an old actor earns
SECOND_HALF = 0.5  # of a stage, in which the learning rates and the action noise fall

Backend = Literal["native", "mjx"]
_Positive = Annotated[float, Field(gt=0)]
_Layers = Annotated[list[Annotated[int, Field(ge=2, le=4096, multiple_of=2)]], Field(min_length=1, max_length=8)]


class Stage(Message):
    """The training of one actor.

    Attributes:
        steps: Policy steps in all, summed over the robots.
        actor: The sizes of its hidden layers. So is `critic`.
        discount: Of the reward, for each period.
        noise: The actions' standard deviation at the start, in the middle and at the end.
        rewards: The weight of each term, which is negative for a cost.
    """

    steps: Annotated[int, Field(ge=1, le=10**12)]
    actor: _Layers
    critic: _Layers
    discount: Annotated[float, Field(gt=0, lt=1)]
    noise: Annotated[list[_Positive], Field(min_length=3, max_length=3)]
    rewards: dict[str, float]


class Walk(Stage):
    """The training of the actor that walks.

    Attributes:
        exercises: The share of the robots that do each one.
        polish: Weights that are added to `rewards` for the second half. The first half is for the hard skills.
    """

    exercises: dict[str, Annotated[float, Field(ge=0)]]
    polish: dict[str, float]

    def polished(self) -> Walk:
        """The stage with the weights of its second half."""
        rewards = {name: weight + self.polish.get(name, 0) for name, weight in self.rewards.items()}
        return self.model_copy(update={"rewards": rewards})


class Batch(Message):
    """`envs` robots run `unroll` periods, which are then learned from `epochs` times, in `minibatches` parts."""

    backend: Backend
    envs: int
    unroll: int
    epochs: int
    minibatches: int

    @property
    def steps(self) -> int:
        """Policy steps in one iteration."""
        return self.envs * self.unroll


class Recipe(Message):
    """`trials` is how many of each kind score a checkpoint."""

    batch: Batch
    rise: Stage
    walk: Walk
    trials: int


class RecipeFile(Message):
    """A user's changes to a named recipe. `rise` and `walk` have any of a stage's keys."""

    format_version: Version1
    like: Literal["full", "quick"] = "full"
    rise: dict[str, int | float | list[int | float] | dict[str, float]] = {}
    walk: dict[str, int | float | list[int | float] | dict[str, float]] = {}


WALK = Walk(
    steps=25_000_000,
    actor=[256, 128, 128],
    critic=[256, 128],
    discount=0.985,
    noise=[0.8, 0.42, 0.16],
    exercises={"pushes": 0.31, "running": 0.18, "stairs": 0.41, "rubble": 0.06, "slope": 0.04},
    rewards={
        "alive": 0.6,
        "speed_far": 1.5,
        "speed_near": 1.3,
        "speed_steady": 1.1,
        "speed_drift": 0.0,
        "side_drift": -1.0,
        "turn_near": 0.6,
        "turn_steady": 0.6,
        "footfalls": 0.9,
        "low_swing": -7.0,
        "slip": -0.15,
        "skid": -0.25,
        "fidget": -0.03,
        "idle_feet": 0.0,
        "idle_pose": 0.0,
        "pitch": -8.0,
        "roll": -8.0,
        "height": -80.0,
        "bounce": -0.7,
        "wobble": -0.04,
        "splay": -0.8,
        "pose": -0.08,
        "power": -0.0008,
        "torque": -0.0001,
        "chatter": -0.03,
        "overreach": -0.1,
        "low_knees": -12.0,
        "low_belly": -12.0,
        "close_legs": -30.0,
    },
    polish={
        "alive": 0.4,
        "speed_steady": 0.9,
        "speed_drift": -5.0,
        "side_drift": -3.0,
        "turn_steady": 0.2,
        "footfalls": 0.5,
        "skid": -0.1,
        "idle_feet": -2.5,
        "idle_pose": -0.4,
        "chatter": -0.02,
    },
)

RISE = Stage(
    steps=3_000_000,
    actor=[128, 64],
    critic=[128, 64],
    discount=0.98,
    noise=[0.9, 0.5, 0.25],
    rewards={
        "alive": 6.0,
        "upright": 4.0,
        "height": 1.5,
        "stance": 2.0,
        "feet_down": 0.5,
        "tumble": -0.01,
        "speed": -0.001,
        "violence": -0.5,
        "torque": -0.0008,
        "chatter": -0.03,
        "overreach": -0.02,
        "close_legs": -20.0,
    },
)

BATCHES = {
    "native": Batch(backend="native", envs=512, unroll=24, epochs=2, minibatches=6),
    "mjx": Batch(backend="mjx", envs=4096, unroll=24, epochs=4, minibatches=8),
}
WALKING_STEPS = {"full": WALK.steps, "quick": 10_000_000}
TRIALS = 16
_MJX_FACTOR = 4  # times the steps, since its batches are larger


def read_recipe(name: str, backend: str) -> Recipe:
    """The recipe `full` or `quick`, or the one in a YAML file, sized for a back end.

    Raises:
        SimRobotError: There is no such recipe, or the file is wrong.
    """
    if name in WALKING_STEPS:
        factor = _MJX_FACTOR if backend == "mjx" else 1
        rise = RISE.model_copy(update={"steps": factor * RISE.steps})
        walk = WALK.model_copy(update={"steps": factor * WALKING_STEPS[name]})
        return Recipe(batch=BATCHES[backend], rise=rise, walk=walk, trials=TRIALS)
    if not Path(name).is_file():
        raise SimRobotError(f"No recipe {name!r}; use one of {list(WALKING_STEPS)}, or a YAML file.")
    from simrobot.yaml_files import read_yaml

    file = read_yaml(Path(name), RecipeFile)
    recipe = read_recipe(file.like, backend).model_dump()
    for stage, changes in (("rise", file.rise), ("walk", file.walk)):
        for key, value in changes.items():
            known = recipe[stage].get(key)
            if isinstance(known, dict):
                if not isinstance(value, dict):
                    raise SimRobotError(f"{name}: {stage}.{key} is {value}; give it names, each with a number.")
                names = list(recipe[stage]["rewards" if key == "polish" else key])
                if unknown := sorted(value.keys() - names):
                    raise SimRobotError(f"{name}: {stage}.{key} has no {unknown[0]!r}; use one of {names}.")
                known.update(value)
            else:
                recipe[stage][key] = value
    try:
        changed = validate(Recipe, recipe)
    except InvalidMessageError as error:
        raise SimRobotError(f"{name}: {error}") from None
    if not any(changed.walk.exercises.values()):
        raise SimRobotError(f"{name}: walk.exercises are all 0; give one of them a share.")
    return changed
