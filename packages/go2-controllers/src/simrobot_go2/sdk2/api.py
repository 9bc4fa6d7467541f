"""The SDK's topics and services, and the numbers that its calls and their answers go by."""

from enum import IntEnum

LOW_CMD_TOPIC = "rt/lowcmd"
LOW_STATE_TOPIC = "rt/lowstate"
SPORT_STATE_TOPIC = "rt/sportmodestate"
REMOTE_TOPIC = "rt/wirelesscontroller"

SPORT, SWITCHER = "sport", "motion_switcher"
"""The two services."""
VERSION_CALL = 1
"""Every service answers this call with its version."""
VERSION = "1.0.0.1"


def request_topic(service: str) -> str:
    return f"rt/api/{service}/request"


def response_topic(service: str) -> str:
    return f"rt/api/{service}/response"


class SportCall(IntEnum):
    DAMP = 1001
    BALANCE_STAND = 1002
    STOP_MOVE = 1003
    STAND_UP = 1004
    STAND_DOWN = 1005
    RECOVERY_STAND = 1006
    EULER = 1007
    MOVE = 1008


class SwitcherCall(IntEnum):
    CHECK_MODE = 1001
    SELECT_MODE = 1002
    RELEASE_MODE = 1003


class Code(IntEnum):
    """The status of an answer."""

    OK = 0
    NOT_IMPLEMENTED = 3203
    BAD_PARAMETER = 3204
    LEASE_DENIED = 3205
    NOT_READY = 4202  # the SDK's SPORT_ERR_SERVER_NOT_INIT


class SportMode(IntEnum):
    """`mode` in `rt/sportmodestate`."""

    IDLE = 0
    BALANCE_STAND = 1
    POSE = 2
    LOCOMOTION = 3
    LIE_DOWN = 5
    DAMPING = 7
    RECOVERY_STAND = 8


class RefusedError(Exception):
    """A call that is answered with an error code. Its message tells the host's user why."""

    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code = code
