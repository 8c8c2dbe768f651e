"""What a classifier has learned."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .._core.immutable import appended, derived
from .._core.labels import check_labels, check_mergeable, find_class
from .._core.state import State, stored_array, stored_classes
from .._core.types import Array
from .._core.vectors import check_positions, check_vectors, check_width
from .gallery import Gallery


class Samples(NamedTuple):
    #: The labels, sorted. Some may only have been announced.
    classes: Array
    #: The class of each sample, as an index into `classes`.
    class_indices: Array
    #: How many vectors each sample has.
    sizes: Array


def _joined(older: Samples, newer: Samples) -> Samples:
    dtype = check_mergeable(older.classes, newer.classes)
    known, new = (each.classes.astype(dtype, copy=False) for each in (older, newer))
    classes, places = np.unique(np.concatenate([known, new]), return_inverse=True)
    indices = places[older.class_indices], places[len(known) + newer.class_indices]
    return Samples(classes, np.concatenate(indices), np.concatenate([older.sizes, newer.sizes]))


def _merged(older: Samples, newer: Samples) -> Samples | None:
    alike = len(older.classes) + len(older.sizes) <= 2 * (len(newer.classes) + len(newer.sizes))
    return _joined(older, newer) if alike else None


@dataclass(frozen=True, eq=False)
class FittedState:
    """It never changes. A classifier replaces it in one step, so no call half-succeeds."""

    #: The vectors. ``gallery.unpack()`` gives them, and their positions, as plain arrays.
    gallery: Gallery
    #: The samples in runs, which are joined only when needed, so that adding one costs little.
    runs: tuple[Samples, ...] = ()

    def adding(
        self, gallery: Gallery, labels: Array, sizes: Array, announced: Any
    ) -> "FittedState":
        """The state with new samples, whose vectors ``gallery`` already holds."""
        classes, indices = np.unique(labels, return_inverse=True)
        new = Samples(classes, indices, sizes)
        if announced is not None:
            new = _joined(new, Samples(np.unique(check_labels(announced)), indices[:0], sizes[:0]))
        check_mergeable(*(run.classes for run in (*self.runs, new)))
        return FittedState(gallery, appended(self.runs, new, _merged))

    def forgetting(self, label: Any) -> "FittedState":
        classes, indices, sizes = self.samples
        keep = indices != (index := find_class(classes, label))
        rest = Samples(
            np.delete(classes, index), indices[keep] - (indices[keep] > index), sizes[keep]
        )
        return FittedState(self.gallery.keeping(np.repeat(keep, sizes)), (rest,))

    def stored(self) -> State:
        """As plain arrays. The vectors come in runs, whose dtypes may differ."""
        runs = [segment.unpack() for segment in self.gallery.segments]
        return self.samples._asdict() | {
            "vectors": [vectors for vectors, _ in runs],
            "positions": [positions for _, positions in runs if positions is not None],
        }

    @classmethod
    def restored(cls, stored: State, gallery: Gallery, local: bool) -> "FittedState":
        """From what `stored` gave, and an empty gallery. ``local`` vectors have positions."""
        places = stored["positions"] if local else [None] * len(stored["vectors"])
        for vectors, positions in zip(stored["vectors"], places, strict=True):
            vectors = stored_array(vectors, "vectors", (None, None), "uf", np.inf)
            check_vectors(vectors, "vectors", "euclidean")
            check_width(vectors, gallery.bins if len(gallery) else vectors.shape[1], "vectors")
            if local:
                n_axes = gallery.form[1] if gallery.form else None
                positions = check_positions(positions, len(vectors), "vectors", n_axes)
            gallery = gallery.extended(vectors, positions)
        classes = stored_classes(stored["classes"])
        indices = stored_array(
            stored["class_indices"], "class_indices", (None,), "i", len(classes) - 1
        )
        sizes = stored_array(stored["sizes"], "sizes", indices.shape, "i", len(gallery))
        sound = min(indices.min(initial=0), sizes.min(initial=0)) >= 0 and (local or sizes.all())
        if not sound or sizes.sum() != len(gallery) or not (local or len(sizes) == len(gallery)):
            raise ValueError("Its samples do not fit its vectors and classes.")
        return cls(gallery, (Samples(classes, indices.astype(np.int64), sizes.astype(np.int64)),))

    def __reduce__(self) -> tuple[Any, ...]:
        return FittedState, (self.gallery, (self.samples,))

    @derived
    def samples(self) -> Samples:
        return reduce(lambda newer, older: _joined(older, newer), reversed(self.runs))

    @derived
    def vector_classes(self) -> Array:
        return np.repeat(self.samples.class_indices, self.samples.sizes)

    @derived
    def _first_samples(self) -> Array:
        """Where each class was first fitted; past the end for one that was only announced."""
        firsts = np.full(len(self.samples.classes), len(self.samples.sizes))
        present, at = np.unique(self.samples.class_indices, return_index=True)
        firsts[present] = at
        return firsts

    def best_classes(self, distances: Array, ties: Array | None, k: int) -> tuple[Array, Array]:
        """The ``k`` classes with the least distance, then the least ``ties``, then first fitted."""
        firsts = np.broadcast_to(self._first_samples, distances.shape)
        empty = firsts == len(self.samples.sizes)
        keys = (firsts, distances, empty) if ties is None else (firsts, ties, distances, empty)
        order = np.lexsort(keys)[:, : min(k, np.count_nonzero(~empty[0]))]
        return self.samples.classes[order], np.take_along_axis(distances, order, axis=1)
