"""A Gaussian for each zone of an image of cells. Parts look different near their edges."""

from functools import lru_cache

import numpy as np

from ... import _kernels
from ..._core.types import Array

#: A cell's ring counts how many of these exceed its distance from the border, in cells.
_BANDS = 2, 4, 7
N_RINGS = len(_BANDS) + 1
#: One for each pair of rings, counted down and across.
N_ZONES = N_RINGS**2
_ZONES = np.arange(N_ZONES)
#: The ring of each zone. Corners belong to the outer one.
RINGS = np.maximum(_ZONES // N_RINGS, _ZONES % N_RINGS)
#: How many cells of the whole each zone gets too. A few cells side by side say little.
_PRIOR = 100
#: The least variance, about that of rounding to bytes. Drawn images may have none.
_FLOOR = 1e-6


@lru_cache(maxsize=256)
def _rings_along(count: int) -> Array:
    inward = np.minimum(np.arange(count), np.arange(count)[::-1])
    return (len(_BANDS) - np.searchsorted(_BANDS, inward, "right")).astype(np.uint8)


def zones_of(shape: tuple[int, ...]) -> Array:
    zones: Array = _rings_along(shape[0])[:, np.newaxis] * N_RINGS + _rings_along(shape[1])
    return zones


def moments(cells: Array, known: Array | None) -> Array:
    """For each zone, the summed outer products of ``[*features, 1]``. Those of images add up."""
    rows = np.dstack([cells, np.ones(cells.shape[:2])])
    zones = zones_of(cells.shape) if known is None else np.where(known, zones_of(cells.shape), 255)
    return np.array([(own := rows[zones == zone]).T @ own for zone in range(N_ZONES)])


def whitening_maps(sums: Array) -> Array:
    """From `moments`: the maps after which a row's length is its Mahalanobis distance."""
    pooled = sums.sum(axis=0)
    pooled = pooled / max(pooled[-1, -1], 1)
    sums = sums + _PRIOR * pooled
    sums /= np.maximum(sums[:, -1:, -1:], 1)
    means = sums[:, -1:, :-1]
    values, vectors = np.linalg.eigh(sums[:, :-1, :-1] - means.swapaxes(1, 2) * means)
    values = values.clip(0) + 0.01 * values.mean(axis=1, keepdims=True).clip(0) + _FLOOR
    axes = vectors / np.sqrt(values[:, np.newaxis])
    return padded_maps(np.concatenate([axes, -means @ axes], axis=1))


def padded_maps(maps: Array) -> Array:
    """From ``(zones, features + 1, features)``, with the columns of zeros that the kernel reads."""
    padded = np.zeros((*maps.shape[:2], _kernels.CONSTANTS["LANES"]), np.float32)
    padded[..., : maps.shape[2]] = maps
    return padded


def distances(cells: Array, maps: Array) -> Array:
    """Of each cell from the Gaussian of its zone."""
    out = np.empty(cells.shape[:2], np.float32)
    rows = np.ascontiguousarray(cells, np.float32).reshape(out.size, -1)
    _kernels.active.zone_distances(rows, zones_of(out.shape).ravel(), maps, out.ravel())
    return out


def ring_sizes(shape: tuple[int, ...]) -> Array:
    """How many cells each ring has, or 1 if it has none."""
    down, across = (np.bincount(_rings_along(count), minlength=N_RINGS) for count in shape)
    return np.bincount(RINGS, np.outer(down, across).ravel()).clip(1).astype(np.float32)


def ring_peaks(values: Array) -> Array:
    """The greatest value in each ring; zero if it has no cell."""
    peaks = np.zeros(N_RINGS, np.float32)
    (down, rows), (across, columns) = map(_runs, values.shape)
    blocks = np.maximum.reduceat(np.maximum.reduceat(values, down, axis=0), across, axis=1)
    np.maximum.at(peaks, np.maximum.outer(rows, columns).ravel(), blocks.ravel())
    return peaks


@lru_cache(maxsize=256)
def _runs(count: int) -> tuple[Array, Array]:
    """Where each run of one ring starts, and its ring."""
    rings = _rings_along(count)
    starts = np.flatnonzero(np.diff(rings.astype(int), prepend=-1))
    return starts, rings[starts]
