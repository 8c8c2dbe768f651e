"""One person's photos, and what follows from them alone."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..._core.immutable import derived
from ..._core.products import ByteRows, product
from ..._core.types import Array
from ...learning.whitening import unit_length
from ...preprocessing.template import evenly_spaced
from .embedding import Embedding

#: A prototype is made from at most so many photos.
_MOST_PHOTOS = 256
#: The lower, the less a photo counts that is like the others.
_RIDGE = 0.5
#: How alike an album's photos are, in light and pose too, and how much higher strangers then score
#: who share its camera. One photo, or copies of one, may come from anywhere.
_TIGHTNESS, _CAMERA_MARGINS = (0.3, 0.41, 0.85, 1), (0, 0.11, 0.11, 0.085)
#: Leaving out the least like photo makes any album tighter: by this, over the number of the rest.
_GAIN_OF_CHOICE = 0.16
#: Two photos from one camera may differ much by chance, so they count as so much more alike.
_DOUBT_OF_ONE_PAIR = 0.08


class Photo(NamedTuple):
    face: bytes
    #: Its vector as signed bytes, at any scale.
    code: bytes

    @property
    def name(self) -> str:
        return hashlib.sha256(self.face).hexdigest()[:10]


def photos_of(faces: Array, embedding: Embedding) -> list[Photo]:
    codes = ByteRows.of(embedding(faces)).codes
    return [Photo(face.tobytes(), code.tobytes()) for face, code in zip(faces, codes, strict=True)]


def _rows(photos: Iterable[Photo]) -> ByteRows:
    codes = np.array([np.frombuffer(photo.code, np.int8) for photo in photos])
    lengths = np.sqrt(np.einsum("ij,ij->i", codes, codes, dtype=np.int32), dtype=np.float32)
    return ByteRows(codes, 1 / np.maximum(lengths, 1))


def _tightness(cosines: Array, weights: Array) -> float:
    """How alike the photos are. One odd photo does not hide that the rest share a camera."""
    if len(weights) == 1:
        return 1
    pairs = np.outer(weights, weights) * (1 - np.eye(len(weights)))
    whole = np.average(cosines, weights=pairs)
    if len(weights) == 2:
        return float(whole) + _DOUBT_OF_ONE_PAIR
    sums, shares = (pairs * cosines).sum(axis=1), pairs.sum(axis=1)
    without_one = (sums.sum() - 2 * sums) / np.maximum(shares.sum() - 2 * shares, 1e-12)
    return float(max(whole, without_one.max() - _GAIN_OF_CHOICE / (len(weights) - 1)))


class Profile(NamedTuple):
    #: One row: the person's unit vector, times its distinctness.
    prototype: ByteRows
    #: What probes are multiplied with.
    matcher: ByteRows
    camera_margin: float
    is_single: bool


@dataclass(frozen=True, eq=False)
class Album:
    #: Distinct, and sorted by their faces, so that the order of enrolling does not matter.
    photos: tuple[Photo, ...]
    embedding: Embedding

    def adding(self, photos: Iterable[Photo]) -> "Album":
        known = {photo.face: photo for photo in (*photos, *self.photos)}
        if len(known) == len(self.photos):
            return self
        return Album(tuple(sorted(known.values())), self.embedding)

    @derived
    def profile(self) -> Profile:
        rows = _rows(self._chosen())
        vectors = rows.floats()
        likeness = rows.dot(vectors).astype(np.float64)
        # The least-squares mean of correlated photos: a hundred frames of one pose count as two.
        ridged = likeness + _RIDGE * np.eye(len(vectors))
        weights = linalg.solve(ridged, np.ones(len(vectors)), check_finite=False)
        prototype = unit_length(product(weights[np.newaxis], vectors))
        plain = self.embedding.whitening.damping_.plain_cosines(vectors, likeness)
        margin = np.interp(_tightness(plain, weights.clip(1e-6)), _TIGHTNESS, _CAMERA_MARGINS)
        prototype *= self.embedding.distinctness(prototype)
        matcher = ByteRows.of(self.embedding.matcher(prototype))
        return Profile(ByteRows.of(prototype), matcher, float(margin), len(vectors) == 1)

    def _chosen(self) -> list[Photo]:
        """Of very many photos, the most unusual and a sample of the rest."""
        if len(self.photos) <= _MOST_PHOTOS:
            return list(self.photos)
        order, half = np.argsort(self.likeness(), kind="stable"), _MOST_PHOTOS // 2
        rest = order[half:][evenly_spaced(len(order) - half, half)]
        return [self.photos[at] for at in np.sort([*order[:half], *rest])]

    def likeness(self) -> Array:
        """How like the mean of the others each photo is. A lone one has NaN."""
        rows = _rows(self.photos)
        if len(self.photos) == 1:
            return np.array([np.nan])
        total = np.einsum("i,ij->j", rows.steps, rows.codes)
        dots = rows.dot(total[np.newaxis])[0].astype(np.float64)
        squares = np.square(total, dtype=np.float64).sum() - 2 * dots + 1
        cosines: Array = np.clip((dots - 1) / np.sqrt(np.maximum(squares, 1e-6)), -1, 1)
        return cosines
