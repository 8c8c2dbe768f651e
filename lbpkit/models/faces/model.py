"""All that is learned from a gallery's faces. It depends on them alone, not on their order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..._core.parallel import checkpoint, progress, run, spans
from ..._core.products import product
from ..._core.sinks import Collector
from ..._core.types import Array
from ...preprocessing.template import evenly_spaced
from .alignment import Aligner
from .calibration import ENOUGH_SCORES, Calibration
from .features import SIDE, describe
from .projection import Projection, TrainingSet, learn_basis, means_of, similarities, unit_length
from .shadows import shadowed

#: The projection's cost is cubic, so it is learned from at most so many photos and people.
MOST_PHOTOS = 2000
MOST_PEOPLE = 500
#: Where some people do not fit, at least so many are kept out, to play strangers.
FEWEST_OUTSIDERS = 100

_MOST_FOR_BASIS = 300
_MOST_SHADOWED = 256
_SHADOWED_PER_PHOTO = 8


@dataclass(frozen=True)
class Model:
    aligner: Aligner
    basis: Array
    projection: Projection
    #: A unit point for each person.
    prototypes: Array
    calibration: Calibration

    def scores(self, face: Array) -> Array:
        """How like each person a face is. One at a time, the bits cannot depend on the batch."""
        cells = _cells(self.aligner(face[np.newaxis]), self.basis)
        scores: Array = similarities(self.projection(cells), self.prototypes)[0]
        return scores


def learn(albums: Sequence[Sequence[bytes]], n_jobs: int | None, verbose: int) -> Model:
    """Learn from the faces of each person."""
    photos = [photo for album in albums for photo in album]
    counts = np.array([len(album) for album in albums])
    people = np.repeat(np.arange(len(albums)), counts)
    chosen = _choose(counts)
    rest = np.setdiff1d(np.arange(len(photos)), chosen)

    def faces_at(indices: Array) -> Array:
        pixels = b"".join(photos[index] for index in indices)
        return np.frombuffer(pixels, np.uint8).reshape(-1, SIDE, SIDE)

    with progress(verbose, len(photos), "Learning") as advance:
        aligner = Aligner.learn(faces_at(chosen))
        faces = _each(lambda at: aligner(faces_at(chosen[at])), len(chosen), n_jobs)
        basis, sample = _sample(faces, people[chosen], n_jobs, advance)
        projection, means = Projection.learn(sample)

        def project(at: slice) -> Array:
            advance(at.stop - at.start)
            return projection(_cells(aligner(faces_at(rest[at])), basis))

        points = np.empty((len(photos), len(projection.axes)), np.float32)
        points[chosen] = means[sample.people]
        if len(rest):
            points[rest] = _each(project, len(rest), n_jobs)
        prototypes = unit_length(means_of(points, people))

        outsiders = np.flatnonzero(~np.isin(people, people[chosen]))
        if len(outsiders):
            outsiders = outsiders[evenly_spaced(len(outsiders), ENOUGH_SCORES)]
            calibration = Calibration.by_outsiders(points[outsiders], people[outsiders], prototypes)
        else:
            calibration = Calibration.by_leaving_out(sample)
    return Model(aligner, basis, projection, prototypes, calibration)


def _choose(counts: Array) -> Array:
    """The photos to learn from: equal shares of the people who have the most."""
    shares = counts.copy()
    if len(counts) > MOST_PEOPLE:
        n_people = min(MOST_PEOPLE, len(counts) - FEWEST_OUTSIDERS)
        shares[np.argsort(-counts, kind="stable")[n_people:]] = 0
    most = min(shares.max(), MOST_PHOTOS)
    while np.minimum(shares, most).sum() > MOST_PHOTOS:
        most -= 1
    albums = zip(np.cumsum(counts) - counts, counts, shares, strict=True)
    return np.concatenate(
        [start + evenly_spaced(count, most) for start, count, share in albums if share]
    )


def _sample(
    faces: Array, labels: Array, n_jobs: int | None, advance: Callable[[int], object]
) -> tuple[Array, TrainingSet]:
    """The basis for aligned faces, and their cells and their shadowed copies' in it."""
    few = evenly_spaced(len(faces), _MOST_FOR_BASIS)
    histograms = _each(lambda at: np.array(list(map(describe, faces[few[at]]))), len(few), n_jobs)
    basis = learn_basis(histograms, np.unique(labels[few], return_inverse=True)[1])
    del histograms

    def plain(at: slice) -> Array:
        advance(at.stop - at.start)
        return _cells(faces[at], basis)

    n_copies = min(_MOST_SHADOWED, _SHADOWED_PER_PHOTO * len(faces))
    originals = np.arange(n_copies) * len(faces) // n_copies

    def dark(at: slice) -> Array:
        copies = [shadowed(faces[originals[seed]], seed) for seed in range(at.start, at.stop)]
        return _cells(np.array(copies), basis)

    people = np.unique(labels, return_inverse=True)[1]
    cells, shadowed_cells = _each(plain, len(faces), n_jobs), _each(dark, n_copies, n_jobs)
    return basis, TrainingSet(cells, people, shadowed_cells, originals)


def _cells(faces: Array, basis: Array) -> Array:
    return np.array([product(describe(face), basis) for face in faces])


def _each(function: Callable[[slice], Array], count: int, n_jobs: int | None) -> Array:
    """The results for all spans of ``range(count)``, joined."""
    output = Collector(count)

    def collect(span: slice) -> None:
        checkpoint()
        output.put(span.start, function(span))

    run(collect, spans(count, 64), n_jobs)
    return output.array
