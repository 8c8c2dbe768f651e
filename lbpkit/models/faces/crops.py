"""From a crop of any size and dtype to a *face*, the form in which galleries keep it."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from ..._core.types import Array
from ...filters.scaling import scaled_to_one
from ...preprocessing.geometry import resize

#: A face is SIDE × SIDE bytes that hold the square root of its brightness.
SIDE = 96
SHAPE = SIDE, SIDE

_LONGEST_CACHED = 256


def to_faces(pixels: Array) -> Array:
    """The faces of a checked stack of crops."""
    values = scaled_to_one(pixels)
    values -= np.minimum(values.min(axis=(1, 2), keepdims=True), 0)
    if max(values.shape[1:]) > _LONGEST_CACHED:
        return from_brightness(resize(values, SHAPE))
    down, across = map(_lanczos, values.shape[1:])
    return from_brightness(np.array([(across @ (down @ image).T).T for image in values]))


@lru_cache(maxsize=_LONGEST_CACHED)
def _lanczos(side: int) -> Any:
    """`resize` along one axis as a matrix, which is several times faster once it is known."""
    return sparse.csr_array(resize(np.eye(side, dtype=np.float32)[np.newaxis], (SIDE, side))[0])


def from_brightness(values: Array) -> Array:
    """Square roots spend the 256 levels where the shadows need them."""
    faces: Array = np.rint(255 * np.sqrt(scaled_to_one(np.maximum(values, 0)))).astype(np.uint8)
    return faces


def to_brightness(faces: Array) -> Array:
    """From 0 to 1."""
    values: Array = np.square(faces / np.float32(255))
    return values
