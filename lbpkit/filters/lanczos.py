"""Three-lobed Lanczos resizing of bytes, with the results of Pillow's two passes."""

import math
from functools import lru_cache

import numpy as np

from .. import _kernels
from .._core.memory import allocate, contiguous
from .._core.parallel import in_chunks
from .._core.types import Array

_LOBES = 3
_UNIT = 2 ** _kernels.CONSTANTS["WEIGHT_BITS"]
_LANES = _kernels.CONSTANTS["LANES"]
_LONGEST_CACHED = 2**13
_WORK_AT_ONCE = 2**25


def _taps(given: int, wanted: int) -> tuple[Array, Array]:
    """For each result: its first pixel and how many it reads; and their weights."""
    scale = given / wanted
    stretch, centers = max(scale, 1), (np.arange(wanted) + 0.5) * scale
    firsts, stops = (
        (centers + sign * _LOBES * stretch + 0.5).astype(np.int64).clip(0, given)
        for sign in (-1, 1)
    )
    places = firsts[:, np.newaxis] + np.arange((stops - firsts).max())
    distances = (places - centers[:, np.newaxis] + 0.5) * (1 / stretch)
    is_read = (places < stops[:, np.newaxis]) & (distances >= -_LOBES) & (distances < _LOBES)
    weights = np.sinc(distances) * np.sinc(distances / _LOBES) * is_read
    weights /= weights.cumsum(axis=1)[:, -1:]
    rounded = (weights * _UNIT + np.copysign(0.5, weights)).astype(np.int32)
    return np.column_stack([firsts, stops - firsts]), rounded


_remembered = lru_cache(maxsize=256)(_taps)


def _pass(image: Array, axis: int, out: Array) -> Array:
    given, wanted = image.shape[axis], out.shape[axis]
    taps = (_remembered if max(given, wanted) <= _LONGEST_CACHED else _taps)(given, wanted)
    kernel = _kernels.active.resample_across if axis else _kernels.active.resample_down
    rows = _LANES * math.ceil(_WORK_AT_ONCE * len(out) / max(image.size, out.size) / _LANES)
    in_chunks(kernel, (image, *taps, out), len(out), rows)
    return out


def resize_bytes(image: Array, out: Array) -> None:
    """Fill ``out``, which is contiguous."""
    image, (height, width) = contiguous(image, np.uint8), out.shape
    if len(image) * width > 4 * max(image.size, out.size):  # going across first would swell it
        resize_bytes(image, shorter := np.empty((height, image.shape[1]), np.uint8))
        image = shorter
    if image.shape[1] != width:
        image = _pass(image, 1, allocate((len(image), width), np.uint8, "A resized image"))
    if len(image) == height:
        out[...] = image
    elif width >= _LANES:
        _pass(image, 0, out)
    else:  # too narrow for a vector, so its columns take the lanes
        out[...] = _pass(image.T.copy(), 1, np.empty((width, height), np.uint8)).T
