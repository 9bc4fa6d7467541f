"""Copies between MuJoCo's structures in place, which its Python bindings do not offer."""

import mujoco
import numpy as np


def copy_settings(source: object, target: object) -> None:
    """Every field of a small structure, such as `MjOption`, and of those inside it."""
    for name, member in vars(type(source)).items():
        if not isinstance(member, property):
            continue
        value = getattr(source, name)
        if isinstance(value, np.ndarray):
            getattr(target, name)[...] = value
        elif member.fset:
            setattr(target, name, value)
        else:
            copy_settings(value, getattr(target, name))


def copy_model(source: mujoco.MjModel, target: mujoco.MjModel) -> None:
    """All that a user can edit in a compiled model. The two must have been compiled from the same spec."""
    for name in dir(source):
        values = getattr(source, name)
        if isinstance(values, np.ndarray) and values.flags.writeable:
            getattr(target, name)[...] = values
    for group in ("opt", "stat", "vis"):
        copy_settings(getattr(source, group), getattr(target, group))
