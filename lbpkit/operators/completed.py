"""Completed local binary patterns."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from .. import _kernels
from .._core.dtypes import as_thresholds, kernel_pixels, narrowest
from .._core.memory import contiguous
from .._core.parameters import check_number
from .._core.stacks import Bands, Stack
from .._core.types import Array, Radius, Shape
from ..filters.separable import gaussian, smooth_levels
from .base import RingOperator
from .scales import ranges


class _Plan(NamedTuple):
    """What whole images decide about the arithmetic of their parts."""

    ends: Array
    #: For each image, whether its neighbors are weighed in integers.
    in_integers: Array

    def image(self, index: int) -> "_Plan":
        return _Plan(self.ends[:, [index]], self.in_integers[[index]])


def _has_no_fractions(band: Stack, rows: slice) -> Array:
    """Unlike `is_whole`, it allows for no rounding."""
    return np.asarray((np.rint(band.pixels) == band.pixels).all(axis=(1, 2)))


@dataclass(eq=False, repr=False)
class CompletedLBP(RingOperator):
    """The completed LBP (Guo et al., 2010): sign, magnitude and center in one joint label.

    The sign code is :func:`lbp`. The magnitude code has a bit for each neighbor that differs from
    the center by at least the image's mean such difference. The center bit says whether the pixel
    is at least the image's mean. With n labels in ``mapping``, the joint label is
    ``(center * n + magnitude) * n + sign``. The image is reflected at its border.

    Parameters
    ----------
    $points $radius $mapping
    smoothing : float or "auto", default="auto"
        The σ of a Gaussian applied first, so that a wide ring does not sample noise. ``"auto"`` is
        ``radius / 3`` above radius 1. With 0 this is the operator as published, except that Guo's
        code leaves the border out of the mean difference.
    $image_shape $n_jobs $verbose
    """

    points: int = 8
    radius: Radius = 1
    _: KW_ONLY
    mapping: str | None = "riu2"
    smoothing: float | str = "auto"
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def n_labels(self) -> int:
        count = 2 * super().n_labels ** 2
        if count > 2**32:
            raise ValueError(f"{self!r} would have {count:,} labels. Use mapping='riu2' or 'u2'.")
        return count

    def _sigma(self) -> float:
        if isinstance(self.smoothing, str) and self.smoothing == "auto":
            return float(np.max(self.radius)) / 3 if self._ring.reach > 1 else 0
        return check_number("smoothing", self.smoothing, 0, 400)

    def _filter_reach(self) -> int:
        return gaussian(sigma).reach if (sigma := self._sigma()) else 0

    def _plan(self, bands: Bands) -> _Plan:
        # Integer weights are quicker. After smoothing, they err far less than its rounding, unless
        # the ring is tiny. Without it, they serve for bytes of any dtype where they equal float32.
        ends, smooths = ranges(bands), self._sigma() > 0
        suits = self.mapping in _kernels.MAPPINGS and np.min(self.radius) >= 0.5
        suits = suits and (smooths or self._ring.has_fine_integers)
        whole = np.full(ends.shape[1], suits)
        if not smooths and bands.dtype != np.uint8:
            whole &= (ends.clip(0, 255).round() == ends).all(axis=0)
            if bands.dtype.kind == "f" and whole.any():
                whole &= bands.map(_has_no_fractions).all(axis=0)
        return _Plan(ends, whole)

    def _prepared(self, stack: Stack, plan: _Plan, n_jobs: int | None) -> Array:
        """The pixels to compare. Their type and scale follow the whole image's range."""
        ends = plan.ends
        if sigma := self._sigma():
            # Sixteen bits keep a ramp's ties, which float32's rounding would break.
            return smooth_levels(stack.pixels, ends, sigma, n_jobs)
        if plan.in_integers.all():
            return contiguous(stack.pixels, np.uint8)
        pixels = kernel_pixels(stack.pixels, (ends[0].min(), ends[1].max()))
        if pixels.dtype.kind == "f":
            # Magnitudes are float32. A power of two brings them into its range and changes no bit.
            exponents = np.frexp(np.abs(ends).max(axis=0))[1]
            if np.abs(exponents).max() > 40:
                pixels = np.ldexp(pixels, -exponents[:, np.newaxis, np.newaxis])
        return pixels

    def _sums(
        self, prepared: Array, plan: _Plan, mask: Array | None, rows: slice, n_jobs: int | None
    ) -> Array:
        """``(3, n)``: the magnitudes, levels and number of the pixels that count."""
        counted = None if mask is None else ~self.spread_mask(mask)

        def add_up(values: Array) -> Array:
            values = values[:, rows] if counted is None else values[:, rows] * counted[:, rows]
            totals = np.empty(len(values))
            _kernels.active.add_up(kernel_pixels(values).reshape(len(values), -1), totals)
            return totals

        if plan.in_integers.all():
            magnitudes = self._ring.row_magnitudes(prepared, counted, n_jobs)[:, rows].sum(axis=1)
        else:
            magnitudes = add_up(self._ring.statistic(Stack(prepared), "magnitude", n_jobs))
        counts = prepared[0, rows].size if counted is None else counted[:, rows].sum(axis=(1, 2))
        return np.array([magnitudes, add_up(prepared), np.full(len(prepared), counts)])

    def measure(self, bands: Bands) -> tuple[_Plan, Array]:
        plans = self._plan(bands)

        def add_up(band: Stack, rows: slice) -> Array:
            sums = []
            for at in range(len(band.pixels)):
                image, plan = band.image(at), plans.image(at)
                sums.append(self._sums(self._prepared(image, plan, 1), plan, image.mask, rows, 1))
            return np.hstack(sums)

        return plans, bands.map(add_up, self.reach).sum(axis=0)

    def _measure_whole(self, stack: Stack, n_jobs: int | None) -> tuple[_Plan, None]:
        # `label_stack` can take the sums itself, so that the images are smoothed only once.
        return self._plan(Bands.of_stack(stack, n_jobs)), None

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        plans, sums = statistics
        if plans.in_integers.all() or not plans.in_integers.any():
            return self._labels(stack, plans, sums, n_jobs)
        parts = [
            (stack.image(at), plans.image(at), None if sums is None else sums[:, [at]])
            for at in range(len(stack.pixels))
        ]
        return np.concatenate([self._labels(*part, n_jobs) for part in parts])

    def _labels(self, stack: Stack, plan: _Plan, sums: Array | None, n_jobs: int | None) -> Array:
        ring, dtype = self._ring, narrowest(self.n_labels)
        prepared = self._prepared(stack, plan, n_jobs)
        if sums is None:
            sums = self._sums(prepared, plan, stack.mask, slice(None), n_jobs)
        means = sums[:2] / np.maximum(sums[2], 1)
        # The allowances keep rounding from deciding a value that equals the mean.
        thresholds = means[0] * (1 - 1e-6)
        levels = as_thresholds(means[1] - 1e-13 * np.abs(means[1]), prepared.dtype)
        if plan.in_integers.all():
            return ring.completed(prepared, thresholds, levels, self.mapping, n_jobs)

        magnitudes = ring.magnitudes(prepared, thresholds, self.mapping, n_jobs)
        labels: Array = (prepared >= levels[:, np.newaxis, np.newaxis]).astype(dtype)
        for codes in (magnitudes, ring.signs(prepared, self.mapping, n_jobs)):
            labels *= dtype.type(math.isqrt(self.n_labels // 2))
            labels += codes
        return labels
