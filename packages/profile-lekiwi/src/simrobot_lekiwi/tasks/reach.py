"""The task `reach` as a Python object, and the pattern for building on any task file."""

from pathlib import Path

from simrobot.mujoco.tasks.task import FileTask


class Reach(FileTask):
    def __init__(self) -> None:
        super().__init__(Path(__file__).with_name("reach.yaml"), robot="lekiwi")
