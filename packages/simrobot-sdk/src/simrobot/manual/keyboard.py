"""A terminal's keys, under the names that a browser gives them."""

from __future__ import annotations

import os
import re
import select
import string
import sys
import termios
import time
import tty
from contextlib import suppress
from typing import Self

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
    """While entered, standard input gives keys at once and does not echo them."""

    def __init__(self) -> None:
        self._fd = sys.stdin.fileno()
        self._pressed: dict[str, float] = {}

    @staticmethod
    def available() -> bool:
        """Whether there is a terminal to read. A background job that touched its terminal would be stopped."""
        if not (sys.stdin and sys.stdin.isatty()):
            return False
        try:
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        except OSError:
            return True  # not this process's controlling terminal, so job control does not apply

    def __enter__(self) -> Self:
        self._settings = termios.tcgetattr(self._fd)
        tty.setcbreak(self._fd, termios.TCSANOW)
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(termios.error):  # the terminal may have been closed
            if self.available():
                termios.tcsetattr(self._fd, termios.TCSAFLUSH, self._settings)

    def poll(self) -> list[str]:
        """The keys typed since the last call. Space and Escape let go of all others."""
        if not self.available():
            return []
        # After Ctrl-Z and `fg`, the shell leaves the terminal reading whole lines.
        if termios.tcgetattr(self._fd)[tty.LFLAG] & termios.ICANON:
            tty.setcbreak(self._fd, termios.TCSANOW)
        if not select.select([self._fd], [], [], 0)[0]:
            return []
        typed = os.read(self._fd, 4096).decode(errors="ignore")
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
