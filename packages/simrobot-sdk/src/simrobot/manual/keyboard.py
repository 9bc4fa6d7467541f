"""A terminal's keys, under the names that a browser gives them."""

from __future__ import annotations

import re
import string
import sys
import time
from typing import Self

from simrobot.manual.terminals import Terminal
from simrobot.protocol import Descriptor, Input

HOLD = 0.25  # s; a terminal reports no release, so a key counts as down for this long after each repeat

_NAMES = {" ": "Space", "\x1b": "Escape", ",": "Comma", ".": "Period", ";": "Semicolon", "/": "Slash", "-": "Minus"}
_NAMES |= {"=": "Equal", "[": "BracketLeft", "]": "BracketRight", "'": "Quote"}
_NAMES |= {
    f"\x1b{mode}{end}": f"Arrow{way}"
    for mode in "[O"
    for end, way in zip("ABCD", ["Up", "Down", "Right", "Left"], strict=True)
}
_NAMES |= {letter: f"Key{letter.upper()}" for letter in string.ascii_lowercase}
_NAMES |= {letter: f"Shift+Key{letter}" for letter in string.ascii_uppercase}
_NAMES |= {digit: f"Digit{digit}" for digit in string.digits}
_KEY = re.compile(r"\x1b\[[0-9;]*[@-~]|\x1bO.|.", re.DOTALL)


class Keyboard:
    """While entered, standard input gives keys at once and does not echo them. In a background job it gives none."""

    def __init__(self) -> None:
        self._terminal = Terminal()
        self._pressed: dict[str, float] = {}

    @staticmethod
    def exists() -> bool:
        """Whether standard input is a terminal."""
        return bool(sys.stdin and sys.stdin.isatty())

    @property
    def in_foreground(self) -> bool:
        return self._terminal.is_ours()

    def __enter__(self) -> Self:
        self.poll()
        return self

    def __exit__(self, *exception: object) -> None:
        self._terminal.restore()

    def poll(self) -> list[str]:
        """The keys typed since the last call. Space and Escape let go of all others."""
        typed = self._terminal.read() if self.in_foreground else ""
        keys = [_NAMES[key] for key in _KEY.findall(typed) if key in _NAMES]
        for key in keys:
            self._pressed = {} if key in ("Space", "Escape") else self._pressed | {key: time.monotonic()}
        return keys

    def held(self) -> Input:
        return Input(keys=[key for key, at in self._pressed.items() if time.monotonic() < at + HOLD][:64])


def key_help(descriptor: Descriptor) -> str:
    typed = {name: key for key, name in _NAMES.items() if key.isprintable()}
    lines = []
    for channel in descriptor.action_channels:
        bindings = sorted((b for b in descriptor.keys if b.channel == channel.id), key=lambda b: -b.value)
        if bindings:
            lines.append(f"  {' / '.join(typed.get(b.key, b.key) for b in bindings):<8}{channel.id}")
    return "\n".join(lines)
