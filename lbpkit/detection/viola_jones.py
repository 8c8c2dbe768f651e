"""Finding faces with OpenCV's Viola-Jones cascade."""

import queue
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from .._core.types import Array
from ..files.opencv import opencv
from ..filters.scaling import stretched_to_bytes

_CASCADE = "haarcascade_frontalface_default.xml"
_CASCADE_SIDE = 24

# A cascade takes milliseconds to load and serves one thread at a time.
_idle_cascades: "queue.SimpleQueue[Any]" = queue.SimpleQueue()


def _opencv() -> Any:
    cv2 = opencv("The Viola-Jones detector")
    if not hasattr(cv2, "CascadeClassifier"):
        raise ImportError(
            f"OpenCV {cv2.__version__} has no Viola-Jones detector in this flavor. Uninstall it, "
            "then run `pip install opencv-contrib-python-headless` or "
            "`pip install 'opencv-python-headless>=4.8,<5'`."
        )
    return cv2


@contextmanager
def _cascade(cv2: Any) -> Iterator[Any]:
    try:
        cascade = _idle_cascades.get_nowait()
    except queue.Empty:
        path = Path(cv2.data.haarcascades if hasattr(cv2, "data") else "", _CASCADE)
        if not (hasattr(cv2, "data") and path.is_file()):
            raise ImportError(
                f"This OpenCV comes without {_CASCADE}. Replace it with "
                "`pip install 'opencv-python-headless>=4.8,<5'`."
            ) from None
        # On Windows, OpenCV cannot open a path with accents.
        text = path.read_text("utf-8", "replace")
        cascade = cv2.CascadeClassifier()
        with suppress(cv2.error, SystemError):  # its constructors raise the latter
            storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            cascade.read(storage.getFirstTopLevelNode())
        if cascade.empty():
            raise OSError(f"OpenCV cannot load {path}. Install OpenCV again.") from None
    try:
        yield cascade
    finally:
        _idle_cascades.put(cascade)


def detect(pixels: Array, min_size: int | None, neighbors: int) -> Array:
    least = min_size or max(min(pixels.shape) // 20, _CASCADE_SIDE)
    cv2 = _opencv()
    if min(pixels.shape) < max(least, _CASCADE_SIDE):
        return np.empty((0, 4), np.int64)
    gray = stretched_to_bytes(pixels)
    # The cascade shrinks the image itself, but from full size for every scale.
    shrink = max(least // (2 * _CASCADE_SIDE), 1)
    if shrink > 1:
        height, width = (side // shrink for side in gray.shape)
        whole = gray[: height * shrink, : width * shrink]
        gray = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    with _cascade(cv2) as cascade:
        found = cascade.detectMultiScale(gray, 1.1, neighbors, minSize=(least // shrink,) * 2)
    boxes = np.array(found, np.int64).reshape(-1, 4)[:, [1, 0, 3, 2]] * shrink
    boxes[:, 2:] = np.minimum(boxes[:, 2:], pixels.shape - boxes[:, :2])
    # OpenCV's order depends on its threads.
    return boxes[np.lexsort((boxes[:, 1], boxes[:, 0], -boxes[:, 2] * boxes[:, 3]))]
