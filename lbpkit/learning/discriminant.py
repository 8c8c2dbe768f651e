"""A classifier for long, noisy rows of which there are few or very many."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.base import ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted, validate_data

from .._core.estimator import Estimator
from .._core.labels import check_labels
from .._core.parallel import chunks
from .._core.parameters import check_integer, check_number, check_seed
from .._core.products import product, rows_times
from .._core.state import State, stored_array, stored_classes
from .._core.threads import one_blas_thread
from .._core.types import Array, Self
from .calibration import held_out_folds, sharpness_for

#: Scales, components and the calibration are learned from at most so many rows.
_SAMPLE = 8192
_ROWS_AT_ONCE = 2048
#: Added to each point's squared length, of which the mean is 1, so that the origin stays apart.
_FLOOR = 0.02


class _Head(NamedTuple):
    """From principal components to scores."""

    whitening: Array
    #: (components + 1, landmarks)
    landmarks: Array
    weights: Array


@dataclass(eq=False, repr=False)
class KernelDiscriminant(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    ClassifierMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    Estimator,
):
    """Kernel ridge regression on the directions in which classes differ more than their members.

    Features are scaled by their spread within classes and reduced to principal components. Those
    are whitened within classes and brought to unit length, which is what `transform` gives. A
    Gaussian kernel then compares them with landmarks drawn from the training rows. So `fit` takes
    time and memory in proportion to the rows, and an answer takes the same time however many there
    were. Probabilities are calibrated on three folds.

    Parameters
    ----------
    n_components : int, default=256
        The most principal components.
    n_landmarks : int, default=2048
        The most landmarks. With no more rows than that, the regression is exact.
    gamma : float, default=0.5
        The kernel is ``exp(-gamma * distance**2)``.
    alpha : float, default=0.03
        The ridge penalty.
    shrinkage : float, default=0.001
        The share of the whole variance within classes that is added in every direction.
    blocks : sequence of int, optional
        The lengths of the histograms that make up a row. Each is then scaled as a whole too, so
        that a long one does not drown a short one.
    random_state : int, default=0
        The seed for all that is drawn.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, sorted.
    center_, projection_ : arrays
        A row less the first, times the second, is a point before its length is set.
    landmarks_, weights_ : arrays
        The kernel's centers, as columns, and what each adds to each class's score.
    sharpness_ : float
        The factor of the scores in the softmax of `predict_proba`.
    """

    n_components: int = 256
    _: KW_ONLY
    n_landmarks: int = 2048
    gamma: float = 0.5
    alpha: float = 0.03
    shrinkage: float = 0.001
    blocks: Any = None
    random_state: int = 0

    def _settings(self) -> list[int] | None:
        check_integer("n_components", self.n_components)
        check_integer("n_landmarks", self.n_landmarks, 1, 2**14)
        for name in ("gamma", "alpha", "shrinkage"):
            check_number(name, getattr(self, name), 1e-4, 1e4)
        check_seed(self.random_state)
        return None if self.blocks is None else [check_integer("blocks", at) for at in self.blocks]

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from rows.

        Parameters
        ----------
        $rows $y
        groups : array of shape (n,), optional
            Rows of one group, such as copies of an image, stay together in the calibration's folds.

        Returns
        -------
        $self
        """
        blocks = self._settings()
        rows = validate_data(self, X, dtype=np.float32)
        classes, labels = np.unique(check_labels(y, len(rows)), return_inverse=True)
        groups = np.arange(len(rows)) if groups is None else check_labels(groups, len(rows))
        if sum(blocks := blocks or [rows.shape[1]]) != rows.shape[1]:
            raise ValueError(f"blocks add up to {sum(blocks)}, but X has {rows.shape[1]} features.")
        random = np.random.default_rng(self.random_state)
        sample = np.sort(random.permutation(len(rows))[:_SAMPLE])
        with one_blas_thread():
            center, axes = self._components(rows[sample], labels[sample], blocks)
            points = np.vstack(
                [(rows[at] - center) @ axes for at in chunks(len(rows), _ROWS_AT_ONCE)]
            )
            head = self._head(points, labels, len(classes), random)
            sharpness = self._sharpness(points[sample], labels[sample], groups[sample], random)
        self.center_, self.projection_ = center, axes @ head.whitening
        self.landmarks_, self.weights_ = head.landmarks, head.weights
        self.classes_, self.sharpness_ = classes, sharpness
        return self

    def _components(self, rows: Array, labels: Array, blocks: list[int]) -> tuple[Array, Array]:
        center = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        rows = rows - center
        rows /= (unit := np.abs(rows).max() if np.abs(rows).max() > 1e-20 else np.float32(1))
        spread = np.mean(_residuals(rows, labels) ** 2, axis=0) + 1e-3 * np.mean(rows**2, axis=0)
        by_block = np.add.reduceat(spread, np.cumsum(blocks) - blocks) / blocks
        spread += np.repeat(by_block, blocks) + 1e-3 * spread.mean() + 1e-12
        scales = ((spread * np.repeat(np.sqrt(blocks), blocks)) ** -0.5).astype(np.float32)
        count = min(self.n_components, *rows.shape)
        axes = randomized_svd(rows * scales, count, n_iter=2, random_state=self.random_state)[2]
        return center, axes.T * (scales / unit)[:, np.newaxis]

    def _head(self, points: Array, labels: Array, n_classes: int, random: Any) -> _Head:
        residuals = _residuals(points, labels)
        values, vectors = linalg.eigh((residuals.T @ residuals).astype(np.float64))
        floor = self.shrinkage * values.sum() + 1e-6 * np.vdot(points, points) + 1e-6
        whitening = (vectors / np.sqrt(values.clip(0) + floor)).astype(np.float32)
        points = points @ whitening
        length = max(np.linalg.norm(points) / np.float32(len(points) ** 0.5), np.float32(1e-3))
        points = _on_sphere(points / length)

        chosen = np.sort(random.permutation(len(points))[: self.n_landmarks])
        landmarks = np.ascontiguousarray(points[chosen].T)
        gram = self._kernel(points[chosen] @ landmarks).astype(np.float64)
        shares = np.bincount(labels, minlength=n_classes) / len(labels)

        def targets(span: slice) -> Array:
            return np.asarray(
                (labels[span, np.newaxis] == np.arange(n_classes)) - shares, np.float32
            )

        if len(chosen) == len(points):
            weights = _ridge(gram, targets(slice(None)), self.alpha)
        else:  # Nyström's method
            gram[np.diag_indices_from(gram)] += 1e-3
            root = linalg.cholesky(gram, lower=True, overwrite_a=True).astype(np.float32)
            scatter, sums = np.zeros(gram.shape), np.zeros((len(gram), n_classes))
            for span in chunks(len(points), _ROWS_AT_ONCE):
                kernel = self._kernel(points[span] @ landmarks)
                mapped = linalg.solve_triangular(root, kernel.T, lower=True, check_finite=False)
                scatter += mapped @ mapped.T
                sums += mapped @ targets(span)
            weights = linalg.solve_triangular(root.T, _ridge(scatter, sums, self.alpha))
        return _Head(whitening / length, landmarks, np.ascontiguousarray(weights.T, np.float32))

    def _sharpness(self, points: Array, labels: Array, groups: Array, random: Any) -> float:
        labels = np.unique(labels, return_inverse=True)[1]
        scores, truth, seen = [], [], set()
        for held in held_out_folds(labels, groups, random):
            head = self._head(points[~held], labels[~held], labels.max() + 1, random)
            kernel = self._kernel(_on_sphere(points[held] @ head.whitening) @ head.landmarks)
            scores.append(kernel @ head.weights.T)
            truth.append(labels[held])
            seen |= set(groups[held].tolist())
        return sharpness_for(scores, truth, len(seen))

    def _kernel(self, cosines: Array) -> Array:
        cosines -= 1
        cosines *= 2 * self.gamma
        return np.exp(cosines, out=cosines)

    def _points(self, X: Any) -> Array:
        # scikit-learn's checks take longer than the answer for one row.
        known = type(X) is np.ndarray and X.dtype == np.float32 and hasattr(self, "weights_")
        fits = known and X.ndim == 2 and len(X) and X.shape[1] == len(self.center_)
        if not (fits and np.isfinite(X).all() and not hasattr(self, "feature_names_in_")):
            check_is_fitted(self, "weights_")
            X = validate_data(self, X, dtype=np.float32, reset=False)
        spans = chunks(len(X), _ROWS_AT_ONCE)
        return _on_sphere(
            np.concatenate([product(X[at] - self.center_, self.projection_) for at in spans])
        )

    def _scores(self, X: Any) -> Array:
        points = self._points(X)
        scores = np.empty((len(points), len(self.classes_)), np.float32)
        for span in chunks(len(points), 256):
            kernels = self._kernel(product(points[span], self.landmarks_))
            scores[span] = rows_times(kernels, self.weights_)
        return scores

    def transform(self, X: Any) -> Array:
        """Give the points that the kernel compares, for search and clustering.

        Parameters
        ----------
        $rows

        Returns
        -------
        float32 array of shape (n, n_components + 1)
            Rows of unit length, whose dot product is likeness.
        """
        return self._points(X)

    def predict(self, X: Any) -> Array:
        """Find the best class for each row.

        Parameters
        ----------
        $rows

        Returns
        -------
        array of shape (n,)
            The labels.
        """
        best = self._scores(X).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def predict_proba(self, X: Any) -> Array:
        """Estimate how likely each class is.

        Parameters
        ----------
        $rows

        Returns
        -------
        $shares
        """
        shares: Array = softmax(self._scores(X).astype(np.float64) * self.sharpness_, axis=1)
        return shares

    @property
    def _n_features_out(self) -> int:
        return len(self.landmarks_)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            width = len(stored_array(self.center_, "center_", (self.n_features_in_,), limit=4e38))
            projection = stored_array(self.projection_, "projection_", (width, None), limit=4e38)
            count = projection.shape[1]
            size = stored_array(self.landmarks_, "landmarks_", (count + 1, None), limit=2).shape[1]
            self.classes_ = stored_classes(self.classes_)
            stored_array(self.weights_, "weights_", (len(self.classes_), size))
            check_integer("The number of weights", min(self.weights_.size, count))
            check_number("sharpness_", self.sharpness_, 0, 1e4)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _residuals(rows: Array, labels: Array) -> Array:
    """Each row less the mean of its class."""
    shares = (1 / np.bincount(labels)[labels]).astype(np.float32)
    means = sparse.csr_array((shares, (labels, np.arange(len(labels))))) @ rows
    residuals: Array = rows - means[labels]
    return residuals


def _on_sphere(points: Array) -> Array:
    lifted = np.empty((len(points), points.shape[1] + 1), np.float32)
    lifted[:, :-1], lifted[:, -1] = points.clip(-1e15, 1e15), _FLOOR**0.5
    lifted /= np.sqrt(np.square(lifted).sum(axis=1, keepdims=True))
    return lifted


def _ridge(gram: Array, targets: Array, alpha: float) -> Array:
    gram[np.diag_indices_from(gram)] += alpha
    solution: Array = linalg.cho_solve(linalg.cho_factor(gram, overwrite_a=True), targets)
    return solution
