"""MuJoCo robots: the extra `simrobot-sdk[mujoco]`. Importing this package alone loads nothing."""
