"""Histograms of uniform patterns that rotation does not change."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from .._core.stacks import Stack
from .._core.types import Array, Shape
from ..operators.base import Operator, as_operator
from ..operators.binary import LBP
from ..operators.mappings import count_labels
from ..regions.base import Regions, as_regions
from ..regions.fixed import Grid
from ..regions.layouts import Layout
from .base import Descriptor, Place, masking_empty
from .counting import check_countable, count_histograms


@dataclass(eq=False, repr=False)
class FourierHistograms(Descriptor):
    """Describe regions by ``"u2"`` histograms, in a form that ignores rotation but not direction.

    Turning an image shifts the bins of the patterns with equally many ones round in a circle. So
    the sizes of their Fourier terms stay (LBP-HF; Ahonen et al., 2009), and they tell stripes from
    a weave from an even grain, which ``"riu2"`` cannot. The vector has the square roots of the
    ``"riu2"`` shares, and then the sizes of terms 1 to P/2 of the roots of the ``"u2"`` shares.

    With `GradedLBP`, the first part is given for each grade, and the second for the weaker and
    for the stronger half of them.

    Parameters
    ----------
    operator : LBP or GradedLBP, optional
        It has ``mapping="u2"``. By default ``LBP(mapping="u2")``.
    regions : Regions, optional
        By default the whole image.
    $image_shape $n_jobs $verbose

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import FourierHistograms
    >>> FourierHistograms().transform([np.eye(20)]).shape
    (1, 38)
    """

    _masks: ClassVar[bool] = True
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {
        "operator": lambda: LBP(mapping="u2"),
        "regions": lambda: Grid(1, 1),
    }

    operator: Any = None
    regions: Any = None
    _: KW_ONLY
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[Operator, int, int]:
        """The operator, its points and its number of grades."""
        operator: Any = as_operator(self._part("operator"))
        if getattr(operator, "mapping", None) == "u2" and operator.n_planes == 1:
            grades, rest = divmod(check_countable(operator), count_labels(operator.points, "u2"))
            if operator.points > 1 and not rest and (grades == 1 or grades % 2 == 0):
                return operator, operator.points, grades
        raise ValueError(f"operator must have one plane and mapping='u2'; got {operator!r}.")

    def check_parameters(self) -> None:
        super().check_parameters()
        self._settings()[0].check_parameters()

    def get_regions(self) -> Regions:
        return as_regions(self._part("regions"))

    @property
    def reach(self) -> int:
        return self._settings()[0].reach

    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        return self._reduced(
            count_histograms([self._settings()[0]], stack, layout, "l1", None, n_jobs)[0]
        )

    def statistics(self, image: Any) -> Any:
        return [[self._settings()[0].statistics(image)]]

    def describe_tile(self, stack: Stack, layout: Layout, statistics: Any) -> Array:
        operators = [self._settings()[0]]
        shares, empty = count_histograms(operators, stack, layout, "l1", None, 1, statistics)
        return masking_empty(self._reduced(shares)[0], None if empty is None else empty[0])

    def _reduced(self, shares: Array) -> Array:
        points = self._part("operator").points
        merging, waves = _matrices(points)
        by_grade = shares.reshape(*shares.shape[:2], -1, len(merging))
        if by_grade.shape[2] > 1:
            halves = by_grade.reshape(*shares.shape[:2], 2, -1, len(merging)).sum(axis=3)
        else:
            halves = by_grade
        terms = np.sqrt(halves[..., 1:-2]).reshape(*shares.shape[:2], -1, points) @ waves
        parts = np.sqrt(by_grade @ merging), np.abs(terms.view(np.complex64))
        return np.concatenate([part.reshape(*shares.shape[:2], -1) for part in parts], axis=2)

    def value_names(self, n_channels: int | None) -> list[str]:
        operator, points, grades = self._settings()
        shares = [
            f"grade{at}_" * (grades > 1) + f"riu2_label{label}"
            for at in range(grades)
            for label in range(points + 2)
        ]
        terms = [
            f"{half}ones{ones}_term{term}"
            for half in (["weak_", "strong_"] if grades > 1 else [""])
            for ones in range(1, points)
            for term in range(1, points // 2 + 1)
        ]
        return [f"{operator.short_name}_{name}" for name in shares + terms]


@cache
def _matrices(points: int) -> tuple[Array, Array]:
    """From "u2" bins to "riu2" bins; and from turns to the real and imaginary Fourier terms."""
    ones = np.r_[0, np.repeat(np.arange(1, points), points), points, points + 1]
    turns = np.outer(np.arange(points), np.arange(1, points // 2 + 1)) / points
    waves = (np.exp(-2j * np.pi * turns) / points**0.5).astype(np.complex64).view(np.float32)
    return np.eye(points + 2, dtype=np.float32)[ones], waves
