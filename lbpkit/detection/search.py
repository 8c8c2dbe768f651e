"""Which sizes and turns of an image are searched, and what comes of it."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.parameters import check_flag, check_integer, check_number
from .._core.types import Array
from ..filters.scaling import spread_over_bytes
from .boxes import boxes_of
from .finder import Finder, apart
from .places import Octaves

#: By default, so many of the smallest objects fit along the image's shorter side.
_MOST_ACROSS = 40
#: A lower score is doubtful.
CERTAIN = 6
#: An object's size is known only roughly, so one of this share of ``min_size`` still counts.
_LEEWAY = 0.88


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
        octaves, side = Octaves([spread_over_bytes(pixels)]), min(finder.window)
        usual = max(min(pixels.shape) / _MOST_ACROSS / side, 1)
        scale = max(self.min_size / side, 0.5) if self.min_size else usual
        places = finder(octaves, 0, scale)
        if self.sideways:
            places = self._with_turns(finder, octaves, scale, places)
        places = places[places["score"] > self.threshold]
        places = places[abs(places["along"]) * side >= _LEEWAY * (self.min_size or 0)]
        boxes, angles = boxes_of(places, finder.window, pixels.shape)
        order = np.lexsort((boxes[:, 1], boxes[:, 0], -boxes[:, 2] * boxes[:, 3]))
        return boxes[order], places["score"][order], angles[order]

    def _with_turns(self, finder: Finder, octaves: Octaves, scale: float, upright: Array) -> Array:
        """Add what the other quarter turns show. Small objects cost most, so they need a reason."""

        def certain(places: Array) -> Array:
            sizes: Array = abs(places["along"][places["score"] > max(self.threshold, CERTAIN)])
            return sizes

        least = certain(upright).max(initial=scale if self.min_size else max(scale, 2))
        found = [upright, *(finder(octaves, 0, least, turns) for turns in (1, 2, 3))]
        for turns in 1, 2, 3:
            if least > scale and len(certain(found[turns])):
                found[turns] = finder(octaves, 0, scale, turns)
        # Where some turn shows a certain object, the doubtful ones of the others are false.
        shown = [places for places in found if len(certain(places))] or found
        return apart(np.concatenate(shown), finder.window)
