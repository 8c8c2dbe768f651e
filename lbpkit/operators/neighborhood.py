"""Where a pixel's neighbors lie, and the way in to the kernels that sample them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .. import _kernels
from .._core.dtypes import as_small_integers, kernel_pixels, narrowest
from .._core.immutable import derived
from .._core.memory import allocate, contiguous, in_units
from .._core.parallel import in_chunks
from .._core.parameters import check_axes, check_choice, check_integer, check_number
from .._core.stacks import Stack
from .._core.types import Array
from .mappings import check_mapping, count_labels, label_type, map_codes
from .weights import BYTE_RANGE, integer_weights

LARGEST_RADIUS = 1024

_SQUARE = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))
_SAMPLES_PER_CHUNK = 2**26
#: Columns of `Neighborhood.taps`, whose rows the kernels read as a `Tap`.
_WEIGHTS, _DRIFT, _SAFE_RANGE, _INTEGERS = slice(4, 8), 8, 9, slice(10, 14)

Kernel = Callable[..., None]
Options = tuple[object, ...]


@dataclass(frozen=True, eq=False)
class Neighborhood:
    """Neighbors in images or in volumes. Its methods take and give those, or stacks of them."""

    points: int
    reach: int
    reflect: bool
    #: A row for each neighbor: the frame, row and column at which its square starts, the axis that
    #: the square does not span, four bilinear weights, and `integer_weights`.
    taps: Array
    #: Whether any lies in another frame. Only `signs` and `spread` can reach there.
    in_volume: bool

    @classmethod
    def at(cls, offsets: Array, reflect: bool = True) -> "Neighborhood":
        """Neighbors at ``(frame, row, column)`` offsets, of which each has one that is zero."""
        offsets = np.where(np.abs(offsets - np.rint(offsets)) <= 1e-9, np.rint(offsets), offsets)
        corners, normals = np.floor(offsets), (offsets == 0).argmax(axis=1)
        down, right = (offsets - corners)[np.arange(3) != normals[:, np.newaxis]].reshape(-1, 2).T
        weights = np.column_stack(
            [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
        )
        taps = np.column_stack([corners, normals, weights, [*map(integer_weights, weights)]])
        return cls(len(taps), math.ceil(np.abs(offsets).max()), reflect, taps, bool(normals.any()))

    def signs(
        self,
        pixels: Array,
        mapping: str | None = None,
        n_jobs: int | None = 1,
        offset: float = 0,
        polarity: int = 1,
    ) -> Array:
        """The mapped code of a bit for each ``polarity * (neighbor - center) >= offset``."""
        if pixels.dtype.kind != "u":
            scale = offset == 0 and pixels.dtype == np.float64 and self.tolerates_rescaling
            pixels = as_small_integers(pixels, shift=self.reflect and offset % 1 == 0, scale=scale)
        options = polarity, offset, False
        return self._mapped(_kernels.active.sign_codes, pixels, options, mapping, n_jobs)

    def put_signs(self, pixels: Array, mapping: str | None, out: Array, n_jobs: int | None) -> None:
        """Fill ``out`` with `signs`. The kernels must have the pixels' type and the mapping."""
        self._fill(_kernels.active.sign_codes, pixels, (1, 0, False, mapping), out, n_jobs)

    def opposites(self, pixels: Array, threshold: float, n_jobs: int | None) -> Array:
        """A bit for each neighbor of the first half that exceeds its opposite by ``threshold``."""
        dtype = label_type(self.points // 2, None)
        options = 1, threshold, True, None  # polarity, offset, opposed, mapping
        return self._scan(_kernels.active.sign_codes, pixels, options, dtype, n_jobs)

    def put_opposites(self, pixels: Array, out: Array) -> None:
        """Fill ``out`` with `opposites` at a threshold of 0. The kernels must have the type."""
        self._fill(_kernels.active.sign_codes, pixels, (1, 0, True, None), out, 1)

    def magnitudes(
        self, pixels: Array, thresholds: Array, mapping: str | None, n_jobs: int | None
    ) -> Array:
        """A bit for each neighbor that differs from the center by its image's threshold or more."""
        options = (thresholds.astype(np.float32),)
        return self._mapped(_kernels.active.magnitude_codes, pixels, options, mapping, n_jobs)

    def completed(
        self, pixels: Array, thresholds: Array, levels: Array, mapping: Any, n_jobs: int | None
    ) -> Array:
        """The labels of `CompletedLBP` in one pass over uint8 or uint16, with integer weights."""
        n_codes = count_labels(self.points, mapping)
        options = thresholds.astype(np.float32), levels.astype(np.uint16), mapping, n_codes
        dtype = narrowest(2 * n_codes**2)
        return self._scan(_kernels.active.completed_labels, pixels, options, dtype, n_jobs)

    def row_magnitudes(self, pixels: Array, counted: Array | None, n_jobs: int | None) -> Array:
        """For a stack of uint8 or uint16, each row's sum of the counted pixels' "magnitude"."""
        totals = np.zeros(pixels.shape[:2])
        kept = None if counted is None else contiguous(counted.view(np.uint8), np.uint8)
        self._fill(_kernels.active.add_up_magnitudes, pixels, (kept,), totals, n_jobs)
        return totals

    @derived
    def has_fine_integers(self) -> bool:
        """Whether the integer weights are as close to the true ones as float32 would be."""
        return bool((self.taps[:, _DRIFT] <= 1e-7 * self.taps[:, _INTEGERS].sum(axis=1)).all())

    def statistic(self, stack: Stack, name: str, n_jobs: int | None = 1) -> Array:
        """The "contrast", "variance" or mean "magnitude" of the neighbors, as float32."""
        if name != "magnitude":
            stack.refuse_beyond(1e35 if name == "contrast" else 1e18)
        kernel = _kernels.active.neighbor_statistic
        return self._scan(kernel, stack.pixels, (name,), np.float32, n_jobs)

    def spread(self, mask: Array) -> Array:
        """The pixels that are masked or that read a masked one."""
        # With the mask as a negative image, only a neighbor that touches it is below the center.
        spread: Array = mask | (self.signs(mask, "riu2", polarity=-1) != self.points)
        return spread

    @derived
    def tolerates_rescaling(self) -> bool:
        """Whether moving 8-bit pixels by 1e-13 of a level changes no bit.

        With a safe range of 255, sums that are no ties lie far from zero; and with no tiny weight,
        the slack of a tie outweighs the move.
        """
        weights, safe_ranges = self.taps[:, _WEIGHTS], self.taps[:, _SAFE_RANGE]
        return bool(weights[weights > 0].min() >= 1e-3 and safe_ranges.min() >= BYTE_RANGE)

    def _mapped(
        self, kernel: Kernel, pixels: Array, options: Options, mapping: Any, n_jobs: int | None
    ) -> Array:
        dtype = label_type(self.points, check_mapping(mapping))
        if mapping in _kernels.MAPPINGS:
            return self._scan(kernel, pixels, (*options, mapping), dtype, n_jobs)
        codes = self._mapped(kernel, pixels, options, None, n_jobs)
        return map_codes(codes, self.points, mapping, n_jobs)

    def _scan(
        self, kernel: Kernel, pixels: Array, options: Options, dtype: DTypeLike, n_jobs: int | None
    ) -> Array:
        out = allocate(pixels.shape, dtype, "The labels")
        self._fill(kernel, kernel_pixels(pixels), options, out, n_jobs)
        return out

    def _fill(
        self, kernel: Kernel, pixels: Array, options: Options, out: Array, n_jobs: int | None
    ) -> None:
        arguments, width = (pixels, self.taps, self.reflect, *options, out), pixels.shape[-1]
        rows = _SAMPLES_PER_CHUNK // (self.points * (width + 16)) + 4
        if not self.in_volume:
            return in_chunks(kernel, arguments, pixels.size // width, rows, n_jobs)
        height = pixels.shape[-2]

        def label_frames(start: int, stop: int) -> None:
            kernel(*arguments, start * height, stop * height)

        frames = max(rows // height, 16)
        return in_chunks(label_frames, (), pixels.size // (height * width), frames, n_jobs)


def neighborhood_of(points: Any, radius: Any, shape: Any, border: Any) -> Neighborhood:
    """Check the parameters that the operators share, and give their neighborhood."""
    # Checking takes as long as labeling a small patch, and plain numbers need it only once.
    if type(points) is int and type(radius) in (int, float) and type(shape) is type(border) is str:
        return _remembered(points, radius, shape, border)
    return _checked(points, radius, shape, border)


def _checked(points: Any, radius: Any, shape: Any, border: Any) -> Neighborhood:
    if isinstance(radius, tuple | list | np.ndarray):
        vertical, horizontal = map(_check_radius, check_axes("radius", radius, 2))
    else:
        vertical = horizontal = _check_radius(radius)
    return _neighborhood(
        check_integer("points", points, 1, _kernels.CONSTANTS["MOST_POINTS"]),
        vertical,
        horizontal,
        check_choice("neighborhood", shape, ("circle", "square")),
        check_choice("border", border, ("reflect", "zero")),
    )


_remembered = lru_cache(maxsize=256)(_checked)


def _check_radius(value: Any) -> float:
    radius = check_number("radius", value, strict=True)
    if radius > LARGEST_RADIUS:
        raise ValueError(
            f"radius must be at most {LARGEST_RADIUS}, got {radius:g}: the padding around one "
            f"pixel would need {in_units(8 * (2 * min(radius, 1e100)) ** 2)}. Shrink the image."
        )
    return radius


@lru_cache(maxsize=256)
def _neighborhood(
    points: int, vertical: float, horizontal: float, shape: str, border: str
) -> Neighborhood:
    if shape == "circle":
        directions = circle(points)
    elif points == 8 and vertical.is_integer() and horizontal.is_integer():
        directions = np.array(_SQUARE)
    else:
        raise ValueError(
            f"neighborhood='square' needs points=8 and a whole radius, got points={points} and "
            f"radius=({vertical:g}, {horizontal:g})."
        )
    offsets = np.insert(directions * (vertical, horizontal), 0, 0, axis=1)
    return Neighborhood.at(offsets, border == "reflect")


def circle(points: int) -> Array:
    """Unit steps ``(down, right)``: east first, and then anticlockwise."""
    angles = 2 * np.pi * np.arange(points) / points
    return np.column_stack([-np.sin(angles), np.cos(angles)])
