"""Task files and the expert work for a user's own arm: a URDF with six joints and two sliding fingers."""

import json

import pytest

from simrobot._cli.main import main
from simrobot.mujoco.env import TaskEnv
from simrobot.mujoco.expert.episodes import run_episode

# Each link: its parent, where its joint is, the joint's axis, and the size and the centre of its box.
ARM = {
    "turret": ("base", "0 0 0.05", "0 0 1", "0.05 0.05 0.04", "0 0 0.03"),
    "upper": ("turret", "0 0 0.07", "0 1 0", "0.03 0.03 0.16", "0 0 0.1"),
    "fore": ("upper", "0 0 0.2", "0 1 0", "0.12 0.03 0.03", "0.09 0 0"),
    "twist": ("fore", "0.16 0 0", "1 0 0", "0.02 0.02 0.02", "0.01 0 0"),
    "wrist": ("twist", "0.04 0 0", "0 1 0", "0.02 0.02 0.02", "0.02 0 0"),
    "palm": ("wrist", "0.04 0 0", "1 0 0", "0.015 0.02 0.09", "0.01 0 0"),
}
TASK = """formatVersion: 1
scene: tabletop
objects:
  can: {use: can, at: {x: [0.22, 0.3], y: [-0.15, -0.05]}}
  bowl: {use: bowl, fixed: true, at: {x: 0.25, y: 0.15}}
goals: [{say: Put the can in the bowl., success: [{inside: [can, bowl]}]}]
"""


def link(name, size, centre):
    inertia = '<inertia ixx="2e-4" iyy="2e-4" izz="2e-4" ixy="0" ixz="0" iyz="0"/>'
    origin = f'<origin xyz="{centre}"/>'
    shape = f'<collision>{origin}<geometry><box size="{size}"/></geometry></collision>'
    return f'<link name="{name}"><inertial>{origin}<mass value="0.1"/>{inertia}</inertial>{shape}</link>'


def joint(name, kind, parent, origin, rest=""):
    ends = f'<parent link="{parent}"/><child link="{name}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}<origin xyz="{origin}"/>{rest}</joint>'


@pytest.fixture
def profile(tmp_path):
    parts = [link("base", "0.08 0.08 0.05", "0 0 0.025")]
    for name, (parent, origin, axis, size, centre) in ARM.items():
        rest = f'<axis xyz="{axis}"/><limit lower="-2.4" upper="2.4" effort="8" velocity="4"/>'
        parts += [link(name, size, centre), joint(name, "revolute", parent, origin, rest)]
    for name, side, mimic in [("finger", 1, ""), ("thumb", -1, '<mimic joint="finger"/>')]:
        rest = f'<axis xyz="0 0 {side}"/><limit lower="0" upper="0.035" effort="10" velocity="0.2"/>{mimic}'
        parts += [link(name, "0.06 0.014 0.006", f"0.03 0 {side * 0.003}")]
        parts += [joint(name, "prismatic", "palm", "0.02 0 0", rest)]
    parts += ['<link name="tool"/>', joint("tool", "fixed", "palm", "0.07 0 0")]
    (tmp_path / "arm.urdf").write_text(f'<robot name="arm">{"".join(parts)}</robot>')
    file = tmp_path / "arm.json"
    assert main(["profile", "init", str(tmp_path / "arm.urdf"), "-o", str(file)]) == 0
    arm = {"joints": [f"{name}.pos" for name in ARM], "gripper": "finger.pos", "site": "tool"}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"arms": [arm]}))
    return file


def test_the_expert_solves_a_task_file_with_it(profile, tmp_path):
    (tmp_path / "task.yaml").write_text(TASK)
    env = TaskEnv(profile, tmp_path / "task.yaml", cameras=[])
    assert [run_episode(env, seed).get("failure") for seed in range(3)] == [None] * 3
