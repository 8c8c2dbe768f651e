"""The sinks that count labels into the histograms of regions."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from .. import _kernels
from .._core.dtypes import narrowest
from .._core.memory import allocate
from .._core.parallel import chunks, even_spans, in_chunks
from .._core.sinks import Sink
from .._core.stacks import BAND_SIZE
from .._core.types import Array

_WORK_PER_CHUNK = 2**25


@dataclass(eq=False)
class Counts(Sink):
    """The base of the sinks that count."""

    n_labels: int
    norm: str | None
    #: (images, regions, planes * n_labels)
    out: Array
    shape: tuple[int, ...]
    #: Where bands add to the same counts: the output's memory, as integers until `result`.
    _totals: Array | None = field(default=None, init=False)

    def _start_totals(self) -> None:
        self._totals = self.out.view(f"u{self.out.itemsize}")
        self._totals[...] = 0
        self._adding = threading.Lock()

    def result(self) -> Array:
        if self._totals is not None and self.out.dtype.kind == "f":
            for start in range(0, self.out.shape[2], self.n_labels):
                bins = np.s_[:, :, start : start + self.n_labels]
                _kernels.active.normalize_counts(self._totals[bins], self.norm, self.out[bins])
        return self.out

    def _band_rows(self, row_size: int) -> int:
        return int(BAND_SIZE * self.n_labels // (row_size * self.out.shape[2]))

    def _planes(
        self, labels: Array, mask: Array | None, out: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Each plane, holding ``n_labels`` where it is masked, and its part of ``out``."""
        planar = labels.ndim > 1 + len(self.shape)
        for index, plane in enumerate(labels.swapaxes(0, 1) if planar else [labels]):
            if mask is not None:
                plane = plane.astype(narrowest(self.n_labels + 1))
                np.putmask(plane, mask[:, index] if mask.ndim > plane.ndim else mask, self.n_labels)
            yield plane, out[:, :, index * self.n_labels : (index + 1) * self.n_labels]

    def _count(
        self,
        plane: Array,
        boxes: Array,
        area: int,
        norm: str | None,
        out: Array,
        n_jobs: int | None,
    ) -> None:
        if plane.strides[-1] != plane.itemsize:
            plane = np.ascontiguousarray(plane)
        size = _WORK_PER_CHUNK // (len(plane) * (area + self.n_labels))
        in_chunks(_kernels.active.count_boxes, (plane, boxes, norm, out), len(boxes), size, n_jobs)


@dataclass(eq=False)
class BoxCounts(Counts):
    """A box can span bands, so each band adds its share to counts that wait in the output."""

    boxes: Array
    area: int

    def bands(self, least_rows: int, n_jobs: int | None) -> list[slice]:
        rows = max(self._band_rows(math.prod(self.shape[1:])), least_rows)
        if rows < self.shape[0]:
            self._start_totals()
        return even_spans(self.shape[0], rows, n_jobs)

    def put(self, rows: slice, labels: Array, mask: Array | None, n_jobs: int | None) -> None:
        boxes, norm, out = self.boxes, self.norm, self.out
        if self._totals is not None:
            tops, heights = boxes[:, 0], boxes[:, len(self.shape)]
            starts, stops = np.clip([tops, tops + heights], rows.start, rows.stop) - rows.start
            met = np.flatnonzero(starts < stops)
            boxes, norm = boxes[met], None
            boxes[:, 0], boxes[:, len(self.shape)] = starts[met], (stops - starts)[met]
            out = allocate((len(out), len(met), out.shape[2]), self._totals.dtype, "The counts")
        for plane, target in self._planes(labels, mask, out):
            self._count(plane, boxes, self.area, norm, target, n_jobs)
        if self._totals is not None:
            with self._adding:
                self._totals[:, met] += out


@dataclass(eq=False)
class WindowCounts(Counts):
    """Each band holds whole windows, so bands overlap where windows do."""

    #: The windows' tops and their lefts.
    starts: list[range]
    sizes: tuple[int, ...]
    boxes: Callable[[], Array]

    def bands(self, least_rows: int, n_jobs: int | None) -> list[slice]:
        (tops, lefts), (height, width) = self.starts, self.sizes
        rows = max(self._band_rows(lefts[-1] + width), least_rows, 16 * height)
        runs = even_spans(len(tops), rows // tops.step, n_jobs)
        return [slice(tops[run.start], tops[run.stop - 1] + height) for run in runs]

    def put(self, rows: slice, labels: Array, mask: Array | None, n_jobs: int | None) -> None:
        (tops, lefts), (height, width) = self.starts, self.sizes
        first, last = tops.index(rows.start), tops.index(rows.stop - height)
        windows = slice(first * len(lefts), (last + 1) * len(lefts))
        down, across = strides = tops.step, lefts.step
        strip = math.gcd(width, across)
        # A step updates a stride's block of pixels, and then whole histograms, eight bins at once.
        sliding_cost = 3 * down * across + across // strip * (self.n_labels // 8 + 8)
        # A run begins by counting one window's height afresh, so it is no lower than that.
        run_rows = max(_WORK_PER_CHUNK // (8 * len(lefts) * sliding_cost), height // down)
        for plane, out in self._planes(labels, mask, self.out[:, windows]):
            if height * width <= sliding_cost:
                boxes = self.boxes()[windows] - (rows.start, 0, 0, 0)
                self._count(plane, boxes, height * width, self.norm, out, n_jobs)
                continue
            for run in chunks(last + 1 - first, run_rows):
                covered = slice(run.start * down, (run.stop - 1) * down + height)
                part = np.ascontiguousarray(plane[:, covered, lefts[0] : lefts[-1] + width])
                target = out[:, run.start * len(lefts) : run.stop * len(lefts)]
                _kernels.active.count_windows(part, self.sizes, strides, strip, self.norm, target)
