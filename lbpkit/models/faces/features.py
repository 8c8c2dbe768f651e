"""From a face crop of any size to soft LBP histograms on a grid of cells."""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._core.products import product
from ..._core.types import Array
from ...filters.scaling import scaled_to_one
from ...filters.separable import gaussian
from ...operators.mappings import map_codes, uniform_codes
from ...operators.neighborhood import neighborhood_of
from ...preprocessing.geometry import resize

#: Every crop becomes a *face*: SIDE × SIDE bytes that hold the square root of its brightness.
SIDE = 96

_LONGEST_CACHED = 256
_GRID = 12
_BLOCK = 6
_N_LABELS = 59
_N_PLANES = 10

#: The cells of the left half, onto which the right half is folded.
N_CELLS = _GRID * _GRID // 2
N_BINS = _N_PLANES * _N_LABELS


def to_faces(pixels: Array) -> Array:
    """The faces of a checked stack of crops."""
    values = scaled_to_one(pixels)
    values -= np.minimum(values.min(axis=(1, 2), keepdims=True), 0)
    if max(values.shape[1:]) > _LONGEST_CACHED:
        return from_brightness(resize(values, (SIDE, SIDE)))
    down, across = map(_lanczos, values.shape[1:])
    return from_brightness(np.array([(across @ (down @ image).T).T for image in values]))


@lru_cache(maxsize=_LONGEST_CACHED)
def _lanczos(side: int) -> Any:
    """`resize` along one axis as a matrix, which is several times faster once it is known."""
    return sparse.csr_array(resize(np.eye(side, dtype=np.float32)[np.newaxis], (SIDE, side))[0])


def from_brightness(values: Array) -> Array:
    """Square roots spend the 256 levels where the shadows need them."""
    faces: Array = np.rint(255 * np.sqrt(scaled_to_one(np.maximum(values, 0)))).astype(np.uint8)
    return faces


def to_brightness(faces: Array) -> Array:
    """From 0 to 1."""
    values: Array = np.square(faces / np.float32(255))
    return values


# Tan and Triggs's gamma. The offset keeps it from blowing up the noise next to black.
_GAMMA = (to_brightness(np.arange(256, dtype=np.uint8)) + np.float32(0.008)) ** np.float32(0.2)


def _views(face: Array) -> dict[int, list[Array]]:
    """For each radius, the filtered copies of a face whose patterns are taken at it."""
    corrected = _GAMMA.take(face)
    plain, inner, outer = (gaussian(sigma).apply(corrected)[0] for sigma in (0.55, 1, 2))
    # Tan and Triggs's later steps keep the order of pixels, so LBP has no use for them.
    band, fine_band = inner - outer, plain - inner
    padded = inner.take(_PADDED, axis=0).take(_PADDED, axis=1)
    edges = np.square(padded[3:-1, 2:-2] - padded[1:-3, 2:-2])
    edges += np.square(padded[2:-2, 3:-1] - padded[2:-2, 1:-3])
    twice = 2 * inner
    bend_down = padded[4:, 2:-2] + padded[:-4, 2:-2] - twice
    bend_across = padded[2:-2, 4:] + padded[2:-2, :-4] - twice
    return {
        1: [plain],
        2: [plain, band, edges],
        3: [fine_band, bend_down, bend_across],
        4: [band, edges],
        5: [band],
    }


def _blocks() -> Array:
    corners = range(0, SIDE, _BLOCK)
    return np.array([(top, left, _BLOCK, _BLOCK) for top in corners for left in corners], np.int64)


def _pooling() -> Array:
    """The share of each block in each cell, along one axis. Soft borders forgive small shifts."""
    n_blocks = SIDE // _BLOCK
    apart = np.subtract.outer(
        np.arange(_GRID) + 0.5, (np.arange(n_blocks) + 0.5) * _GRID / n_blocks
    )
    shares = np.exp(-0.5 * (apart / 0.45) ** 2)
    shares[shares < 1e-4] = 0
    pooling: Array = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)
    return pooling


def _mirrored_bins() -> Array:
    """For each bin, the one that its pixels fall into in the mirror image."""
    codes = uniform_codes(8)
    mirrored = sum((codes >> bit & 1) << (4 - bit) % 8 for bit in range(8))
    labels = [*map_codes(np.asarray(mirrored, np.uint8), 8, "u2").tolist(), _N_LABELS - 1]
    bins: Array = np.add.outer(np.arange(0, N_BINS, _N_LABELS), labels).ravel()
    return bins


_PADDED = np.pad(np.arange(SIDE), 2, mode="reflect")
_BLOCKS, _POOLING, _MIRRORED_BINS = _blocks(), _pooling(), _mirrored_bins()


def describe(face: Array) -> Array:
    """Square roots of the histograms of one aligned face: ``(N_CELLS, N_BINS)``.

    Each cell is added to its mirror image. That has the effect of enrolling mirrored copies at
    half the cost instead of twice, and lets the lit side of a face stand in for the other.
    """
    codes = [
        neighborhood_of(8, radius, "square", "reflect").signs(np.array(views))
        for radius, views in _views(face).items()
    ]
    counts = np.empty((len(_BLOCKS), _N_PLANES, _N_LABELS), np.float32)
    labels = map_codes(np.concatenate(codes), 8, "u2")
    _kernels.active.count_boxes(labels, _BLOCKS, None, counts.transpose(1, 0, 2), 0, len(_BLOCKS))
    n_blocks = SIDE // _BLOCK
    rows = product(_POOLING, counts.reshape(n_blocks, -1)).reshape(_GRID, n_blocks, N_BINS)
    cells = np.empty((_GRID, _GRID, N_BINS), np.float32)
    for row, pooled in zip(rows, cells, strict=True):
        product(_POOLING, row, pooled)
    left, right = cells[:, : _GRID // 2], cells[:, : _GRID // 2 - 1 : -1]
    folded = right.take(_MIRRORED_BINS, axis=2)
    folded += left
    histograms: Array = np.sqrt(folded, out=folded).reshape(N_CELLS, N_BINS)
    return histograms


def cell_weights() -> Array:
    """The middle of a crop is face and its rim is often background. The squares sum to 1."""
    squares = ((np.arange(_GRID) + 0.5) * 2 / _GRID - 1) ** 2
    weights = np.exp(-np.add.outer(squares, squares[: _GRID // 2]) / (2 * 0.8**2)).reshape(-1, 1)
    scaled: Array = (weights / np.linalg.norm(weights)).astype(np.float32)
    return scaled
