"""Brings pixels into a range in which float32's rounding does no harm."""

import numpy as np

from .. import _kernels
from .._core.dtypes import kernel_pixels
from .._core.memory import allocate, contiguous
from .._core.types import Array


def unit_range(pixels: Array, ends: Array | None = None) -> Array:
    """Pixels moved and scaled to [0, 1], so that float32's rounding is relative to their range.

    ``ends``, ``(2, n)`` or ``(2, 1)``, gives the values of a stack's images that become 0 and 1; by
    default the least and the greatest of all.
    """
    if ends is None:
        ends = np.array([[pixels.min()], [pixels.max()]], np.float64)
    unit = allocate(pixels.shape, np.float32, "A float copy")
    sources, targets = (each.reshape(ends.shape[1], -1) for each in (kernel_pixels(pixels), unit))
    # Ends that arrived inside a message, as Dask's do, can start at any byte.
    _kernels.active.scale_to_unit(sources, contiguous(ends, np.float64), targets)
    return unit


def stretched_to_bytes(pixels: Array) -> Array:
    """Bytes as they are, and any other pixels spread from 0 to 255."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    stretched: Array = np.rint(unit_range(pixels) * 255).astype(np.uint8)
    return stretched


def spread_over_bytes(pixels: Array) -> Array:
    """As `stretched_to_bytes`, but a lamp or a stray value leaves the rest enough levels."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    sample = pixels[:: len(pixels) // 128 + 1, :: pixels.shape[1] // 128 + 1].astype(np.float64)
    knots = np.quantile(sample, np.linspace(0, 1, 41))
    knots[0], knots[-1] = pixels.min(), pixels.max()
    if knots[-5] - knots[4] >= (knots[-1] - knots[0]) / 8:
        return stretched_to_bytes(pixels)
    # Half of the levels go by rank. The rest keep a small object on a plain ground from flattening.
    knots = np.unique(knots)
    levels = np.linspace(0, 127.5, len(knots)) + 127.5 * (knots - knots[0]) / np.ptp(knots)
    spread: Array = np.rint(np.interp(pixels.astype(np.float64), knots, levels)).astype(np.uint8)
    return spread


def scaled_to_one(pixels: Array) -> Array:
    """A stack as float32, each image divided by its largest magnitude, so that none overflows."""
    values: Array = pixels.astype(np.float64 if pixels.itemsize > 4 else np.float32, order="C")
    largest = np.abs(values).max(axis=(1, 2), keepdims=True)
    values /= np.where(largest > 0, largest, 1)
    return values.astype(np.float32, copy=False)
