"""From an aligned face to soft LBP histograms of several views of it."""

import numpy as np
from scipy.ndimage import gaussian_filter

from ..._core.types import Array
from ...filters.separable import separate
from ...operators.mappings import map_codes, uniform_codes
from ...operators.neighborhood import neighborhood_of
from ...regions.soft import SoftGrid
from .crops import SHAPE, SIDE, to_brightness

_GRID = 12
_N_LABELS = 59
_LAYOUT = SoftGrid(_GRID, _GRID).fixed_layout(SHAPE)
#: Tan and Triggs's gamma. The offset keeps it from blowing up the noise next to black.
_GAMMA = (to_brightness(np.arange(256, dtype=np.uint8)) + np.float32(0.008)) ** np.float32(0.2)


def _kernels() -> list[Array]:
    """Tan and Triggs's later steps keep the order of pixels, so LBP has no use for them."""
    plain, inner, outer = (
        gaussian_filter(np.pad([[1.0]], 5), sigma, mode="constant") for sigma in (0.55, 1, 2)
    )
    down = np.gradient(inner, axis=0)
    bend = np.gradient(down, axis=0)
    # Each result then fills most of a signed 16-bit integer, which is labeled faster than a float.
    bands, slopes, bends = [inner - outer, plain - inner], [down, down.T], [bend, bend.T]
    return [30_000 * plain, *(60_000 * each for each in bands + slopes), *(1e5 * np.array(bends))]


_FILTERS = separate(_kernels())
_PLAIN, _BAND, _FINE, _DOWN, _ACROSS, _BEND_DOWN, _BEND_ACROSS, _STEEPNESS, _EDGES = range(9)
#: For each radius, the views whose patterns are taken at it.
_PLANES = {
    1: [_PLAIN],
    2: [_BAND, _EDGES],
    3: [_PLAIN, _FINE, _DOWN, _ACROSS, _BEND_DOWN, _BEND_ACROSS, _STEEPNESS],
    5: [_BAND, _EDGES],
}
_N_PLANES = sum(map(len, _PLANES.values()))

#: The cells of the left half, onto which the right half is folded.
N_CELLS = _GRID * _GRID // 2
N_BINS = _N_PLANES * _N_LABELS


def _views(face: Array) -> Array:
    """Filtered copies of a face. Each is symmetric if the face is."""
    views = np.empty((_EDGES + 1, *SHAPE), np.int16)
    views[:_STEEPNESS] = _FILTERS.apply(_GAMMA.take(face))
    np.abs(views[_ACROSS], out=views[_ACROSS])
    np.abs(views[_DOWN], out=views[_STEEPNESS])
    np.add(views[_ACROSS], views[_STEEPNESS], out=views[_EDGES])
    unsigned = views.view(np.uint16)
    unsigned += np.uint16(2**15)
    return unsigned


def _mirrored_labels() -> Array:
    """For each label, the one that its pixels have in the mirror image."""
    codes = uniform_codes(8)
    mirrored = sum((codes >> bit & 1) << (4 - bit) % 8 for bit in range(8))
    return np.append(map_codes(np.asarray(mirrored, np.uint8), 8, "u2"), _N_LABELS - 1)


_MIRRORED_BINS = np.add.outer(np.arange(0, N_BINS, _N_LABELS), _mirrored_labels()).ravel()


def describe(face: Array) -> Array:
    """Square roots of the histograms of one aligned face: ``(N_CELLS, N_BINS)``.

    Each cell is added to its mirror image. That has the effect of enrolling mirrored copies at
    half the cost instead of twice, and lets the lit side of a face stand in for the other.
    """
    views, labels, start = _views(face), np.empty((_N_PLANES, *SHAPE), np.uint8), 0
    for radius, chosen in _PLANES.items():
        ring = neighborhood_of(8, radius, "square", "reflect")
        ring.put_signs(views[chosen], "u2", labels[start : start + len(chosen)], 1)
        start += len(chosen)
    counts = np.empty((_GRID * _GRID, _N_PLANES, _N_LABELS), np.float32)
    _LAYOUT.counter(_N_LABELS, None, counts.swapaxes(0, 1)).put(slice(0, SIDE), labels, None, 1)
    cells = counts.reshape(_GRID, _GRID, N_BINS)
    folded = cells[:, : _GRID // 2 - 1 : -1].take(_MIRRORED_BINS, axis=2)
    folded += cells[:, : _GRID // 2]
    histograms: Array = np.sqrt(folded, out=folded).reshape(N_CELLS, N_BINS)
    return histograms


def cell_weights() -> Array:
    """The middle of a crop is face and its rim is often background. The squares sum to 1."""
    squares = ((np.arange(_GRID) + 0.5) * 2 / _GRID - 1) ** 2
    weights = np.exp(-np.add.outer(squares, squares[: _GRID // 2]) / (2 * 0.95**2)).reshape(-1, 1)
    scaled: Array = (weights / np.linalg.norm(weights)).astype(np.float32)
    return scaled
