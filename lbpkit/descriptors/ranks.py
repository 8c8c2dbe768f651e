"""The ranks of the pixels in windows (Andreu et al., 2009)."""

from typing import Any

import numpy as np

from .. import _kernels
from .._core.docstrings import documented
from .._core.dtypes import as_small_integers, narrowest
from .._core.memory import allocate
from .._core.parallel import in_chunks
from .._core.parameters import check_choice, check_integer
from .._core.pixels import check_unmasked_image
from .._core.types import Array
from ..regions.layouts import Window, WindowLayout

LARGEST_SIZE = _kernels.CONSTANTS["LARGEST_WINDOW"]


def check_ranking(size: Any, stride: Any, ties: Any) -> tuple[int, int, bool]:
    dense = check_choice("ties", ties, ("min", "dense")) == "dense"
    return check_integer("size", size, 1, LARGEST_SIZE), check_integer("stride", stride), dense


def rank_windows(pixels: Array, size: int, stride: int, dense: bool, n_jobs: int | None) -> Array:
    """``(n, window rows, window columns, size²)`` ranks of a checked stack."""
    rows, columns = WindowLayout(pixels.shape[1:], Window((size,) * 2, (stride,) * 2)).arrangement
    shape = len(pixels), rows, columns, size**2
    out = allocate(shape, narrowest(size**2 + 1), "The ranking labels")
    pixels = as_small_integers(pixels, shift=True, scale=True)
    if stride == 1 and not dense:
        step = max(2**26 // (columns * size**2), 2 * size)
        in_chunks(_kernels.active.slide_ranks, (pixels, size, out), len(out) * rows, step, n_jobs)
        return out
    arguments = pixels, size, stride, dense, out
    windows = 128 * max(2**22 // (size**4 + 64), 1)
    in_chunks(_kernels.active.rank_windows, arguments, out.size // size**2, windows, n_jobs)
    return out


@documented
def ranking_labels(image: Any, size: int = 7, *, stride: int = 1, ties: str = "min") -> Array:
    """Replace the pixels of every window by their ranks within it, from 1 for the darkest.

    Parameters
    ----------
    $image $ranking

    Returns
    -------
    array of shape (window rows, window columns, size²)
        The ranks, in the narrowest unsigned type.

    Examples
    --------
    >>> from lbpkit import ranking_labels
    >>> ranking_labels([[6, 5, 2], [7, 6, 1], [9, 8, 7]], 3)[0, 0].tolist()
    [4, 3, 2, 6, 4, 1, 9, 8, 6]
    """
    pixels = check_unmasked_image(image, "ranking_labels")
    ranks: Array = rank_windows(pixels[np.newaxis], *check_ranking(size, stride, ties), 1)[0]
    return ranks
