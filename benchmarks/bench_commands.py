"""Each short command from a new process, as a user runs it. The longer ones are timed under their own topics."""

import os
import sys
import tempfile
from pathlib import Path

from measure import SIMROBOT, cost_of
from report import figure, finish

COMMANDS = [
    "plugins",
    "doctor",
    "check so101",
    "task init task.yaml",
    "task preview task.yaml",
    "so101 expert --task task.yaml --episodes 5",
    "so101 expert --task pick-cube --video expert.mp4",
    "export lekiwi exported",
    "export so101 site --task stack --site",
    "profile init so101/so101_new_calib.urdf -o arm.json",
    "go2 compare go2_log/in_the_air.npz --kp 20 --kd 1.5",
    "go2 walk --controller rl",
    "go2 video --controller rl --duration 2",
]

if __name__ == "__main__":
    imports = min(cost_of(sys.executable, "-c", "import mujoco, pydantic.main").seconds for _ in range(2))
    with tempfile.TemporaryDirectory() as folder:
        for name in ("so101", "go2_log"):
            Path(folder, name).symlink_to(Path(os.environ["SIMROBOT_ASSETS"], name))
        for command in COMMANDS:
            taken = cost_of(*SIMROBOT, *command.split(), cwd=folder).seconds
            figure(f"`simrobot {command}`", taken, "s", baseline=imports)
    finish()
