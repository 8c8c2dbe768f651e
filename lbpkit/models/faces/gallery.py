"""The enrolled people, and how a face scores against them."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._core.immutable import derived
from ..._core.labels import exact_labels, find_class
from ..._core.parallel import chunks
from ..._core.products import ByteRows
from ..._core.threads import ProcessLock
from ..._core.types import Array
from ...preprocessing.template import evenly_spaced
from .album import Album, Photo
from .calibration import Calibration
from .embedder import FaceEmbedder
from .embedding import Embedding

#: The rate at which margins are reckoned, so that scores do not depend on the user's.
_USUAL_RATE = 0.01
#: How alike the enrolled are, and how much higher the best of the strangers then score.
_SHARED_LIKENESS, _SHARED_MARGINS = (0, 0.04, 1), (0, 0.11, 1)
#: By chance alone, one pair of people is about so alike.
_CHANCE = 0.025
_MOST_FOR_LIKENESS = 32
#: Beyond so many pairs of people in one call, no more look-alikes are sought.
_MOST_PAIRS = 10**7


@dataclass(frozen=True, eq=False)
class Gallery:
    """Never changes: enrolling and forgetting make a new one, which shares the other albums."""

    embedder: FaceEmbedder
    #: In the order of enrollment, as all arrays here are, except `classes`.
    albums: dict[Any, Album] = field(default_factory=dict)
    calibration: Calibration | None = None

    @property
    def embedding(self) -> Embedding:
        return self.embedder.embedding

    @derived
    def labels(self) -> Array:
        return exact_labels(list(self.albums)) if self.albums else np.empty(0, np.int64)

    @derived
    def classes(self) -> Array:
        return np.sort(self.labels)

    def album(self, label: Any) -> Album:
        return self.albums[self.classes[find_class(self.classes, label)].item()]

    def adding(self, labeled: Iterable[tuple[Any, Photo]]) -> "Gallery":
        offered: dict[Any, list[Photo]] = {}
        for label, photo in labeled:
            offered.setdefault(label, []).append(photo)
        empty = Album((), self.embedding)
        grown = {label: self.albums.get(label, empty).adding(new) for label, new in offered.items()}
        if all(album is self.albums.get(label) for label, album in grown.items()):
            return self
        return self._with(self.albums | grown)

    def keeping(self, label: Any, photos: Iterable[Photo]) -> "Gallery":
        """With only these photos of that person, who is gone if there are none."""
        old, album = self.album(label), Album(tuple(photos), self.embedding)
        albums = {name: album if each is old else each for name, each in self.albums.items()}
        return self._with({name: each for name, each in albums.items() if each.photos})

    def _with(self, albums: dict[Any, Album]) -> "Gallery":
        calibration = self.calibration.outdated() if self.calibration and albums else None
        return Gallery(self.embedder, albums, calibration)

    def calibrated(self, scores: Array) -> "Gallery":
        own = np.sort(scores - self._shared_margin).astype(np.float32)
        return replace(self, calibration=Calibration(own, len(self.albums)))

    def scores(self, faces: Array) -> Array:
        """``(faces, people)``. One `threshold` serves all, since margins are taken off."""
        scores = self._matchers.dot(self.embedding.probes(faces))
        scores -= self._margins
        return np.clip(scores, -1, 1, out=scores)

    def threshold(self, rate: float) -> float:
        if not self.albums:
            return math.inf
        expected = self.embedding.threshold(rate / len(self.albums))
        return expected + self._shared_margin + self.excess(rate)

    def excess(self, rate: float) -> float:
        """What the calibration adds to the threshold."""
        if not (known := self.calibration):
            return 0
        return known.excess(rate, self.embedding.threshold(rate / known.n_people))

    def lookalikes(self, labels: list[Any]) -> Iterator[tuple[Any, Any]]:
        """Pairs of one of these people and any other, who seem to be one person."""
        names = list(self.albums)
        rows = ByteRows.joined(album.profile.prototype for album in self.albums.values())
        places = dict(zip(names, range(len(names)), strict=True))
        asked = np.array([places[label] for label in labels[: _MOST_PAIRS // len(names)]], np.intp)
        rate = _USUAL_RATE / 10 / max(len(asked) * len(names), 1)
        # Two means are more alike than a mean and a photo are.
        least = 1.25 * (self.embedding.threshold(rate) + self._shared_margin)
        for some in chunks(len(asked), 48):
            own = asked[some]
            scores = rows.dot(ByteRows(rows.codes[own], rows.steps[own]).floats())
            scores -= np.minimum.outer(self._margins[own], self._margins)
            for row, other in np.argwhere(scores > least).tolist():
                if other != own[row]:
                    yield names[own[row]], names[other]

    @derived
    def _matchers(self) -> ByteRows:
        return ByteRows.joined(album.profile.matcher for album in self.albums.values())

    @derived
    def _shared_margin(self) -> float:
        """If the enrolled are all somewhat alike, they share a camera, and so will strangers."""
        if len(self.albums) < 3:  # two who are alike may as well be one
            return 0
        albums = sorted(self.albums.values(), key=lambda album: album.photos[0].face)
        sample = evenly_spaced(len(albums), _MOST_FOR_LIKENESS)
        rows = ByteRows.joined(albums[at].profile.prototype for at in sample)
        pairs = rows.dot(rows.floats())[np.triu_indices(len(sample), 1)]
        likeness = np.median(pairs) - _CHANCE / math.sqrt(len(pairs))
        return float(np.interp(likeness, _SHARED_LIKENESS, _SHARED_MARGINS))

    @derived
    def _margins(self) -> Array:
        """What each person needs beyond the threshold, in case strangers share their camera."""
        profiles = [album.profile for album in self.albums.values()]
        margins = np.array([each.camera_margin for each in profiles], np.float32)
        singles = sum(each.is_single for each in profiles)
        # The threshold already rises with all people, but only some can share a stranger's camera.
        sharing = max(int((margins > 0.04).sum()) - singles + min(singles, 2), 1)
        high, low = (self.embedding.threshold(_USUAL_RATE / n) for n in (len(margins), sharing))
        remaining: Array = np.maximum(margins - np.float32(high - low + self._shared_margin), 0)
        return remaining


class Enrollment:
    """A recognizer's present gallery, which threads take turns to change."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self._changing = ProcessLock()

    def change(self, function: Callable[[Gallery], Gallery]) -> tuple[Gallery, Gallery]:
        """The gallery before and after."""
        with self._changing():
            before = self.gallery
            self.gallery = after = function(before)
            return before, after
