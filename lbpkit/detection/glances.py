"""The sparse stages: small networks on LBP histograms, which judge a window and correct it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .. import _kernels
from .._core.immutable import derived
from .._core.parallel import chunks
from .._core.products import ByteRows, product
from .._core.state import stored_array
from .._core.types import Array, Shape
from ..operators.neighborhood import neighborhood_of
from .places import Octaves, moved

_LANES = _kernels.CONSTANTS["LANES"]
N_LABELS = 59
CELL = _kernels.CONSTANTS["CELL_SIDE"]
_PATCHES_AT_ONCE = 200
#: No correction is larger, in windows, logarithms of size and radians.
_FURTHEST = 0.5


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    #: Signed bytes: ``(units / LANES, bins, LANES)``.
    table: Array
    #: For each unit: what its bytes count for, and its bias.
    steps: Array
    biases: Array
    weights: Array
    offsets: Array

    @classmethod
    def of(cls, first: Array, biases: Array, second: Array, offsets: Array) -> "Network":
        codes, steps = ByteRows.of(first.T)
        table = codes.reshape(-1, _LANES, len(first)).swapaxes(1, 2)
        floats = (np.ascontiguousarray(each, "f4") for each in (steps, biases, second, offsets))
        return cls(np.ascontiguousarray(table), *floats)

    @classmethod
    def from_state(cls, state: tuple[Array, ...], n_bins: int, n_outputs: int) -> "Network":
        table, *others = state
        units = len(stored_array(table, "A network", (None, n_bins, _LANES), "i", 127)) * _LANES
        if not units:
            raise ValueError("A network has no units.")
        shapes = (units,), (units,), (units, n_outputs), (n_outputs,)
        floats = (
            np.ascontiguousarray(stored_array(each, "A network", shape, limit=1e6), np.float32)
            for each, shape in zip(others, shapes, strict=True)
        )
        return cls(np.ascontiguousarray(table, np.int8), *floats)


@dataclass(frozen=True, eq=False)
class Glance:
    """A look at windows, in cells of 4×4 pixels."""

    window: Shape
    #: How many cells lie along the window's longer side.
    fineness: int
    #: The patterns' radii are 1, 2, 4 and so on.
    n_radii: int

    @property
    def _rim(self) -> int:
        return 1 << (self.n_radii - 1)

    @derived
    def cells(self) -> Shape:
        rows, columns = (max(round(self.fineness * n / max(self.window)), 2) for n in self.window)
        return rows, columns

    @property
    def n_bins(self) -> int:
        return self.n_radii * self.cells[0] * self.cells[1] * N_LABELS

    @derived
    def _shape(self) -> Shape:
        return CELL * self.cells[0] + 2 * self._rim, CELL * self.cells[1] + 2 * self._rim

    def labels(self, octaves: Octaves, places: Array) -> Array:
        """``(planes, height, patches * width)``. Rims see their neighbors, and are never read."""
        patches = octaves.cut(places, max(self.window) / (CELL * self.fineness), self._shape)
        labels = np.empty((self.n_radii, *patches.shape), np.uint8)
        for power, plane in enumerate(labels):
            neighborhood_of(8, 2**power, "square", "zero").put_signs(patches, "u2", plane, 1)
        return labels

    def planes(self, labels: Array) -> Array:
        """The labels that count, as a stack with each patch's planes in turn."""
        (height, width), inner = self._shape, slice(self._rim, -self._rim)
        patches = labels.reshape(self.n_radii, height, -1, width)[:, inner, :, inner]
        return np.ascontiguousarray(patches.transpose(2, 0, 1, 3)).reshape(-1, *patches.shape[1::2])

    def outputs(self, network: Network, labels: Array) -> Array:
        """What the network makes of the cells' histograms, without counting them."""
        rows, width = labels.reshape(-1, labels.shape[2]), self._shape[1]
        sums = np.empty((rows.shape[1] // width, len(network.steps)), np.float32)
        table = network.table.reshape(len(network.table), -1, N_LABELS, _LANES)
        _kernels.active.sum_rows(rows, width, self._corners, table, sums)
        sums *= network.steps
        sums += network.biases
        results: Array = product(np.maximum(sums, 0, out=sums), network.weights) + network.offsets
        return results

    @derived
    def _corners(self) -> Array:
        """Of each cell: its row among those of all planes, and its column."""
        planes, down, across = np.indices((self.n_radii, *self.cells), np.int64).reshape(3, -1)
        return np.column_stack([planes * self._shape[0] + CELL * down, CELL * across]) + self._rim


@dataclass(frozen=True, eq=False)
class Stage:
    glance: Glance
    #: It gives the logarithm of the odds that a window shows the object.
    judge: Network
    #: The lowest score that passes.
    limit: float
    #: It gives the move to where the object lies.
    guide: Network

    def __call__(self, octaves: Octaves, places: Array) -> Array:
        """Those that pass, with their scores, moved onto their objects."""
        parts = [places[:0]]
        for some in chunks(len(places), _PATCHES_AT_ONCE):
            labels = self.glance.labels(octaves, places[some])
            scores = self.glance.outputs(self.judge, labels)[:, 0]
            if (passed := scores >= self.limit).any():
                shape = *labels.shape[:2], len(scores), -1
                labels = labels.reshape(shape).compress(passed, 2).reshape(*shape[:2], -1)
                moves = self.glance.outputs(self.guide, labels).clip(-_FURTHEST, _FURTHEST)
                parts.append(moved(places[some][passed], moves.view("c8"), self.glance.window))
                parts[-1]["score"] = scores[passed]
        return np.concatenate(parts)

    def scores(self, octaves: Octaves, places: Array) -> Array:
        scores: Array = replace(self, limit=-np.inf)(octaves, places)["score"]
        return scores

    def state(self) -> tuple[object, ...]:
        return (
            self.glance.fineness,
            self.glance.n_radii,
            tuple(self.judge),
            self.limit,
            tuple(self.guide),
        )
