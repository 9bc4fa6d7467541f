"""Starting, finding and ending bridges, and what happens when a process dies or freezes."""

import gc
import os
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil
import pytest

import simrobot


def run(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "simrobot", *arguments], capture_output=True, text=True, **options)


def one_message(result):
    assert result.returncode == 1, result
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_client_with_no_arguments_finds_the_one_public_bridge(serve):
    with pytest.raises(simrobot.DisconnectedError, match="simrobot serve"):
        simrobot.SimRobotClient()
    first = serve("one-joint")
    with simrobot.launch("one-joint") as private:
        assert simrobot.SimRobotClient().url == first.url != private.url
    second = serve("one-joint")
    with pytest.raises(simrobot.ConflictError) as caught:
        simrobot.SimRobotClient()
    assert first.url in str(caught.value)
    assert second.url in str(caught.value)
    assert simrobot.SimRobotClient(f"localhost:{second.port}").token == second.token != first.token


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_ctrl_c_leaves_no_process_port_or_file(serve, state_dir, operating, ending, request):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, the bridge would rightly ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGHUP, inherited))
    bridge = serve("one-joint", "--lockstep")
    with simrobot.SimRobotClient() as robot, robot.control(), operating(bridge) as operator:
        operator("observe")
        bridge.process.send_signal(ending)
        assert bridge.process.wait(10) == 0
        with pytest.raises(simrobot.DisconnectedError):
            robot.observe()
    assert bridge.process.stderr.read() == ""
    assert not list((state_dir / "bridges").iterdir())
    socket.create_server(("127.0.0.1", bridge.port)).close()


def test_a_killed_bridges_file_is_ignored_and_removed(serve, state_dir):
    killed = serve("one-joint")
    killed.process.kill()
    killed.process.wait()
    alive = serve("one-joint")
    assert simrobot.SimRobotClient().url == alive.url
    assert len(list((state_dir / "bridges").iterdir())) == 1


def test_closing_a_launched_client_ends_its_bridge():
    before = set(psutil.Process().children())
    with simrobot.launch("one-joint") as robot:
        (child,) = set(psutil.Process().children()) - before
    assert not child.is_running()
    robot.close()
    with pytest.raises(simrobot.DisconnectedError, match="closed"):
        robot.observe()


def test_rebinding_a_launched_client_ends_its_bridge_once_no_control_needs_it(request):
    gc.disable()
    request.addfinalizer(gc.enable)
    before = set(psutil.Process().children())
    robot = simrobot.launch("one-joint", lockstep=True)
    (child,) = set(psutil.Process().children()) - before
    control = robot.control()
    robot = None
    control.act({})
    control = None
    assert not child.is_running()


def test_a_launched_bridge_dies_with_its_parent(until):
    script = "import simrobot; robot = simrobot.launch('one-joint'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    until(lambda: gone(child.pid))


def test_launch_raises_the_bridges_own_error():
    with pytest.raises(simrobot.PluginError, match=r"No robot 'lekiwy'.*lekiwi"):
        simrobot.launch("lekiwy")


def test_a_port_in_use_is_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port}" in one_message(run("serve", "one-joint", "--port", port))


def test_a_full_disk_is_one_message_and_leaves_no_file(state_dir):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    result = run("serve", "one-joint", preexec_fn=no_room, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert "connection file" in one_message(result)
    assert not list((state_dir / "bridges").iterdir())


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_robot_stops_when_its_client_is_killed_or_frozen(serve, until, blow):
    serve("one-joint")
    script = """
import simrobot
with simrobot.SimRobotClient() as robot, robot.control() as control:
    control.act({"joint.pos": 3})
    print(flush=True)
    while True:
        control.act({"joint.pos": 3})
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with simrobot.SimRobotClient() as watcher, subprocess.Popen([sys.executable, "-c", script], **pipes) as client:
        client.stdout.readline()
        client.send_signal(blow)
        time.sleep(0.02)  # for an action that was on its way
        struck = watcher.observe()
        stopped = until(lambda: (seen := watcher.observe()).paused and seen)
        client.send_signal(signal.SIGCONT)
        errors = client.communicate(timeout=10)[1]
        assert stopped.sim_time - struck.sim_time <= 0.5 + 1 / 30
        assert watcher.observe().values == stopped.values
    assert blow == signal.SIGKILL or b"StaleError" in errors


def test_an_action_that_waited_out_a_frozen_bridge_is_refused(serve):
    bridge = serve("one-joint")
    with simrobot.SimRobotClient() as robot, robot.control() as control, ThreadPoolExecutor(1) as pool:
        control.act({"joint.pos": 0})
        bridge.process.send_signal(signal.SIGSTOP)
        waiting = pool.submit(control.act, {"joint.pos": 3})
        with pytest.raises(simrobot.RequestTimeoutError, match="frozen"):
            simrobot.SimRobotClient(timeout=0.7).observe()
        bridge.process.send_signal(signal.SIGCONT)
        assert isinstance(waiting.exception(10), simrobot.StaleError)
        after = robot.observe()
    assert (after.paused, after.values["joint.pos"]) == (True, 0)


def test_a_bridge_killed_in_mid_step_is_one_error(serve, until):
    bridge = serve("lekiwi", "--lockstep")
    with simrobot.SimRobotClient() as robot, robot.control() as control, ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(lambda: [control.step({"x.vel": 0.1}, 10_000) for _ in range(1000)])
        until(lambda: robot.observe().sim_time)
        bridge.process.kill()
        assert isinstance(stepping.exception(10), simrobot.DisconnectedError)


FAULTY = """
import time
import numpy as np
from simrobot import InvalidMessageError
from simrobot.hooks import AdapterEntry, ControllerEntry, TaskEntry, hookimpl
from simrobot.testing.one_joint import TIMESTEP, OneJoint
from simrobot.task import Task

class Raises(OneJoint):
    fault = ZeroDivisionError
    def step(self, substeps=1):
        super().step(substeps)
        if self.read_observation()[0] > 0.05:
            raise self.fault("the gearbox")

class Refuses(Raises):
    fault = InvalidMessageError

class Slow(OneJoint):
    def step(self, substeps=1):
        time.sleep(10 * TIMESTEP * substeps)
        super().step(substeps)

def endless():
    print("loading", flush=True)
    time.sleep(60)

class Trips:
    period = 0.02
    def reset(self, observation):
        pass
    def act(self, observation, command):
        return np.zeros(12) if command[0] == 0 else {}["the gait"]

class Unscored(Task):
    instruction, max_steps, channels = "", 1, []
    def build(self, spec):
        pass
    def start(self, model, data, rng):
        pass
    def score(self, observation, task):
        raise KeyError("the goal")

@hookimpl
def simrobot_controllers():
    return [ControllerEntry("trips", "", "go2", Trips)]

@hookimpl
def simrobot_tasks():
    return [TaskEntry("unscored", "", "go2", Unscored)]

class GivesNan(OneJoint):
    def read_observation(self):
        return super().read_observation() * (np.nan if super().read_observation()[0] > 0.05 else 1)

@hookimpl
def simrobot_adapters():
    makers = {"raises": Raises, "nan": GivesNan, "unborn": lambda: 1 / 0}
    makers |= {"refuses": Refuses, "slow": Slow, "endless": endless}
    return [AdapterEntry(name, "", make) for name, make in makers.items()]
"""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["raises"], "gearbox"), (["raises", "--lockstep"], "gearbox"), (["refuses"], "gearbox"), (["nan"], "nan")],
)
def test_a_plugin_that_fails_in_mid_step_gives_one_error_until_a_reset(install_plugin, serve, arguments, cause):
    install_plugin("faulty", FAULTY)
    bridge = serve(*arguments)

    def drive(control):
        for _ in range(1000):
            control.act({"joint.pos": 1})
            robot.observe()

    with simrobot.SimRobotClient() as robot, robot.control(resume=True) as control:
        for _ in range(2):
            with pytest.raises(simrobot.DisconnectedError, match=cause):
                drive(control)
        control.reset()
        assert control.act({}) == {"joint.pos": 0}
    log = bridge.stop()
    assert log.count(cause) >= 1
    assert log.count("simrobot:") == 1
    assert "Traceback" not in log


def test_a_controller_or_a_task_that_raises_is_one_error(install_plugin, serve):
    install_plugin("faulty", FAULTY)
    bridge = serve("go2", "--controller=trips", "--task=unscored", "--lockstep")
    with simrobot.SimRobotClient() as robot, robot.control(resume=True) as control:
        with pytest.raises(simrobot.DisconnectedError, match=r"task.*the goal"):
            robot.task()
        with pytest.raises(simrobot.DisconnectedError, match="the gait"):
            control.act({"x.vel": 0.1})
        control.reset()
        assert control.step({}).observation.sim_time > 0
    assert "Traceback" not in bridge.stop()


def test_diverging_physics_is_one_error_until_a_reset(serve, tmp_path):
    model = tmp_path / "stiff.xml"
    model.write_text("""<mujoco><option integrator="RK4"/>
      <worldbody><body><joint name="joint"/><geom size=".02"/></body>
      <body pos="1 0 1"><joint name="drop" type="slide"/><geom size=".02"/></body></worldbody>
      <actuator><position name="joint" joint="joint" kp="1e6" ctrlrange="-1 1"/></actuator></mujoco>""")
    bridge = serve(model, "--lockstep")
    with simrobot.SimRobotClient() as robot, robot.control(resume=True) as control:
        fallen = control.step({}, 500).observation.values
        assert fallen["drop.pos"] < -4
        for _ in range(2):
            with pytest.raises(simrobot.DisconnectedError, match="diverged"):
                control.step({"joint.pos": 1})
        assert robot.observe().paused
        assert robot.observe().values == fallen  # MuJoCo itself has jumped back to the start
        control.reset()
        assert control.step({}).observation.values["joint.pos"] == 0
    assert bridge.stop().count("simrobot:") == 1


def test_physics_far_slower_than_the_clock_keeps_its_owner(install_plugin, serve):
    install_plugin("faulty", FAULTY)
    serve("slow")
    with simrobot.SimRobotClient() as robot, robot.control() as control:
        for _ in range(8):
            control.act({"joint.pos": 1})  # raises if the lease has lapsed
            seen = robot.observe()
            time.sleep(1 / 30)
    assert seen.values["joint.pos"] > 0


def test_ctrl_c_does_not_wait_for_a_model_that_is_loading(install_plugin, serve, state_dir):
    install_plugin("faulty", FAULTY)
    bridge = serve("one-joint")
    headers = {"Authorization": f"Bearer {bridge.token}"}
    with httpx.Client(base_url=bridge.url, headers=headers, trust_env=False) as http, ThreadPoolExecutor(1) as pool:
        pool.submit(http.post, "/api/control/v1/model", json={"robot": "endless"})
        assert "loading\n" in bridge.process.stdout
        bridge.process.send_signal(signal.SIGINT)
        assert bridge.process.wait(5) == 0
    assert bridge.process.stderr.read() == ""
    assert not list((state_dir / "bridges").iterdir())


def test_ctrl_c_while_plugins_load_is_quiet(install_plugin):
    install_plugin("interrupted", "import signal; signal.raise_signal(signal.SIGINT)")
    result = run("plugins", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.parametrize("module", ["pluggy", "click", "importlib.metadata"])
def test_ctrl_c_during_the_commands_first_imports_is_quiet(module):
    script = (
        INTERRUPTS_MUJOCO.replace("mujoco._structs", module)
        + "import runpy; runpy.run_path(sys.argv.pop(), {}, '__main__')"
    )
    command = [sys.executable, "-c", script, Path(sys.executable).with_name("simrobot")]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (130, "")


INTERRUPTS_MUJOCO = """
import signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "mujoco._structs":  # another extension imports it as it starts
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
"""


def test_ctrl_c_while_mujocos_extension_loads_is_quiet(install_plugin):
    install_plugin("interrupts", INTERRUPTS_MUJOCO)
    result = run("serve", "lekiwi", "--no-browser", timeout=30)
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.parametrize("argument", ["plugins", "--help"])
def test_a_closed_pipe_is_quiet(argument, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-m", "simrobot", argument], **pipes) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_plugin_that_cannot_build_its_robot_is_one_message(install_plugin):
    install_plugin("faulty", FAULTY)
    assert "ZeroDivisionError" in one_message(run("serve", "unborn"))


def test_a_plugin_that_fails_to_import_is_named_and_the_rest_work(install_plugin):
    install_plugin("broken", "import a_missing_module")
    listing = run("plugins")
    assert listing.returncode == 0
    assert "lekiwi" in listing.stdout
    assert "broken" in listing.stderr
    assert "a_missing_module" in listing.stdout
    with simrobot.launch("one-joint") as robot:
        assert robot.health().ready


def test_two_plugins_with_one_name_are_both_named(install_plugin):
    install_plugin("copycat", FAULTY.replace('"raises"', '"one-joint"'))
    for result in (run("serve", "one-joint"), run("plugins")):
        assert "copycat" in one_message(result)
        assert "simrobot-sdk" in result.stderr


def test_the_command_line_and_the_bare_import_load_nothing_heavy():
    script = """
import sys, simrobot._cli.main
simrobot._cli.main.main([])
print("loaded:", *sorted({"numpy", "mujoco", "pydantic", "httpx", "aiohttp", "gymnasium"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("loaded:\n")
