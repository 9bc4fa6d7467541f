import mujoco
import numpy as np
import pytest
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc import qp
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.controllers.mpc.gait import PAIRS, Gait, swing_point
from simrobot_go2.controllers.mpc.robot import Robot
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
    """By least-distance programming, an active-set method that shares nothing with OSQP."""
    hessian, gradient = solver.cost(problem)
    matrix, bounds = solver.constraints(len(problem.knots))
    lower = np.linalg.cholesky(hessian)
    rows, shift = (
        solve_triangular(lower, -matrix.T.toarray(), lower=True),
        solve_triangular(lower, gradient, lower=True),
    )
    system = np.vstack([rows, shift @ rows - bounds])
    target = np.eye(len(system))[-1]
    residual = system @ nnls(system, target, maxiter=10_000)[0] - target
    return qp.FORCE_UNIT * solve_triangular(lower.T, -residual[:-1] / residual[-1] - shift).reshape(-1, 3)


def test_the_first_force_is_within_2_n_of_an_exact_solver_s(solves):
    solver, solved = solves
    errors, on_the_cone = [], 0
    for problem, plan in solved:
        exact = exact_forces(solver, problem)[problem.knots == 0]
        errors.append(np.linalg.norm(plan.forces[: len(exact)] - exact))
        on_the_cone += np.isclose(np.abs(exact[:, :2]).max(axis=1), Tuning().friction * exact[:, 2]).any()
    assert max(errors) < 2
    assert on_the_cone > 10


def test_the_condensed_cost_is_that_of_a_rigid_body_rolled_forward(solves):
    solver, solved = solves
    problem, robot, tuning = solved[100][0], Robot(), Tuning()

    def rolled_out(forces):
        pose, rate, total = np.zeros(6), np.zeros(6), 0.0
        for knot, span in enumerate(problem.durations):
            here = problem.knots == knot
            torque = np.cross(problem.levers[here], forces[here]).sum(axis=0)
            linear = forces[here].sum(axis=0) / robot.mass - [0, 0, problem.gravity]
            acceleration = np.r_[np.linalg.solve(robot.inertia, torque), linear]
            pose, rate = pose + span * rate + span**2 / 2 * acceleration, rate + span * acceleration
            effort = ((forces[here] - [0, 0, robot.mass * problem.gravity / here.sum()]) ** 2).sum()
            total += span * tuning.force_weight * effort
            total += span * (pose + problem.pose_errors[knot]) ** 2 @ tuning.pose_weights
            total += span * (rate + problem.rate_errors[knot]) ** 2 @ tuning.rate_weights
        return total

    hessian, gradient = solver.cost(problem)
    samples = np.random.default_rng(0).normal(size=(5, len(gradient)))
    rolled = [rolled_out(qp.FORCE_UNIT * u.reshape(-1, 3)) - rolled_out(0 * problem.levers) for u in samples]
    ratios = np.array([u @ hessian @ u / 2 + gradient @ u for u in samples]) / rolled
    np.testing.assert_allclose(ratios, abs(ratios[0]), rtol=1e-9)


def test_a_failed_solve_is_counted_and_shares_the_weight(monkeypatch):
    monkeypatch.setitem(qp.SETTINGS, "max_iter", 1)
    sim = Simulation(Mpc(), Conditions())
    sim.push(2, 0)
    for _ in range(50):
        sim.step(np.zeros(4))
    assert sim.status["fallbacks"] >= 9
    np.testing.assert_allclose(sim.controller.legs.forces_w, [[0, 0, 15.206 * 9.81 / 4]] * 4, atol=0.5)


def test_constants_come_from_the_model():
    robot = Robot()
    assert robot.mass == pytest.approx(15.206, abs=1e-3)
    np.testing.assert_allclose(robot.inertia.diagonal(), [0.1703, 0.4837, 0.5354], atol=1e-4)


def test_inverse_kinematics_undoes_mujoco_s_forward_kinematics():
    robot, rng = Robot(), np.random.default_rng(0)
    for _ in range(50):
        observation = np.zeros(44)
        observation[3], observation[layout.ANGLES] = 1, layout.HOME + rng.uniform(-0.7, 0.7, 12)
        robot.measure(observation)
        angles = [leg.angles(*foot) for leg, foot in zip(robot.legs, robot.feet_w, strict=True)]
        np.testing.assert_allclose(np.ravel(angles), observation[layout.ANGLES], atol=1e-9)
    assert robot.legs[0].angles(0.2, 0.14, -5)[2] == pytest.approx(-0.83776)


def test_torques_are_the_bias_less_the_jacobian_s_share_of_the_force():
    robot, model, rng = Robot(), plant.build().compile(), np.random.default_rng(1)
    data, forces, jacobian = mujoco.MjData(model), rng.normal(0, 50, (4, 3)), np.empty((3, 18))
    data.qpos[:], data.qvel[:] = model.key_qpos[0] + rng.normal(0, 0.2, 19), rng.normal(0, 2, 18)
    mujoco.mj_forward(model, data)
    sole = data.site("RL_foot").xpos - [0, 0, plant.FOOT_RADIUS]
    mujoco.mj_jac(model, data, jacobian, None, sole, model.body("RL_calf").id)
    robot.measure(data.sensordata)
    np.testing.assert_allclose(robot.torques(forces, [2]), (data.qfrc_bias - forces[2] @ jacobian)[6:], atol=1e-9)


def test_a_swing_leaves_and_lands_at_rest():
    def at(progress):
        point, height = swing_point((0j, 0.02), (0.2 + 0.1j, 0.01), progress, Tuning())
        return np.array([point.real, point.imag, height])

    np.testing.assert_allclose(
        [at(0), at(1e-4), at(1 - 1e-4), at(1.3)], [[0, 0, 0.02]] * 2 + [[0.2, 0.1, 0.01]] * 2, atol=1e-7
    )
    assert at(0.5)[2] > 0.05


def test_a_foot_that_touches_early_stands_but_not_one_that_is_lifting():
    gait = Gait(step_time=0.2)
    gait.start(0)
    assert not gait.advance(0.02, [70] * 4, stepping=True)
    assert gait.advance(0.14, [70, 70, 70, 0], stepping=True)
    assert gait.swinging == (3,)
    assert gait.advance(0.04, [70] * 4, stepping=True)
    assert gait.swinging == PAIRS[1]
    gait.advance(0.2, [70] * 4, stepping=False)
    assert (gait.pair, gait.swinging) == (None, ())
