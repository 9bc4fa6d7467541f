"""The built-in scenes, and how a robot is stood in any scene."""
