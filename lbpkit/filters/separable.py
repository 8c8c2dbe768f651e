"""Filtering in float32, with a reflected border, by sums of separable filters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import _kernels
from .._core.dtypes import kernel_pixels
from .._core.memory import allocate, contiguous
from .._core.parallel import in_chunks
from .._core.types import Array


def widened(image: Array) -> Array:
    """An image as the kernel reads it: in float32, and at least one whole vector wide."""
    if (missing := _kernels.CONSTANTS["LANES"] - image.shape[1]) > 0:
        image = np.pad(image, [(0, 0), (0, missing)])
    return contiguous(image, np.float32)


@dataclass(frozen=True, eq=False)
class Filters:
    """Filters of one size, as weighted sums of terms that they may share."""

    #: (terms, 2, reach + 1): each term's vertical and horizontal factor, from the center outward.
    taps: Array
    #: (terms, 2): whether the factor is odd rather than even.
    odd: Array
    #: (filters, terms)
    mix: Array

    @property
    def reach(self) -> int:
        return int(self.taps.shape[2] - 1)

    def apply(self, image: Array, out: Array | None = None, n_jobs: int | None = 1) -> Array:
        """Correlate an image with each filter: ``(filters, *image.shape)``. Channels stay apart.

        If there is an ``out`` to give the true width, the image may already be `widened`.
        """
        if out is None:
            out = allocate((len(self.mix), *image.shape), np.float32, "The filter responses")
        n_channels, image = math.prod(image.shape[2:]), widened(image.reshape(len(image), -1))
        planes = out if out.ndim == 3 else out.reshape(*out.shape[:2], -1)
        arguments = image, self.taps, self.odd, self.mix, n_channels, planes
        rows = 2**28 // (self.taps.size * image.shape[1])
        in_chunks(_kernels.active.filter_image, arguments, len(image), rows, n_jobs)
        return out


def separate(kernels: Sequence[Array]) -> Filters:
    """Split square kernels of one odd size into separable terms, to float32's precision."""
    reach = len(kernels[0]) // 2
    terms: list[tuple[Array, tuple[int, int]]] = []
    weights = []
    for index, kernel in enumerate(kernels):
        least = 1e-7 * np.linalg.norm(kernel)
        for odd in ((0, 0), (0, 1), (1, 0), (1, 1)):
            part = kernel + (-1) ** odd[0] * kernel[::-1]
            part = (part + (-1) ** odd[1] * part[:, ::-1])[reach:, reach:] / 4
            columns, sizes, rows = np.linalg.svd(part)
            for rank in np.flatnonzero(sizes > least):
                factors = np.array([columns[:, rank], rows[rank]])
                weights.append((index, *_find_term(terms, factors, odd), sizes[rank]))
    if not terms:
        terms.append((np.zeros((2, reach + 1)), (0, 0)))
    mix = np.zeros((len(kernels), len(terms)), np.float32)
    for index, term, sign, size in weights:
        mix[index, term] += sign * size
    taps = np.array([factors for factors, _ in terms], np.float32)
    odds = np.array([odd for _, odd in terms], np.uint8)
    taps[odds == 1, 0] = 0
    order = odds[:, 0].argsort(kind="stable")  # the kernel takes terms of one kind three at a time
    return Filters(taps[order], odds[order], np.ascontiguousarray(mix[:, order]))


def _find_term(
    terms: list[tuple[Array, tuple[int, int]]], factors: Array, odd: tuple[int, int]
) -> tuple[int, float]:
    """The index and sign of a term, added unless it is there: mirror images share all theirs."""
    for index, (known, known_odd) in enumerate(terms):
        signs = np.sign((known * factors).sum(axis=1, keepdims=True))
        if known_odd == odd and np.abs(known * signs - factors).max() < 1e-8:
            return index, float(signs.prod())
    terms.append((factors, odd))
    return len(terms) - 1, 1.0


@lru_cache(maxsize=64)
def gaussian(sigma: float) -> Filters:
    """A Gaussian of unit sum, cut at three standard deviations."""
    half = np.exp(-0.5 * (np.arange(math.ceil(3 * sigma) + 1) / max(sigma, 0.01)) ** 2)
    half /= 2 * half.sum() - half[0]
    taps = np.array([[half, half]], np.float32)
    return Filters(taps, np.zeros((1, 2), np.uint8), np.ones((1, 1), np.float32))


def smooth(pixels: Array, sigma: float, n_jobs: int | None = 1) -> Array:
    """A stack ``(n, height, width)`` under a Gaussian, as float32."""
    out = allocate(pixels.shape, np.float32, "The smoothed images")
    for index, image in enumerate(pixels):
        gaussian(sigma).apply(image, out[index : index + 1], n_jobs)
    return out


def smooth_levels(pixels: Array, ends: Array, sigma: float, n_jobs: int | None = 1) -> Array:
    """`smooth` of the `unit_range` between each image's ``ends``, rounded to 16 bits."""
    out, taps = allocate(pixels.shape, np.uint16, "The smoothed images"), gaussian(sigma).taps[0, 0]
    arguments = kernel_pixels(pixels), contiguous(ends, np.float64), taps, out
    rows = max(2**27 // (len(taps) * (pixels.shape[2] + 64)), len(taps))
    in_chunks(_kernels.active.smooth_to_levels, arguments, len(out) * out.shape[1], rows, n_jobs)
    return out
