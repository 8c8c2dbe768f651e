"""The aspects in which a flaw can stand out, each as an image of cells."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import minimum_filter

from ..._core.stacks import Stack
from ..._core.types import Array
from ...descriptors.contrast import ContrastHistograms
from ...descriptors.counting import count_unmasked
from ...descriptors.pyramid import Pyramid
from ...operators.edges import EdgeLBP
from .base import split_colors
from .cells import averaged, grid_of

_CELL = 4
_PATTERNS = ContrastHistograms(EdgeLBP())
#: Added before the logarithm, so that noise in the dark is not taken for contrast.
_DARK = 16 / 255
MOST_LEVELS = 8


class Aspect(NamedTuple):
    #: (rows, columns, features)
    cells: Array
    #: Under a mask, the cells that have enough unmasked pixels around them.
    known: Array | None


def levels_for(n_pixels: float) -> int:
    """Three up to about half a megapixel, and one more for each doubling of the sides."""
    return min(max(int(math.log2(n_pixels) / 2 - 5.5), 3), MOST_LEVELS)


def aspect_widths(n_levels: int, color: bool) -> list[int]:
    """How many features each of `aspects_of` has."""
    return [EdgeLBP.n_labels] * (n_levels + 2) + [2] + [4] * color


def aspects_of(image: Stack, n_levels: int, color: bool) -> list[Aspect]:
    """Of one `gray_or_rgb` image: grain, overall look, spots at each level, tone, and color."""
    gray, chroma = split_colors(image, color)
    # In the logarithm, the strength of the light is a constant, which contrasts ignore.
    logs = gray._replace(pixels=np.log(np.abs(gray.pixels) + np.float32(_DARK)), bound=5)
    levels = list(Pyramid(None, n_levels, ["smooth"]).derive(logs))
    grain = _patterns(logs, window=2, root=0.25, surround=8, relative=0.5)
    if grain.known is not None and not grain.known.any():
        raise ValueError("Its mask leaves no surface: an unmasked part must be 24 pixels across.")
    cells = grain.cells.reshape(-1, grain.cells.shape[2])
    cells = cells if grain.known is None else cells[grain.known.ravel()]
    sample = np.sort(cells[:: len(cells) // 256 | 1], axis=0)
    aspects = [grain, Aspect(sample[None, None, len(sample) // 2], None)]
    aspects += [_patterns(at, window=0.8, root=0.5, surround=5, relative=0.75) for at in levels]
    aspects.append(_tones(levels[-1], absolute=False))
    if chroma is not None:
        level = next(Pyramid(None, [n_levels - 1], ["smooth"]).derive(chroma))
        aspects.append(_tones(level, absolute=True))
    return aspects


def _patterns(view: Stack, window: float, root: float, surround: float, relative: float) -> Aspect:
    """Histograms in windows, taken to a power and in part relative to the contrast around them.

    Both ``window`` and ``surround`` are the σ of a Gaussian, in cells.
    """
    layout = grid_of(view.shape, _CELL).fixed_layout(view.shape)
    cells = _PATTERNS.describe_stack(view, layout, None, 1).reshape(*layout.arrangement, -1)
    known = None
    if view.mask is not None:
        areas = layout.boxes[:, 2:].prod(axis=1)
        known = (count_unmasked(view.mask, layout)[0] == areas).reshape(layout.arrangement)
    cells = averaged(cells, window, known)
    totals = np.einsum("ijk->ij", cells)
    totals = np.log(totals + np.float32(0.1 * _median(totals, known) + 1e-8))
    cells = np.sqrt(cells, out=cells) if root == 0.5 else np.sqrt(np.sqrt(cells), out=cells)
    cells *= np.exp(averaged(totals, surround, known) * np.float32(-root * relative))[..., None]
    return Aspect(cells, None if known is None else minimum_filter(known, 3))


def _tones(views: Stack, absolute: bool) -> Aspect:
    """Each channel against its surroundings, and against the whole image or as it is."""
    odd = slice(int(min(views.shape) > 1), None, 2)
    views = views.part(slice(None), odd, odd)
    tones, known = np.moveaxis(views.pixels, 0, 2), None if views.mask is None else ~views.mask[0]
    usual = 0 if absolute else np.float32(_median(tones[..., 0], known))
    return Aspect(np.dstack([tones - averaged(tones, 2, known), tones - usual]), known)


def _median(values: Array, known: Array | None) -> float:
    chosen = values.ravel() if known is None else values[known]
    chosen = np.sort(chosen[:: len(chosen) // 1024 + 1])
    return float(chosen[len(chosen) // 2]) if len(chosen) else 0
