"""The plant against MuJoCo Menagerie's own file."""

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
def scene():
    return mujoco.MjModel.from_xml_path(str(Path(os.environ["SIMROBOT_ASSETS"], "unitree_go2/scene.xml")))


@pytest.mark.parametrize("soft_feet", [False, True])
def test_the_plant_follows_menagerie_s_model_through_a_trot_and_a_fall(scene, soft_feet):
    sim, theirs = Simulation(Mpc(), Conditions(soft_feet=soft_feet)), scene.__copy__()
    if not soft_feet:
        theirs.geom_solimp[[theirs.geom(leg).id for leg in layout.LEGS], :3] = 0.9, 0.95, 0.001
    data, touched, worst = mujoco.MjData(theirs), set(), 0.0
    for step in range(1500):
        # A tumble is chaotic, so the files' rounding is let grow for a quarter of a second at a time.
        if step % 125 == 0:
            data.qpos[:], data.qvel[:] = sim.data.qpos, sim.data.qvel
        if step == 750:
            sim.push(110, 60)
        data.xfrc_applied[1] = sim.data.xfrc_applied[1]
        sim.step(np.array([0.5, 0, 0.5, 1]))
        data.ctrl[:] = plant.KP * (sim.data.ctrl - data.qpos[7:]) - plant.KD * data.qvel[6:]
        mujoco.mj_step(theirs, data)
        worst = max(worst, np.abs(data.qpos - sim.data.qpos).max())
        touched |= {sim.model.geom(geom).name.split("_")[-1] for geom in sim.data.contact.geom.ravel()}
    assert worst < 1e-3
    assert len(touched - {"floor", "foot"}) >= 3


def test_every_collision_shape_and_joint_is_menagerie_s(scene):
    ours = plant.build().compile()
    mine, theirs = ours.geom_group == 3, scene.geom_group == 3
    for field in ("type", "bodyid", "size", "pos", "condim", "friction", "margin", "priority", "solref", "contype"):
        np.testing.assert_allclose(*(getattr(m, f"geom_{field}")[g] for m, g in ((ours, mine), (scene, theirs))))
    np.testing.assert_allclose(ours.geom_quat[mine], scene.geom_quat[theirs], atol=1e-6)
    for field in ("jnt_range", "jnt_axis", "dof_damping", "dof_armature", "dof_frictionloss", "body_mass", "body_ipos"):
        np.testing.assert_allclose(getattr(ours, field), getattr(scene, field))
    np.testing.assert_allclose(ours.actuator_forcerange, scene.actuator_ctrlrange)
    assert ours.opt == scene.opt


def test_cad_changes_the_look_and_nothing_else():
    plain, cad = (open_physics(RobotOptions("go2", cad=cad)) for cad in (False, True))
    assert (plain.model.nmesh, cad.model.nmesh) == (0, 16)
    assert (cad.model.geom_type[cad.model.geom_group == 2] == int(mujoco.mjtGeom.mjGEOM_MESH)).all()
    assert plain.describe().model_fingerprint != cad.describe().model_fingerprint
    for physics in (plain, cad):
        physics.apply_action(layout.HOME + 0.6)
        physics.step(500)
    np.testing.assert_array_equal(plain.read_observation(), cad.read_observation())
