"""The observation channels of a generic profile, and the sensors behind them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import mujoco

from simrobot.importer.pose import UNITS
from simrobot.profile import SensedChannel, SensorTerm
from simrobot.protocol import Mode

XYZ = ("x", "y", "z")
QUATERNION = ("qw", "qx", "qy", "qz")
SPIN = ("wx", "wy", "wz")

# By MuJoCo's sensor type. `L` stands for the length unit of what is sensed, and `F` for its effort unit.
_SENSED: dict[tuple[str, Mode], str] = {
    ("m", "position"): "FRAMEPOS SUBTREECOM RANGEFINDER GEOMDIST GEOMFROMTO",
    ("m/s", "velocity"): "VELOCIMETER FRAMELINVEL SUBTREELINVEL",
    ("rad/s", "velocity"): "GYRO BALLANGVEL FRAMEANGVEL",
    ("m/s^2", "value"): "ACCELEROMETER FRAMELINACC",
    ("rad/s^2", "value"): "FRAMEANGACC",
    ("N", "effort"): "TOUCH FORCE",
    ("N*m", "effort"): "TORQUE",
    ("N*m*s", "value"): "SUBTREEANGMOM",
    ("1", "position"): "FRAMEQUAT BALLQUAT",
    ("T", "value"): "MAGNETOMETER",
    ("J", "value"): "E_POTENTIAL E_KINETIC",
    ("s", "value"): "CLOCK",
    ("L", "position"): "JOINTPOS TENDONPOS JOINTLIMITPOS TENDONLIMITPOS ACTUATORPOS",
    ("L/s", "velocity"): "JOINTVEL TENDONVEL JOINTLIMITVEL TENDONLIMITVEL ACTUATORVEL",
    ("F", "effort"): "JOINTACTFRC TENDONACTFRC JOINTLIMITFRC TENDONLIMITFRC ACTUATORFRC",
}
_BY_TYPE = {kind: meaning for meaning, kinds in _SENSED.items() for kind in kinds.split()}
EFFORT = {"rad": "N*m", "m": "N", "1": "1"}


class Names:
    """Hands out each name once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, stem: str, suffix: str = "") -> str:
        name, count = stem + suffix, 1
        while name in self._taken:
            count += 1
            name = f"{stem}_{count}{suffix}"
        self._taken.add(name)
        return name


class Observations:
    """Adds sensors to `spec`, of which `model` is the compiled form, and collects their channels."""

    def __init__(self, spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
        self._spec = spec
        self._model = model
        self._sensors = Names(sensor.name for sensor in spec.sensors)
        self._sites = Names(site.name for site in spec.sites)
        self.ids = Names()
        self.channels: list[SensedChannel] = []

    def sensor(self, name: str, kind: str, of: str, target: str) -> str:
        """Add a sensor of MuJoCo's type `kind` on the object of type `of`, and return its name."""
        name = self._sensors.new(name)
        sensor_type = getattr(mujoco.mjtSensor, f"mjSENS_{kind}")
        object_type = getattr(mujoco.mjtObj, f"mjOBJ_{of}")
        self._spec.add_sensor(name=name, type=sensor_type, objtype=object_type, objname=target)
        return name

    def channel(self, channel: str, unit: str, mode: Mode, sensor: str, index: int = 0, gain: float = 1) -> None:
        terms = [SensorTerm(sensor=sensor, index=index, gain=gain)]
        self.channels.append(SensedChannel(id=channel, unit=unit, mode=mode, terms=terms))

    def add_joints(self, joints: Sequence[int]) -> None:
        """Every position, then every speed."""
        for speed in (False, True):
            mode: Mode = "velocity" if speed else "position"
            end = "vel" if speed else "pos"
            for joint in map(self._model.joint, joints):
                if unit := UNITS.get(int(joint.type[0])):
                    sensor = self.sensor(f"{joint.name}.{end}", f"JOINT{end.upper()}", "JOINT", joint.name)
                    self._each(joint.name, [end], f"{unit}/s" if speed else unit, mode, sensor)
                elif joint.type[0] == int(mujoco.mjtJoint.mjJNT_BALL):
                    kind = "BALLANGVEL" if speed else "BALLQUAT"
                    sensor = self.sensor(f"{joint.name}.{end}", kind, "JOINT", joint.name)
                    self._each(joint.name, SPIN if speed else QUATERNION, *_BY_TYPE[kind], sensor)

    def add_body(self, stem: str, body: str) -> None:
        """A free body's pose and velocity, in MuJoCo's frames: the world's, but the body's own for the spin."""
        rows: list[tuple[str, Sequence[str]]] = [("POS", XYZ), ("QUAT", QUATERNION), ("LINVEL", ("vx", "vy", "vz"))]
        for kind, parts in rows:
            sensor = self.sensor(f"{stem}.{kind.lower()}", f"FRAME{kind}", "XBODY", body)
            self._each(stem, parts, *_BY_TYPE[f"FRAME{kind}"], sensor)
        site = self._spec.body(body).add_site(name=self._sites.new(f"{stem}.gyro"), group=5).name
        self._each(stem, SPIN, *_BY_TYPE["GYRO"], self.sensor(f"{stem}.angvel", "GYRO", "SITE", site))

    def add_own_sensors(self) -> None:
        model = self._model
        for sensor in map(model.sensor, range(model.nsensor)):
            kind = mujoco.mjtSensor(sensor.type[0]).name.removeprefix("mjSENS_")
            count = int(sensor.dim[0])
            unit, mode = _BY_TYPE.get(kind, ("1", "value"))
            if unit in ("L", "L/s", "F"):
                length = length_unit(model, int(sensor.objtype[0]), int(sensor.objid[0]))
                unit = EFFORT[length] if unit == "F" else unit.replace("L", length)
            if count == 1:
                self.channel(self.ids.new(sensor.name), unit, mode, sensor.name)
            else:
                parts = QUATERNION if kind.endswith("QUAT") else XYZ if count == 3 else list(map(str, range(count)))
                self._each(sensor.name, parts, unit, mode, sensor.name)

    def _each(self, stem: str, parts: Sequence[str], unit: str, mode: Mode, sensor: str) -> None:
        for index, part in enumerate(parts):
            self.channel(self.ids.new(stem, f".{part}"), unit, mode, sensor, index)


def length_unit(model: mujoco.MjModel, kind: int, index: int) -> str:
    """`rad`, `m` or `1`: what the length of a joint, a tendon or an actuator is measured in, leaving gears aside."""
    obj, trn = mujoco.mjtObj, mujoco.mjtTrn
    if kind == int(obj.mjOBJ_JOINT):
        return UNITS.get(int(model.jnt_type[index]), "rad")
    if kind == int(obj.mjOBJ_TENDON):
        first = model.tendon_adr[index]
        fixed = model.wrap_type[first] == int(mujoco.mjtWrap.mjWRAP_JOINT)
        return length_unit(model, int(obj.mjOBJ_JOINT), model.wrap_objid[first]) if fixed else "m"
    transmission = trn(model.actuator_trntype[index])
    target = model.actuator_trnid[index, 0]
    if transmission == trn.mjTRN_TENDON:
        return length_unit(model, int(obj.mjOBJ_TENDON), target)
    on_joint = transmission in (trn.mjTRN_JOINT, trn.mjTRN_JOINTINPARENT)
    if on_joint and model.jnt_type[target] != int(mujoco.mjtJoint.mjJNT_FREE):
        return length_unit(model, int(obj.mjOBJ_JOINT), target)
    if on_joint or transmission == trn.mjTRN_SITE:
        gear = model.actuator_gear[model.actuator_outadr[index]]
        return "m" if gear[:3].any() else "rad"
    return "rad" if transmission == trn.mjTRN_SO3 else "m"
