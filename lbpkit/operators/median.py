"""Median robust extended local binary patterns."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .. import _kernels
from .._core.memory import allocate
from .._core.parallel import in_chunks
from .._core.parameters import ParameterError, check_integer
from .._core.stacks import Bands, Stack
from .._core.types import Array, Shape
from ..filters.medians import LARGEST_SIDE, square_medians
from .base import Operator
from .mappings import map_codes
from .neighborhood import circle
from .scales import peaks


@dataclass(eq=False, repr=False)
class MedianRobustLBP(Operator):
    """The median robust extended LBP (MRELBP; Liu et al., 2016), which noise hardly moves.

    Ring r has eight bilinear samples of the image's median over squares of side r + 1, and the
    center is the median over 3×3. Each ring gives a plane with the labels
    ``100 * center + 10 * ring + radial``. The first is whether the center is at least its mean over
    the image. The others are ``"riu2"`` labels: of each sample against the mean of its ring, and
    against the sample at its angle on the ring before, or else the center. Equal counts as above.
    The image is reflected at its border.

    Parameters
    ----------
    radii : sequence of int, default=(2, 4, 6, 8)
        Even and rising, up to 14.
    $image_shape $n_jobs $verbose

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import Histograms, MedianRobustLBP
    >>> Histograms(MedianRobustLBP()).transform([np.eye(20)]).shape
    (1, 800)
    """

    n_labels = 200

    radii: Sequence[int] = (2, 4, 6, 8)
    _: KW_ONLY
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> list[int]:
        given = np.ravel(self.radii).tolist()
        radii = [check_integer("radii", each, 2, LARGEST_SIDE - 1) for each in given]
        if not radii or radii != sorted({each for each in radii if each % 2 == 0}):
            raise ParameterError(f"radii must be even and rising, got {self.radii!r}.")
        return radii

    @property
    def n_planes(self) -> int:
        return len(self._settings())

    @property
    def reach(self) -> int:
        return 3 * self._settings()[-1] // 2

    @property
    def short_name(self) -> str:
        return "medianrobustlbp_r" + "x".join(map(str, self._settings()))

    def measure(self, bands: Bands) -> Array:
        def add_up(band: Stack, rows: slice) -> Array:
            band.refuse_beyond(1e290)
            centers = np.array([next(square_medians(each, [3]))[rows] for each in band.pixels])
            counted = True if band.mask is None else ~self.spread_mask(band.mask)[:, rows]
            counts = np.broadcast_to(counted, centers.shape).sum(axis=(1, 2))
            return np.array([centers.sum(axis=(1, 2), dtype=float, where=counted), counts])

        sums, counts = bands.map(add_up, self.reach).sum(axis=0)
        # The slack keeps rounding from deciding a tie.
        return np.array([sums / np.maximum(counts, 1), 1e-12 * peaks(bands)])

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        radii, (count, height, width) = self._settings(), stack.pixels.shape
        labels = allocate((count, len(radii), height, width), np.uint8, "The labels")
        codes = allocate((2, height, width), np.uint8, "The labels")
        for image, planes, mean, slack in zip(stack.pixels, labels, *statistics, strict=True):
            medians = square_medians(image, sorted({3, *(at + 1 for at in radii)}), n_jobs)
            center = next(medians)
            bright, inner = (center + slack >= mean) * np.uint8(100), _ring(center, 0)
            for radius, plane in zip(radii, planes, strict=True):
                outer = _ring(center if radius == 2 else next(medians), radius)
                arguments = *outer, *inner, slack, codes
                in_chunks(_kernels.active.two_ring_codes, arguments, height, 2**22 // width, n_jobs)
                ring, radial = map_codes(codes, 8, "riu2")
                plane[...], inner = bright + np.uint8(10) * ring + radial, outer
        return labels if len(radii) > 1 else labels[:, 0]


def _ring(medians: Array, radius: int) -> tuple[Array, Array]:
    """The image as the kernel reads it, and where in that the first pixel's samples lie."""
    margins = (radius, radius + 1), (radius, radius + 1 + _kernels.CONSTANTS["LANES"])
    padded = np.ascontiguousarray(np.pad(medians, margins, "reflect"), np.float64)
    places = radius * (1 + circle(8))
    return padded, np.where(np.abs(places - places.round()) < 1e-9, places.round(), places)
