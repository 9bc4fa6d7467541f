"""`simrobot lerobot`, and the work on datasets that needs no LeRobot, whose import takes seconds."""
