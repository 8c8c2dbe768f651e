"""A grid whose cells fade into each other."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _kernels
from .._core.memory import allocate
from .._core.parallel import chunks
from .._core.parameters import check_integer
from .._core.sinks import Sink
from .._core.types import Array
from .base import Regions
from .counting import Counts
from .fixed import Grid, grid_layout
from .layouts import BoxLayout, Layout

#: Sums in float32 stay precise, and Ctrl-C need not wait, if a strip has at most so many pixels.
_STRIP_SIZE = 2**16
_MOST_COLUMNS = 4096


@dataclass(eq=False, repr=False)
class SoftGrid(Regions):
    """A grid on which `Histograms` shares each pixel among the four cells nearest to it.

    The shares are bilinear in the distance to the cells' middles, and sum to 1. A small shift of
    the image then changes the histograms only a little. Descriptors that count no labels see the
    plain cells of a `Grid`.

    Parameters
    ----------
    rows, columns : int, default=8
        An image needs at least as many pixels as cells in each direction.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import Histograms, SoftGrid
    >>> rows = Histograms(regions=SoftGrid(1, 2), norm=None).transform([np.eye(8)])
    >>> rows.reshape(2, -1).sum(axis=1).tolist()
    [32.0, 32.0]
    """

    rows: int = 8
    columns: int = 8

    def _settings(self) -> tuple[int, int]:
        rows = check_integer("rows", self.rows)
        return rows, check_integer("columns", self.columns, 1, _MOST_COLUMNS)

    @property
    def n_regions(self) -> int:
        rows, columns = self._settings()
        return rows * columns

    def fixed_layout(self, shape: tuple[int, ...]) -> Layout:
        if len(shape) != 2:
            raise ValueError(f"SoftGrid is for images, not a volume of shape {shape}. Use Grid.")
        return _layout(self._settings(), shape)

    def boxes(self, image: Any) -> Array:
        return Grid(*self._settings()).boxes(image)


def _between(side: int, n_cells: int) -> tuple[Array, Array]:
    """For each pixel along an axis: the first of its two cells, and its share in the second."""
    places = np.clip((np.arange(side) + 0.5) * n_cells / side - 0.5, 0, n_cells - 1)
    firsts = np.minimum(places.astype(np.int32), max(n_cells - 2, 0))
    return firsts, (places - firsts).astype(np.float32)


class _SoftLayout(BoxLayout):
    fractional = True

    def __init__(self, cells: tuple[int, int], shape: tuple[int, ...]) -> None:
        super().__init__(shape, grid_layout(cells, shape).boxes, cells)
        (uppers, self.downs), (lefts, rights) = map(_between, shape, cells)
        every = np.arange(0, shape[0], max(_STRIP_SIZE // shape[1], 1))
        tops = np.union1d(every, np.flatnonzero(np.diff(uppers)) + 1)
        self.strips = np.column_stack([tops, [*tops[1:], shape[0]], uppers[tops]]).astype(np.int32)
        # Neighbors often have one label, and would wait on one count. So cells take turns.
        order = np.argsort(np.arange(shape[1]) - np.searchsorted(lefts, lefts), kind="stable")
        sides = np.column_stack([1 - rights, rights] * 2)
        self.columns = order.astype(np.int32), lefts[order], sides[order]

    def counter(self, n_labels: int, norm: str | None, out: Array) -> Sink:
        return _SoftCounts(n_labels, norm, out, self.shape, self)


_layout = lru_cache(maxsize=8)(_SoftLayout)


@dataclass(eq=False)
class _SoftCounts(Counts):
    layout: _SoftLayout

    def bands(self, least_rows: int, n_jobs: int | None) -> list[slice]:
        return [slice(0, self.shape[0])]

    def put(self, rows: slice, labels: Array, mask: Array | None, n_jobs: int | None) -> None:
        layout = self.layout
        for plane, out in self._planes(labels, mask, self.out):
            whole = out.dtype.kind != "f"
            counts = allocate(out.shape, np.float32, "The counts") if whole else out
            counts[...] = 0
            cells = counts.reshape(len(out), *layout.arrangement, self.n_labels)
            plane = np.ascontiguousarray(plane)
            for some in chunks(len(layout.strips), 256):
                strips = layout.strips[some]
                _kernels.active.count_softly(plane, strips, layout.downs, *layout.columns, cells)
            if whole:
                out[...] = np.ceil(counts)
            elif self.norm:
                sizes = np.linalg.norm(out, 2 if self.norm == "l2" else 1, axis=2, keepdims=True)
                out /= np.where(sizes > 0, sizes, 1)
                if self.norm == "hellinger":
                    np.sqrt(out, out=out)
