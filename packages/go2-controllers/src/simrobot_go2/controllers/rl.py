"""The controller `rl`: runs a policy file, or someone else's network by its description. Needs no JAX."""

from __future__ import annotations

from pathlib import Path

from simrobot.policy import PolicyController, refusing
from simrobot.policy.controller import OnnxNetwork, read_network_file
from simrobot_go2.descriptions import is_description
from simrobot_go2.descriptions.format import profile
from simrobot_go2.plant import TIMESTEP

SHIPPED = Path(__file__).with_name("policy.onnx")
_FILE_REMEDY = "`simrobot go2 train` writes one that does, and `simrobot go2 policy init` describes any other network."
DESCRIPTION_REMEDY = "docs/go2-policies.md explains each key of a description."


class Policy(PolicyController):
    """A learned controller.

    Args:
        policy: An ONNX file such as `simrobot go2 train` writes, or a YAML description of another network. Left out,
            it is the policy in this package.

    Raises:
        IncompatibleModelError: The file is not a policy for the Go2.
    """

    def __init__(self, policy: str | Path | None = None) -> None:
        path = Path(policy or SHIPPED)
        if is_description(path):
            from simrobot_go2.descriptions.networks import Described

            with refusing(path, profile(), DESCRIPTION_REMEDY):
                super().__init__(profile(), Described.read(path).open(), TIMESTEP)
        else:
            with refusing(path, profile(), _FILE_REMEDY):
                super().__init__(profile(), OnnxNetwork(read_network_file(path)), TIMESTEP)
