"""The row that describes a texture."""

import numpy as np

from ..._core.stacks import Stack
from ..._core.types import Array
from ...descriptors.base import Descriptor
from ...descriptors.fourier import FourierHistograms
from ...descriptors.intensity import IntensityHistograms
from ...descriptors.pyramid import Pyramid
from ...operators.graded import GradedLBP
from ...preprocessing.coherence import Coherence
from ...regions.fixed import Grid
from .base import split_colors

_WHOLE = Grid(1, 1)
_GRAY_VIEWS = Pyramid(None, 3, ["smooth", "gradient", "band"])
_COLOR_VIEWS = Pyramid(None, [1, 2], ["smooth"])
_PATTERNS = FourierHistograms(GradedLBP(2, mapping="u2"))
_LEVELS = IntensityHistograms(20, limits=(-0.1, 1), rooted=True, step=2)
_EDGES, _EDGE_BINS = Coherence(), IntensityHistograms(6, limits=(0, 1))
_COLORS = IntensityHistograms(10, limits=(-0.25, 0.25), rooted=True, step=2)
#: The lengths of the histograms in a row. Those of gray come first.
GRAY_BLOCKS = [120, 56] * 9 + [20] * 3 + [6**3]
COLOR_BLOCKS = [120, 56] * 4 + [100]


def texture_rows(images: Stack, color: bool) -> Array:
    """A row for each image of a `gray_or_rgb` stack."""

    def describe(descriptor: Descriptor, views: Stack) -> Array:
        vectors = descriptor.describe_stack(views, _WHOLE.fixed_layout(views.shape), None, 1)
        return vectors.reshape(len(images.pixels), -1)

    gray, chroma = split_colors(images, color)
    levels = list(_GRAY_VIEWS.derive(gray))
    parts = [*(describe(_PATTERNS, views) for views in levels), describe(_LEVELS, levels[1])]
    smooth = levels[0].part(slice(None, None, len(_GRAY_VIEWS.views)))
    parts.append(describe(_EDGE_BINS, _EDGES.measure_stack(smooth)))
    if chroma is not None:
        parts += [describe(_PATTERNS, views) for views in _COLOR_VIEWS.derive(chroma)]
        parts.append(describe(_COLORS, chroma))
    return np.concatenate(parts, axis=1)
