"""All sizes of an image in one plane, so that one call labels or scans them all."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import _kernels
from .._core.memory import allocate
from .._core.types import Array, Shape
from .places import Octaves, places_at

#: The dense stages see each window at half its size.
ZOOM = 2
#: From one size of the image to the next.
STEP = 2 ** (1 / 4)
BLOCK = _kernels.CONSTANTS["BYTE_LANES"]
#: How far a window may stick out of the image, as a share of its side.
_OVERHANG = 1 / 8


def reach_of(window: Shape) -> int:
    """No pixel that a dense stage reads lies further from the window's center, along an axis."""
    return math.ceil(max(window) / ZOOM * 2 / 3)


@dataclass(frozen=True, eq=False)
class Atlas:
    """Windows are numbered by the pixel at their center, row by row, below the `rim`."""

    shape: Shape
    #: So many spare rows above and below keep every read within the plane.
    rim: int
    #: For each size: its part of the plane, and the place of that part in the image.
    parts: list[tuple[slice, slice]]
    places: Array
    #: For each window: 0 if it is none, or else 1 more than the index of its size.
    owners: Array
    #: The middle of each part, as a point whose pixels' centers are whole.
    middles: Array

    def draw(self, octaves: Octaves, image: int) -> Array:
        plane, places = allocate(self.shape, np.uint8, "The image's sizes"), self.places.copy()
        plane.fill(0)
        places["image"] = image
        for at, part in enumerate(self.parts):
            octaves.put(places[at : at + 1], ZOOM, plane[part])
        return plane

    def locate(self, windows: Array, image: int) -> Array:
        sizes = self.owners[windows] - 1
        rows, columns = np.divmod(windows + self.rim * self.shape[1], self.shape[1])
        found: Array = self.places[sizes]
        found["center"] += ZOOM * found["along"] * (columns + 1j * rows - self.middles[sizes])
        found["image"] = image
        return found


def lay_out(shape: Shape, window: Shape, scale: float, turns: int = 0) -> Atlas | None:
    """For windows from ``scale`` times their own size up, or ``None`` if not one fits.

    They are turned clockwise by so many quarters.
    """
    center, shape = complex(*shape[::-1]) / 2, shape[::-1] if turns % 2 else shape
    margin, reach = math.ceil(max(window) * _OVERHANG / ZOOM), reach_of(window)
    insets = [margin + int(side / ZOOM * (0.5 - _OVERHANG)) for side in window]
    scales, sides = [], []
    while True:
        height, width = (round(side / scale / ZOOM) + 2 * margin for side in shape)
        if height <= 2 * insets[0] or width <= 2 * insets[1]:
            break
        scales.append(scale)
        sides.append((height, width))
        scale *= STEP
    if not sides:
        return None
    parts, (height, width) = _shelved(sides, reach)
    rim = reach + 1
    owners = allocate((math.ceil(height * width / BLOCK) * BLOCK,), np.uint8, "The image's sizes")
    owners.fill(0)
    grid = owners[: height * width].reshape(height, width)
    for number, part in enumerate(parts, 1):
        grid[part][insets[0] : -insets[0], insets[1] : -insets[1]] = number
    parts = [(slice(rows.start + rim, rows.stop + rim), columns) for rows, columns in parts]
    middles = [complex(x.start + x.stop - 1, y.start + y.stop - 1) / 2 for y, x in parts]
    places = places_at([center] * len(scales), np.multiply(scales, 1j**turns))
    total = math.ceil(len(owners) / width) + 2 * rim, width
    return Atlas(total, rim, parts, places, owners, np.array(middles))


#: The frames of a video share their layout.
remembered_layout = lru_cache(maxsize=8)(lay_out)


def _shelved(sides: list[Shape], least_width: int) -> tuple[list[tuple[slice, slice]], Shape]:
    """Each goes on the first shelf with room. The tallest come first, so all fit their shelves."""
    pitch = max(sides[0][1] + (sides[4][1] if len(sides) > 4 else 0), least_width)
    tops, filled, parts, bottom = list[int](), list[int](), [], 0
    for height, width in sides:
        shelf = next((at for at, used in enumerate(filled) if used + width <= pitch), len(tops))
        if shelf == len(tops):
            tops, filled, bottom = [*tops, bottom], [*filled, 0], bottom + height
        top, left = tops[shelf], filled[shelf]
        parts.append((slice(top, top + height), slice(left, left + width)))
        filled[shelf] += width
    return parts, (bottom, pitch)
