import re

import mujoco
import numpy as np
import pytest

from simrobot_lekiwi.parameters import FILES

PAN, LIFT, ELBOW, WRIST, ROLL, GRIPPER = (
    f"arm_{name}.pos" for name in ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
)
UPRIGHT = {LIFT: 0, ELBOW: -1.3, WRIST: 0}
BEARINGS = FILES.recipe().collisions.bearing_radii
PENETRATION = 0.0005  # m
SAG = 0.05  # rad: how far weight and friction keep a joint from its target
HALF_OPEN = 0.54 / 1.92  # the gripper channel with the jaw 0.54 rad from shut


def part_of(geom):
    """Hulls are numbered, and a piece of one has the link that it meets after its number."""
    return re.split(r"_\d", geom)[0]


def from_axis(data, joint, point):
    return np.linalg.norm(np.cross(point - data.joint(joint).xanchor, data.joint(joint).xaxis))


@pytest.mark.parametrize("channel", [PAN, LIFT, ELBOW, WRIST, ROLL, GRIPPER])
def test_every_joint_sweeps_slowly_both_ways_and_touches_nothing(ideal_rig, channel):
    rig = ideal_rig
    limits = rig.profile.actions[rig.ids.index(channel)]
    middle, span = (limits.min + limits.max) / 2, (limits.max - limits.min) / 2
    rig.move(UPRIGHT, speed=3)
    for target in [middle - 0.6 * span, middle + 0.6 * span]:
        rig.move({channel: target}, speed=0.4)
        assert rig[channel] == pytest.approx(target, abs=0.003)
    assert rig.deepest == 0


@pytest.mark.parametrize(
    ("channel", "target", "room"),
    [
        (PAN, -1.69, {}),
        (PAN, 1.65, {}),
        (LIFT, -1.745, {ELBOW: 0}),
        (LIFT, 1.745, {ELBOW: -1.69}),
        (ELBOW, -1.69, {}),
        (ELBOW, 1.55, {LIFT: -1}),
        (WRIST, -1.658, {}),
        (WRIST, 1.658, {}),
        (ROLL, -2.743, {}),
        (ROLL, 2.841, {}),
        (GRIPPER, 0, {}),
        (GRIPPER, 1, {}),
    ],
)
def test_no_bearing_locks_before_the_end_of_its_travel(ideal_rig, channel, target, room):
    rig = ideal_rig
    rig.move(UPRIGHT | room, speed=3)
    rig.move({channel: target}, speed=3)
    assert rig[channel] == pytest.approx(target, abs=0.003)
    assert rig.deepest == 0


def press_and_release(rig, channel, target, stop, back, parts):
    """Slam the joint into the structure at full speed from several distances, so that some step lands badly."""
    for start in back + 0.0011 * np.arange(5):
        rig.run(0.8, {channel: start})
        assert rig[channel] == pytest.approx(start, abs=SAG)
        assert rig.touching() == []
        rig.run(0.8, {channel: target})
        assert rig[channel] == pytest.approx(stop, abs=0.02)
        assert {(part_of(a), part_of(b)) for a, b, _ in rig.touching()} == {parts}
        joint = channel.removesuffix(".pos")
        assert all(from_axis(rig.data, joint, at) > BEARINGS[joint] for *_, at in rig.touching())
    assert 0 < rig.deepest < PENETRATION


@pytest.mark.parametrize("pan", [0, -0.8, 0.8])
def test_the_upper_arm_stops_the_elbow_which_comes_free_again(rig, pan):
    rig.move({PAN: pan}, speed=3)
    press_and_release(rig, ELBOW, 1.69, stop=1.563, back=0.8, parts=("upper_arm_shell", "lower_arm_shell"))


@pytest.mark.parametrize(("target", "stop"), [(1.91, 1.67), (-1.91, -1.71)])
def test_the_arm_base_stops_the_shoulder_which_comes_free_again(rig, target, stop):
    rig.move({ELBOW: 0.5, PAN: target / 2}, speed=3)
    press_and_release(rig, PAN, target, stop=stop, back=target / 2, parts=("base_arm_base", "shoulder_clip"))


def test_the_board_mount_stops_an_upper_arm_that_leans_back_past_its_calibrated_range(make_rig):
    def widen(spec):
        spec.joint("arm_shoulder_lift").range = spec.actuator("arm_shoulder_lift").ctrlrange = [-2.3, 2.3]

    # No real target lies past this stop, which is 0.1 m from the axis. At full speed it needs a shorter time step.
    rig = make_rig(widen, stepsPerSecond=1260)
    rig.move({ELBOW: 0.5}, speed=3)
    press_and_release(rig, LIFT, -2.25, stop=-1.777, back=-1.35, parts=("base_board_mount", "upper_arm_shell"))


def test_the_chassis_stops_the_hand(rig):
    rig.move({LIFT: -0.4}, speed=0.5)
    assert any(a.startswith("chassis") and "finger" in b for a, b, _ in rig.touching())
    assert rig.deepest < PENETRATION


def test_a_16_mm_ball_stops_the_gripper(rig, make_rig):
    rig.move({GRIPPER: HALF_OPEN}, speed=3)
    hand = rig.data.body("gripper")
    centre = hand.xpos + hand.xmat.reshape(3, 3) @ [0.1, 0, 0.0003]  # just clear of the fixed fingertip
    state = rig.adapter.get_state()
    rig = make_rig(lambda spec: spec.worldbody.add_geom(name="ball", size=[0.008, 0, 0], pos=centre))
    rig.adapter.set_state(state)
    rig.run(0.1, {GRIPPER: HALF_OPEN})
    assert rig.touching() == []
    rig.run(1, {GRIPPER: 0})
    assert 0.162 < 1.92 * rig[GRIPPER] < 0.216
    assert any(a == "ball" and b.startswith("jaw_finger") for a, b, _ in rig.touching())
    assert 0 < rig.deepest < PENETRATION
    rig.run(0.5, {GRIPPER: HALF_OPEN})
    assert rig[GRIPPER] == pytest.approx(HALF_OPEN, abs=0.01)


def test_the_listed_pairs_are_all_that_neighbours_need(make_rig):
    """With the parent filter off, MuJoCo tries every hull against every other, the chassis included."""
    rig = make_rig()
    model, data, solid, stopped = rig.model, rig.data, rig.model.geom_contype.copy(), set()

    def overlaps(flags):
        model.opt.disableflags = flags
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        return data.contact.pos[np.isin(model.geom_bodyid[data.contact.geom], links).all(axis=1)]

    for name, radius in BEARINGS.items():
        joint = model.joint(name)
        links = [joint.bodyid[0], model.body_parentid[joint.bodyid[0]]]
        model.geom_contype = model.geom_conaffinity = solid * np.isin(model.geom_bodyid, links)
        for end in joint.range:
            for data.joint(name).qpos in np.linspace(model.key_qpos[0, joint.qposadr[0]], end, 40):
                if len(overlaps(0)):
                    stopped.add(name)
                    break
                assert all(
                    from_axis(data, name, at) < radius for at in overlaps(mujoco.mjtDisableBit.mjDSBL_FILTERPARENT)
                )
    assert stopped == {"arm_shoulder_pan", "arm_elbow_flex"}
    assert all(exclude.bodyname2.endswith("_tyre") for exclude in rig.adapter.spec.excludes)


@pytest.mark.parametrize("held_for", [1, 30])
def test_sixty_seconds_of_random_targets_stay_finite_with_no_warning(rig, held_for):
    adapter, rng = rig.adapter, np.random.default_rng(held_for)
    for _ in range(60 * 30 // held_for):
        adapter.apply_action(adapter.validate_action(rng.uniform(adapter.actions.low, adapter.actions.high)))
        adapter.step(round(held_for / 30 / adapter.model.opt.timestep))
        assert np.isfinite(adapter.read_observation()).all()
        assert rig.data.solver_niter.max() < rig.model.opt.iterations
    assert rig.data.time == pytest.approx(60)
    assert not rig.data.warning.number.any()
    assert rig.data.maxuse_arena < rig.model.narena / 4
