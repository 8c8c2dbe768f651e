"""Learns an embedding from the faces of many people."""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import randomized_svd

from ..._core.parallel import checkpoint, progress, run, spans
from ..._core.products import ByteRows
from ..._core.types import Array
from ...learning.thresholds import threshold_for
from ...learning.whitening import Whitening, class_means, unit_length
from ...preprocessing.pose import PoseAligner
from ...preprocessing.template import evenly_spaced
from .copies import bent, reframed, rephotographed, spoiled
from .embedding import (
    N_COMPONENTS,
    N_FEATURES,
    RATES,
    Compression,
    Embedding,
    aligned,
    distinctness,
)
from .features import N_BINS, describe

#: With fewer, no two people are left out together, so nothing shows how strangers score.
FEWEST_PEOPLE = 10

_MOST_PHOTOS = 8000
_MOST_PER_PERSON = 64
_MOST_FOR_BASIS = 800
_N_FOLDS = 5
#: How much the differences to a bent, a rephotographed and a reframed copy count.
_WEIGHTS_OF_COPIES = np.array([[0.4], [0.4], [0.5]], np.float32)
#: A direction belongs to spoiled photos if sound ones have less than this share of their variance.
_SHARE_OF_SOUND = 0.4


def choose(people: Array) -> Array:
    """The photos to learn from. Beyond the limits, they come from as many people as can be."""
    order = np.argsort(people, kind="stable")
    albums = np.split(order, np.bincount(people).cumsum()[:-1])
    share = min(max(_MOST_PHOTOS // len(albums), 2), _MOST_PER_PERSON)
    share = _MOST_PER_PERSON if len(people) <= _MOST_PHOTOS else share
    albums = sorted(albums, key=len, reverse=True)[: _MOST_PHOTOS // 2]
    return np.sort(np.concatenate([each[evenly_spaced(len(each), share)] for each in albums]))


def learn(
    faces: Array, people: Array, aligner: PoseAligner, n_jobs: int | None, verbose: int
) -> Embedding:
    """People are numbered from 0, and none is skipped."""
    # A few large albums must not decide what the average face is.
    albums = np.argsort(people, kind="stable")
    few = albums[np.searchsorted(people[albums], evenly_spaced(people.max() + 1, _MOST_FOR_BASIS))]
    few = np.union1d(few, evenly_spaced(len(faces), max(_MOST_FOR_BASIS - len(few), 1)))
    compression = _compression(np.array([describe(aligned(face, aligner)) for face in faces[few]]))
    rows = np.empty((len(faces), N_FEATURES), np.float32)
    nuisances = np.empty((len(faces), len(_WEIGHTS_OF_COPIES), N_FEATURES), np.float32)
    poor = np.empty_like(rows)
    shares = np.sqrt(np.minimum(4 / np.bincount(people), 1))[people]

    def describe_with_copies(some: slice, advance: Callable[[int], object]) -> None:
        for at in range(some.start, some.stop):
            checkpoint()
            random, face = np.random.default_rng(at), aligned(faces[at], aligner)
            moved = aligned(reframed(faces[at], random), aligner)
            copies = bent(face, random), rephotographed(face, random), moved
            rows[at] = compression(face)
            differences = np.array([compression(each) for each in copies]) - rows[at]
            nuisances[at] = differences * _WEIGHTS_OF_COPIES * shares[at]
            poor[at] = compression(aligned(spoiled(faces[at], random), aligner))
            advance(1)

    with progress(verbose, len(faces), "Describing") as advance:
        run(lambda some: describe_with_copies(some, advance), spans(len(faces), 16), n_jobs)

    faults = _faults(rows, poor)

    def whitened(kept: Array) -> Whitening:
        checkpoint()
        return Whitening().fit(rows[kept], people[kept], np.concatenate([*nuisances[kept], faults]))

    def leave_out(fold: int) -> tuple[Array, Array, float]:
        out = people % _N_FOLDS == fold
        return _strangers_scores(rows[out], people[out] // _N_FOLDS, whitened(~out))

    *kinds, spreads = zip(*run(leave_out, range(_N_FOLDS), n_jobs), strict=True)
    thresholds = np.array([_thresholds(np.concatenate(folds)) for folds in kinds], np.float32)
    whitening = whitened(np.ones(len(faces), bool))
    return Embedding(aligner, compression, whitening, float(np.mean(spreads)), thresholds)


def _faults(rows: Array, poor: Array) -> Array:
    """Directions in which spoiled photos lie far out, and sound ones do not."""
    mean = rows.mean(axis=0)
    _, sizes, axes = randomized_svd(poor - mean, min(64, len(poor) // 4), random_state=0)
    sound = (rows - mean) @ axes.T / (sizes + 1e-6)
    shares, mixtures = linalg.eigh(sound.T @ sound)
    kept = shares < _SHARE_OF_SOUND
    faults: Array = mixtures[:, kept].T @ (sizes[:, np.newaxis] * axes)
    return 2 * faults


def _compression(histograms: Array) -> Compression:
    average = histograms.mean(axis=0)
    cells = (histograms - average).reshape(-1, N_BINS)
    basis = ByteRows.of(linalg.eigh((cells.T @ cells).astype(np.float64))[1][:, -N_COMPONENTS:].T)
    return Compression(basis, basis.dot(average))


def _strangers_scores(
    rows: Array, people: Array, whitening: Whitening
) -> tuple[Array, Array, float]:
    """Of photos against other people's means, and against their photos; and the usual spread."""
    vectors, spreads = whitening.damping_(rows)
    usual = max(float(np.median(class_means(spreads, people))), 1e-6)
    means = unit_length(class_means(vectors, people))
    means *= distinctness(whitening.damping_.spreads(means), usual)[:, np.newaxis]
    vectors *= distinctness(spreads, usual)[:, np.newaxis]
    # A few people with far more photos than the rest would outweigh them.
    counts = np.bincount(people)
    ordinary = np.flatnonzero(counts <= 8 * np.median(counts))
    vectors, people = (each[np.isin(people, ordinary)] for each in (vectors, people))
    against_means = (vectors @ means[ordinary].T)[people[:, np.newaxis] != ordinary]
    return against_means, (vectors @ vectors.T)[people[:, np.newaxis] < people], usual


def _thresholds(scores: Array) -> list[float]:
    ordered = np.sort(scores)
    return [threshold_for(ordered, rate, least_above=50) for rate in RATES]
