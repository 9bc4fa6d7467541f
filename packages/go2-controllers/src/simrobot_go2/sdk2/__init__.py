"""Unitree's SDK2: its messages, its network, and a client that runs our controllers through it."""
