"""The SO-101 against its maker's own MJCF and meshes, and against a recording of a real one."""

import mujoco
import numpy as np
import pyarrow.parquet
import pytest

pytestmark = pytest.mark.assets

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
ELBOW_SHIFT = np.array([0, 0, 0.115, 0, 0, 0])
UNDERSIDE = np.array([0, 0, 0.0024])
# The recording is in LeRobot's -100 to 100 units. Its encoder steps give the degrees that one of them is.
DEGREES_PER_UNIT = np.array([1.120, 1.012, 0.969, 1.005, 1.685])
GRIPPER_TRAVEL = np.radians(130.4)


@pytest.fixture(scope="module")
def makers(assets):
    return mujoco.MjData(mujoco.MjModel.from_xml_path(str(assets / "so101/so101_new_calib.xml")))


def pose_both(rig, makers, angles):
    makers.qpos = angles
    rig.data.qpos[:6] = angles + ELBOW_SHIFT
    mujoco.mj_kinematics(makers.model, makers)
    mujoco.mj_kinematics(rig.model, rig.data)


def test_joints_and_masses_are_the_maker_s_but_for_the_elbow_s_zero(shared_rig, makers):
    rig = shared_rig("so101")
    assert rig.model.jnt_range == pytest.approx(makers.model.jnt_range, abs=2e-4)
    assert rig.model.body_mass == pytest.approx(makers.model.body_mass, abs=1e-6)
    for angles in np.random.default_rng(0).uniform(*makers.model.jnt_range.T, (50, 6)):
        pose_both(rig, makers, angles)
        assert rig.data.xaxis == pytest.approx(makers.xaxis, abs=2e-4)
        assert rig.data.xanchor == pytest.approx(makers.xanchor + UNDERSIDE, abs=2e-5)
        assert rig.data.xipos[1:] == pytest.approx(makers.xipos[1:] + UNDERSIDE, abs=2e-5)


@pytest.mark.parametrize("opening", [0, 0.5])
def test_the_hulls_leave_the_space_between_the_jaws_open(shared_rig, makers, opening):
    """Rays from the middle of the gap meet each finger's hulls where they meet its mesh."""
    rig = shared_rig("so101")
    pose_both(rig, makers, np.array([0, 0, 0, 0, 0, opening]))
    site = rig.data.site("gripper")
    along, _, across = site.xmat.reshape(3, 3).T
    hulls_only, meshes_only = np.eye(6, dtype=np.uint8)[[3, 2]]
    excess = []
    for depth in np.arange(-0.04, 0.008, 0.002):
        for direction in (across, -across):
            start = site.xpos + depth * along - 0.008 * across
            ours = mujoco.mj_ray(rig.model, rig.data, start, direction, hulls_only, True, -1, None)
            theirs = mujoco.mj_ray(makers.model, makers, start - UNDERSIDE, direction, meshes_only, True, -1, None)
            if 0 < theirs < 0.06:
                excess.append(theirs - ours)
    assert len(excess) > 35
    assert min(excess) > -0.0005
    assert np.percentile(excess, 95) < 0.0025  # The rest go down screw holes, which the hulls fill.
    assert np.median(np.abs(excess)) < 0.0005


def lag_in_frames(actions, angles):
    delays = range(10)
    errors = [np.std(actions[10 - delay : len(actions) - delay] - angles[10:]) for delay in delays]
    return int(np.argmin(errors))


def test_it_follows_the_episode_that_was_not_fitted_within_1_4_degrees_and_one_frame(make_rig, assets):
    path = assets / "so101_dataset/data/chunk-000/file-000.parquet"
    table = pyarrow.parquet.read_table(path, filters=[("episode_index", "=", 1)]).to_pydict()
    to_si = [*np.radians(DEGREES_PER_UNIT), 0.01]
    actions, real = (np.array(table[column]) * to_si for column in ("action", "observation.state"))
    rig = make_rig(robot="so101", gripperTravel=GRIPPER_TRAVEL.item())
    rig.run(1, dict(zip(rig.ids, real[0], strict=True)))
    simulated = []
    for action in actions:
        simulated.append(rig.adapter.read_observation())
        rig.run(1 / 30, dict(zip(rig.ids, action, strict=True)))
    simulated = np.array(simulated)
    # The real gripper held an object, so only the five arm joints count.
    error = np.degrees(simulated - real)[:, :5]
    lags = [[lag_in_frames(actions[:, joint], angles[:, joint]) for joint in range(5)] for angles in (simulated, real)]
    print(f"RMS {np.sqrt(np.mean(error**2)):.2f}°, by joint {np.sqrt(np.mean(error**2, axis=0)).round(2)}, lags {lags}")
    assert np.sqrt(np.mean(error**2)) < 1.4
    assert np.abs(np.subtract(*lags)).max() <= 1
