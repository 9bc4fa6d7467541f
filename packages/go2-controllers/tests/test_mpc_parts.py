import mujoco
import numpy as np
import pytest
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.controllers.mpc.dynamics import Dynamics
from simrobot_go2.controllers.mpc.gait import PAIRS, Gait, swing_shape
from simrobot_go2.controllers.mpc.ground import Ground
from simrobot_go2.controllers.mpc.tuning import Tuning
from simrobot_go2.simulation import Simulation


@pytest.fixture(scope="module")
def solves():
    """The solver, and every problem and plan of a run that stands, walks and is pushed hard."""
    sim, solved = Simulation(Mpc(), Conditions()), []
    solver, solve = sim.controller.solver, sim.controller.solver.solve
    solver.solve = lambda problem: solved.append((problem, solve(problem))) or solved[-1][1]
    for step in range(900):
        if step == 450:
            sim.push(35, 110)
        sim.step(np.array([0.5 * (step > 100), 0, 0, 0]))
    return solver, solved


def exact_forces(solver, problem):
    """By least-distance programming, which shares nothing with MuJoCo's solver."""
    hessian, gradient = solver.cost(problem)
    mu, count = Tuning().friction, len(problem.levers)
    matrix = np.kron(np.eye(count), [[1, 0, -mu], [-1, 0, -mu], [0, 1, -mu], [0, -1, -mu], [0, 0, 1]])
    bounds = np.tile([0, 0, 0, 0, Tuning().max_force], count)
    lower = np.linalg.cholesky(hessian)
    rows = solve_triangular(lower, -matrix.T, lower=True)
    shift = solve_triangular(lower, gradient, lower=True)
    system = np.vstack([rows, shift @ rows - bounds])
    target = np.eye(len(system))[-1]
    residual = system @ nnls(system, target, maxiter=10_000)[0] - target
    return solve_triangular(lower.T, -residual[:-1] / residual[-1] - shift).reshape(-1, 3)


def test_the_forces_are_those_of_another_exact_solver(solves):
    solver, solved = solves
    on_the_cone = 0
    for problem, plan in solved:
        np.testing.assert_allclose(plan.forces, exact_forces(solver, problem), atol=1e-3)
        x, y, up = np.abs(plan.forces[0])
        on_the_cone += up > 1 and np.isclose(max(x, y), Tuning().friction * up)
    assert on_the_cone > 5


def test_the_condensed_cost_is_that_of_a_rigid_body_rolled_forward(solves):
    solver, solved = solves
    problem, robot, tuning = solved[50][0], Dynamics(), Tuning()
    span_of_contact = np.repeat(range(len(problem.feet)), problem.feet)

    def rolled_out(forces):
        pose, rate, total = np.zeros(6), np.zeros(6), 0.0
        for span, duration in enumerate(problem.durations):
            here = span_of_contact == span
            torque = np.cross(problem.levers[here], forces[here]).sum(axis=0)
            linear = forces[here].sum(axis=0) / robot.mass - [0, 0, problem.gravity]
            acceleration = np.r_[np.linalg.solve(robot.inertia, torque), linear]
            pose, rate = pose + duration * rate + duration**2 / 2 * acceleration, rate + duration * acceleration
            effort = ((forces[here] - [0, 0, robot.mass * problem.gravity / here.sum()]) ** 2).sum()
            total += duration * tuning.force_weight * effort
            total += duration * (pose + problem.errors[0, span]) ** 2 @ tuning.pose_weights
            total += duration * (rate + problem.errors[1, span]) ** 2 @ tuning.rate_weights
        return total

    hessian, gradient = solver.cost(problem)
    for u in np.random.default_rng(0).normal(0, 50, (5, len(gradient))):
        rolled = rolled_out(u.reshape(-1, 3)) - rolled_out(0 * problem.levers)
        assert u @ hessian @ u + 2 * gradient @ u == pytest.approx(rolled, rel=1e-9)


def test_a_failed_solve_is_counted_and_shares_the_weight():
    sim = Simulation(Mpc(Tuning(max_force=-1)), Conditions())
    sim.step(np.zeros(4), 50)
    assert sim.status["fallbacks"] == 5
    np.testing.assert_allclose(sim.controller.legs.forces_w, [[0, 0, 15.206 * 9.81 / 4]] * 4, atol=0.5)


def test_constants_come_from_the_model():
    robot = Dynamics()
    assert robot.mass == pytest.approx(15.206, abs=1e-3)
    np.testing.assert_allclose(robot.inertia.diagonal(), [0.1703, 0.4837, 0.5354], atol=1e-4)


def test_inverse_kinematics_undoes_mujoco_s_forward_kinematics():
    robot, rng = Dynamics(), np.random.default_rng(0)
    for _ in range(50):
        robot.qpos[:] = np.r_[0, 0, 0, 1, 0, 0, 0, layout.HOME + rng.uniform(-0.7, 0.7, 12)]
        robot.update()
        angles = [leg.angles(*foot) for leg, foot in zip(robot.legs, robot.feet_w, strict=True)]
        np.testing.assert_allclose(np.ravel(angles), robot.qpos[7:], atol=1e-9)
    assert robot.legs[0].angles(0.2, 0.14, -5)[2] == pytest.approx(-0.83776)


def test_torques_and_the_sole_s_velocity_agree_with_mujoco_s_jacobian():
    robot, model, rng = Dynamics(), plant.build().compile(), np.random.default_rng(1)
    data, forces, jacobian = mujoco.MjData(model), rng.normal(0, 50, (4, 3)), np.empty((3, 18))
    robot.qpos[:] = data.qpos[:] = model.key_qpos[0] + rng.normal(0, 0.2, 19)
    robot.qvel[:] = data.qvel[:] = rng.normal(0, 2, 18)
    mujoco.mj_forward(model, data)
    robot.update()
    sole = data.site("RL_foot").xpos - [0, 0, plant.FOOT_RADIUS]
    mujoco.mj_jac(model, data, jacobian, None, sole, model.body("RL_calf").id)
    accelerations, inertial = np.r_[np.zeros(6), rng.normal(0, 100, 12)], np.empty(18)
    mujoco.mj_mulM(model, data, inertial, accelerations)
    wanted = inertial + data.qfrc_bias - forces[2] @ jacobian
    np.testing.assert_allclose(robot.torques(accelerations[6:], forces, [2]), wanted[6:], atol=1e-9)
    np.testing.assert_allclose(robot.sole_velocity_w(2), jacobian @ data.qvel, atol=1e-9)


def test_the_ground_is_the_plane_through_the_feet():
    def feet(places):
        return [[x, y, 3 + 0.2 * x - 0.1 * y + plant.FOOT_RADIUS] for x, y in places]

    ground = Ground(feet([(1.3, 0.1), (1.2, -0.2), (0.8, 0.2), (0.9, -0.1)]), Tuning())
    assert ground.slope_w == pytest.approx(0.2 - 0.1j)
    assert ground.height_at(2 + 1j) == pytest.approx(3.3)
    ground.update(0.01, feet([(1, 0)] * 4), [0, 1, 2, 3])
    assert ground.slope_w == pytest.approx(0.2 - 0.1j)


def test_a_swing_clears_5_cm_and_goes_on_down_if_it_finds_nothing():
    start, middle, end, late = (swing_shape(progress, Tuning()) for progress in (0, 0.5, 1, 1.2))
    assert (start, end) == ((0, 0), (1, 0))
    assert middle[1] > 0.06
    assert late[0] == 1
    assert late[1] < -0.01


def test_a_foot_that_touches_early_stands_and_a_step_waits_for_one_that_is_late():
    gait = Gait(Tuning(step_time=0.2, descending=0.7, patience=0.2))
    gait.start(0)
    assert not gait.advance(0.02, [70] * 4, stepping=True)
    assert gait.advance(0.14, [70, 70, 70, 0], stepping=True)
    assert not gait.advance(0.06, [70, 70, 70, 0], stepping=True)
    assert gait.swinging == (3,)
    assert gait.advance(0.01, [70] * 4, stepping=True)
    assert gait.swinging == PAIRS[1]
    gait.advance(0.25, [0] * 4, stepping=False)
    assert (gait.pair, gait.swinging) == (None, ())
