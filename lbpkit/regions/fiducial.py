"""Local maxima of a filter response."""

from typing import Any

import numpy as np

from .. import _kernels
from .._core.memory import allocate, contiguous
from .._core.parameters import check_odd
from .._core.pixels import as_array, check_layout, check_values, refuse_mask, split_mask
from .._core.types import Array


def fiducial_points(response: Any, window: int = 25) -> Array:
    """Find the pixels that exceed the response's mean and are the maximum of their window.

    The window is a square around the pixel, clipped at the border. A pixel with an equal one
    earlier in its window, in row-major order, does not count, so a plateau gives one point.

    Parameters
    ----------
    response : 2-D array
        Such as one filter's result.
    window : odd int, default=25
        The side of the square.

    Returns
    -------
    int64 array of shape (n, 2)
        The points, as ``(row, column)``, in row-major order.

    Examples
    --------
    >>> from lbpkit import fiducial_points
    >>> fiducial_points([[0, 0, 0, 0, 0], [0, 5, 0, 0, 3]], window=3).tolist()
    [[1, 1], [1, 4]]
    """
    check_odd("window", window)
    array = as_array(response)
    check_layout(array.shape, array.dtype)
    values, mask = split_mask(array)
    refuse_mask(mask, "fiducial_points")
    narrow = values.itemsize <= (4 if values.dtype.kind == "f" else 2)
    if not narrow:
        check_values(values)
    stack = contiguous(values, np.float32 if narrow else np.float64)[np.newaxis]
    places = scan(stack, window, np.array([-np.inf]))
    return np.column_stack(np.divmod(np.sort(places), values.shape[1]))


def scan(responses: Array, window: int, floors: Array) -> Array:
    """The flat indices, in no set order, of each response's points that reach its floor."""
    count, height, width = responses.shape
    if width >= 2**30:
        raise ValueError(f"The response has {width:,} columns; the limit is 2**30 - 1.")
    side = min(int(window) // 2 + 1, max(height, width))
    places = allocate((count * -(-height // side) * -(-width // side),), np.int64, "The points")
    found = _kernels.active.scan_fiducial(responses, side, floors, places)
    if found < 0:  # the scan's own sum spares float32 a pass that looks for NaN
        check_values(responses)
        raise ValueError("The response's values are too large to add up. Rescale it.")
    return places[:found]
