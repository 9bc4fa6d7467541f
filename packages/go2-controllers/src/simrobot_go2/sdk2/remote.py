"""The wireless remote: its bytes in `rt/lowstate`, and the page's keys and gamepad as one."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from simrobot.protocol import Input

BUTTONS = {
    "R1": ("Digit6", 5),
    "L1": ("Digit5", 4),
    "start": ("KeyG", 9),
    "select": ("KeyB", 8),
    "R2": ("Digit8", 7),
    "L2": ("Digit7", 6),
    "F1": ("Digit9", 10),
    "F2": ("Digit0", 11),
    "A": ("Digit1", 0),
    "B": ("Digit2", 1),
    "X": ("Digit3", 2),
    "Y": ("Digit4", 3),
    "up": ("ArrowUp", 12),
    "right": ("ArrowRight", 15),
    "down": ("ArrowDown", 13),
    "left": ("ArrowLeft", 14),
}
"""In the order of their bits, each with its key on the page and its button in the standard gamepad layout."""

_BYTES = struct.Struct("<2xHfff4xf16x")  # the buttons, then lx, rx, ry and ly
_DEAD_ZONE = 0.15
_TOP_SPEEDS = (1.0, 0.5, 1.0)  # m/s forward, m/s sideways and rad/s, with a stick at its end


@dataclass(frozen=True)
class Remote:
    """The sticks go from -1 to 1, and are positive to the right and forward. `keys` has a bit for each button."""

    lx: float = 0.0
    ly: float = 0.0
    rx: float = 0.0
    ry: float = 0.0
    keys: int = 0

    @classmethod
    def from_page(cls, held: Input) -> Remote:
        axes = dict(enumerate(held.axes))
        pressed = {index for index, value in enumerate(held.buttons) if value > 0.5}

        def stick(plus: str, minus: str, gamepad: float) -> float:
            return (plus in held.keys) - (minus in held.keys) or (gamepad if abs(gamepad) > _DEAD_ZONE else 0.0)

        is_down = [key in held.keys or button in pressed for key, button in BUTTONS.values()]
        return cls(
            lx=stick("KeyD", "KeyA", axes.get(0, 0)),
            ly=stick("KeyW", "KeyS", -axes.get(1, 0)),
            rx=stick("KeyE", "KeyQ", axes.get(2, 0)),
            ry=stick("KeyR", "KeyF", -axes.get(3, 0)),
            keys=sum(down << bit for bit, down in enumerate(is_down)),
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> Remote:
        keys, lx, rx, ry, ly = _BYTES.unpack(content)
        return cls(lx, ly, rx, ry, keys)

    def to_bytes(self) -> bytes:
        return _BYTES.pack(self.keys, self.lx, self.rx, self.ry, self.ly)

    @property
    def velocity(self) -> tuple[float, float, float]:
        """What the sticks ask for: forward and left in m/s, and a left turn in rad/s."""
        forward, sideways, turn = _TOP_SPEEDS
        return forward * self.ly, -sideways * self.lx, -turn * self.rx
