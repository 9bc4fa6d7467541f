"""The controller `rl`: runs a policy file, which holds the whole controller. Needs no JAX."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from simrobot.policy import PolicyController, refusing
from simrobot.policy.controller import OnnxNetwork, read_network_file
from simrobot.profile import Profile
from simrobot_go2.plant import PROFILE, TIMESTEP

SHIPPED = Path(__file__).with_name("policy.onnx")
_REMEDY = "`simrobot go2 train` writes one that does, and `simrobot go2 policy init` describes someone else's network."


@cache
def _profile() -> Profile:
    return Profile.load(PROFILE)


class Policy(PolicyController):
    """`policy` is an ONNX file such as `simrobot go2 train` writes; left out, it is the one in this package."""

    def __init__(self, policy: str | Path | None = None) -> None:
        path = Path(policy or SHIPPED)
        with refusing(path, _profile(), _REMEDY):
            super().__init__(_profile(), OnnxNetwork(read_network_file(path)), TIMESTEP)
