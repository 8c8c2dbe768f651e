"""Affine warps.

A *pose* is a 3×3 matrix from ``(row, column, 1)`` in the result to the same in the source, in
units that make each of the two run from -1 to 1.
"""

import math
from functools import lru_cache

import numpy as np

from .. import _kernels
from .._core.memory import allocate, contiguous
from .._core.types import Array

#: The kernel counts places in 32 bits, and float32 must tell neighbors apart.
_LONGEST_SIDE = 2**15


def pose_of(
    down: float = 0,
    right: float = 0,
    growth: float = 0,
    stretch: float = 0,
    turn: float = 0,
    shear: float = 0,
) -> Array:
    """``growth`` and the upward ``stretch`` are logarithms, and ``turn`` is in radians."""
    cosine, sine = math.cos(turn), math.sin(turn)
    tall, wide = math.exp(growth + stretch), math.exp(growth - stretch)
    upper = tall * (cosine - sine * shear), -tall * sine, down
    return np.array([upper, (wide * (sine + cosine * shear), wide * cosine, right), (0, 0, 1)])


@lru_cache(maxsize=64)
def _frames(source: tuple[int, ...], result: tuple[int, ...]) -> tuple[Array, Array]:
    """From a pose's units to the source's pixels, and from the result's pixels to those units."""
    if max(source) > _LONGEST_SIDE:
        raise ValueError(f"An image of shape {source} is too large to warp. Crop or resize it.")
    source_frame, result_frame = (
        np.array([[height, 0, height - 1], [0, width, width - 1], [0, 0, 2]]) / 2
        for height, width in (source, result)
    )
    return source_frame[:2], np.linalg.inv(result_frame)


def warp(image: Array, pose: Array, shape: tuple[int, ...]) -> Array:
    """Bilinear, with the edge repeated. Bytes stay bytes, and all else becomes float32."""
    outer, inner = _frames(image.shape, shape)
    if min(image.shape) < 2:
        image = np.pad(image, [(0, 1), (0, 1)], "edge")
    image = contiguous(image, np.uint8 if image.dtype == np.uint8 else np.float32)
    out = allocate(shape, image.dtype, "The warped image")
    _kernels.active.warp_image(image, outer.dot(pose).dot(inner).astype(np.float32), out)
    return out
