"""Turns a model as it was read into a robot: servos, mass, contacts, a floor and lighter pictures."""
