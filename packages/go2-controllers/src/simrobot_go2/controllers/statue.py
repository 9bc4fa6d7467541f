"""The benchmark's control: what passing looks like with no control at all."""

from simrobot.adapter import Vector
from simrobot_go2.layout import HOME


class Statue:
    """Holds the home pose, whatever it sees and whatever it is told."""

    period = 0.02

    def reset(self, observation: Vector) -> None:
        """It remembers nothing."""

    def act(self, observation: Vector, command: Vector) -> Vector:
        return HOME.copy()
