"""Histograms of labels over regions."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from .. import _kernels
from .._core.batches import Images
from .._core.estimator import is_same, overrides
from .._core.parameters import check_choice
from .._core.stacks import Stack
from .._core.state import State, stored_part
from .._core.types import Array, Shape
from ..operators.base import Operator, as_operator
from ..operators.binary import LBP
from ..regions.base import Regions, as_regions
from ..regions.fixed import Grid
from ..regions.layouts import Layout
from .base import Descriptor, Place, masking_empty
from .counting import check_countable, count_histograms, histogram_names, listed


@dataclass(eq=False, repr=False)
class Histograms(Descriptor):
    """Describe images by histograms of operators' labels over regions.

    A region's vector holds its channels in turn, and within a channel the operators. Under a mask,
    a pixel counts only if all that its label reads is unmasked. If that leaves none, the unmasked
    part is reflected at its edge, as a crop of it would be.

    Parameters
    ----------
    operators : operator or list of operators, optional
        By default ``LBP(mapping="u2")``. Each has at most 65,536 labels. With `SphericalLBP` or
        `LBPTOP` among them, the samples are volumes.
    regions : Regions, optional
        Such as a `Grid`; by default the whole image. Any object with ``boxes(image)`` will do.
    $norm
    weights : array, optional
        A factor for each region's vector, which makes χ² Ahonen's weighted χ².
    $channel_axis $image_shape $n_jobs $verbose

    Attributes
    ----------
    operators_ : list
        The operators, fitted where they have something to learn.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import LBP, Grid, Histograms
    >>> Histograms(LBP(8, 2, mapping="u2"), Grid(8, 8)).transform([np.eye(64)]).shape
    (1, 3776)
    """

    _color: ClassVar[Literal["keep"]] = "keep"
    _masks: ClassVar[bool] = True
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {
        "operators": lambda: LBP(mapping="u2"),
        "regions": lambda: Grid(1, 1),
    }

    operators: Any = None
    regions: Any = None
    _: KW_ONLY
    norm: str | None = "l1"
    weights: Any = None
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _given_operators(self) -> list[Any]:
        return listed(self._part("operators"))

    @property
    def spatial_ndim(self) -> int:
        """Three if any operator is for volumes. The others then label them slice by slice."""
        given = [None] if self.operators is None else listed(self.operators)
        return 3 if any(getattr(each, "spatial_ndim", 2) == 3 for each in given) else 2

    def _operators(self) -> list[Operator]:
        """The operators as they are set now. A fitted copy serves until its original changes."""
        operators = self._given_operators()
        for index, fitted in enumerate(vars(self).get("operators_", ())[: len(operators)]):
            if (
                fitted is not operators[index]
                and _learns(fitted)
                and _alike(fitted, operators[index])
            ):
                operators[index] = fitted
        return [*map(as_operator, operators)]

    def _learn(self, images: Images, y: object) -> None:
        def fitted(operator: Any) -> Any:
            if images.accepts.spatial_ndim > as_operator(operator).spatial_ndim:
                return clone(operator).fit([frame for volume in images for frame in volume])
            return clone(operator).fit(images, y)

        given = self._given_operators()
        self.operators_ = [fitted(each) if _learns(each) else each for each in given]
        super()._learn(images, y)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        for operator in stored_part(state.get("operators_", []), "operators_", list):
            as_operator(operator)

    def _settings(self) -> tuple[str | None, Array | None]:
        norm = check_choice("norm", self.norm, _kernels.NORMS)
        if self.weights is None:
            return norm, None
        if not self.get_regions().ordered:
            raise ValueError("weights need regions in a fixed order, which keypoints lack.")
        weights = np.asarray(self.weights)
        if weights.dtype.kind not in "buif" or not ((weights >= 0) & (weights < 1e18)).all():
            raise ValueError("weights must be finite numbers, none of them negative.")
        return norm, weights.astype(np.float32).reshape(-1, 1)

    def check_parameters(self) -> None:
        super().check_parameters()
        for operator in map(as_operator, self._given_operators()):
            operator.check_parameters()
            check_countable(operator)

    def get_regions(self) -> Regions:
        return as_regions(self._part("regions"))

    @property
    def max_batch_size(self) -> int:
        return min(super().max_batch_size, *(each.max_batch_size for each in self._operators()))

    @property
    def reach(self) -> int:
        return max(operator.reach for operator in self._operators())

    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        norm, weights = self._settings()
        if weights is not None and len(weights) != (count := np.prod(layout.arrangement)):
            raise ValueError(f"weights has {len(weights)} values, but there are {count} regions.")
        vectors, _ = count_histograms(self._operators(), stack, layout, norm, place, n_jobs)
        if weights is not None:
            vectors = vectors.astype(np.float32, copy=False)
            vectors *= weights
        return vectors

    def statistics(self, image: Any) -> list[list[Any]]:
        if self.weights is not None:
            raise ValueError("A map needs Histograms with no weights: all windows are alike.")
        if overrides(self, "describe_stack") and not overrides(self, "describe_tile"):
            raise TypeError("A map would pass by this describe_stack. Override describe_tile too.")
        channels = [image] if image.ndim == 2 else [image[:, :, at] for at in range(image.shape[2])]
        return [[operator.statistics(each) for operator in self._operators()] for each in channels]

    def describe_tile(self, stack: Stack, layout: Layout, statistics: Any) -> Array:
        norm, operators = self._settings()[0], self._operators()
        vectors, empty = count_histograms(operators, stack, layout, norm, None, 1, statistics)
        return masking_empty(vectors[0], None if empty is None else empty[0])

    def value_names(self, n_channels: int | None) -> list[str]:
        return histogram_names(self._operators(), n_channels)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        operators = self.operators if isinstance(self.operators, list | tuple) else [self.operators]
        tags.requires_fit = any(map(_learns, operators))
        return tags


def _alike(fitted: Any, given: Any) -> bool:
    settings = fitted.get_params(deep=False).items()
    return type(fitted) is type(given) and all(
        name in ("n_jobs", "verbose") or is_same(value, getattr(given, name))
        for name, value in settings
    )


def _learns(operator: Any) -> bool:
    if isinstance(operator, type) or not (
        hasattr(operator, "fit") and hasattr(operator, "get_params")
    ):
        return False
    return overrides(operator, "fit") or get_tags(operator).requires_fit
