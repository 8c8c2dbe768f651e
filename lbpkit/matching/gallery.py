"""The vectors that a classifier remembers, and the one exact search over them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np

from .. import _kernels
from .._core.immutable import appended
from .._core.memory import PHYSICAL_MEMORY, contiguous
from .._core.parallel import even_spans, run, spans, thread_count
from .._core.types import Array
from .segment import Query, Segment

_LANES = _kernels.CONSTANTS["LANES"]
#: A gallery is packed, changed and widened a segment at a time, so none of that doubles its memory.
SEGMENT_BYTES = 2**24
#: The most distances that a search holds at once, unless one probe has more.
_MOST_RESULTS = 2**20
#: Products below which starting a thread costs more than it saves.
_LEAST_SHARED_WORK = 2**24
#: Shorter vectors cost too little for a screen to pay.
_LEAST_SCREENED = 128

#: As many zeros as any gallery has vectors, in no memory.
_ONE_GROUP = np.broadcast_to(np.int64(0), 2**56)


def float_type(vectors: Array) -> np.dtype[Any]:
    """The narrowest float type that holds any vector of this dtype."""
    return np.dtype(np.float32 if np.can_cast(vectors.dtype, np.float32) else np.float64)


@dataclass(frozen=True, eq=False)
class Gallery:
    """Vectors in the order of fitting. It never changes: each edit gives a new gallery."""

    #: Whether bytes stay bytes. They can then be searched only for the one nearest vector.
    keeps_bytes: bool = False
    #: Whether to lay vectors out for searches without a radius. Any search works on any layout.
    anywhere: bool = False
    segments: tuple[Segment, ...] = ()

    def __len__(self) -> int:
        return sum(segment.count for segment in self.segments)

    @property
    def bins(self) -> int:
        return int(self.segments[0].blocks.shape[1])

    @property
    def form(self) -> tuple[int, int] | None:
        """How many values and how many coordinates a local feature has, if there are any."""
        positions = self.segments[0].positions if self.segments else None
        return None if positions is None else (self.bins, positions.shape[1])

    def check_metric(self, metric: str) -> None:
        """The metric may have changed since the vectors were checked."""
        if metric != "euclidean" and any(segment.is_signed for segment in self.segments):
            raise ValueError(f"The gallery has negative values, but {metric} is for histograms.")

    def _type_for(self, vectors: Array) -> np.dtype[Any]:
        in_bytes = self.keeps_bytes and vectors.dtype == np.uint8
        return vectors.dtype if in_bytes else float_type(vectors)

    def extended(self, vectors: Array, positions: Array | None = None) -> "Gallery":
        dtype = self._type_for(vectors)
        segments = self.segments
        for span in segment_spans(vectors, dtype):
            places = None if positions is None else positions[span]
            new = Segment.pack(vectors[span], places, dtype, self.anywhere)
            segments = appended(segments, new, self._merged)
        return replace(self, segments=segments)

    def _merged(self, older: Segment, newer: Segment) -> Segment | None:
        count, dtype = older.count + newer.count, older.blocks.dtype
        fits = count <= _LANES or count * older.blocks[0, :, 0].nbytes <= SEGMENT_BYTES
        if (
            not fits
            or dtype != newer.blocks.dtype
            or older.count > max(2 * newer.count, _LANES - 1)
        ):
            return None
        return Segment.pack(*_unpacked([older, newer]), dtype, self.anywhere)

    def unpack(self) -> tuple[Array, Array | None]:
        """All vectors and their positions, in the order of fitting. There must be some."""
        return _unpacked(self.segments)

    def __reduce__(self) -> tuple[Any, ...]:
        # What is stored or sent is the plain vectors. The layout is rebuilt from them.
        return _packed, (self.keeps_bytes, self.anywhere, [each.unpack() for each in self.segments])

    def keeping(self, keep: Array) -> "Gallery":
        """The gallery of the vectors at which ``keep`` is true."""
        segments = []
        for segment, first in zip(self.segments, self._firsts(), strict=False):
            kept = keep[first : first + segment.count]
            if kept.all():
                segments.append(segment)
            elif kept.any():
                vectors, positions = segment.unpack()
                places = None if positions is None else positions[kept]
                segments.append(Segment.pack(vectors[kept], places, vectors.dtype, self.anywhere))
        return replace(self, segments=tuple(segments))

    def _firsts(self) -> list[int]:
        return list(accumulate((segment.count for segment in self.segments), initial=0))

    def _screens(self, query: Query) -> bool:
        """Whether bounds on χ² pay, and there is surely room for the half copy that they need."""
        suits = query.metric == "chi2" and query.radius == np.inf and self.bins >= _LEAST_SCREENED
        return suits and sum(each.blocks.nbytes for each in self.segments) < PHYSICAL_MEMORY // 8

    def search(
        self,
        query: Query,
        groups: Array | None = None,
        n_groups: int = 1,
        *,
        named: bool = True,
        n_jobs: int | None = None,
    ) -> tuple[Array, Array]:
        """Each probe's least distance to each group, and if ``named`` the index of that vector.

        ``groups`` gives each vector's group; by default all are one. Out of range, the distance is
        infinite and the index -1. Callers bound the result's size with `probes_at_once`.
        """
        count, dtype = len(query.vectors), self._type_for(query.vectors)
        groups = _ONE_GROUP if groups is None else contiguous(groups, np.int64)
        threads = thread_count(n_jobs if count * len(self) * self.bins >= _LEAST_SHARED_WORK else 1)
        # So many probes go together that a block, once read, serves them all from the cache.
        most = 4096 if dtype == np.uint8 else min(max(2**21 // self.bins, 8), 1024)
        # With too few probes to go round, each thread takes a share of the gallery.
        shares = threads if count < threads * most // 4 else 1
        n_workers = threads // shares
        batches = even_spans(count, min(most, -(-count // n_workers)), n_workers)
        best = np.full((shares, count, n_groups), np.inf)
        nearest = np.full((shares, count, n_groups if named else 0), -1, np.int64)
        segments = list(zip(self.segments, self._firsts(), strict=False))
        screens = n_groups == 1 and self._screens(query)

        def search_share(task: tuple[slice, int]) -> None:
            batch, share = task
            places = None if query.positions is None else query.positions[batch]
            probes = Query(query.vectors[batch], query.metric, places, query.radius)
            for index, (stored, first) in enumerate(segments):
                segment = stored.promoted_to(dtype)
                part, size = (share + index) % shares, len(segment.blocks)
                span = slice(size * part // shares, size * (part + 1) // shares)
                names = nearest[share, batch] if named else None
                screened = screens and segment is stored  # a wider copy lasts for one search
                segment.search(probes, span, first, groups, best[share, batch], names, screened)

        run(search_share, [(batch, share) for batch in batches for share in range(shares)], threads)
        least = best[0] if shares == 1 else best.min(axis=0)
        if named and shares > 1:
            nearest = np.where(best == least, nearest, len(self)).min(axis=0, keepdims=True)
        return np.sqrt(least, out=least) if query.metric == "euclidean" else least, nearest[0]


def probes_at_once(n_groups: int) -> int:
    return max(_MOST_RESULTS // n_groups, 1)


def segment_spans(vectors: Array, dtype: np.dtype[Any]) -> list[slice]:
    """Runs of whole blocks, of about `SEGMENT_BYTES`."""
    return spans(
        len(vectors), max(SEGMENT_BYTES // (vectors.shape[1] * dtype.itemsize * _LANES), 1) * _LANES
    )


def _unpacked(segments: Sequence[Segment]) -> tuple[Array, Array | None]:
    vectors, positions = zip(*(segment.unpack() for segment in segments), strict=True)
    return np.concatenate(vectors), None if positions[0] is None else np.concatenate(positions)


def _packed(keeps_bytes: bool, anywhere: bool, parts: list[tuple[Array, Array | None]]) -> Gallery:
    segments = (Segment.pack(vectors, at, vectors.dtype, anywhere) for vectors, at in parts)
    return Gallery(keeps_bytes, anywhere, tuple(segments))
