"""The faces in a photo."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from .. import crop_faces
from .._core.stacks import Stack
from .._core.types import Array


def face_finder(
    cropped: bool, min_size: int | None = None
) -> Callable[[Path], tuple[list[Array], Array]]:
    """A function from a photo to its crops and boxes, largest first. It gives at least one."""
    if not cropped:
        # Loads OpenCV, or says that it is missing, before any work and any threads begin.
        crop_faces(np.zeros((32, 32), np.uint8), min_size=min_size)

    def find(photo: Path) -> tuple[list[Array], Array]:
        pixels = Stack.of_image(photo).masked()[0]
        if cropped:
            return [pixels], np.array([[0, 0, *pixels.shape]])
        crops, boxes = crop_faces(pixels, min_size=min_size)
        if not crops:
            raise ValueError("no face was found")
        return crops, boxes

    return find


def only_face(crops: list[Array], largest: bool) -> Array:
    if len(crops) > 1 and not largest:
        raise ValueError(f"it shows {len(crops)} faces; crop it to the right one, or add --largest")
    return crops[0]
