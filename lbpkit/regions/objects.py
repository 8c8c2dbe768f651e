"""The objects of a label image as regions, and the sink that counts over them."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from .. import _kernels
from .._core.parallel import chunks, even_spans
from .._core.pixels import check_area
from .._core.sinks import Sink
from .._core.types import Array
from .counting import Counts
from .layouts import Layout

#: The list of a chunk's runs fits the cache, whatever the chunk holds.
_PIXELS_PER_CHUNK = 2**16


class ObjectLayout(Layout):
    """Each nonzero number of a label image is a region. They come in rising order."""

    def __init__(self, objects: Array) -> None:
        if objects.dtype.kind not in "buif" or objects.itemsize > 8:
            raise TypeError(
                f"objects must hold integers, with 0 as background; got {objects.dtype}."
            )
        self.shape, self._runs = objects.shape, _runs_of(objects)
        table = _tally(self._runs)
        places = np.flatnonzero(table[:, 1] != 0)
        numbers = table[places, 0].astype(f"u{objects.itemsize}").view(objects.dtype)
        order = numbers.argsort()
        self._rows = np.empty(len(table), np.int64)
        self._rows[places[order]] = np.arange(len(order))
        #: Each object's number, and how many pixels it has.
        self.numbers, self.areas = _checked(numbers[order]), table[places[order], 1]
        self.arrangement, self.area = (len(order),), check_area(int(self.areas.max(initial=0)))

    def counter(self, n_labels: int, norm: str | None, out: Array) -> Sink:
        return _ObjectCounts(n_labels, norm, out, self.shape, self._runs, self._rows)


def _runs_of(objects: Array) -> Array:
    """A row ``(start, stop, the bits of its number)`` for each run of one object's pixels."""
    row_size, found = math.prod(objects.shape[1:]), [np.empty((0, 3), np.int64)]
    room = np.empty((min(objects.size, _PIXELS_PER_CHUNK), 3), np.int64)
    for rows in chunks(len(objects), 16 * _PIXELS_PER_CHUNK // row_size):
        band = np.ma.filled(objects[rows], 0)
        if band.dtype.kind == "f":
            band = np.where(band == 0, 0, band).astype(band.dtype)  # -0.0 has a bit set
        bits = np.require(band, requirements=["C", "A"]).reshape(-1).view(f"u{band.itemsize}")
        for span in chunks(len(bits), _PIXELS_PER_CHUNK):
            count = _kernels.active.find_runs(bits[span], rows.start * row_size + span.start, room)
            found.append(room[:count].copy())
    return np.concatenate(found)


def _tally(runs: Array) -> Array:
    """A hash table of ``(number, area)`` rows. Each run is made to name its object's row."""
    size = 2 ** min(len(runs) // 4 + 8, 2**20).bit_length()
    while not _kernels.active.tally_objects(runs, table := np.zeros((size, 2), np.int64)):
        size *= 4
    return table


def _checked(numbers: Array) -> Array:
    """Some programs save label images as floats."""
    wrong = ~(numbers > 0)
    if numbers.dtype.kind == "f":
        wrong |= (numbers != np.rint(numbers)) | (numbers.astype(np.float64) > 2**53)
    if wrong.any():
        raise ValueError(
            f"objects must hold 0 for background and a positive whole number for each object, but "
            f"it has {numbers[wrong][0]}."
        )
    return numbers.astype(np.int64 if int(numbers.max(initial=0)) < 2**63 else np.uint64)


@dataclass(eq=False)
class _ObjectCounts(Counts):
    """For one image. An object can span bands, so its counts wait in the output."""

    runs: Array
    rows: Array
    _masked: bool = False

    def bands(self, least_rows: int, n_jobs: int | None) -> list[slice]:
        self._start_totals()
        rows = max(self._band_rows(math.prod(self.shape[1:])), least_rows)
        return even_spans(self.shape[0], rows, n_jobs)

    def put(self, rows: slice, labels: Array, mask: Array | None, n_jobs: int | None) -> None:
        assert self._totals is not None
        first, stop = (row * math.prod(self.shape[1:]) for row in (rows.start, rows.stop))
        # The run before the first that starts here may reach in.
        after, end = bisect_left(self.runs[:, 0], first), bisect_left(self.runs[:, 0], stop)
        runs = self.runs[max(after - 1, 0) : end]
        self._masked |= mask is not None
        for plane, totals in self._planes(labels, mask, self._totals):
            with self._adding:
                _kernels.active.count_runs(plane.ravel(), first, runs, self.rows, totals[0])

    def result(self) -> Array:
        out = super().result()
        if self._masked and self.norm:  # zeros would pass for a measurement
            histograms = out.reshape(-1, out.shape[2] // self.n_labels, self.n_labels)
            histograms[~histograms.any(axis=2)] = np.nan
        return out
