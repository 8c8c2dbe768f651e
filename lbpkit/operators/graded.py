"""Local binary patterns, graded by contrast and brightness."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .. import _kernels
from .._core.dtypes import kernel_pixels, narrowest
from .._core.memory import allocate, contiguous
from .._core.parameters import check_number
from .._core.stacks import Bands, Stack
from .._core.types import Array, Shape
from .base import Operator
from .mappings import count_labels
from .neighborhood import LARGEST_RADIUS, Neighborhood, neighborhood_of
from .scales import ends_of, ranges

N_GRADES = 4 * 3


@dataclass(eq=False, repr=False)
class GradedLBP(Operator):
    """The LBP of eight neighbors, joined with a grade of the pixel's contrast and of its level.

    It tells about as much as `CompletedLBP`, sooner for floats. The image is first rounded to
    8,192 levels between its darkest and brightest pixel. The contrast is the summed difference
    to the eight pixels nearest the ring, and its grade counts how many of 0.55, 0.95 and 1.6 times
    the image's mean contrast it exceeds. The level's grade counts how many of the image's mean
    ∓ 0.45 standard deviations it exceeds. With n labels in ``mapping``, the joint label is
    ``(3 * contrast + level) * n + pattern``. The image is reflected at its border.

    Parameters
    ----------
    radius : float, default=2
        The neighbors' distance in pixels, at least 1.
    $mapping
    $image_shape $n_jobs $verbose
    """

    radius: float = 2
    _: KW_ONLY
    mapping: str | None = "riu2"
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def points(self) -> int:
        """Eight."""
        return 8

    @property
    def n_labels(self) -> int:
        return N_GRADES * count_labels(self.points, self.mapping)

    @property
    def reach(self) -> int:
        return self._settings().reach

    def _settings(self) -> Neighborhood:
        radius = self.radius
        if not (type(radius) is int and 1 <= radius <= LARGEST_RADIUS):  # checks slow small images
            radius = check_number("radius", radius, 1, LARGEST_RADIUS)
        return neighborhood_of(self.points, radius, "circle", "reflect")

    def _planes(self, stack: Stack, ends: Array) -> tuple[Array, Array]:
        """The levels and the contrasts."""
        levels, contrasts = allocate((2, *stack.pixels.shape), np.uint16, "A working copy")
        sources = kernel_pixels(stack.pixels).reshape(len(levels), -1)
        _kernels.active.to_levels(
            sources, contiguous(ends, np.float64), levels.reshape(sources.shape)
        )
        far, near = (int(self.radius * share + 0.5) for share in (1, 0.5**0.5))
        _kernels.active.ring_contrasts(levels, far, near, contrasts)
        return levels, contrasts

    def _sums(self, planes: tuple[Array, Array], mask: Array | None, rows: slice) -> Array:
        """``(n, 4)``: the contrasts, levels, squared levels and number of the pixels that count."""
        levels, contrasts = (plane[:, rows] for plane in planes)
        sums = np.zeros((len(levels), 4), np.int64)
        sums[:, 3] = levels[0].size
        if mask is not None:
            counted = ~self.spread_mask(mask)[:, rows]
            levels, contrasts, sums[:, 3] = (
                levels * counted,
                contrasts * counted,
                counted.sum((1, 2)),
            )
        flat = (np.ascontiguousarray(each).reshape(len(sums), -1) for each in (levels, contrasts))
        _kernels.active.add_up_grades(next(flat), next(flat), sums)
        return sums

    def measure(self, bands: Bands) -> tuple[Array, Array]:
        ends = ranges(bands)

        def add_up(band: Stack, rows: slice) -> Array:
            return self._sums(self._planes(band, ends), band.mask, rows)

        return ends, bands.map(add_up, self.reach).sum(axis=0)

    def _measure_whole(self, stack: Stack, n_jobs: int | None) -> tuple[Array, None]:
        # `label_stack` can take the sums itself, so that the planes are made only once.
        return ends_of(stack), None

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        ring, n_labels, (ends, sums) = self._settings(), self.n_labels, statistics
        levels, contrasts = planes = self._planes(stack, ends)
        sums = self._sums(planes, stack.mask, slice(None)) if sums is None else sums
        bounds = np.array([_bounds(*each) for each in sums.tolist()], np.uint16)
        labels = allocate(levels.shape, narrowest(n_labels), "The labels")
        flat = len(labels), -1
        _kernels.active.join_grades(
            levels.reshape(flat),
            contrasts.reshape(flat),
            ring.signs(levels, self.mapping, n_jobs).reshape(flat),
            bounds,
            n_labels // N_GRADES,
            labels.reshape(flat),
        )
        return labels


def _bounds(contrasts: int, levels: int, squares: int, count: int) -> list[float]:
    count = max(count, 1)
    contrast, level = contrasts / count, levels / count
    spread = 0.45 * (squares * count - levels**2) ** 0.5 / count
    strong = min(1.6 * contrast, 65535)
    return [0.55 * contrast, 0.95 * contrast, strong, max(level - spread, 0), level + spread]
