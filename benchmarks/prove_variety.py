"""Trains one policy on randomised demonstrations and one on plain ones, and scores both under changes.

Run it as `python benchmarks/prove_variety.py FOLDER`, with LeRobot 0.7's commands on the PATH. LeRobot downloads
torchvision's ResNet-18. It takes over an hour on two cores; after an interruption, run it again to go on.
"""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
from scipy.stats import binomtest

RECIPE = Path(__file__).resolve().parents[1] / "examples/act-hour.json"
CAMERAS = "{wrist: {width: 64, height: 48}}"
DATASETS = {"varied": "all", "plain": "none"}
CONDITIONS = ["none", "textures,light,camera", "all"]


def run(*command: str) -> None:
    """On one core, since the two policies are made side by side."""
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})


def record(data: Path, randomize: str, episodes: int) -> None:
    if not data.exists():
        task = ["--profile=so101", "--task=pick-place", f"--cameras={CAMERAS}", f"--randomize={randomize}"]
        run("simrobot", "lerobot", "demos", *task, "--perturb", "--images", f"--episodes={episodes}", f"--root={data}")


def train(data: Path, output: Path, steps: int) -> Path:
    """Return the policy's folder."""
    policy = output / "checkpoints/last/pretrained_model"
    if not policy.exists():
        shutil.rmtree(output, ignore_errors=True)  # LeRobot refuses the folder of a run that saved nothing.
        dataset = [f"--dataset.repo_id=local/{data.name}", f"--dataset.root={data}"]
        settings = [f"--steps={steps}", "--save_freq=1000", "--optimizer.fused=true", "--trackio.enable=false"]
        run("lerobot-train", f"--config_path={RECIPE}", f"--output_dir={output}", *dataset, *settings)
    elif int(policy.resolve().parent.name) < steps:
        run("lerobot-train", f"--config_path={policy / 'train_config.json'}", "--resume=true")
    return policy


def score(policy: Path, output: Path, randomize: str, trials: int) -> str:
    report = output / "eval_info.json"
    if not report.exists():
        env = [
            "--env.type=mujoco",
            f"--env.randomize={randomize}",
            f"--eval.n_episodes={trials}",
            "--eval.batch_size=1",
        ]
        run("lerobot-eval", f"--policy.path={policy}", f"--output_dir={output}", *env)
    successes = json.loads(report.read_bytes())["per_task"][0]["metrics"]["successes"]
    low, high = binomtest(sum(successes), len(successes)).proportion_ci(method="wilson")
    return f"{sum(successes)} of {len(successes)} (95% interval {low:.0%} to {high:.0%})"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@click.option("--episodes", default=200, help="Demonstrations for each policy.")
@click.option("--steps", default=json.loads(RECIPE.read_bytes())["steps"], help="Of each training.")
@click.option("--trials", default=50, help="Episodes for each policy and condition.")
def main(folder: Path, episodes: int, steps: int, trials: int) -> None:
    def prove(name: str) -> list[str]:
        data = folder / "data" / name
        record(data, DATASETS[name], episodes)
        policy = train(data, folder / "runs" / name, steps)
        scores = {each: score(policy, folder / "scores" / name / each, each, trials) for each in CONDITIONS}
        return [f"{name:<8}{condition:<24}{text}" for condition, text in scores.items()]

    with ThreadPoolExecutor() as pool:
        tables = list(pool.map(prove, DATASETS))
    for rows in tables:
        print("\n".join(rows))


if __name__ == "__main__":
    main()
