"""The simrobot bridge: serves a simulated robot to local clients and to a web page."""
