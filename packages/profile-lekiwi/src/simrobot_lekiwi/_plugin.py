"""Entry point."""

SIMROBOT_HOOK_VERSION = 1
