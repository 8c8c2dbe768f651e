"""Windows at any place, size and angle, in one image or many."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _kernels
from .._core.memory import allocate
from .._core.types import Array, Shape

#: Points are complex, ``column + 1j * row``, and the image's corner is 0. ``along`` leads from one
#: of the window's pixels to the next on its right, so it holds both size and angle.
PLACE = np.dtype([("center", "c16"), ("along", "c16"), ("score", "f8"), ("image", "i8")])
#: The kernel counts an image's pixels in 32 bits, and float32 must tell neighbors apart.
_MOST_PIXELS, _LONGEST_SIDE = 2**30, 2**20


def places_at(center: Any, along: Any, score: Any = 0, image: Any = 0) -> Array:
    places = np.empty(len(center), PLACE)
    places["center"], places["along"] = center, along
    places["score"], places["image"] = score, image
    return places


def moved(places: Array, moves: Array, window: Shape) -> Array:
    """A move is a shift in windows and the logarithm of a factor for ``along``, both complex."""
    result = places.copy()
    result["center"] += places["along"] * moves[:, 0] * max(window)
    result["along"] *= np.exp(moves[:, 1])
    return result


def moves_between(places: Array, goals: Array, window: Shape) -> Array:
    shifts = (goals["center"] - places["center"]) / places["along"] / max(window)
    return np.column_stack([shifts, np.log(goals["along"] / places["along"])])


def distinct(places: Array, window: Shape, reach: float) -> Array:
    """The best first, without those that lie within ``reach`` windows of a better one."""
    ordered, kept = places[np.argsort(-places["score"], kind="stable")], np.empty(len(places), "u1")
    _kernels.active.suppress(ordered, *window, reach, kept)
    result: Array = ordered[kept.view(bool)]
    return result


class Octaves:
    """Images of bytes, each also at half its size, a quarter and so on, to cut patches from."""

    def __init__(self, images: Sequence[Array]) -> None:
        self.shapes = [image.shape for image in images]
        ladders = [_halvings(*shape) for shape in self.shapes]
        sides = [shape for ladder in ladders for shape in ladder]
        starts = [0, *itertools.accumulate(height * width for height, width in sides)]
        self._firsts = np.array([0, *itertools.accumulate(map(len, ladders))], np.int64)
        self._planes = np.column_stack([starts[:-1], sides]).astype(np.int64)
        self._pixels = allocate((starts[-1],), np.uint8, "The halved images")
        for image, first, ladder in zip(images, self._firsts.tolist(), ladders, strict=False):
            planes = [
                self._pixels[starts[at] : starts[at + 1]].reshape(shape)
                for at, shape in enumerate(ladder, first)
            ]
            planes[0][...] = image
            for larger, smaller in itertools.pairwise(planes):
                _kernels.active.halve(larger, smaller)

    def put(self, places: Array, zoom: float, out: Array) -> None:
        """Fill ``out`` with a patch for each place, side by side. The image's edge is repeated.

        A patch's pixels are ``zoom`` times as large as the window's.
        """
        _kernels.active.cut_patches(self._pixels, self._planes, self._firsts, places, zoom, out)

    def cut(self, places: Array, zoom: float, shape: Shape) -> Array:
        out = np.empty((shape[0], len(places) * shape[1]), np.uint8)
        self.put(np.ascontiguousarray(places), zoom, out)
        return out


def _halvings(height: int, width: int) -> list[Shape]:
    """Bilinear sampling needs two pixels each way, which one row or column is repeated to fill."""
    if height * width > _MOST_PIXELS or max(height, width) > _LONGEST_SIDE:
        raise ValueError(f"An image of {height}×{width} pixels is too large to search. Shrink it.")
    height, width = max(height, 2), max(width, 2)
    count = max(min(height, width).bit_length() - 3, 1)
    return [(height >> octave, width >> octave) for octave in range(count)]
