"""What `like:` stands for: the settings of public training code, written as a description would give them."""

from typing import Any

_LEGS = ["FL", "FR", "RL", "RR"]
_SENSES = ["angularVelocity", "gravity"]
_JOINTS = ["jointAngles", "jointSpeeds", "lastAction"]
_SPLAYED = {"L_hip": 0.1, "R_hip": -0.1, "thigh": 0.8, "RL_thigh": 1.0, "RR_thigh": 1.0, "calf": -1.5}
_GYM_SCALES = {"angularVelocity": 0.25, "command": [2.0, 2.0, 0.25], "jointSpeeds": 0.05, "action": 0.25}
_HALF_AT_THE_HIP = {"hip": 0.125, "thigh": 0.25, "calf": 0.25}
_GYM_CLIP = {"observation": 100.0, "action": 100.0}

PRESETS: dict[str, dict[str, Any]] = {
    "go2-rl-gym": {
        "terms": [*_SENSES, "command", *_JOINTS],
        "order": _LEGS,
        "scales": _GYM_SCALES,
        "pose": _SPLAYED,
        "gains": {"kp": 20.0, "kd": 0.5},
        "clip": _GYM_CLIP,
    },
    "robot-lab": {
        "terms": [*_SENSES, "command", *_JOINTS],
        "order": ["FR", "FL", "RR", "RL"],
        "scales": {"angularVelocity": 0.25, "jointSpeeds": 0.05, "action": _HALF_AT_THE_HIP},
        "pose": {"hip": 0.0, "thigh": 0.8, "calf": -1.5},
        "gains": {"kp": 20.0, "kd": 0.5},
        "clip": _GYM_CLIP,
    },
    "himloco": {
        "terms": ["command", *_SENSES, *_JOINTS],
        # Its authors' `joint_mapping` is for a robot that counts from FR. The network counts from FL.
        "order": _LEGS,
        "scales": _GYM_SCALES | {"action": _HALF_AT_THE_HIP},
        "history": {"length": 6, "order": "newest-first"},
        "pose": _SPLAYED,
        "gains": {"kp": 40.0, "kd": 1.0},
        "clip": _GYM_CLIP,
    },
    "legged-gym": {
        "terms": ["linearVelocity", *_SENSES, "command", *_JOINTS],
        "order": _LEGS,
        "scales": _GYM_SCALES | {"linearVelocity": 2.0},
        "pose": _SPLAYED,
        "gains": {"kp": 20.0, "kd": 0.5},
        "clip": _GYM_CLIP,
    },
    "isaac-lab": {
        "terms": ["linearVelocity", *_SENSES, "command", *_JOINTS],
        "order": [f"{leg}_{kind}" for kind in ("hip", "thigh", "calf") for leg in _LEGS],
        "scales": {"action": 0.25},
        "history": {"length": 1, "order": "oldest-first", "groupBy": "term", "start": "repeat"},
        "pose": _SPLAYED,
        "gains": {"kp": 25.0, "kd": 0.5},
    },
}
