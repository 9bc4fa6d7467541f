"""Turns an uploaded zip into a robot, in a child process, so that a crash or a slow model spares the bridge."""
