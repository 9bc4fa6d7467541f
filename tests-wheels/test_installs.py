"""Each way to install gives a working product: it does a real job, far from the checkout."""

import re
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[1]
SDK, BRIDGE, LEKIWI, GO2 = "simrobot-sdk", "simrobot-bridge", "simrobot-profile-lekiwi", "simrobot-go2-controllers"
FOLDERS = {SDK: "simrobot-sdk", BRIDGE: "simrobot-bridge", LEKIWI: "profile-lekiwi", GO2: "go2-controllers"}
JOBS = ["back_ends.py", "lekiwi.py", "go2.py", "own_robot.py"]


@pytest.fixture
def paths(wheels):
    return lambda *names: [wheels[name].path for name in names]


def arrived(env, *words):
    return [name for name in env.versions() if any(word in name for word in words)]


def run_jobs(env, wheels, *jobs):
    assert all(version == wheels[name].dist.version for name, version in env.versions().items() if name in wheels)
    assert "FAILED" not in env.run("simrobot", "plugins").stdout
    for job in jobs:
        env.run("python", job)


@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_the_sdk_alone_is_light_and_drives_a_bridge(environment, paths, serve, python):
    env = environment(python)
    env.install(*paths(SDK))
    assert env.run("python", "--version").stdout.startswith(f"Python {python}.")
    assert not arrived(env, "mujoco", "aiohttp", "jax", "torch")
    env.run("python", "client.py", serve("one-joint", "--lockstep").link)
    env.run("simrobot", "check", "one-joint")
    refusal = env.run("simrobot", "profile", "init", "arm.urdf", status=1).stderr
    assert re.fullmatch(r"simrobot: .*extra \[mujoco\].*\n", refusal)


def test_sdk_and_bridge_serve_the_example_back_end_without_mujoco(environment, wheels, paths, examples):
    env = environment("3.13")
    env.install(*paths(SDK, BRIDGE), *examples)
    assert not arrived(env, "mujoco", "jax", "torch")
    run_jobs(env, wheels, "back_ends.py")


def test_with_lekiwi(environment, wheels, paths):
    env = environment("3.13")
    env.install(*paths(SDK, BRIDGE, LEKIWI))
    assert not arrived(env, "go2", "jax", "torch")
    run_jobs(env, wheels, "lekiwi.py", "own_robot.py")


def test_go2_without_the_bridge_scores_the_example_controller(environment, wheels, paths, examples):
    env = environment("3.13")
    env.install(*paths(SDK, GO2), *examples)
    assert not arrived(env, "bridge", "aiohttp", "lekiwi", "jax", "torch")
    run_jobs(env, wheels, "go2.py")


def test_everything_together(environment, wheels, paths, examples):
    env = environment("3.12")
    env.install(*paths(*wheels), *examples)
    run_jobs(env, wheels, *JOBS)
    robot = ["--robot.type=mujoco", "--robot.profile=arm.json"]
    done = env.run("lerobot-teleoperate", *robot, "--teleop.type=mujoco_keyboard", "--teleop_time_s=1")
    assert "turn.pos" in done.stderr
    assert "Teleop loop time" in done.stdout


@pytest.mark.parametrize(
    ("names", "jobs"), [([SDK, BRIDGE], ["back_ends.py"]), (list(FOLDERS), JOBS)], ids=["light", "with-robots"]
)
def test_the_lowest_declared_versions(environment, wheels, paths, examples, names, jobs):
    """Pinned, and not left to a resolver, so that a bound too low to install is a failure."""
    extra, bounds = "mujoco" if LEKIWI in names else "", {}
    for name in names:
        for needed in map(Requirement, wheels[name].dist.requires):
            key = canonicalize_name(needed.name)
            if key not in wheels and (not needed.marker or needed.marker.evaluate({"extra": extra})):
                (lowest,) = [Version(spec.version) for spec in needed.specifier if spec.operator in (">=", "==")]
                bounds[key] = max(lowest, bounds.get(key, lowest))
    env = environment("3.11")
    env.install(*paths(*names), *examples, *(f"{name}=={version}" for name, version in bounds.items()))
    run_jobs(env, wheels, *jobs)


@pytest.mark.parametrize("tool", ["uv", "pip"])
def test_from_a_git_url(environment, wheels, tool):
    """This installs the last commit, not the working tree. Building the page needs Node; running it does not."""
    folders = [ROOT / "packages" / folder for folder in FOLDERS.values()]
    folders += [project.parent for project in ROOT.glob("examples/*/pyproject.toml")]
    env = environment("3.12")
    env.install(*(f"git+{ROOT.as_uri()}#subdirectory={folder.relative_to(ROOT)}" for folder in folders), tool=tool)
    run_jobs(env, wheels, *JOBS)


def test_a_sibling_that_is_not_named_would_come_from_a_stranger(environment, wheels, paths):
    """The control for every install above, none of which took a stranger's wheel."""
    env = environment("3.12")
    env.install(*paths(BRIDGE))
    assert env.versions()[SDK] == wheels[SDK].dist.version + ".post1"
