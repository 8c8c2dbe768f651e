"""Which sizes and turns of an image are searched, and what comes of it."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.parameters import check_flag, check_integer, check_number
from .._core.types import Array
from ..filters.scaling import stretched_to_bytes
from .boxes import boxes_of
from .finder import Finder, apart
from .places import Octaves

#: By default, so many of the smallest objects fit along the image's shorter side.
_MOST_ACROSS = 40
#: A lower score is doubtful.
CERTAIN = 2


class Search(NamedTuple):
    threshold: float
    min_size: int | None
    sideways: bool

    @classmethod
    def of(cls, threshold: Any, min_size: Any, sideways: Any) -> "Search":
        least = None if min_size is None else check_integer("min_size", min_size, 1, 2**30)
        level = check_number("threshold", threshold, -math.inf)
        return cls(level, least, check_flag("sideways", sideways))

    def __call__(self, finder: Finder, pixels: Array) -> tuple[Array, Array, Array]:
        """Boxes, the largest first, their scores and their angles."""
        octaves, side = Octaves([stretched_to_bytes(pixels)]), min(finder.window)
        usual = max(min(pixels.shape) / _MOST_ACROSS / side, 1)
        scale = max(self.min_size / side, 0.5) if self.min_size else usual
        places = finder(octaves, 0, scale)
        if self.sideways and not (places["score"] > max(self.threshold, CERTAIN)).any():
            # From twice the size, all three cost less than the first. Empty frames are common.
            scale = scale if self.min_size else max(scale, 2)
            turned = [finder(octaves, 0, scale, turns) for turns in (1, 2, 3)]
            places = apart(np.concatenate([places, *turned]), finder.window)
        places = places[places["score"] > self.threshold]
        places = places[np.rint(abs(places["along"]) * side) >= (self.min_size or 0)]
        boxes, angles = boxes_of(places, finder.window, pixels.shape)
        order = np.lexsort((boxes[:, 1], boxes[:, 0], -boxes[:, 2] * boxes[:, 3]))
        return boxes[order], places["score"][order], angles[order]
