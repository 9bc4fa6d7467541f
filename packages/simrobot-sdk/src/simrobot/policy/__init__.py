"""Controllers that are one ONNX file, for any robot. Running one needs the extra [policy].

web-runtime/src/runtime/policy.ts runs the same files in a tab, and both pass schemas/policy-scenarios.json.
"""

from simrobot.policy.controller import Network, PolicyController, load_policy, refusing
from simrobot.policy.header import Header

__all__ = ["Header", "Network", "PolicyController", "load_policy", "refusing"]
