"""Driving by hand: from keys and a gamepad to actions."""
