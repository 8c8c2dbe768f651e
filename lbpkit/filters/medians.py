"""Medians of squares, with a reflected border."""

from collections.abc import Iterator, Sequence

import numpy as np

from .. import _kernels
from .._core.dtypes import KERNEL_INTEGERS, narrowest
from .._core.memory import allocate
from .._core.parallel import in_chunks
from .._core.types import Array

#: The kernel counts a square's pixels in a byte.
LARGEST_SIDE = 15


def square_medians(image: Array, sides: Sequence[int], n_jobs: int | None = 1) -> Iterator[Array]:
    """An image of the same dtype for each odd side."""
    levels = None
    if image.dtype not in KERNEL_INTEGERS:  # a median's rank is the median of the ranks
        levels, ranks = np.unique(image, return_inverse=True)
        image = ranks.reshape(image.shape).astype(narrowest(len(levels)))
    bits = int(image.max()).bit_length()
    for side in sides:
        reach, spare = side // 2, _kernels.CONSTANTS["BYTE_LANES"] // image.itemsize
        padded = np.pad(image, [(reach, reach), (reach, reach + spare)], "reflect")
        out = allocate(image.shape, image.dtype, "The medians")
        rows = 2**30 // (side**2 * (bits + 1) * padded[0].nbytes)
        arguments = np.ascontiguousarray(padded), side, bits, out
        in_chunks(_kernels.active.square_medians, arguments, len(out), rows, n_jobs)
        yield out if levels is None else levels[out]
