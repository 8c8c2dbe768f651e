"""Damps the directions in which the rows of one class differ."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.estimator import Learner
from .._core.immutable import derived
from .._core.labels import check_labels
from .._core.parallel import chunks
from .._core.parameters import check_integer
from .._core.products import ByteRows, byte_products, product, rows_times
from .._core.state import State, stored_array
from .._core.types import Array, Self
from .._core.vectors import check_vectors, check_width

#: The differences within a class count for at most so many rows.
_ENOUGH_ROWS = 16
#: Damping the means' directions a little keeps a few broad traits from deciding all likeness.
_WEIGHT_OF_MEANS = 0.25
#: Added to the scatter, in squared lengths of a row.
_RIDGE = 0.05
_LARGEST = 1e15


def _lengths(rows: Array) -> Array:
    lengths: Array = np.maximum(np.sqrt(np.square(rows).sum(axis=1, keepdims=True)), 1e-20)
    return lengths


def unit_length(rows: Array) -> Array:
    """Rows of zeros stay."""
    scaled: Array = rows / _lengths(rows)
    return scaled


def class_means(rows: Array, classes: Array) -> Array:
    """Classes are numbered from 0, and none is skipped."""
    shares = (1 / np.bincount(classes)[classes]).astype(np.float32)
    means: Array = sparse.csr_array((shares, (classes, np.arange(len(classes))))) @ rows
    return means


@dataclass(frozen=True, eq=False)
class Damping:
    """What a `Whitening` learns."""

    mean: Array
    directions: ByteRows
    #: How much of each direction stays.
    gains: Array
    #: How much the results vary along each.
    variances: Array

    def __call__(self, rows: Array) -> tuple[Array, Array]:
        """Unit rows, and their `spreads`."""
        rows = rows - self.mean
        along = self.directions.dot(rows)
        damped = self._damped(rows, along)
        return unit_length(damped), self._spreads(along * self.gains / _lengths(damped))

    def halfway(self, rows: Array) -> tuple[Array, Array]:
        """For half the work: rows that score with a `matcher` as the results do with its vector."""
        rows = rows - self.mean
        along = self.directions.dot(rows)
        kept = along * self.gains
        squares = _lengths(rows) ** 2 - _lengths(along) ** 2 + _lengths(kept) ** 2
        lengths = np.sqrt(np.maximum(squares, 1e-20))
        return rows / lengths, self._spreads(kept / lengths)

    def matcher(self, vectors: Array) -> Array:
        return self._damped(vectors, self.directions.dot(vectors))

    def plain_cosines(self, results: Array, products: Array) -> Array:
        """How alike results were before damping, from their dot products after it."""
        along = self.directions.dot(results)
        restored = products + rows_times(along * (self.gains**-2 - 1), along)
        lengths = np.sqrt(np.maximum(restored.diagonal(), 1e-20))
        cosines: Array = restored / np.outer(lengths, lengths)
        return cosines

    def _damped(self, rows: Array, along: Array) -> Array:
        damped: Array = rows - byte_products(along * self._losses, self._columns)
        return damped

    def spreads(self, results: Array) -> Array:
        return self._spreads(self.directions.dot(results))

    def _spreads(self, along: Array) -> Array:
        spreads: Array = np.sqrt(product(np.square(along), self.variances))
        return spreads

    @derived
    def _losses(self) -> Array:
        losses: Array = (1 - self.gains) * self.directions.steps
        return losses

    @derived
    def _columns(self) -> Array:
        return np.ascontiguousarray(self.directions.codes.T)


@dataclass(eq=False, repr=False)
class Whitening(OneToOneFeatureMixin, TransformerMixin, Learner):  # type: ignore[misc]
    """Damp the directions in which the rows of one class differ, and scale rows to unit length.

    The dot product of two results then says how alike they are, also for classes that `fit` never
    saw. Unlike a discriminant or PCA, it drops no direction, so rows keep their length in values.

    Parameters
    ----------
    n_components : int, default=512
        At most so many directions are damped. Each is stored as a byte for each feature.

    Attributes
    ----------
    damping_ : Damping
        The ``mean``, the ``directions``, and the ``gains`` along them.

    Examples
    --------
    >>> from lbpkit import Whitening
    >>> rows = [[1, -9], [1, 9], [-1, -9], [-1, 9]]  # the second value is of no use
    >>> results = Whitening().fit(rows, ["a", "a", "b", "b"]).transform([[1, 1]])
    >>> bool(results[0, 0] > 0.95)
    True
    """

    _learned: ClassVar[tuple[str, ...]] = "damping_", "n_features_in_", "feature_names_in_"
    _learned_from: ClassVar[tuple[str, ...]] = ("n_components",)

    n_components: int = 512

    def _settings(self) -> int:
        return check_integer("n_components", self.n_components)

    def fit(self, X: Any, y: Any, nuisances: Any = None) -> Self:
        """Learn how the rows of each class differ.

        Parameters
        ----------
        $rows $y
        nuisances : array of shape (m, n_features), optional
            More differences to ignore, such as those between altered copies and their originals.

        Returns
        -------
        $self
        """
        most, rows = self._settings(), self._rows(X, reset=True)
        classes = np.unique(check_labels(y, len(rows)), return_inverse=True)[1]
        counts = np.bincount(classes)[classes, np.newaxis].astype(np.float32)
        weights = np.minimum(_ENOUGH_ROWS / counts, 1)
        mean = (weights[:, 0] @ rows / weights.sum()).astype(np.float32)
        centered = rows - mean
        length = max(float(np.linalg.norm(centered, axis=1).mean()), 1e-15)
        means = class_means(centered, classes)[classes]
        scatter = (centered - means) * np.sqrt(weights) + _WEIGHT_OF_MEANS * means
        if nuisances is not None:
            extra = _bounded(check_vectors(nuisances, "nuisances", "euclidean"), "nuisances")
            check_width(extra, rows.shape[1], "nuisances")
            scatter = np.concatenate([scatter, extra])
        scatter /= length
        count = min(most, *scatter.shape)
        _, sizes, directions = randomized_svd(
            scatter, count, n_oversamples=count // 2 + 10, n_iter=3, random_state=0
        )
        # The directions beyond the last count as no weaker than it.
        gains = np.sqrt((sizes[-1] ** 2 + _RIDGE) / (sizes**2 + _RIDGE)).astype(np.float32)
        along = centered @ directions.T / length
        squares = np.square(centered / length).sum(axis=1) - np.square(along) @ (1 - gains**2)
        shares = np.square(along * gains) / np.maximum(squares, 1e-6)[:, np.newaxis]
        variances = np.average(shares.clip(0, 1), 0, weights[:, 0]).astype(np.float32)
        self.damping_ = Damping(mean, ByteRows.of(directions), gains, variances)
        return self

    def transform(self, X: Any) -> Array:
        """Whiten rows.

        Parameters
        ----------
        $rows

        Returns
        -------
        float32 array of shape (n, n_features)
            Unit rows. One that equals the mean gives zeros.
        """
        check_is_fitted(self)
        rows = self._rows(X, reset=False)
        return np.concatenate([self.damping_(rows[some])[0] for some in chunks(len(rows), 256)])

    def _rows(self, X: Any, reset: bool) -> Array:
        if np.ma.is_masked(X):
            raise ValueError("X has masked values, which Whitening cannot honor.")
        return _bounded(validate_data(self, X, reset=reset, dtype=[np.float32, np.float64]), "X")

    def get_state(self) -> State:
        if "damping_" in (state := super().get_state()):
            damping = self.damping_
            state["damping_"] = damping.mean, *damping.directions, damping.gains, damping.variances
        return state

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if not state:
            return
        mean, codes, *others = state["damping_"]
        stored_array(mean, "The mean", (self.n_features_in_,), limit=_LARGEST)
        stored_array(codes, "The directions", (None, len(mean)), "i", 127)
        shape = (check_integer("The number of directions", len(codes)),)
        steps, gains, variances = (
            np.abs(stored_array(each, "damping_", shape, limit=1.01), dtype=np.float32)
            for each in others
        )
        gains = np.maximum(gains, 1e-4)
        directions = ByteRows(codes.astype(np.int8, copy=False), steps)
        self.damping_ = Damping(mean.astype(np.float32), directions, gains, variances)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _bounded(rows: Array, name: str) -> Array:
    if rows.size and max(-float(rows.min()), float(rows.max())) > _LARGEST:
        raise ValueError(f"{name} has values beyond ±{_LARGEST:g}, too large for float32's sums.")
    return np.ascontiguousarray(rows, np.float32)
