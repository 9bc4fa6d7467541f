"""`x.vel`, `y.vel` and `theta.vel` for a differential, skid or omni base: its kinematics, read from its wheels."""

from __future__ import annotations

import numpy as np

from simrobot.importer.building.linkage import UP, Linkage, Wheel
from simrobot.mujoco.meshes import Points
from simrobot.profile import Profile, Saturation, SensedChannel, SensorTerm
from simrobot.protocol import ActionChannel, AxisBinding, KeyBinding

CHANNELS = {"x.vel": "m/s", "y.vel": "m/s", "theta.vel": "rad/s"}
# For each: the keys for more and for less, the gamepad's axis, and the speed that they ask for. They are LeKiwi's.
_CONTROLS = {
    "x.vel": (("KeyW", "KeyS"), 1, 0.2),
    "y.vel": (("KeyA", "KeyD"), 0, 0.2),
    "theta.vel": (("KeyZ", "KeyX"), 2, 1.0),
}


def add_base_channels(profile: Profile, linkage: Linkage) -> Profile:
    """The profile with those channels after its others, or as it was if the robot has no such base."""
    model = linkage.model
    if not profile.base or CHANNELS.keys() & {channel.id for channel in (*profile.actions, *profile.observations)}:
        return profile
    actuators = {joint.name: joint.actuator for joint in profile.joints}
    maps = {actuator.name: actuator for actuator in profile.actuators}
    speeds = {channel.id: channel for channel in profile.actions if channel.mode == "velocity"}
    wheels, drives = [], []
    for wheel in linkage.ground_wheels:
        drive = maps.get(actuators.get(model.joint(wheel.joint).name) or "")
        if drive and drive.terms.keys() <= speeds.keys():
            wheels.append(wheel)
            drives.append(drive)
    steered = [wheel for wheel in linkage.ground_wheels if _is_steered_by_a_servo(linkage, wheel, actuators)]
    to_wheels = None if steered or len(wheels) < 2 else _wheel_speeds(linkage, wheels, model.body(profile.base).id)
    if to_wheels is None:
        return profile

    # Each wheel's actuator is fed by its own channel alone, whose gain turns rad/s into its control.
    own = [next(iter(drive.terms.items())) for drive in drives]
    top_speeds = np.array([min(speeds[channel].max, -speeds[channel].min) for channel, _ in own])
    gains = np.array([gain for _, gain in own])
    if not top_speeds.all():
        return profile
    for drive, row in zip(drives, to_wheels * gains[:, None], strict=True):
        terms = {name: _rounded(gain) for name, gain in zip(CHANNELS, row, strict=True) if _rounded(gain)}
        maps[drive.name] = drive.model_copy(update={"terms": drive.terms | terms})
    demands = np.abs(to_wheels / top_speeds[:, None]).max(axis=0)
    limits = {name: float(f"{1 / d:.3g}") if d > 1e-9 else 0.0 for name, d in zip(CHANNELS, demands, strict=True)}
    sensors = {channel.id: channel.terms[0].sensor for channel in profile.observations}
    wheel_sensors = [sensors[f"{model.joint(wheel.joint).name}.vel"] for wheel in wheels]
    odometry = dict(zip(CHANNELS, np.linalg.pinv(to_wheels), strict=True))
    moves = [name for name in CHANNELS if limits[name]]
    changes = {
        "actions": [*profile.actions, *(_action(name, limit) for name, limit in limits.items())],
        "actuators": [maps[old.name] if old in drives else old for old in profile.actuators],
        "saturation": [Saturation(actuators=[d.name for d in drives], limit=float(np.abs(top_speeds * gains).min()))],
        "observations": [*profile.observations, *(_measured(n, wheel_sensors, row) for n, row in odometry.items())],
        "keys": [key for name in moves for key in _keys(name, limits[name])],
        "gamepad": [AxisBinding(axis=_CONTROLS[n][1], channel=n, value=-_manual_speed(n, limits[n])) for n in moves],
    }
    return profile.model_copy(update=changes)


def _is_steered_by_a_servo(linkage: Linkage, wheel: Wheel, actuators: dict[str, str | None]) -> bool:
    pivots = filter(linkage.is_upright_hinge, linkage.ancestors(wheel.joint))
    return any(actuators.get(linkage.model.joint(pivot).name) or not linkage.is_endless(pivot) for pivot in pivots)


def _wheel_speeds(linkage: Linkage, wheels: list[Wheel], base: int) -> Points | None:
    """Each wheel's speed (rad/s) for each unit of the three channels, or None if they cannot turn the base."""
    forward = linkage.data.xmat[base].reshape(3, 3)[:, 0] * [1, 1, 0]
    forward = forward / np.linalg.norm(forward) if np.linalg.norm(forward) > 0.5 else np.array([1.0, 0, 0])
    places = np.array([wheel.centre for wheel in wheels]) * [1, 1, 0]
    places -= places.mean(axis=0)
    headings = np.array([wheel.heading for wheel in wheels])
    radii = np.array([wheel.radius for wheel in wheels])
    grips = np.array([_grip(linkage, wheel) for wheel in wheels])
    is_omni = (np.abs(grips @ grips[0]) < 0.9).any()
    if not is_omni:  # It goes the way that its wheels point, whichever way that is in the file.
        lean = headings[0] @ forward
        forward = headings[0] * np.sign(lean if abs(lean) > 0.1 else headings[0] @ np.cross(UP, forward))
    left = np.cross(UP, forward)
    # A wheel slips freely across its grip g, so only along g must it match the ground: g·(v + ω × p) = g·h r speed.
    along_grip = np.column_stack([grips @ forward, grips @ left, (np.cross(UP, places) * grips).sum(axis=1)])
    speeds: Points = along_grip / (radii * (grips * headings).sum(axis=1))[:, None]
    if is_omni:
        return speeds if np.linalg.matrix_rank(speeds, tol=1e-3) == 3 else None
    ahead, aside = places @ forward, places @ left
    if np.ptp(aside) < radii.max() / 2:
        return None
    speeds[:, 1] = 0
    if not wheels[0].rollers:
        # Wheels at ±a ahead and ±b aside skid in a turn. Friction balances when they run (a² + b²) / b² as fast.
        speeds[:, 2] *= 1 + (ahead**2).sum() / (aside**2).sum()
    return speeds


def _grip(linkage: Linkage, wheel: Wheel) -> Points:
    """The direction in which the wheel cannot slip: the axis of its lowest roller, or with none, its heading."""
    if not wheel.rollers:
        return wheel.heading
    roller = wheel.rollers[0]
    axis = linkage.data.xaxis[roller]
    spoke = linkage.centre(roller) - wheel.centre
    tangent = np.cross(wheel.axis, spoke)
    tangent /= np.linalg.norm(tangent)
    # At the bottom of the wheel, that tangent points backwards.
    grip: Points = (axis @ wheel.axis) * wheel.axis - (axis @ tangent) * wheel.heading
    return grip / np.linalg.norm(grip)


def _rounded(gain: float) -> float:
    return round(float(gain), 6) + 0.0


def _action(name: str, limit: float) -> ActionChannel:
    return ActionChannel(id=name, unit=CHANNELS[name], mode="velocity", min=-limit + 0.0, max=limit, stop="zero")


def _measured(name: str, sensors: list[str], gains: Points) -> SensedChannel:
    terms = [SensorTerm(sensor=sensor, gain=_rounded(gain)) for sensor, gain in zip(sensors, gains, strict=True)]
    terms = [term for term in terms if term.gain]
    bound = None if terms else 0.0  # Wheels that cannot go sideways never measure it.
    return SensedChannel(id=name, unit=CHANNELS[name], mode="velocity", min=bound, max=bound, terms=terms)


def _manual_speed(name: str, limit: float) -> float:
    return min(_CONTROLS[name][2], limit)


def _keys(name: str, limit: float) -> list[KeyBinding]:
    more, less = _CONTROLS[name][0]
    speed = _manual_speed(name, limit)
    return [
        KeyBinding(key=more, channel=name, value=speed),
        KeyBinding(key=less, channel=name, value=-speed),
    ]
