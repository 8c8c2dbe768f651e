"""What a segmenter knows of each cell of an image, and how neighbors come to agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._core.memory import allocate
from ..._core.parallel import checkpoint, chunks, with_margin
from ..._core.products import rows_times
from ..._core.stacks import Stack
from ..._core.types import Array
from ...descriptors.base import Descriptor
from ...descriptors.contrast import ContrastHistograms
from ...descriptors.counting import count_unmasked
from ...descriptors.histograms import Histograms
from ...descriptors.intensity import IntensityHistograms
from ...descriptors.pyramid import Pyramid
from ...operators.binary import LBP
from ...operators.edges import EdgeLBP
from ...preprocessing.unit_scale import UnitScale
from ...regions.fixed import Grid
from .base import gray_or_rgb, split_colors
from .cells import averaged, grid_of

#: The features of gray, which come first, and those of color.
N_GRAY, N_COLOR = 2 * 59 + 3 * 19 + 12, 8 * 8
_PATTERNS = Histograms(LBP(mapping="u2"))
_CONTRASTS = ContrastHistograms(EdgeLBP(), power=1)
_TONES = IntensityHistograms(12, limits=(0, 1), step=2)
_COLORS = IntensityHistograms(8, limits=(-0.25, 0.25), rooted=True, step=2)
#: The σ of windows, in cells. A few scribbles need wide ones; narrow ones place boundaries better.
WIDE, NARROW = 1.75, 0.5
_CELLS_PER_BAND = 2**16
#: Rows of cells that a band shares with the next: what the wide window and the operators reach.
_MARGIN = 10


class Band(NamedTuple):
    """Some rows of an image's cells."""

    #: Which rows it stands for, and where those lie in `cells`.
    rows: slice
    own: slice
    #: (rows, columns, features)
    cells: Array
    #: Under a mask, the cells that have something of every histogram.
    known: Array | None

    def windows(self, sigma: float) -> Array:
        """The square roots of the histograms around its own cells, with a row for each."""
        windows = averaged(self.cells, sigma, self.known)[self.own]
        return np.sqrt(windows, out=windows).reshape(-1, self.cells.shape[2])


class Patches:
    """The cells of one image, described a band at a time, so that a large one fits the memory."""

    def __init__(self, image: Stack, side: int, scale: UnitScale, color: bool) -> None:
        grid = grid_of(image.shape, side)
        self.shape = grid.rows, grid.columns
        # The scale is the whole image's to tell, and bytes have but one.
        self._image = image if image.pixels.dtype == np.uint8 else gray_or_rgb(image, scale)
        self._scale, self._color, self._kept = scale, color, list[Band]()

    def bands(self) -> Iterator[Band]:
        if self._kept:
            yield from self._kept
            return
        count, height = self.shape[0], self._image.shape[0]
        for rows in chunks(count, max(_CELLS_PER_BAND // self.shape[1], 4 * _MARGIN)):
            read, own = with_margin(rows, _MARGIN, count)
            lines = slice(read.start * height // count, read.stop * height // count)
            part = self._image.part(slice(None), lines)
            part = gray_or_rgb(part, self._scale) if part.pixels.dtype == np.uint8 else part
            grid = Grid(read.stop - read.start, self.shape[1])
            band = Band(rows, own, *_histograms(part, grid, self._color))
            self._kept = [band] if rows == slice(0, count) else []
            yield band

    def scores(self, weights: Array, sigma: float) -> Array:
        """``(rows, columns, classes)`` by a linear model, once the neighbors have had their say."""
        scores = allocate((*self.shape, len(weights)), np.float32, "The scores")
        for band in self.bands():
            found = rows_times(band.windows(sigma), weights[:, :-1]) + weights[:, -1]
            # One odd cell, however odd, must not outvote those around it.
            found = np.maximum(found - found.max(axis=1, keepdims=True), -1)
            scores[band.rows] = found.reshape(-1, *scores.shape[1:])
            if band.known is not None:
                scores[band.rows] *= band.known[band.own, :, np.newaxis]
        return _agreed(scores)


def _histograms(image: Stack, grid: Grid, color: bool) -> tuple[Array, Array | None]:
    gray, chroma = split_colors(image, color)

    def describe(descriptor: Descriptor, view: Stack) -> Array:
        vectors: Array = descriptor.describe_stack(view, grid.fixed_layout(view.shape), None, 1)[0]
        return vectors

    # The factors set each part's say where rows are few. Brightness is the least to be trusted.
    parts = [0.1 * describe(_TONES, gray) ** 2]
    for level, views in enumerate(Pyramid(None, 3, ["image", "smooth"]).derive(gray)):
        parts.append(100 * describe(_CONTRASTS, views.image(0)))
        if level < 2:  # the image itself, and then the smooth view at half its size
            parts.append(describe(_PATTERNS, _as_words(views.image(level))))
    if chroma is not None:
        parts.append(describe(_COLORS, chroma) ** 2)
    known = None
    if views.mask is not None:  # the last level reads farthest
        hidden, layout = EdgeLBP().spread_mask(views.mask[:1]), grid.fixed_layout(views.shape)
        known = count_unmasked(hidden, layout).reshape(layout.arrangement) > 0
    return np.hstack(parts).reshape(grid.rows, grid.columns, -1), known


def _as_words(view: Stack) -> Stack:
    """Integers are labeled three times as fast. These hold −1 to 3, in steps of 1/64 gray level."""
    return view._replace(pixels=((view.pixels.clip(-1, 3) + 1) * 16320 + 0.5).astype(np.uint16))


def _agreed(scores: Array) -> Array:
    """The mean field of a Potts model. Unlike smoothing, it leaves a boundary where it is."""
    agreed = averaged(scores, 1.2)
    for _ in range(6):
        checkpoint()
        shares = np.exp(8 * (agreed - agreed.max(axis=2, keepdims=True)))
        agreed = scores + 1.5 * averaged(shares / shares.sum(axis=2, keepdims=True), 1.75)
    return agreed
