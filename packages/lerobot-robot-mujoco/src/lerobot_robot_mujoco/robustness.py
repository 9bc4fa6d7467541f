"""`simrobot lerobot robustness`: a policy's success as it was trained, and under each kind of change."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from lerobot.configs import PreTrainedConfig
from lerobot.envs.utils import preprocess_observation
from lerobot.policies.factory import get_policy_class, make_pre_post_processors
from matplotlib.figure import Figure
from scipy.stats import binomtest
from tqdm import tqdm

from lerobot_robot_mujoco.config import SimulationFlags, check_seed
from lerobot_robot_mujoco.defaults import Source
from lerobot_robot_mujoco.env import MujocoEnv, describe, env_arguments
from simrobot.errors import IncompatibleModelError, InvalidMessageError
from simrobot.files import check_new, writing
from simrobot.mujoco.randomization import ALL, PARTS, Randomization
from simrobot.mujoco.rendering.video import write_video
from simrobot.protocol import CONTROL_RATE

FILMED_FAILURES = 2  # of each condition


@dataclass(frozen=True)
class Score:
    """`interval` is Wilson's 95% interval of the rate of success, from 0 to 1."""

    successes: int
    episodes: int
    interval: tuple[float, float]
    failed_seeds: list[int]


class Policy:
    """A checkpoint with its processors, for one env at a time."""

    def __init__(self, path: Path) -> None:
        config = PreTrainedConfig.from_pretrained(path)
        self._network: Any = get_policy_class(config.type).from_pretrained(path, config=config).eval()
        on_device = {"device_processor": {"device": str(config.device)}}
        self._before, self._after = make_pre_post_processors(config, str(path), preprocessor_overrides=on_device)

    def play(self, env: MujocoEnv, seed: int) -> tuple[bool, list[Any]]:
        """Run one episode, and return whether it succeeded, and its actions."""
        torch.manual_seed(seed)
        for part in (self._network, self._before, self._after):
            part.reset()
        observation, _ = env.reset(seed=seed)
        actions = []
        while True:
            batch = preprocess_observation(observation) | {"task": [env.task_description]}
            with torch.inference_mode():
                action = self._after(self._network.select_action(self._before(batch)))
            actions.append(action[0].float().cpu().numpy())
            observation, _, success, out_of_time, _ = env.step(actions[-1])
            if success or out_of_time:
                return success, actions


def robustness(
    policy: Path, flags: SimulationFlags, episodes: int, episode_length: int | None, seed: int, output: Path
) -> None:
    """The arguments are the command's options. Every condition gets the same seeds, and so the same start states."""
    if not (policy / "config.json").is_file():
        raise InvalidMessageError(f"{policy} has no config.json; give a run's checkpoints/last/pretrained_model.")
    check_seed("--seed", seed)
    check_new(output)
    source = Source.of_policy(str(policy))
    options = source.options(flags, "--")
    features = source.features(flags, "--", describe(options), options.name)
    if missing := sorted((source.camera_sizes or {}).keys() - features.image_shapes.keys()):
        raise IncompatibleModelError(f"The policy needs the cameras {missing}, which {options.name} lacks.")
    actor = Policy(policy)
    conditions = _conditions(source.episodes[0].randomization if source.episodes else None)

    scores = {}
    with writing(output) as folder, tqdm(total=len(conditions) * episodes, unit="episode", disable=None) as progress:
        folder.mkdir()
        for name, randomize in conditions.items():
            progress.set_description(name)
            env = MujocoEnv(**env_arguments(options, features), episode_length=episode_length, randomize=randomize)
            failed: list[int] = []
            with closing(env):
                for episode_seed in range(seed, seed + episodes):
                    success, actions = actor.play(env, episode_seed)
                    if not success:
                        failed.append(episode_seed)
                    if not success and len(failed) <= FILMED_FAILURES:
                        _film(env, episode_seed, actions, folder / f"{name}-{episode_seed}.mp4")
                    progress.update()
            scores[name] = _score(episodes, failed)
            progress.write(_row(name, scores[name]))
        report = {
            "format_version": 1,
            "policy": str(policy),
            "profile": options.name,
            "task": options.task,
            "first_seed": seed,
            "conditions": {name: asdict(score) for name, score in scores.items()},
        }
        (folder / "robustness.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
        _draw(scores, folder / "robustness.png")
    print(f"The figures, a plot and videos of failures are in {output}.")


def _conditions(trained_with: str | None) -> dict[str, bool | str | Randomization]:
    """As trained, then each part of the randomisation alone, then all of it."""
    unchanged = {"unchanged": False} if trained_with else {}
    alone = {part: ALL.only(part) for part in PARTS}
    return {"as-trained": trained_with or False, **unchanged, **alone, "all": ALL}


def _score(episodes: int, failed_seeds: list[int]) -> Score:
    successes = episodes - len(failed_seeds)
    low, high = binomtest(successes, episodes).proportion_ci(method="wilson")
    return Score(successes, episodes, (float(low), float(high)), failed_seeds)


def _row(name: str, score: Score) -> str:
    low, high = score.interval
    rate = score.successes / score.episodes
    return f"{name:<14}{score.successes:>4} of {score.episodes}  {rate:>4.0%}  (95% interval {low:.0%} to {high:.0%})"


def _film(env: MujocoEnv, seed: int, actions: list[Any], path: Path) -> None:
    """The same seed and actions give the same episode, so only failures cost the large pictures."""
    env.reset(seed=seed)
    height, width, _ = env.render().shape
    with write_video(path, width, height, CONTROL_RATE) as append:
        for action in actions:
            env.step(action)
            append(env.render())


def _draw(scores: dict[str, Score], path: Path) -> None:
    rates = np.array([100 * score.successes / score.episodes for score in scores.values()])
    intervals = 100 * np.array([score.interval for score in scores.values()])
    figure = Figure(figsize=(7, 0.45 * len(scores) + 1), layout="constrained")
    axes = figure.subplots()
    axes.barh(list(scores), rates, xerr=np.abs(intervals.T - rates), capsize=4)
    axes.invert_yaxis()
    axes.set_xlim(0, 100)
    axes.set_xlabel("Success in %, with its 95% interval")
    figure.savefig(path)
