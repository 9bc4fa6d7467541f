"""The plant against the files of Unitree and of MuJoCo Menagerie."""

import os
from pathlib import Path

import mujoco
import numpy as np
import pytest

from simrobot.robots import RobotOptions, open_physics
from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.simulation import Simulation

pytestmark = pytest.mark.assets


@pytest.fixture(scope="module")
def unitree():
    """Unitree's own go2.xml on a floor. Its meshes, which are only seen, are left out."""
    spec = mujoco.MjSpec.from_file(str(Path(os.environ["SIMROBOT_ASSETS"], "unitree_mujoco/go2.xml")))
    for part in [geom for geom in spec.geoms if geom.meshname] + list(spec.meshes):
        spec.delete(part)
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    return spec.compile()


def test_the_plant_unitree_follows_unitree_s_model_through_a_trot_and_a_fall(unitree):
    sim = Simulation(Mpc(), Conditions(plant="unitree", friction=0.4))
    data, touched, worst = mujoco.MjData(unitree), set(), 0.0
    order = [unitree.actuator(joint).id for joint in layout.JOINTS]
    gears = np.tile([1, 1, 1.917], 4)
    for step in range(1500):
        # A tumble is chaotic, so the files' rounding is let grow for a tenth of a second at a time.
        if step % 50 == 0:
            data.qpos[:], data.qvel[:] = sim.data.qpos, sim.data.qvel
        if step == 750:
            sim.push(110, 60)
        data.xfrc_applied[1] = sim.data.xfrc_applied[1]
        sim.step(np.array([0.5, 0, 0.5, 1]))
        speeds = data.qvel[6:]
        lowest, highest = (20.2 * gears * np.minimum((30 - sign * speeds * gears) / 16.5, 1) for sign in (-1, 1))
        data.ctrl[order] = np.clip(50 * (sim.data.ctrl - data.qpos[7:]) - 0.5 * speeds, -lowest, highest)
        mujoco.mj_step(unitree, data)
        worst = max(worst, np.abs(data.qpos - sim.data.qpos).max())
        touched |= {sim.model.geom(geom).name.split("_")[-1] for geom in sim.data.contact.geom.ravel()}
    assert worst < 1e-3
    assert len(touched - {"floor", "foot"}) >= 3


def test_every_collision_shape_and_joint_is_unitree_s(unitree):
    ours = plant.build("unitree").compile()
    mine, theirs = ours.geom_group == 3, unitree.geom_group == 3
    for field in ("type", "size", "pos", "condim", "margin", "priority", "solref", "solimp", "contype"):
        np.testing.assert_allclose(getattr(ours, f"geom_{field}")[mine], getattr(unitree, f"geom_{field}")[theirs])
    np.testing.assert_allclose(ours.geom_quat[mine], unitree.geom_quat[theirs], atol=1e-6)
    for field in ("jnt_range", "jnt_axis", "dof_damping", "dof_armature", "dof_frictionloss"):
        np.testing.assert_allclose(getattr(ours, field), getattr(unitree, field))
    np.testing.assert_allclose(ours.body_mass[1:], unitree.body_mass[unitree.body_mass > 0])
    assert ours.opt == unitree.opt


def test_cad_changes_the_look_and_nothing_else():
    plain, cad = (open_physics(RobotOptions("go2", cad=cad)) for cad in (False, True))
    assert (plain.model.nmesh, cad.model.nmesh) == (0, 16)
    assert (cad.model.geom_type[cad.model.geom_group == 2] == int(mujoco.mjtGeom.mjGEOM_MESH)).all()
    assert plain.describe().model_fingerprint != cad.describe().model_fingerprint
    for physics in (plain, cad):
        physics.apply_action(layout.HOME + 0.6)
        physics.step(500)
    np.testing.assert_array_equal(plain.read_observation(), cad.read_observation())
