"""Small matrix products. Unlike BLAS's, they stay on the caller's thread."""

import numpy as np

from .. import _kernels
from .memory import contiguous
from .types import Array


def product(left: Array, right: Array, out: Array | None = None) -> Array:
    """``left @ right`` in float32."""
    out = np.empty((len(left), *right.shape[1:]), np.float32) if out is None else out
    kernel = _kernels.active.dot_rows if right.ndim == 1 else _kernels.active.multiply
    kernel(contiguous(left, np.float32), contiguous(right, np.float32), out)
    return out


def rows_times(rows: Array, others: Array) -> Array:
    """``rows @ others.T`` in float32, where one of the two has few rows."""
    if len(rows) > len(others):
        return np.array([product(rows, each) for each in others]).T
    return np.array([product(others, each) for each in rows])
