"""What the classifiers share: a gallery that grows and forgets."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError

from .._core.estimator import Estimator
from .._core.state import State
from .._core.types import Array, Self
from .state import FittedState


class GalleryClassifier(ClassifierMixin, Estimator, ABC):  # type: ignore[misc]
    """A classifier that matches probes against all that it was given."""

    state_: FittedState

    @abstractmethod
    def _learn(self, X: Any, y: Any, classes: Any, state: FittedState | None) -> None:
        """Add samples to ``state``, or start afresh. Change nothing unless all is well."""

    @abstractmethod
    def candidates(self, X: Any, k: int = 5) -> tuple[Array, Array]:
        """Find the best few classes for each sample.

        Parameters
        ----------
        $samples $k

        Returns
        -------
        $candidates
        """

    def fit(self, X: Any, y: Any) -> Self:
        """Start afresh, and remember these samples.

        Parameters
        ----------
        $samples $y

        Returns
        -------
        $self
        """
        self._learn(X, y, None, None)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Remember more samples, of known classes or new ones.

        Parameters
        ----------
        $samples $y $classes

        Returns
        -------
        $self
        """
        self._learn(X, y, classes, vars(self).get("state_"))
        return self

    def forget(self, label: Any) -> Self:
        """Remove a class and all of its samples.

        Parameters
        ----------
        $label

        Returns
        -------
        $self
        """
        self.state_ = self._check_fitted(empty=True).forgetting(label)
        return self

    def predict(self, X: Any) -> Array:
        """Find the best class for each sample.

        Parameters
        ----------
        $samples

        Returns
        -------
        array of shape (n,)
            The labels.
        """
        return self.candidates(X, 1)[0][:, 0]

    @property
    def classes_(self) -> Array:
        """The known labels, sorted."""
        return self._check_fitted(empty=True).samples.classes

    def get_state(self) -> State:
        state = super().get_state()
        return state | {"state_": self.state_.stored()} if "state_" in state else state

    def _check_fitted(self, *, empty: bool = False) -> FittedState:
        name = type(self).__name__
        if "state_" not in vars(self):
            raise NotFittedError(f"This {name} is not fitted yet. Call fit or partial_fit first.")
        if not (empty or len(self.state_.gallery)):
            raise ValueError(f"This {name} has nothing to match: its gallery is empty.")
        return self.state_


def joined(batches: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    first, second = zip(*batches, strict=True)
    return np.concatenate(first), np.concatenate(second)
