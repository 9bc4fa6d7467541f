"""MP4 files, through the ffmpeg that imageio-ffmpeg carries."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import imageio_ffmpeg

from simrobot.errors import SimRobotError
from simrobot.files import writing
from simrobot.protocol.frames import Image


@contextmanager
def write_video(path: Path, width: int, height: int, fps: float) -> Iterator[Callable[[Image], None]]:
    """Give a function that appends one RGB frame to an H.264 video. The sides must be even.

    The file appears whole when the block ends, and not at all if it raises. An existing file is refused.
    """
    if path.suffix.lower() != ".mp4":
        raise SimRobotError(f"A video is an MP4 file, and {path} is not named as one; end its name in .mp4.")
    with writing(path) as partial:
        source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {fps} -i -"
        encoding = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -movflags +faststart"
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-loglevel", "error", *source.split(), *encoding.split(), partial]
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)

        def append(image: Image) -> None:
            if image.shape != (height, width, 3):
                raise SimRobotError(f"A frame has the shape {image.shape}; this video takes {(height, width, 3)}.")
            assert ffmpeg.stdin
            with suppress(BrokenPipeError):  # ffmpeg's own message, below, says why it stopped.
                ffmpeg.stdin.write(image.tobytes())

        try:
            yield append
        finally:
            _, complaint = ffmpeg.communicate()
        if ffmpeg.returncode:
            raise SimRobotError(f"ffmpeg could not write {path}: {complaint.decode(errors='replace').strip()}")
