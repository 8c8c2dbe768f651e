"""Histogram equalization."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from .. import _kernels
from .._core.batches import Images
from .._core.memory import allocate, contiguous
from .._core.pixels import check_area
from .._core.stacks import Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape


@dataclass(eq=False, repr=False)
class Equalize(ImageToImage):
    """Spread each image's gray levels so that they are about equally frequent.

    A pixel becomes the share of pixels that are no brighter than it, leaving out those of the
    darkest level, as in OpenCV's ``equalizeHist``. uint8 and uint16 fill their own range; all other
    types give float32 from 0 to 1. Masked pixels are not counted, and stay masked.

    Parameters
    ----------
    $image_shape $n_jobs $verbose
    """

    _masks: ClassVar[bool] = True

    _: KW_ONLY
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        masks = [None] * len(stack.pixels) if stack.mask is None else stack.mask
        given = stack.pixels.dtype
        kept = given.kind == "u" and given.itemsize <= 2
        dtype = given.newbyteorder("=") if kept else np.float32
        results = allocate(stack.pixels.shape, dtype, "The equalized images")
        for each in zip(stack.pixels, masks, results, strict=True):
            _equalize(*each)
        return stack._replace(pixels=results).masked()


def _equalize(image: Array, mask: Array | None, out: Array) -> None:
    dtype = out.dtype
    if kept := dtype.kind == "u":
        levels = contiguous(image, dtype).ravel()
    else:
        levels = np.unique(image.ravel(), return_inverse=True)[1].astype(np.uint32)
    counted = levels if mask is None else levels[~mask.ravel()]
    counts = np.zeros(256 if dtype == np.uint8 else int(levels.max()) + 1, np.uint32)
    if counted.size:
        box = np.array([[0, 0, 1, check_area(counted.size)]], np.int64)
        _kernels.active.count_boxes(
            counted.reshape(1, 1, -1), box, None, counts.reshape(1, 1, -1), 0, 1
        )
    counts[np.argmax(counts > 0)] = 0
    table = counts.cumsum() / max(counts.sum(), 1)
    table = (np.rint(table * np.iinfo(dtype).max) if kept else table).astype(dtype)
    # The kernel moves bits, so it takes floats for integers of their size.
    bits = f"u{dtype.itemsize}"
    _kernels.active.look_up(levels, table.view(bits), out.ravel().view(bits))
