"""Regularized linear discriminant analysis of cells, solved in the dual."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from ..._core.parallel import checkpoint
from ..._core.products import product
from ..._core.types import Array
from .features import N_BINS, cell_weights

#: How many numbers describe a cell once its histograms are compressed.
N_COMPONENTS = 96

#: Added to the scatter of unit vectors.
_RIDGE = 0.2
#: A difference of two photos varies twice as much as one photo does about its person's mean.
_SHADOW_WEIGHT = 0.7
_CELL_WEIGHTS = cell_weights()


class TrainingSet(NamedTuple):
    """What a projection is learned from. Cells are ``(n, N_CELLS, N_COMPONENTS)``."""

    cells: Array
    #: For each photo, a number from 0 up. None is skipped.
    people: Array
    shadowed_cells: Array
    #: For each shadowed copy, the photo that it was made from.
    originals: Array

    def only(self, kept: Array) -> "TrainingSet":
        """The part that belongs to the photos where ``kept`` is true."""
        copies = kept[self.originals]
        people = np.unique(self.people[kept], return_inverse=True)[1]
        originals = (np.cumsum(kept) - 1)[self.originals[copies]]
        return TrainingSet(self.cells[kept], people, self.shadowed_cells[copies], originals)


def means_of(rows: Array, people: Array) -> Array:
    """The mean row of each person."""
    shares = (1 / np.bincount(people)[people]).astype(np.float32)
    means: Array = sparse.csr_array((shares, (people, np.arange(len(people))))) @ rows
    return means


def _average_face(cells: Array, people: Array) -> Array:
    """What faces are told apart from. Each person counts once."""
    counts = np.bincount(people)
    shares = (1 / (counts[people] * len(counts))).astype(np.float32)
    average = np.tensordot(shares, cells, 1)
    if len(counts) == 1:  # nothing would be left of the only person; keep what is where
        average[:] = average.mean(axis=0)
    return average


def learn_basis(histograms: Array, people: Array) -> Array:
    """Principal components that all cells share, which makes them cheap to learn and to apply."""
    rows = (histograms - _average_face(histograms, people)).reshape(-1, N_BINS)
    vectors = linalg.eigh((rows.T @ rows).astype(np.float64))[1]
    return np.ascontiguousarray(vectors[:, -N_COMPONENTS:], np.float32)


def _unit_rows(cells: Array, center: Array) -> Array:
    """Each cell gets a fixed length, so that a hand or a shadow in one cannot outvote the rest."""
    apart = cells - center
    lengths = np.sqrt(np.einsum("ijk,ijk->ij", apart, apart))[..., np.newaxis]
    apart *= _CELL_WEIGHTS / np.maximum(lengths, 1e-2)
    rows: Array = apart.reshape(len(cells), center.size)
    return rows


def _times_rows(points: Array, rows: Array) -> Array:
    """``points @ rows.T``. Only a batch, as in learning, is worth BLAS and its threads."""
    return product(rows, points[0])[np.newaxis] if len(points) == 1 else points @ rows.T


def unit_length(rows: Array) -> Array:
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)
    return scaled


@dataclass(frozen=True)
class Projection:
    """Maps cells to *points*, among which the people of the sample lie about 1 from the origin."""

    center: Array
    axes: Array

    @classmethod
    def learn(cls, sample: TrainingSet) -> tuple["Projection", Array]:
        """The projection, and the mean point of each person."""
        center = _average_face(sample.cells, sample.people)
        rows = _unit_rows(sample.cells, center)
        means = means_of(rows, sample.people)
        if len(means) == 1:  # nobody to discriminate from: a point is the mean cosine to the photos
            return cls(center, means), np.ones((1, 1), np.float32)
        counts = np.bincount(sample.people).astype(np.float32)
        nuisances = np.concatenate(
            [
                (rows - means[sample.people])[counts[sample.people] > 1],
                _SHADOW_WEIGHT
                * (_unit_rows(sample.shadowed_cells, center) - rows[sample.originals]),
                # The fewer photos a mean has, the more of it is pose and light.
                means / counts[:, np.newaxis],
            ]
        )
        del rows
        checkpoint()
        # (NᵀN + λI)⁻¹ is (I − Nᵀ(NNᵀ + λI)⁻¹N) / λ, and N has far fewer rows than columns.
        gram = nuisances @ nuisances.T
        gram[np.diag_indices_from(gram)] += _RIDGE
        factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
        cleaned = means - linalg.cho_solve(factor, nuisances @ means.T).T @ nuisances
        values, vectors = linalg.eigh((cleaned @ means.T).astype(np.float64))
        kept = values > 1e-4
        values, vectors = values[kept], vectors[:, kept]
        spread = np.sqrt(values.sum() / len(means))
        axes = (vectors / (np.sqrt(values) * spread)).T.astype(np.float32) @ cleaned
        return cls(center, axes), (vectors * (np.sqrt(values) / spread)).astype(np.float32)

    def __call__(self, cells: Array) -> Array:
        return _times_rows(_unit_rows(cells, self.center), self.axes)


def similarities(points: Array, prototypes: Array) -> Array:
    """``2 p·q / (|p|² + |q|²)`` for unit prototypes ``q``, from -1 to 1.

    It ranks people as the cosine does. But with few people there are few directions, and a
    stranger's cosine can be 1; what gives the stranger away is a short point.
    """
    squares = np.square(points).sum(axis=1, keepdims=True)
    scores: Array = np.clip(2 * _times_rows(points, prototypes) / (squares + 1), -1, 1)
    return scores
