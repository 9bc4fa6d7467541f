"""Write a URDF whose meshes need every reader, give it a profile, and drive it."""

from pathlib import Path

import trimesh

import simrobot
from simrobot._cli.main import main

box = trimesh.creation.box([0.2, 0.02, 0.02])
box.export("arm.dae")
box.export("arm.stl", file_type="stl_ascii")
box.export("arm.obj")
Path("arm.obj").write_text("mtllib arm.mtl\nusemtl red\n" + Path("arm.obj").read_text())
Path("arm.mtl").write_text("newmtl red\nKd 1 0 0\n")
Path("arm.urdf").write_text("""<robot name="arm">
  <link name="base"><visual><geometry><mesh filename="arm.obj"/></geometry></visual></link>
  <link name="arm">
    <visual><geometry><mesh filename="package://kit/arm.dae"/></geometry></visual>
    <collision><geometry><mesh filename="arm.stl"/></geometry></collision>
  </link>
  <joint name="turn" type="revolute">
    <parent link="base"/><child link="arm"/><axis xyz="0 0 1"/><limit lower="-1" upper="1" effort="5" velocity="3"/>
  </joint>
</robot>""")
assert not main(["profile", "init", "arm.urdf"])
with simrobot.launch("arm.json", lockstep=True) as robot, robot.control() as control:
    for _ in range(30):
        step = control.step({"turn.pos": 0.5})
assert abs(step.observation.values["turn.pos"] - 0.5) < 0.01, step
