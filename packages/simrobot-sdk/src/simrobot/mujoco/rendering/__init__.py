"""Pictures and videos of a MuJoCo model."""
