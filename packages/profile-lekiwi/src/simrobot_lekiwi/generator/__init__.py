"""Rebuilds the package data from the makers' CAD: the extra `simrobot-profile-lekiwi[collisions]`."""
