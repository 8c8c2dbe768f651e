"""Local Gabor binary patterns."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from .._core.dtypes import narrowest
from .._core.memory import allocate
from .._core.stacks import Bands, Stack
from .._core.types import Array, Radius, Shape
from ..filters.gabor import GaborBank, check_bank
from ..filters.scaling import unit_range
from .base import RingOperator
from .scales import ranges


@dataclass(eq=False, repr=False)
class GaborLBP(RingOperator):
    """The LBP of each Gabor magnitude image; over a grid, an LGBPH (Zhang et al., 2005).

    There is a plane for each filter. A magnitude combines the filter with its twin a quarter turn
    later in phase, and one that is only rounding noise counts as zero.

    Parameters
    ----------
    $points $radius $mapping
    bank : GaborBank, optional
        By default ``GaborBank()``, which has 40 filters with σ = 0.56 λ. Bob's LGBPHS has σ = λ,
        which is ``GaborBank(sigma=GaborBank().wavelengths)``.
    $image_shape $n_jobs $verbose
    """

    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {"bank": GaborBank}

    _plain_codes = True
    max_batch_size = 4

    points: int = 8
    radius: Radius = 1
    _: KW_ONLY
    mapping: str | None = None
    bank: GaborBank | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def n_planes(self) -> int:
        """One a filter."""
        return check_bank(self._part("bank")).n_filters

    def _filter_reach(self) -> int:
        return check_bank(self._part("bank")).reach

    def measure(self, bands: Bands) -> Array:
        return ranges(bands)

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        ring, bank = self._ring, check_bank(self._part("bank"))
        shape = len(stack.pixels), self.n_planes, *stack.shape
        labels = allocate(shape, narrowest(self.n_labels), "The labels")
        for image, planes in zip(unit_range(stack.pixels, statistics), labels, strict=True):
            for group, responses in bank.respond(image, quadrature=True, n_jobs=n_jobs):
                count = len(group.indices)
                np.square(responses, out=responses)
                magnitudes = np.sqrt(responses[:count] + responses[count:])
                floors = group.floors.reshape(2, count, 1, 1).max(axis=0).astype(np.float32)
                magnitudes *= magnitudes >= floors
                planes[group.indices] = ring.signs(magnitudes, self.mapping, n_jobs)
        return labels
