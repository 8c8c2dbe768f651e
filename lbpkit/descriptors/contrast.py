"""Histograms in which each pixel counts by its contrast."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from .. import _kernels
from .._core.dtypes import narrowest
from .._core.memory import allocate, contiguous
from .._core.parallel import in_chunks
from .._core.parameters import check_number
from .._core.sinks import LabelImages
from .._core.stacks import Stack
from .._core.types import Array, Shape
from ..operators.base import Operator, as_operator
from ..operators.binary import LBP
from ..operators.neighborhood import Neighborhood, neighborhood_of
from ..regions.base import Regions, as_regions
from ..regions.fixed import Grid
from ..regions.layouts import Layout
from .base import Descriptor, Place, masking_empty
from .counting import check_countable, count_unmasked


@dataclass(eq=False, repr=False)
class ContrastHistograms(Descriptor):
    """Describe regions by histograms in which each pixel's label counts by its local contrast.

    Plain histograms count a faint pattern like a strong one, and so miss a small flaw. Here a bin
    is the sum of ``contrast ** power`` over the pixels with its label, divided by the number of all
    that count. The contrast is the mean absolute difference between a pixel and its neighbors, in
    the image's own units.

    Parameters
    ----------
    operator : operator, optional
        It has one plane, and a ``points`` and ``radius`` that give the neighbors. By default
        ``LBP(mapping="u2")``.
    regions : Regions, optional
        By default the whole image.
    power : float, default=2
        From 0, which gives plain shares, to 4.
    $image_shape $n_jobs $verbose
    """

    _masks: ClassVar[bool] = True
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {
        "operator": lambda: LBP(mapping="u2"),
        "regions": lambda: Grid(1, 1),
    }

    operator: Any = None
    regions: Any = None
    _: KW_ONLY
    power: float = 2
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[Operator, Neighborhood, float]:
        given = self._part("operator")
        operator = as_operator(given)
        ringed = hasattr(given, "points") and hasattr(given, "radius")
        if not ringed or operator.n_planes > 1 or operator.spatial_ndim > 2:
            raise ValueError(
                f"operator must have one plane and one ring, as LBP has; got {given!r}."
            )
        ring = neighborhood_of(given.points, given.radius, "circle", "reflect")
        return operator, ring, check_number("power", self.power, 0, 4)

    def check_parameters(self) -> None:
        super().check_parameters()
        self._settings()[0].check_parameters()

    def get_regions(self) -> Regions:
        return as_regions(self._part("regions"))

    @property
    def reach(self) -> int:
        operator, ring, _ = self._settings()
        return max(operator.reach, ring.reach)

    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        return self._weighed(stack, layout, None, n_jobs)[0]

    def statistics(self, image: Any) -> Any:
        return self._settings()[0].statistics(image)

    def describe_tile(self, stack: Stack, layout: Layout, statistics: Any) -> Array:
        vectors, hidden = self._weighed(stack, layout, statistics, 1)
        return masking_empty(
            vectors[0], None if hidden is None else count_unmasked(hidden, layout)[0] == 0
        )

    def _weighed(
        self, stack: Stack, layout: Layout, statistics: Any, n_jobs: int | None
    ) -> tuple[Array, Array | None]:
        """The histograms, and the pixels that did not count."""
        operator, ring, power = self._settings()
        stack.refuse_beyond(1e37 ** (1 / max(power, 1)) / 4)
        n_labels, hidden = check_countable(operator), None
        labels = operator.label_into(LabelImages(stack.shape), stack, statistics, n_jobs)
        if stack.mask is not None:
            hidden = np.ma.getmaskarray(labels) | ring.spread(stack.mask)
            labels = np.ma.getdata(labels).astype(narrowest(n_labels + 1))
            labels[hidden] = n_labels
        weights = ring.statistic(stack, "magnitude", n_jobs)
        weights **= power
        boxes = contiguous(layout.boxes, np.int64)
        out = allocate((len(labels), len(boxes), n_labels), np.float32, "The histograms")
        size = 2**25 // (len(labels) * (layout.area + n_labels))
        arguments = np.ascontiguousarray(labels), weights, boxes, out
        in_chunks(_kernels.active.weigh_boxes, arguments, len(boxes), size, n_jobs)
        return out, hidden

    def value_names(self, n_channels: int | None) -> list[str]:
        operator = self._settings()[0]
        return [f"{operator.short_name}_weight{at}" for at in range(check_countable(operator))]
