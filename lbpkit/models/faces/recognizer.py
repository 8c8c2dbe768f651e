"""The ready-made face recognizer."""

import copy
import os
import warnings
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError

from ..._core.batches import Images, repeatable
from ..._core.labels import check_labels, check_mergeable
from ..._core.parameters import check_integer, check_number
from ..._core.products import ByteRows
from ..._core.saving import load, save
from ..._core.stacks import Stack
from ..._core.state import State
from ..._core.transformers import ImageEstimator
from ..._core.types import Array, ImagesLike, Self, Shape
from .album import Photo, photos_of
from .calibration import FEWEST_STRANGERS, one_a_person, outliers
from .crops import SHAPE, to_brightness, to_faces
from .embedder import FaceEmbedder, check_embedder
from .embedding import check_rate
from .gallery import Enrollment, Gallery
from .gallery_file import read_gallery
from .notices import warn_of_changes
from .stored import gallery_from, state_of


@dataclass(eq=False, repr=False)
class FaceRecognizer(ClassifierMixin, ImageEstimator):  # type: ignore[misc]
    """Name the people in face crops, and tell strangers from them.

    Crops are gray and of any size. Each is embedded by a `FaceEmbedder` and compared with each
    person's photos, so it works from one person on, and enrolling takes effect at once. Nothing
    checks that a face is live: a photo of a photo passes.

    Parameters
    ----------
    false_accept_rate : float, default=0.01
        The share of strangers that `identify` may name, between 0 and 1. Changing it needs no fit.
    threshold : float, optional
        The score that a crop must exceed to be named, from -1 to 1. It overrides the rate.
    embedder : FaceEmbedder, optional
        One that is fitted to your own faces. A change takes effect at the next `fit`.
    $image_shape $n_jobs $verbose

    Attributes
    ----------
    enrollment_ : Enrollment
        Each person's faces and their vectors.
    """

    max_batch_size = 16
    is_private = True

    _: KW_ONLY
    false_accept_rate: float = 0.01
    threshold: float | None = None
    embedder: FaceEmbedder | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def fit(self, X: ImagesLike, y: Any) -> Self:
        """Start afresh with these crops. It warns if two names look like one person.

        Parameters
        ----------
        $X $y

        Returns
        -------
        $self
        """
        images, empty = self._images(X, fitting=True), self._empty()
        labels, photos = self._read(empty, images, y)
        gallery = empty.adding(zip(labels.tolist(), photos, strict=True))
        warn_of_changes(empty, gallery, self._settings()[0])
        self.enrollment_ = Enrollment(gallery)
        self.revisions.clear()
        self._note_rows(images)
        return self

    def partial_fit(self, X: ImagesLike, y: Any, classes: Any = None) -> Self:
        """Enroll more crops, of new or known people. It warns if two names look like one person.

        A photo that its person already has adds nothing.

        Parameters
        ----------
        $X $y $classes

        Returns
        -------
        $self
        """
        afresh, rate = "enrollment_" not in vars(self), self._settings()[0]
        images, gallery = self._images(X, fitting=afresh), self._gallery()
        labels, photos = self._read(gallery, images, y)
        if classes is not None:
            check_mergeable(np.unique(labels), np.unique(check_labels(classes)))

        def add(gallery: Gallery) -> Gallery:
            check_mergeable(gallery.classes, np.unique(labels))
            return gallery.adding(zip(labels.tolist(), photos, strict=True))

        # setdefault is atomic, so two threads that both come first lose nobody.
        before, after = self.__dict__.setdefault("enrollment_", Enrollment(gallery)).change(add)
        if afresh:
            self._note_rows(images)
        warn_of_changes(before, after, rate)
        return self

    def forget(self, label: Any, photo: str | None = None) -> Self:
        """Remove a person, or one of their photos. With the last photo, the person goes too.

        Parameters
        ----------
        $label
        photo : str, optional
            One of the names that `photos` gives.

        Returns
        -------
        $self
        """

        def remove(gallery: Gallery) -> Gallery:
            photos = gallery.album(label).photos
            kept = [each for each in photos if photo is not None and each.name != photo]
            if len(kept) == len(photos):
                raise ValueError(
                    f"{label!r} has no photo named {photo!r}. Take one of the names "
                    "from photos(), or from `lbpkit list --photos`."
                )
            return gallery.keeping(label, kept)

        if not isinstance(photo, str | None):
            raise TypeError(f"photo must be a name that photos(label) gives, got {photo!r}.")
        rate = self._settings()[0]
        warn_of_changes(*self._fitted().change(remove), rate)
        return self

    def photos(self, label: Any) -> dict[str, tuple[Array, float]]:
        """List a person's photos, beginning with the one that is least like the others.

        Parameters
        ----------
        $label

        Returns
        -------
        dict
            For each photo's name: its picture, 96×96 bytes, and its likeness to the others. That
            is near 0 for a photo of somebody else, and NaN for a lone one.
        """
        album = self._fitted().gallery.album(label)
        likeness, listed = album.likeness(), {}
        for at in np.argsort(likeness, kind="stable"):
            face = np.frombuffer(album.photos[at].face, np.uint8).reshape(SHAPE)
            picture = np.rint(255 * to_brightness(face)).astype(np.uint8)
            listed[album.photos[at].name] = picture, float(likeness[at])
        return listed

    def calibrate(self, strangers: ImagesLike) -> Self:
        """Set the threshold from crops of people who are not enrolled.

        Only their scores are kept. If they raise the threshold, that outlasts enrolling and
        forgetting. If they lower it, the next change ends that, with a warning.

        Parameters
        ----------
        strangers : list of images
            At least three crops; best one each of a few hundred people. Any that clearly shows an
            enrolled person is left out, with a warning. Near copies count once.

        Returns
        -------
        $self
        """
        gallery = self._enrolled()

        def measure(stack: Stack, n_jobs: int | None) -> tuple[Array, ...]:
            scores = gallery.scores(faces := to_faces(stack.pixels))
            return scores.argmax(axis=1), scores.max(axis=1), *ByteRows.of(gallery.embedding(faces))

        parts = self._map(measure, self._images(strangers))
        people, scores, codes, steps = map(np.concatenate, zip(*parts, strict=True))
        labels, scores = gallery.labels[people], scores.astype(np.float64)
        known = outliers(scores) & (scores > gallery.threshold(1e-4))
        if np.median(scores) > gallery.threshold(1e-10):
            raise ValueError(
                f"Most of the strangers look like enrolled people, such as "
                f"{labels[scores.argmax()].item()!r}. Calibrate with people who are not enrolled."
            )
        vectors = ByteRows(codes[~known], steps[~known])
        if len(distinct := np.unique(one_a_person(scores[~known], vectors))) < FEWEST_STRANGERS:
            raise ValueError(
                f"strangers has {len(distinct)} distinct crops; calibrating needs at least "
                f"{FEWEST_STRANGERS}, and does well with a few hundred."
            )
        if known.any():
            first = int(known.argmax())
            warnings.warn(
                f"{known.sum()} of the strangers look like enrolled people, and are left out. "
                f"The first is strangers[{first}], which looks like {labels[first].item()!r}.",
                stacklevel=2,
            )

        def adopt(now: Gallery) -> Gallery:
            if now is not gallery:
                raise RuntimeError("Another thread changed the gallery meanwhile. Calibrate again.")
            return gallery.calibrated(distinct)

        self.enrollment_.change(adopt)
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
        gallery, X = self._gallery(), repeatable(X, self.accepts)
        if getattr(X, "shape", ())[:1] == (0,) or (isinstance(X, list | tuple) and not X):
            return [], np.empty(0)
        images = self._images(X)
        if not gallery.albums:
            self._map(lambda stack, n_jobs: None, images)  # bad input is still refused
            return [None] * len(images), np.full(len(images), np.nan)
        threshold = self._threshold(gallery)
        labels, scores = (each[:, 0] for each in self._search(gallery, images, 1))
        pairs = zip(labels.tolist(), scores, strict=True)
        return [label if score > threshold else None for label, score in pairs], scores

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the gallery to one file that only its owner can read.

        Parameters
        ----------
        path : str or path-like
            It is replaced in one step, so a failure or a kill leaves the old file whole. It raises
            ``FileExistsError`` if the file is no model, if it has changed since this recognizer
            read or wrote it, or if this one was never fitted.
        """
        # The file has the people and the settings alone, even from a subclass.
        rate, threshold = self._settings()
        plain = FaceRecognizer(false_accept_rate=rate, threshold=threshold, embedder=self.embedder)
        if "enrollment_" in vars(self):
            plain.enrollment_ = Enrollment(self._gallery())
        plain.__dict__["_revisions"] = self.revisions
        save(plain, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote, in this or any earlier release.

        Parameters
        ----------
        path : str or path-like
            A missing or damaged file raises ``OSError``.

        Returns
        -------
        FaceRecognizer
            With the saved people and settings.
        """
        if not isinstance(stored := load(path), FaceRecognizer):
            raise OSError(f"{path} holds a {type(stored).__name__}, not a gallery of faces.")
        recognizer = cls(false_accept_rate=stored.false_accept_rate)
        recognizer.threshold, recognizer.embedder = stored.threshold, stored.embedder
        recognizer.enrollment_ = vars(stored).get("enrollment_") or Enrollment(recognizer._empty())
        recognizer.revisions.update(stored.revisions)
        return recognizer

    @classmethod
    def read_version_1(cls, file: BinaryIO, path: Path) -> Self:
        """Read a gallery file of version 1, as `load` does when it meets one.

        Parameters
        ----------
        file : binary file
            At its start.
        path : Path
            For messages.

        Returns
        -------
        FaceRecognizer
            With its people and false accept rate.
        """
        gallery, rate = read_gallery(file, path)
        recognizer = cls(false_accept_rate=rate)
        recognizer.enrollment_ = Enrollment(gallery)
        return recognizer

    def get_state(self) -> State:
        if "enrollment_" not in (state := super().get_state()):
            return state
        return state | {"enrollment_": state_of(self._gallery())}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            self.enrollment_ = Enrollment(
                gallery_from(state["enrollment_"], self._empty().embedder)
            )

    @property
    def classes_(self) -> Array:
        """The enrolled labels, sorted."""
        return self._fitted().gallery.classes.copy()

    @property
    def photo_counts_(self) -> dict[Any, int]:
        """How many distinct photos each person has, in the order of `classes_`."""
        gallery = self._fitted().gallery
        return {label: len(gallery.albums[label].photos) for label in gallery.classes.tolist()}

    @property
    def threshold_(self) -> float:
        """The score that a crop must exceed to be named; infinite with nobody enrolled."""
        return self._threshold(self._fitted().gallery)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(vars(self), _revisions=dict(self.revisions))
        if "enrollment_" in vars(self):  # a change to one must not reach the other
            twin.enrollment_ = Enrollment(self._gallery())
        return twin

    def _settings(self) -> tuple[float, float | None]:
        if self.embedder is not None:
            check_embedder(self.embedder)
        given = None if self.threshold is None else check_number("threshold", self.threshold, -1, 1)
        return check_rate(self.false_accept_rate), given

    def _fitted(self) -> Enrollment:
        if "enrollment_" not in vars(self):
            raise NotFittedError(
                "This FaceRecognizer is not fitted yet. Call fit or partial_fit first."
            )
        return self.enrollment_

    def _empty(self) -> Gallery:
        # A copy, so that fitting the embedder again cannot part the probes from the gallery.
        return Gallery(copy.copy(check_embedder(self.embedder)))

    def _gallery(self) -> Gallery:
        return self.enrollment_.gallery if "enrollment_" in vars(self) else self._empty()

    def _enrolled(self) -> Gallery:
        gallery = self._fitted().gallery
        if not gallery.albums:
            raise ValueError("This FaceRecognizer has nothing to match: its gallery is empty.")
        return gallery

    def _threshold(self, gallery: Gallery) -> float:
        rate, given = self._settings()
        return gallery.threshold(rate) if given is None or not gallery.albums else given

    def _read(self, gallery: Gallery, images: Images, y: Any) -> tuple[Array, list[Photo]]:
        labels, embedding = check_labels(y, len(images)), gallery.embedding
        parts = self._map(lambda stack, _: photos_of(to_faces(stack.pixels), embedding), images)
        return labels, [photo for part in parts for photo in part]

    def _search(self, gallery: Gallery, X: ImagesLike, k: int) -> tuple[Array, Array]:
        """The labels and scores of each crop's best ``k`` people. Of equals, the first enrolled."""

        def search(stack: Stack, n_jobs: int | None) -> tuple[Array, Array]:
            scores = gallery.scores(to_faces(stack.pixels))
            if k == 1:
                return scores.argmax(axis=1, keepdims=True), scores.max(axis=1, keepdims=True)
            people = np.argsort(-scores, kind="stable")[:, :k]
            return people, np.take_along_axis(scores, people, 1)

        people, scores = map(np.concatenate, zip(*self._map(search, self._images(X)), strict=True))
        return gallery.labels[people], scores.astype(np.float64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no images
        return tags
