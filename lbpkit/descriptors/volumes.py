"""LBP on three orthogonal planes, for volumes and video."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from .. import _kernels
from .._core.dtypes import as_small_integers
from .._core.memory import allocate
from .._core.parameters import check_choice, check_integer, check_integers
from .._core.stacks import Stack
from .._core.types import Array
from ..operators.base import Operator
from ..operators.mappings import check_mapping, count_labels, label_type, map_codes
from ..operators.neighborhood import Neighborhood, circle
from ..operators.spacing import voxel_radii
from ..regions.base import Regions
from ..regions.fixed import Grid
from ..regions.layouts import Layout
from .base import Descriptor, Place
from .counting import check_countable, count_histograms

_PLANES = "xy", "xt", "yt"


@dataclass(eq=False, repr=False)
class LBPTOP(Descriptor, Operator):
    """LBP on three orthogonal planes (Zhao & Pietikäinen, 2007), as a descriptor and an operator.

    A sample is a 3-D array ``(frames, height, width)``, reflected at its borders; ``X`` is a list
    of them or one 4-D array. The planes are XY, XT and YT, in that order. Each is labeled as
    :func:`lbp` labels that slice of the array, so in the last two time runs downward. Zhao's code
    numbers the neighbors of those two differently, which gives the same bins in another order.

    Calling it gives labels of shape ``(3, frames, height, width)``. `transform` gives the three
    histograms of each block. Masks count as in :class:`Histograms`.

    Parameters
    ----------
    $points
    radius : float or (float, float, float), default=1
        Their distance along frames, rows and columns: in voxels, or in the unit of ``spacing``.
    $spacing
    blocks : (int, int, int), default=(1, 1, 1)
        How many blocks tile the volume along each axis. Like ``norm``, it applies to this
        descriptor's own vectors, and not where it serves as an operator.
    $mapping $norm $volume_shape $n_jobs $verbose

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import LBPTOP
    >>> LBPTOP(blocks=(1, 2, 2)).transform([np.zeros((10, 32, 32))]).shape
    (1, 708)
    >>> LBPTOP()(np.zeros((10, 32, 32))).shape
    (3, 10, 32, 32)
    """

    _region_name: ClassVar[str] = "block"
    spatial_ndim = 3

    points: int = 8
    radius: float | tuple[float, float, float] = 1
    _: KW_ONLY
    spacing: tuple[float, float, float] | None = None
    blocks: tuple[int, int, int] = (1, 1, 1)
    mapping: str | None = "u2"
    norm: str | None = "l1"
    image_shape: tuple[int, int, int] | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _points(self) -> int:
        return check_integer("points", self.points, 1, _kernels.CONSTANTS["MOST_POINTS"])

    def _rings(self) -> list[Neighborhood]:
        return _rings(self._points(), voxel_radii(self.radius, self.spacing))

    def _settings(self) -> str | None:
        return check_choice("norm", self.norm, _kernels.NORMS)

    @property
    def n_labels(self) -> int:
        return count_labels(self._points(), self.mapping)

    @property
    def n_planes(self) -> int:
        """Three: XY, XT and YT."""
        return len(_PLANES)

    @property
    def reach(self) -> int:
        return max(ring.reach for ring in self._rings())

    def spread_mask(self, mask: Array) -> Array:
        return np.stack([ring.spread(mask) for ring in self._rings()], axis=1)

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        rings, points = self._rings(), self._points()
        scale = stack.pixels.dtype == np.float64 and all(at.tolerates_rescaling for at in rings)
        pixels = as_small_integers(stack.pixels, shift=True, scale=scale)
        direct = self.mapping if check_mapping(self.mapping) in _kernels.MAPPINGS else None
        planes = allocate((len(rings), *pixels.shape), label_type(points, direct), "The labels")
        for ring, plane in zip(rings, planes, strict=True):
            ring.put_signs(pixels, direct, plane, n_jobs)
        return (planes if direct else map_codes(planes, points, self.mapping, n_jobs)).swapaxes(
            0, 1
        )

    def get_regions(self) -> Regions:
        frames, rows, columns = check_integers("blocks", self.blocks, 3)
        return Grid(rows, columns, frames=frames)

    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        return count_histograms([self], stack, layout, self._settings(), place, n_jobs)[0]

    def value_names(self, n_channels: int | None) -> list[str]:
        settings, labels = self.short_name.partition("_")[2], range(check_countable(self))
        return [f"{plane}_{settings}_label{label}" for plane in _PLANES for label in labels]


@lru_cache(maxsize=64)
def _rings(points: int, radii: tuple[float, ...]) -> list[Neighborhood]:
    """A ring in the slices along each axis."""
    return [Neighborhood.at(np.insert(circle(points), axis, 0, 1) * radii) for axis in range(3)]
