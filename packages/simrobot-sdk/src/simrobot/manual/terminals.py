"""Reads what is typed at once and without echo, from a POSIX terminal or a Windows console."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

if sys.platform == "win32":
    import msvcrt

    _ARROWS = {b"H": "\x1b[A", b"P": "\x1b[B", b"M": "\x1b[C", b"K": "\x1b[D"}  # as a POSIX terminal sends them

    class Terminal:
        def is_ours(self) -> bool:
            """Windows has no background jobs."""
            return True

        def read(self) -> str:
            typed = ""
            while msvcrt.kbhit():
                key = msvcrt.getch()
                if key in b"\x00\xe0" and msvcrt.kbhit():  # A key with no letter comes as two bytes.
                    typed += _ARROWS.get(msvcrt.getch(), "")
                else:
                    typed += key.decode("ascii", errors="ignore")
            return typed

        def restore(self) -> None:
            """Reading changed no setting."""

else:
    import select
    import termios
    import tty

    class Terminal:
        def __init__(self) -> None:
            self._fd = sys.stdin.fileno()
            self._settings: list[int | list[bytes | int]] | None = None

        def is_ours(self) -> bool:
            """False in a background job, which would be stopped if it touched its terminal."""
            try:
                return os.tcgetpgrp(self._fd) == os.getpgrp()
            except OSError:
                return os.isatty(self._fd)  # not this process's controlling terminal, so job control does not apply

        def read(self) -> str:
            """What was typed since the last call. The first call turns the echo off."""
            settings = termios.tcgetattr(self._fd)
            # After Ctrl-Z and `fg`, the shell leaves the terminal reading whole lines again.
            if self._settings is None or settings[tty.LFLAG] & termios.ICANON:
                self._settings = self._settings or settings
                tty.setcbreak(self._fd, termios.TCSANOW)
            if not select.select([self._fd], [], [], 0)[0]:
                return ""
            return os.read(self._fd, 4096).decode(errors="ignore")

        def restore(self) -> None:
            with suppress(termios.error):  # the terminal may have been closed
                if self._settings and self.is_ours():
                    termios.tcsetattr(self._fd, termios.TCSAFLUSH, self._settings)
