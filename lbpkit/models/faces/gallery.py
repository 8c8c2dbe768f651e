"""The enrolled faces, and the model that is learned from them when it is first needed."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..._core.immutable import derived
from ..._core.labels import check_mergeable, exact_labels, find_class
from ..._core.threads import ProcessLock, one_blas_thread
from ..._core.types import Array
from .model import Model, learn


class Enrollment:
    """The albums of a recognizer. New faces wait in a list, so that adding one costs little."""

    def __init__(self, albums: "Albums") -> None:
        self._albums = albums
        #: At least the first and the last label, which say what kind of labels may follow.
        self._ends = albums.classes
        self._waiting: list[tuple[Any, bytes]] = []
        self._changing = ProcessLock()

    def add(self, labels: Array, faces: list[bytes]) -> None:
        classes = np.unique(labels)
        with self._changing():
            dtype = check_mergeable(self._ends, classes)
            ends = [each[[0, -1]].astype(dtype) for each in (self._ends, classes) if len(each)]
            self._ends = np.sort(np.concatenate(ends))[[0, -1]]
            self._waiting += zip(labels.tolist(), faces, strict=True)

    def albums(self) -> "Albums":
        return self.change(lambda albums: albums)

    def change(self, function: Callable[["Albums"], "Albums"]) -> "Albums":
        """Add all who wait, and then replace the albums by what ``function`` makes of them."""
        with self._changing():
            self._albums, self._waiting = function(self._albums.adding(self._waiting)), []
            self._ends = self._albums.classes
            return self._albums


class Albums:
    """Never changes: enrolling and forgetting make new ones, which have learned nothing yet."""

    def __init__(self, faces: dict[Any, tuple[bytes, ...]], model: Model | None = None) -> None:
        #: Each person's distinct faces, sorted. People stand in the order of their enrollment.
        self.faces = faces
        self.classes: Array = exact_labels(sorted(faces)) if faces else np.empty(0, np.int64)
        self.n_photos = sum(map(len, faces.values()))
        self._model = model
        self._learning = ProcessLock()

    def adding(self, labeled: Iterable[tuple[Any, bytes]]) -> "Albums":
        grown: dict[Any, set[bytes]] = {}
        for label, face in labeled:
            if label not in grown:
                grown[label] = set(self.faces.get(label, ()))
            grown[label].add(face)
        if all(len(album) == len(self.faces.get(label, ())) for label, album in grown.items()):
            return self
        return Albums(self.faces | {label: tuple(sorted(each)) for label, each in grown.items()})

    def forgetting(self, label: Any) -> "Albums":
        faces = self.faces.copy()
        del faces[self.classes[find_class(self.classes, label)].item()]
        return Albums(faces)

    def model(self, n_jobs: int | None, verbose: int) -> Model:
        """Its prototypes follow `classes`. Somebody must be enrolled."""
        with self._learning():
            if self._model is None:
                albums = [self.faces[label] for label in self.classes.tolist()]
                with one_blas_thread():
                    self._model = learn(albums, n_jobs, verbose)
            return self._model

    @derived
    def _enrollment_order(self) -> Array:
        return np.searchsorted(self.classes, np.array(list(self.faces), self.classes.dtype))

    def best(self, scores: Array, k: int) -> Array:
        """The indices of the ``k`` highest scores. Of equal ones, the first enrolled wins."""
        order = self._enrollment_order
        return order[np.argsort(-scores[order], kind="stable")[:k]]
