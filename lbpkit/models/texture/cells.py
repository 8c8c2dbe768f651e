"""Images of cells, ``(rows, columns, ...)``, which tile an image of pixels."""

import numpy as np
from PIL import Image

from ..._core.types import Array
from ...filters.separable import gaussian
from ...regions.fixed import Grid


def grid_of(shape: tuple[int, ...], side: int) -> Grid:
    """Cells of about that many pixels across."""
    return Grid(max(shape[0] // side, 1), max(shape[1] // side, 1))


def averaged(cells: Array, sigma: float, known: Array | None = None) -> Array:
    """Under a Gaussian. If only some cells are ``known``, the others do not count."""
    if known is None:
        blurred: Array = gaussian(sigma).apply(cells)[0]
        return blurred
    weights = known.astype(np.float32).reshape(*known.shape, *[1] * (cells.ndim - 2))
    means: Array = averaged(cells * weights, sigma) / np.maximum(averaged(weights, sigma), 1e-12)
    return means


def enlarged(cells: Array, shape: tuple[int, ...]) -> Array:
    """A value for each pixel, by linear interpolation between the cells' centers."""
    plane = Image.fromarray(np.ascontiguousarray(cells, np.float32))
    return np.array(plane.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
