"""`simrobot serve` and `simrobot export`."""
