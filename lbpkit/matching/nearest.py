"""Exact nearest neighbors among rows."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from .. import _kernels
from .._core.labels import check_labels
from .._core.memory import allocate
from .._core.parallel import chunks, progress
from .._core.parameters import check_choice, check_integer, check_n_jobs
from .._core.state import State
from .._core.types import Array
from .._core.vectors import check_vectors
from .base import GalleryClassifier, joined
from .gallery import Gallery, probes_at_once
from .segment import Query
from .state import FittedState
from .votes import Tally, tally


@dataclass(eq=False, repr=False)
class NearestNeighborClassifier(GalleryClassifier):
    """Classify rows by an exact search for their nearest neighbors.

    Of neighbors at equal distance, the first fitted wins. A tied vote goes to the class whose
    voters are nearer in sum.

    Parameters
    ----------
    $neighbors $n_jobs $verbose

    Attributes
    ----------
    $state

    Examples
    --------
    >>> from lbpkit import NearestNeighborClassifier
    >>> model = NearestNeighborClassifier().fit([[9, 1], [1, 9]], ["left", "right"])
    >>> model.predict([[7, 3]]).tolist()
    ['left']
    """

    metric: str = "chi2"
    _: KW_ONLY
    n_neighbors: int = 1
    weights: str = "uniform"
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> None:
        check_choice("metric", self.metric, _kernels.METRICS)
        check_integer("n_neighbors", self.n_neighbors)
        check_choice("weights", self.weights, ("uniform", "distance"))
        check_n_jobs(self.n_jobs)

    def _rows(self, X: Any, draft: Any = None) -> Array:
        """Checked rows. In a fresh fit, their width and names are noted on a ``draft``."""
        self._settings()
        plain = (
            type(X) is np.ndarray
            and X.dtype.kind in "uif"
            and X.shape[1:] == (getattr(self, "n_features_in_", None),)
            and not hasattr(self, "feature_names_in_")
        )
        # scikit-learn's checks take longer than matching one face, and a plain array needs none.
        if not (np.ma.is_masked(X) or (plain and len(X) and draft is None)):
            X = validate_data(draft or self, X, reset=draft is not None, ensure_all_finite=False)
        return check_vectors(X, "X", self.metric)

    def _learn(self, X: Any, y: Any, classes: Any, state: FittedState | None) -> None:
        draft = None if state else clone(self)
        self.state_ = self._added(X, y, classes, state, draft)
        if draft is not None:
            self.__dict__.pop("feature_names_in_", None)
            self.__dict__.update({k: v for k, v in vars(draft).items() if k.endswith("_in_")})

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            self.state_ = FittedState.restored(state["state_"], Gallery(), local=False)
            width, gallery = state["n_features_in_"], self.state_.gallery
            if len(gallery) and gallery.bins != width:
                raise ValueError(f"Its vectors have {gallery.bins} values, not {width}.")

    def _added(
        self, X: Any, y: Any, classes: Any, state: FittedState | None, draft: Any
    ) -> FittedState:
        rows, state = self._rows(X, draft), state or FittedState(Gallery())
        labels = check_labels(y, len(rows))
        return state.adding(
            state.gallery.extended(rows), labels, np.ones(len(rows), np.int64), classes
        )

    def _search(
        self,
        rows: Array,
        state: FittedState,
        groups: Array | None,
        n_groups: int,
        *,
        named: bool = True,
    ) -> Iterator[tuple[slice, Array, Array]]:
        state.gallery.check_metric(self.metric)
        step = min(probes_at_once(n_groups), 256 if self.verbose else 2**16)
        with progress(self.verbose, len(rows), type(self).__name__) as advance:
            for span in chunks(len(rows), step):
                query = Query(rows[span], self.metric)
                found = state.gallery.search(
                    query, groups, n_groups, named=named, n_jobs=self.n_jobs
                )
                yield span, *found
                advance(span.stop - span.start)

    def _nearest(self, rows: Array, state: FittedState, name: str, k: int) -> tuple[Array, Array]:
        if k > (count := len(state.gallery)):
            raise ValueError(f"{name} is {k}, but the gallery has only n_samples = {count}.")
        return self._neighbors(rows, state, int(k))

    def _neighbors(self, rows: Array, state: FittedState, k: int) -> tuple[Array, Array]:
        count = len(state.gallery)
        distances = allocate((len(rows), k), np.float64, "The distances")
        indices = allocate((len(rows), k), np.int64, "The neighbors")
        if k == 1:
            for span, least, nearest in self._search(rows, state, None, 1):
                distances[span], indices[span] = least, nearest
        else:
            for span, each, _ in self._search(rows, state, np.arange(count), count, named=False):
                indices[span] = _least(each, k)
                distances[span] = np.take_along_axis(each, indices[span], axis=1)
        return distances, indices

    def kneighbors(
        self,
        X: Any = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
        *,
        k: int | None = None,
    ) -> Any:
        """Find each row's nearest samples, nearest first.

        Parameters
        ----------
        X : array of shape (n, n_features), optional
            By default the fitted samples, none of which is then its own neighbor.
        n_neighbors : int, optional
            How many to find. By default as many as vote.
        return_distance : bool, default=True
            Whether to give the distances too.
        k : int, optional
            Short for ``n_neighbors``, as in `candidates`.

        Returns
        -------
        distances : float64 array of shape (n, n_neighbors)
            Only with ``return_distance``.
        indices : int64 array of shape (n, n_neighbors)
            They count the samples in the order of fitting, less any forgotten.
        """
        state, own = self._check_fitted(), X is None
        if None not in (k, n_neighbors):
            raise TypeError("Give either n_neighbors or k; they mean the same.")
        name, count = ("k", k) if k is not None else ("n_neighbors", n_neighbors)
        count = check_integer(name, self.n_neighbors if count is None else count)
        rows = state.gallery.unpack()[0] if own else self._rows(X)
        distances, indices = self._nearest(rows, state, f"{name} + 1" if own else name, count + own)
        if own:
            others = indices != np.arange(len(rows))[:, np.newaxis]
            others[others.all(axis=1), -1] = False  # it lost a tie to its own copies
            distances, indices = (each[others].reshape(-1, count) for each in (distances, indices))
        return (distances, indices) if return_distance else indices

    def _tally(self, state: FittedState, distances: Array, indices: Array) -> Tally:
        probes, weights = np.arange(len(indices)).repeat(indices.shape[1]), None
        if self.weights == "distance":
            # Measured against the nearest, no weight overflows, and exact matches vote alone.
            weights = np.divide(
                distances[:, :1], distances, out=np.ones_like(distances), where=distances > 0
            ).ravel()
        classes = state.samples.class_indices[indices.ravel()]
        return tally(probes, classes, distances.ravel(), indices.ravel(), weights)

    def predict(self, X: Any) -> Array:
        state = self._check_fitted()
        distances, indices = self._nearest(self._rows(X), state, "n_neighbors", self.n_neighbors)
        if self.n_neighbors == 1:
            return state.samples.classes[state.samples.class_indices[indices[:, 0]]]
        return state.samples.classes[self._tally(state, distances, indices).winners()]

    def predict_proba(self, X: Any) -> Array:
        """Give each class's share of the votes.

        Parameters
        ----------
        $rows

        Returns
        -------
        $shares
        """
        state = self._check_fitted()
        neighbors = self._nearest(self._rows(X), state, "n_neighbors", self.n_neighbors)
        return self._tally(state, *neighbors).shares(len(state.samples.classes))

    def candidates(self, X: Any, k: int = 5) -> tuple[Array, Array]:
        state, k = self._check_fitted(), check_integer("k", k)
        found = self._search(self._rows(X), state, state.samples.class_indices, len(self.classes_))
        return joined([state.best_classes(least, nearest, k) for _, least, nearest in found])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = self.metric != "euclidean"
        # On rows that are no histograms, a large row covers every probe.
        tags.classifier_tags.poor_score = self.metric == "intersection"
        return tags


def _least(distances: Array, k: int) -> Array:
    """The columns of each row's ``k`` least values, in order, and the first of equal ones first."""
    bound = np.partition(distances, k - 1, axis=1)[:, k - 1 : k]
    rows, columns = np.nonzero(distances <= bound)
    columns = columns[np.lexsort((distances[rows, columns], rows))]
    starts = np.searchsorted(rows, np.arange(len(distances)))
    least: Array = columns[starts[:, np.newaxis] + np.arange(k)]
    return least
