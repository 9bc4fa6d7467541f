import io
import zipfile

import numpy as np
import pytest

from simrobot.channels import at_rest, to_values, to_vector
from simrobot.robots import RobotOptions, open_physics

ARM = """<?xml version="1.0"?>
<robot name="arm">
  <link name="base"><collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision></link>
  <link name="upper">
    <visual><geometry>SHAPE</geometry></visual>
    <collision><origin xyz="0.1 0 0"/><geometry>SHAPE</geometry></collision>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper"/><origin xyz="0 0 0.04"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1.5" effort="5" velocity="2"/>
  </joint>
</robot>
"""


@pytest.fixture
def arm():
    """The text of a one-joint URDF, whose moving link is a box or the mesh `file`."""
    return lambda file=None: ARM.replace("SHAPE", f'<mesh filename="{file}"/>' if file else '<box size=".2 .02 .02"/>')


@pytest.fixture
def box():
    """The bytes of a mesh file that holds a box of these sides."""
    import trimesh

    def export(sides=(0.1, 0.2, 0.3), kind="stl"):
        data = trimesh.creation.box(sides).export(file_type=kind)
        return data.encode() if isinstance(data, str) else data

    return export


@pytest.fixture
def write(tmp_path):
    """Write files by relative path, and return the first one's path."""

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / next(iter(files))

    return write


@pytest.fixture
def robot(write):
    """Write files, and open the first."""
    return lambda files, **options: open_physics(RobotOptions(str(write(files)), **options))


@pytest.fixture
def zipped():
    def pack(files, method=zipfile.ZIP_DEFLATED):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", method) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return pack


@pytest.fixture
def drive():
    """Act for so many seconds, with the other channels at rest, and return the observation by channel."""

    def drive(physics, values=None, seconds=1.0):
        profile = physics.profile
        action = at_rest(profile.actions, to_values(profile.observations, physics.read_observation())) | (values or {})
        physics.apply_action(to_vector(profile.actions, action))
        if seconds:
            physics.step(round(seconds / physics.model.opt.timestep))
        return to_values(profile.observations, physics.read_observation())

    return drive


@pytest.fixture
def sides():
    """The sorted sides of the box around each mesh geom."""
    return lambda physics: [
        np.sort(2 * physics.model.geom_aabb[geom, 3:]).round(4).tolist()
        for geom in np.flatnonzero(physics.model.geom_dataid >= 0)
    ]
