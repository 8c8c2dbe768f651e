"""Local binary patterns on a sphere."""

from dataclasses import KW_ONLY, dataclass
from functools import cache, lru_cache
from itertools import product
from typing import Any

import numpy as np

from .._core.parameters import check_choice
from .._core.stacks import Stack
from .._core.types import Array
from .base import Operator
from .mappings import look_up
from .neighborhood import Neighborhood
from .spacing import voxel_radii

_PHI = (1 + 5**0.5) / 2
_VERTICES = np.array(
    [np.roll((0, a, b * _PHI), shift) for shift, a, b in product(range(3), (1, -1), (1, -1))]
) / np.hypot(1, _PHI)


@dataclass(eq=False, repr=False)
class SphericalLBP(Operator):
    """The LBP of a volume ``(frames, height, width)``, from the 12 vertices of an icosahedron.

    As ``(frame, row, column)``, the first four lie toward (0, 1, φ), (0, 1, −φ), (0, −1, φ) and
    (0, −1, −φ), where φ is the golden ratio. The next four are those rolled one place to the right,
    and the last four two. Vertex ``p`` sets bit ``p`` when it is at least the center. As in
    :func:`lbp`, rounding decides no bit. The volume is reflected at its borders.

    Parameters
    ----------
    radius : float, default=1
        The vertices' distance: in voxels, or in the unit of ``spacing``.
    $spacing
    mapping : {"ri", None}, default="ri"
        ``"ri"`` ranks the smallest of the code's 60 rotations, which leaves 96 labels. ``None``
        keeps the 4,096 codes.
    $volume_shape $n_jobs $verbose

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import SphericalLBP
    >>> SphericalLBP(2, spacing=(2, 0.7, 0.7))(np.zeros((5, 20, 20))).shape
    (5, 20, 20)
    """

    spatial_ndim = 3

    radius: float = 1
    _: KW_ONLY
    spacing: tuple[float, float, float] | None = None
    mapping: str | None = "ri"
    image_shape: tuple[int, int, int] | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def points(self) -> int:
        """Twelve."""
        return len(_VERTICES)

    @property
    def n_labels(self) -> int:
        merged = check_choice("mapping", self.mapping, ("ri", None))
        return int(_rotation_ranks()[-1]) + 1 if merged else 2**self.points

    @property
    def reach(self) -> int:
        return self._settings().reach

    def _settings(self) -> Neighborhood:
        return _sphere(voxel_radii(self.radius, self.spacing))

    def spread_mask(self, mask: Array) -> Array:
        return self._settings().spread(mask)

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        merged = self.n_labels < 2**self.points
        codes = self._settings().signs(stack.pixels, None, n_jobs)
        return look_up(codes, _rotation_ranks(), n_jobs) if merged else codes


@lru_cache(maxsize=64)
def _sphere(radii: tuple[float, ...]) -> Neighborhood:
    return Neighborhood.at(_VERTICES * radii)


@cache
def _rotation_ranks() -> Array:
    """For each code, the rank of its smallest rotation."""
    # One rotation takes the first edge to each of the 60 directed edges.
    starts, ends = _VERTICES[np.argwhere(np.isclose(_VERTICES @ _VERTICES.T, 5**-0.5)).T]
    edges = np.stack([starts, ends, np.cross(starts, ends)], axis=1)
    turned = _VERTICES @ np.linalg.solve(edges[0], np.eye(3)) @ edges
    targets = (turned @ _VERTICES.T).argmax(axis=2)
    bits = np.arange(2 ** len(_VERTICES))[:, np.newaxis] >> np.arange(len(_VERTICES)) & 1
    smallest = (bits @ (1 << targets.T)).min(axis=1)
    return np.unique(smallest, return_inverse=True)[1].astype(np.uint8)
