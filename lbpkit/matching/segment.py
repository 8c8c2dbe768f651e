"""A run of gallery vectors in the layout that the search kernels read."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _kernels
from .._core.immutable import derived
from .._core.memory import allocate_aligned, contiguous
from .._core.parallel import chunks
from .._core.types import Array
from .ordering import by_likeness, by_place
from .sieve import Sieve, sieve_for

_WORK_PER_CHUNK = 2**30


@dataclass(frozen=True)
class Query:
    """Probe vectors and how to compare them."""

    vectors: Array
    metric: str
    positions: Array | None = None
    radius: float = math.inf


@dataclass(frozen=True, eq=False)
class Segment:
    count: int
    #: (blocks, bins, lanes)
    blocks: Array
    #: (blocks, lanes): which vector each lane holds. The last one is repeated to fill its block.
    indices: Array
    #: (blocks, lanes): the sum of each float vector
    totals: Array
    #: (blocks, axes, lanes)
    positions: Array | None

    @classmethod
    def pack(
        cls, vectors: Array, positions: Array | None, dtype: np.dtype[Any], anywhere: bool
    ) -> "Segment":
        """With ``anywhere``, searches are expected to have no radius."""
        count, bins = vectors.shape
        lanes = _kernels.CONSTANTS["BYTE_LANES" if dtype == np.uint8 else "LANES"]
        if positions is not None and not anywhere:
            order = by_place(positions, lanes)
        else:
            order = by_likeness(vectors, lanes) if dtype == np.uint8 else np.arange(count)
        indices = np.append(order, np.full(-count % lanes, order[-1])).reshape(-1, lanes)
        blocks = allocate_aligned((len(indices), bins, lanes), dtype, "The gallery")
        totals = np.empty((0, 0) if dtype == np.uint8 else indices.shape)
        _kernels.active.pack_blocks(contiguous(vectors, dtype), indices, blocks, totals)
        if positions is not None:
            positions = np.ascontiguousarray(positions[indices].swapaxes(1, 2))
        return cls(count, blocks, indices, totals, positions)

    def unpack(self) -> tuple[Array, Array | None]:
        """The vectors and positions in the order in which they were packed."""
        places = np.argsort(self.indices.ravel()[: self.count])
        block, lane = np.divmod(places, self.indices.shape[1])
        positions = None if self.positions is None else self.positions[block, :, lane]
        return self.blocks[block, :, lane], positions

    def promoted_to(self, dtype: np.dtype[Any]) -> "Segment":
        """This segment, or a wider copy if probes of ``dtype`` would lose digits in its type."""
        common = np.promote_types(dtype, self.blocks.dtype)
        return self if common == self.blocks.dtype else Segment.pack(*self.unpack(), common, False)

    @derived
    def is_signed(self) -> bool:
        return bool(self.blocks.min() < 0)

    @derived
    def _squares(self) -> Array:
        """Like `totals`, of the squares."""
        squares: Array = np.einsum("bil,bil->bl", self.blocks, self.blocks, dtype=np.float64)
        return squares

    @derived
    def _reciprocals(self) -> Array:
        """What screens blocks by χ²: 16 bits for each value."""
        n_blocks, bins, lanes = self.blocks.shape
        words = allocate_aligned((n_blocks, bins, lanes // 2), np.uint32, "The gallery's screen")
        _kernels.active.pack_reciprocals(self.blocks, words)
        return words

    @derived
    def _sieve(self) -> Sieve:
        return sieve_for(self.blocks)

    def search(
        self,
        query: Query,
        span: slice,
        first: int,
        groups: Array,
        best: Array,
        nearest: Array | None,
        screens: bool,
    ) -> None:
        """Lower ``best`` by the blocks in ``span``. This segment's vectors count from ``first``.

        Euclidean distances are left squared. If it ``screens``, it finds only the least χ² of all.
        """
        kernels, metric = _kernels.active, query.metric
        probes = contiguous(query.vectors, self.blocks.dtype)
        in_bytes = probes.dtype == np.uint8
        work = _WORK_PER_CHUNK * (2 if in_bytes else 1) // (len(probes) * self.blocks[0].size)
        orders = self._sieve.bin_orders(probes, query.metric) if in_bytes else None
        for chunk in chunks(span.stop - span.start, work):
            part = slice(span.start + chunk.start, span.start + chunk.stop)
            blocks, indices = self.blocks[part], self.indices[part]
            positions = None if self.positions is None else self.positions[part]
            if orders is not None and nearest is not None:
                kernels.search_bytes(
                    probes, orders, query.positions, blocks, positions, indices, first, metric,
                    *self._sieve.tables(query.metric), query.radius, best, nearest,
                )  # fmt: skip
            else:
                totals = self._squares if query.metric == "euclidean" else self.totals
                kernels.search_reals(
                    probes, query.positions, blocks, totals[part], positions, indices, first,
                    groups, metric, query.radius, best, nearest,
                    self._reciprocals[part] if screens and len(blocks) > 2 else None,
                )  # fmt: skip
