"""Histograms of the pixels' own values."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from .. import _kernels
from .._core.memory import allocate, contiguous
from .._core.parallel import chunks
from .._core.parameters import ParameterError, check_axes, check_flag, check_integer, check_number
from .._core.stacks import Stack
from .._core.types import Array, Shape
from ..regions.base import Regions, as_regions
from ..regions.fixed import Grid
from ..regions.layouts import Layout
from .base import Descriptor, Place, masking_empty


@dataclass(eq=False, repr=False)
class IntensityHistograms(Descriptor):
    """Describe regions by soft histograms of brightness or color, which patterns ignore.

    Each value is shared linearly between the two nearest bins, so a small change of light makes a
    small change. Two or three channels make one joint histogram. The vector holds the square roots
    of the shares.

    Parameters
    ----------
    bins : int, default=12
        How many there are for each channel, from 2 to 64.
    regions : Regions, optional
        By default the whole image.
    limits : (float, float), optional
        The centers of the first and the last bin, which also take what lies beyond. By default the
        range of uint8 or uint16, and 0 to 1 for other pixels.
    rooted : bool, default=False
        Space the bins evenly in the signed square root, and so more finely near zero.
    step : int, default=1
        Read only every so many rows and columns of a region.
    $channel_axis $image_shape $n_jobs $verbose
    """

    _color: ClassVar[Literal["keep"]] = "keep"
    _masks: ClassVar[bool] = True
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {"regions": lambda: Grid(1, 1)}

    bins: int = 12
    regions: Any = None
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    rooted: bool = False
    step: int = 1
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[int, int, bool, list[float] | None]:
        limits = None
        if self.limits is not None:
            pair = check_axes("limits", self.limits, 2, "a pair (low, high)")
            limits = [check_number("limits", each, -1e30, 1e30) for each in pair]
            if not limits[1] - limits[0] > max(1e-30, 1e-5 * abs(limits[0])):
                raise ParameterError(f"limits must rise, got {self.limits!r}.")
        bins, step = (
            check_integer("bins", self.bins, 2, 64),
            check_integer("step", self.step, 1, 2**20),
        )
        return bins, step, check_flag("rooted", self.rooted), limits

    def get_regions(self) -> Regions:
        return as_regions(self._part("regions"))

    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        bins, step, rooted, limits = self._settings()
        if (channels := stack.n_channels or 1) > 3:
            raise ValueError(f"A joint histogram takes at most three channels, not {channels}.")
        stack.refuse_beyond(1e30)
        low, high = limits or _usual_limits(stack)
        if rooted:
            low, high = (math.copysign(abs(end) ** 0.5, end) for end in (low, high))
        values = contiguous(stack.pixels, np.float32).reshape(*stack.pixels.shape[:3], channels)
        mask: Any = stack.mask
        if mask is not None:
            mask = mask.reshape(values.shape).any(axis=3).view(np.uint8)
        boxes = contiguous(layout.boxes, np.int64)
        out = allocate((len(values), len(boxes), bins**channels), np.float32, "The histograms")
        for span in chunks(len(boxes), 2**24 // (len(values) * (layout.area + out.shape[2]))):
            options = step, low, high, rooted, bins
            _kernels.active.count_values(values, mask, boxes[span], *options, out[:, span])
        return np.sqrt(out, out=out)

    def describe_tile(self, stack: Stack, layout: Layout, statistics: Any) -> Array:
        vectors = self.describe_stack(stack, layout, None, 1)[0]
        return masking_empty(vectors, None if stack.mask is None else ~vectors.any(axis=1))

    def value_names(self, n_channels: int | None) -> list[str]:
        places = np.ndindex(*[self._settings()[0]] * (n_channels or 1))
        return ["intensity_bin" + "x".join(map(str, place)) for place in places]


def _usual_limits(stack: Stack) -> tuple[float, float]:
    if stack.pixels.dtype.kind == "u" and stack.pixels.itemsize <= 2:
        return 0, np.iinfo(stack.pixels.dtype).max
    if not -1 <= float(stack.pixels.min()) <= float(stack.pixels.max()) <= 2:
        raise ValueError(
            f"Its {stack.pixels.dtype} pixels reach far beyond 0 to 1. Give limits=(low, high)."
        )
    return 0, 1
