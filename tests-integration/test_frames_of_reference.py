"""One channel id means one thing, whichever robot has it."""

import mujoco
import pytest

from simrobot.robots import RobotOptions, open_physics

BRICK = """<mujoco><worldbody><body name="brick"><freejoint/><geom size=".1"/>
<body><joint name="lid"/><geom size=".05" pos=".2 0 0"/></body></body></worldbody>
<actuator><position joint="lid"/></actuator></mujoco>"""


@pytest.mark.parametrize("name", ["lekiwi", "go2", "brick.xml"])
def test_the_bases_velocity_is_in_mujocos_frames(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "brick.xml").write_text(BRICK)
    robot = open_physics(RobotOptions(name))
    robot.data.qpos[:7] = 0, 0, 1, 0.5, 0.5, 0.5, 0.5
    robot.data.qvel[:6] = 1, 2, 3, 4, 5, 6
    mujoco.mj_forward(robot.model, robot.data)
    values = dict(zip([channel.id for channel in robot.profile.observations], robot.read_observation(), strict=True))
    assert [values[f"base.{kind}{axis}"] for kind in "vw" for axis in "xyz"] == pytest.approx([1, 2, 3, 4, 5, 6])
