"""The frames of a video file, through OpenCV."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .opencv import opencv

_SUFFIXES = ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .webm .wmv"


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES.split() and not path.is_dir()


class Video:
    """Its frames come upright and gray, each with its number and its time in seconds."""

    def __init__(self, path: Path, interval: float = 0) -> None:
        self.path, self.interval = path, interval
        #: How many frames have been read, and how many the file says it has, or 0.
        self.n_read = self.n_claimed = 0

    def __iter__(self) -> Iterator[tuple[int, float, Any]]:
        cv2, due = opencv("Reading a video"), 0.0
        if not self.path.is_file():
            raise OSError("there is no such file")
        # FFmpeg would take a name such as "tcp:a.mp4" for an address.
        name = str(self.path.absolute())
        if name.encode(errors="ignore").decode() != name:
            raise OSError("OpenCV cannot open a name that is not valid Unicode; rename it")
        capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
        try:
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            self.n_claimed = int(max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0))
            for number in itertools.takewhile(lambda _: capture.grab(), itertools.count()):
                self.n_read, seconds = number + 1, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                if self.interval and seconds + 1e-6 < due:
                    continue
                is_decoded, frame = capture.retrieve()
                if is_decoded:
                    yield number, seconds, cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
                if self.interval:
                    due = (math.floor(seconds / self.interval + 1e-6) + 1) * self.interval
        finally:
            capture.release()
        if not self.n_read:
            raise OSError("it is no video that OpenCV can read, or it is damaged")
