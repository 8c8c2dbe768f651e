"""How well the edges in each part of an image line up."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.ndimage import maximum_filter

from .. import _kernels
from .._core.batches import Images
from .._core.memory import contiguous
from .._core.parameters import check_integer
from .._core.stacks import Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape
from ..filters.separable import gaussian


@dataclass(eq=False, repr=False)
class Coherence(ImageToImage):
    """Turn a gray image into cells that say how its edges line up, whichever way it is turned.

    Gradients are summed in a Gaussian window around each cell, with σ of 0.8 cells. The three
    channels run from 0 to 1. The first is 1 where all edges are parallel, and the second where they
    are parallel or perpendicular, as in a weave or a town. The third is their strength: 0.6 plus a
    quarter of the logarithm of its ratio to the image's mean. `IntensityHistograms` can count them.

    Parameters
    ----------
    cell_size : int, default=8
        The side of a cell. The last row and column of cells take the pixels that are left over.
    $image_shape $n_jobs $verbose
    """

    _masks: ClassVar[bool] = True

    cell_size: int = 8
    _: KW_ONLY
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> int:
        return check_integer("cell_size", self.cell_size, 1, 1024)

    def measure_stack(self, stack: Stack) -> Stack:
        """Measure checked images.

        Parameters
        ----------
        $stack

        Returns
        -------
        Stack
            The cells, with three float32 channels. Those with no unmasked gradient are masked.
        """
        side = self._settings()
        mask: Any = stack.mask
        stack.refuse_beyond(1e18)
        if mask is not None:
            mask = contiguous(maximum_filter(mask, (1, 3, 3)).view(np.uint8), np.uint8)
        cells = [max(length // side, 1) for length in stack.shape]
        sums = np.zeros((len(stack.pixels), *cells, 6), np.float32)
        _kernels.active.direction_sums(contiguous(stack.pixels, np.float32), mask, side, sums)
        counts, lengths = (sums[..., at].sum(axis=(1, 2), keepdims=True) for at in (0, 1))
        mean = lengths / np.maximum(counts, 1)
        windows = np.array([gaussian(0.8).apply(each)[0] for each in sums])
        usual = windows[..., 0] * mean + np.float32(1e-30)
        # The hundredth keeps rounding in a flat area from passing for edges.
        sizes = windows[..., 1] + usual / 100
        out = np.empty((*sums.shape[:3], 3), np.float32)
        for at in (0, 1):
            out[..., at] = np.abs(windows.view(np.complex64)[..., 1 + at]) / sizes
        out[..., 2] = np.log(sizes / usual) / 4 + 0.6
        np.maximum(np.minimum(out, 1, out=out), 0, out=out)
        if mask is None:
            return Stack(out, bound=1)
        empty = (sums[..., :1] == 0).repeat(3, axis=3)
        return Stack(out * ~empty, empty, bound=1)

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        return self.measure_stack(stack).masked()
