"""Local binary patterns, sorted into spots, lines and edges."""

from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any

import numpy as np

from .._core.stacks import Stack
from .._core.types import Array, Radius, Shape
from .base import RingOperator
from .mappings import look_up


@dataclass(eq=False, repr=False)
class EdgeLBP(RingOperator):
    """The LBP of eight neighbors in 19 labels: few enough for cells of a few pixels.

    A uniform pattern is sorted by how many neighbors are at least the center, and by where the
    middle of those lies, in eighths of a turn anticlockwise from east and rounded down.

    ======  ======  =========================================================
    Ones    Labels  Meaning
    ======  ======  =========================================================
    0, 1    0       A bright spot
    2       1–4     The end of a bright line; opposite directions are merged
    3–5     5–12    An edge
    6       13–16   The end of a dark line; opposite directions are merged
    7, 8    17      A dark spot, or a flat area
    any     18      A pattern that is not uniform
    ======  ======  =========================================================

    Parameters
    ----------
    $radius $border $image_shape $n_jobs $verbose
    """

    points, mapping, n_labels = 8, None, 19

    radius: Radius = 1
    _: KW_ONLY
    border: str = "reflect"
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def short_name(self) -> str:
        return super().short_name.removesuffix("_raw")

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        return look_up(self._ring.signs(stack.pixels, None, n_jobs), _labels(), n_jobs)


@cache
def _labels() -> Array:
    labels = np.full(256, 18, np.uint8)
    for ones, start in np.ndindex(9, 8):
        run, middle = (1 << ones) - 1 << start, (start + (ones - 1) // 2) % 8
        kinds = 0, 0, 1 + middle % 4, 5 + middle, 5 + middle, 5 + middle, 13 + middle % 4, 17, 17
        labels[(run | run >> 8) & 255] = kinds[ones]
    return labels
