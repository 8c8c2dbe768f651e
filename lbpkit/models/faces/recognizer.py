"""The ready-made face recognizer."""

import math
import os
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError

from ..._core.batches import Images, repeatable
from ..._core.labels import check_labels, check_mergeable
from ..._core.parameters import check_integer
from ..._core.saving import load, save
from ..._core.stacks import Stack
from ..._core.state import State
from ..._core.transformers import ImageEstimator
from ..._core.types import Array, ImagesLike, Self, Shape
from ...files.archives import GALLERY_MAGIC, beginning
from .calibration import FEWEST, Calibration, check_rate
from .features import to_faces
from .gallery import Albums, Enrollment
from .gallery_file import read_gallery
from .model import Model
from .stored import albums_from, state_of


@dataclass(eq=False, repr=False)
class FaceRecognizer(ClassifierMixin, ImageEstimator):  # type: ignore[misc]
    """Name the people in face crops, and tell strangers from them.

    Crops are gray and of any size. Each is aligned, described by LBP histograms of plain and
    light-normalized views, and projected by a discriminant that is learned from the gallery alone.
    Nothing checks that a face is live: a photo of a photo passes.

    Parameters
    ----------
    false_accept_rate : float, default=0.01
        The share of strangers that `identify` may name, between 0 and 1. Changing it needs no fit.
    $image_shape $n_jobs $verbose

    Attributes
    ----------
    enrollment_ : Enrollment
        Each person's faces, from which all else is learned.
    """

    max_batch_size = 16
    is_private = True

    _: KW_ONLY
    false_accept_rate: float = 0.01
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(self, X: ImagesLike, y: Any) -> Self:
        """Start afresh with these crops, and learn at once.

        Parameters
        ----------
        $X $y

        Returns
        -------
        $self
        """
        images = self._images(X, fitting=True)
        labels, faces = self._read(images, y)
        albums = Albums({}).adding(zip(labels.tolist(), faces, strict=True))
        self._model(albums)
        self.enrollment_ = Enrollment(albums)
        self._note_rows(images)
        return self

    def partial_fit(self, X: ImagesLike, y: Any, classes: Any = None) -> Self:
        """Enroll more crops, of new or known people. Learning waits until an answer is needed.

        A photo that its person already has adds nothing.

        Parameters
        ----------
        $X $y $classes

        Returns
        -------
        $self
        """
        afresh = "enrollment_" not in vars(self)
        images = self._images(X, fitting=afresh)
        labels, faces = self._read(images, y)
        if classes is not None:
            check_mergeable(np.unique(labels), np.unique(check_labels(classes)))
        # setdefault is atomic, so two threads that both come first lose nobody.
        self.__dict__.setdefault("enrollment_", Enrollment(Albums({}))).add(labels, faces)
        if afresh:
            self._note_rows(images)
        return self

    def forget(self, label: Any) -> Self:
        """Remove a person's photos and all that was learned from them.

        Parameters
        ----------
        $label

        Returns
        -------
        $self
        """
        self._fitted().change(lambda albums: albums.forgetting(label))
        return self

    def calibrate(self, strangers: ImagesLike) -> Self:
        """Set the threshold from crops of people who are not enrolled.

        Only their scores are kept. Those describe the present gallery, so enrolling or forgetting
        goes back to calibrating from the gallery itself.

        Parameters
        ----------
        strangers : list of images
            At least three crops; best one each of a few hundred people.

        Returns
        -------
        $self
        """
        albums = self._enrolled()
        images = self._images(strangers)
        if len(images) < FEWEST:
            raise ValueError(
                f"strangers has {len(images)} crops; calibrating needs at least {FEWEST}, and "
                "does well with a few hundred."
            )
        # Repeats of one photo would pass for evidence that strangers score alike.
        scores = np.unique(self._search(albums, images, 1)[1])
        model = replace(self._model(albums), calibration=Calibration.of(scores, len(scores)))
        # A change meanwhile would have undone this anyway.
        self.enrollment_.change(lambda now: Albums(now.faces, model) if now is albums else now)
        return self

    def predict(self, X: ImagesLike) -> Array:
        """Find the likeliest enrolled person for each crop, even for a stranger.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n,)
            The labels.
        """
        return self.candidates(X, 1)[0][:, 0]

    def candidates(self, X: ImagesLike, k: int = 5) -> tuple[Array, Array]:
        """Find the likeliest few people for each crop. A distance is 1 less the score.

        Parameters
        ----------
        $X $k

        Returns
        -------
        $candidates
        """
        labels, scores = self._search(self._enrolled(), X, check_integer("k", k))
        return labels, 1 - scores

    def identify(self, X: ImagesLike) -> list[Any]:
        """Name each crop, or refuse it as a stranger. The gallery and the batch may be empty.

        Parameters
        ----------
        $X

        Returns
        -------
        list
            Each crop's label, or ``None``.
        """
        return self.identify_with_scores(X)[0]

    def identify_with_scores(self, X: ImagesLike) -> tuple[list[Any], Array]:
        """Name each crop whose best score is above `threshold_`, and give those scores.

        Parameters
        ----------
        $X

        Returns
        -------
        labels : list
            Each crop's label, or ``None``.
        scores : float64 array of shape (n,)
            From -1 to 1, and higher is closer. With nobody enrolled, they are NaN.
        """
        albums, X = self._albums(), repeatable(X, self.accepts)
        if getattr(X, "shape", ())[:1] == (0,) or (isinstance(X, list | tuple) and not X):
            return [], np.empty(0)
        images = self._images(X)
        if not albums.faces:
            self._map(lambda stack, n_jobs: None, images)  # bad input is still refused
            return [None] * len(images), np.full(len(images), np.nan)
        threshold = self._threshold(albums)
        labels, scores = (each[:, 0] for each in self._search(albums, images, 1))
        pairs = zip(labels.tolist(), scores, strict=True)
        return [label if score > threshold else None for label, score in pairs], scores

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the faces and the model to one file that only its owner can read.

        It learns first if need be.

        Parameters
        ----------
        path : str or path-like
            It is replaced in one step, so a failure or a kill leaves the old file whole. A file
            that is no model is never replaced.
        """
        # The file has the people and the rate alone, even from a subclass.
        plain = FaceRecognizer(false_accept_rate=self._settings())
        plain.enrollment_ = Enrollment(albums := self._albums())
        if albums.faces:
            self._model(albums)
        save(plain, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote, without learning again.

        Parameters
        ----------
        path : str or path-like
            A missing or damaged file raises ``OSError``.

        Returns
        -------
        FaceRecognizer
            With the saved people and false accept rate.
        """
        if beginning(Path(path)).startswith(GALLERY_MAGIC):
            albums, rate = read_gallery(Path(path))
        elif isinstance(stored := load(path), FaceRecognizer):
            empty = "enrollment_" not in vars(stored)
            albums = Albums({}) if empty else stored.enrollment_.albums()
            rate = stored.false_accept_rate
        else:
            raise OSError(f"{path} holds a {type(stored).__name__}, not a gallery of faces.")
        recognizer = cls(false_accept_rate=rate)
        recognizer.enrollment_ = Enrollment(albums)
        return recognizer

    def get_state(self) -> State:
        if "enrollment_" not in (state := super().get_state()):
            return state
        albums = self._albums()
        return state | {
            "enrollment_": state_of(albums, self._model(albums) if albums.faces else None)
        }

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            self.enrollment_ = Enrollment(albums_from(state["enrollment_"]))

    @property
    def classes_(self) -> Array:
        """The enrolled labels, sorted."""
        return self._fitted().albums().classes.copy()

    @property
    def photo_counts_(self) -> dict[Any, int]:
        """How many distinct photos each person has, in the order of `classes_`."""
        albums = self._fitted().albums()
        return {label: len(albums.faces[label]) for label in albums.classes.tolist()}

    @property
    def threshold_(self) -> float:
        """The score that a crop must exceed to be named; infinite with nobody enrolled."""
        albums = self._fitted().albums()
        return self._threshold(albums) if albums.faces else math.inf

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self))
        if "enrollment_" in vars(self):  # a change to one must not reach the other
            twin.enrollment_ = Enrollment(self._albums())
        return twin

    def _settings(self) -> float:
        return check_rate(self.false_accept_rate)

    def _fitted(self) -> Enrollment:
        if "enrollment_" not in vars(self):
            raise NotFittedError(
                "This FaceRecognizer is not fitted yet. Call fit or partial_fit first."
            )
        return self.enrollment_

    def _albums(self) -> Albums:
        return self.enrollment_.albums() if "enrollment_" in vars(self) else Albums({})

    def _enrolled(self) -> Albums:
        albums = self._fitted().albums()
        if not albums.faces:
            raise ValueError("This FaceRecognizer has nothing to match: its gallery is empty.")
        return albums

    def _model(self, albums: Albums) -> Model:
        return albums.model(self.n_jobs, self.verbose)

    def _threshold(self, albums: Albums) -> float:
        calibration = self._model(albums).calibration
        return calibration.threshold(self._settings(), len(albums.faces), albums.n_photos)

    def _read(self, images: Images, y: Any) -> tuple[Array, list[bytes]]:
        labels = check_labels(y, len(images))
        parts = self._map(lambda stack, n_jobs: to_faces(stack.pixels), images)
        return labels, [face.tobytes() for part in parts for face in part]

    def _search(self, albums: Albums, X: ImagesLike, k: int) -> tuple[Array, Array]:
        """The labels and scores of each crop's best ``k`` people."""
        images = self._images(X)
        model = self._model(albums)

        def best(face: Array) -> tuple[Array, Array]:
            scores = model.scores(face)
            people = albums.best(scores, k)
            return people, scores[people]

        def search(stack: Stack, n_jobs: int | None) -> list[tuple[Array, Array]]:
            return [best(face) for face in to_faces(stack.pixels)]

        found = [pair for part in self._map(search, images) for pair in part]
        people, scores = zip(*found, strict=True)
        return albums.classes[np.array(people)], np.array(scores, np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no images
        return tags
