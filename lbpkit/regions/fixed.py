"""Regions at fixed places."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .._core.parameters import check_integer, check_integers
from .._core.pixels import as_array, check_layout
from .._core.types import Array
from .base import Regions
from .layouts import BoxLayout, Layout, Window, WindowLayout, as_text, lattice


@lru_cache(maxsize=8)
def grid_layout(cells: tuple[int, ...], shape: tuple[int, ...]) -> Layout:
    """Cells that tile an image or a volume."""
    if np.greater(cells, shape).any():
        raise ValueError(
            f"An image of {as_text(shape)} pixels is too small for a grid of {as_text(cells)} "
            "cells. Resize it or use fewer cells."
        )
    borders = [np.arange(n + 1) * side // n for n, side in zip(cells, shape, strict=True)]
    return BoxLayout(shape, lattice([at[:-1] for at in borders], [*map(np.diff, borders)]), cells)


def _shape_of(image: Any) -> tuple[int, ...]:
    pixels = as_array(image)
    check_layout(pixels.shape, pixels.dtype, color=True, channel_axis=-1)
    return pixels.shape[:2]


@dataclass(eq=False, repr=False)
class Grid(Regions):
    """Cells that tile the image, with borders at ``i * height // rows`` and likewise across.

    Parameters
    ----------
    rows, columns : int, default=8
        An image needs at least as many pixels as cells in each direction.
    frames : int, default=1
        In a volume, how many cells there are along the first axis.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import Grid
    >>> Grid(1, 2).boxes(np.zeros((4, 5))).tolist()
    [[0, 0, 4, 2], [0, 2, 4, 3]]
    """

    rows: int = 8
    columns: int = 8
    _: KW_ONLY
    frames: int = 1

    def _settings(self) -> tuple[int, ...]:
        rows, columns = check_integer("rows", self.rows), check_integer("columns", self.columns)
        return check_integer("frames", self.frames), rows, columns

    @property
    def n_regions(self) -> int:
        return math.prod(self._settings())

    def fixed_layout(self, shape: tuple[int, ...]) -> Layout:
        cells = self._settings()
        if len(shape) == 2 and cells[0] > 1:
            raise ValueError(f"frames={cells[0]} is for volumes, but the image has shape {shape}.")
        return grid_layout(cells[-len(shape) :], shape)

    def boxes(self, image: Any) -> Array:
        return np.array(self.fixed_layout(_shape_of(image)).boxes)


@dataclass(eq=False, repr=False)
class Windows(Regions):
    """Every window, a stride apart, that lies wholly inside the image.

    Parameters
    ----------
    size : int or tuple of int, default=7
        The side of each window, or its ``(height, width)``; in a volume, ``(frames, height,
        width)``.
    stride : int or tuple of int, default=1
        The step from one window to the next, along every axis or along each.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import Windows
    >>> len(Windows(7).boxes(np.zeros((18, 45))))
    468
    """

    size: int | tuple[int, ...] = 7
    stride: int | tuple[int, ...] = 1

    def _settings(self, ndim: int | None = None) -> Window:
        ndim = ndim or max(2, min(3, np.size(self.size)), min(3, np.size(self.stride)))
        sizes, strides = (
            check_integers(name, (value,) * ndim if np.isscalar(value) else value, ndim)
            for name, value in (("size", self.size), ("stride", self.stride))
        )
        return Window(sizes, strides)

    def fixed_layout(self, shape: tuple[int, ...]) -> Layout:
        return WindowLayout(shape, self._settings(len(shape)))

    def boxes(self, image: Any) -> Array:
        return np.asarray(self.fixed_layout(_shape_of(image)).boxes)
