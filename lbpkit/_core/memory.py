"""Refuses output that cannot fit, before any work is spent on it."""

import math
import os

import numpy as np
from numpy.typing import DTypeLike

from .types import Array

# Some systems grant any allocation and kill the process when it is filled.
PHYSICAL_MEMORY = (
    os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 2**62
)
_CACHE_LINE = 64


def in_units(size: float) -> str:
    power = min(int(math.log(max(size, 1), 1024)), 6)
    return f"{size / 1024**power:,.1f} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB')[power]}"


def _refusal(shape: tuple[int, ...], dtype: DTypeLike, what: str) -> ValueError:
    size = in_units(math.prod(shape) * np.dtype(dtype).itemsize)
    return ValueError(
        f"{what} of shape {shape} would need {size}, more memory than there is. Ask for less at a "
        "time: fewer or smaller images, a larger stride, or predict_map."
    )


def allocate(shape: tuple[int, ...], dtype: DTypeLike, what: str) -> Array:
    """`numpy.empty`, or a refusal that gives the size."""
    count = math.prod(shape)
    if count > 2**20 and count * np.dtype(dtype).itemsize > PHYSICAL_MEMORY:
        raise _refusal(shape, dtype, what)
    try:
        return np.empty(shape, dtype)
    except MemoryError:
        raise _refusal(shape, dtype, what) from None


def allocate_aligned(shape: tuple[int, ...], dtype: DTypeLike, what: str) -> Array:
    """`allocate`, from the start of a cache line, so that rows which are read apart span fewer."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    try:
        memory = allocate((size + _CACHE_LINE,), np.uint8, what)
    except ValueError:
        raise _refusal(shape, dtype, what) from None
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def contiguous(array: Array, dtype: DTypeLike) -> Array:
    """The array as a kernel can read it: itself if possible, or else a copy."""
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    copy = allocate(array.shape, dtype, "A working copy")
    copy[...] = array
    return copy
