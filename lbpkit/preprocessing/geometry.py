"""Cropping and resizing."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from PIL import Image

from .._core.batches import Images
from .._core.memory import allocate
from .._core.parameters import check_axes, check_integers, check_number
from .._core.stacks import Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape
from ..filters.lanczos import resize_bytes


@dataclass(eq=False, repr=False)
class Crop(ImageToImage):
    """Keep a part of each image, given in fractions of its size. Channels and masks are kept.

    Parameters
    ----------
    rows, columns : (float, float), default=(0, 1)
        Where the part starts and stops. ``rows=(0, 0.5)`` is the top half.
    $channel_axis $image_shape $n_jobs $verbose
    """

    _color: ClassVar[Literal["keep"]] = "keep"
    _masks: ClassVar[bool] = True

    rows: tuple[float, float] = (0, 1)
    columns: tuple[float, float] = (0, 1)
    _: KW_ONLY
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> list[list[float]]:
        return [_fractions("rows", self.rows), _fractions("columns", self.columns)]

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        # The allowance keeps 0.29 of 100 pixels, 28.999…, from losing one.
        pairs = zip(self._settings(), stack.shape, strict=True)
        kept = [slice(int(start * n + 1e-9), int(stop * n + 1e-9)) for (start, stop), n in pairs]
        if any(span.start == span.stop for span in kept):
            raise ValueError(f"{self!r} leaves none of the image's {stack.shape} pixels.")
        return stack.part(slice(None), *kept).masked()


def _fractions(name: str, value: Any) -> list[float]:
    pair = check_axes(name, value, 2, "a pair (start, stop) of fractions")
    start, stop = (check_number(name, each, 0, 1) for each in pair)
    if start >= stop:
        raise ValueError(f"{name}={value} leaves none of the image's {name}.")
    return [start, stop]


@dataclass(eq=False, repr=False)
class Resize(ImageToImage):
    """Resize each image with a three-lobed Lanczos filter. Channels are kept.

    uint8 and uint16 keep their type, and all others become float32. A result is masked wherever
    the filter reads a masked pixel.

    Parameters
    ----------
    shape : (int, int)
        The new ``(height, width)``.
    $channel_axis $image_shape $n_jobs $verbose
    """

    _color: ClassVar[Literal["keep"]] = "keep"
    _masks: ClassVar[bool] = True

    shape: Shape
    _: KW_ONLY
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[int, ...]:
        return check_integers("shape", self.shape, 2, 1, 2**20)

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        return resize_stack(stack, self._settings()).masked()


def resize_stack(stack: Stack, shape: tuple[int, ...]) -> Stack:
    stack.refuse_beyond(1e38)
    resized, mask = resize(stack.pixels, shape), stack.mask
    if mask is not None:  # NaN spreads to exactly the results that read it
        mask = np.isnan(resize(np.where(mask, np.float32("nan"), np.float32(0)), shape))
        resized[mask] = 0
    return Stack(resized, mask, stack.start)


def resize(pixels: Array, shape: tuple[int, ...]) -> Array:
    """Resize ``(n, height, width)`` pixels that float32 holds, with or without channels."""
    kept = pixels.dtype.kind == "u" and pixels.itemsize <= 2
    dtype = pixels.dtype.newbyteorder("=") if kept else np.dtype(np.float32)
    out = allocate((len(pixels), *shape, *pixels.shape[3:]), dtype, "The resized images")
    for image, target in zip(pixels, out, strict=True):
        for channel in np.ndindex(*pixels.shape[3:]):
            plane, result = image[(..., *channel)], target[(..., *channel)]
            if dtype != np.uint8:  # Pillow resamples floats faithfully, but not 16-bit integers
                picture = Image.fromarray(plane.astype(np.float32))
                values = np.asarray(picture.resize((shape[1], shape[0]), Image.Resampling.LANCZOS))
                result[...] = np.rint(values).clip(0, 65535) if kept else values
            elif result.flags.c_contiguous:
                resize_bytes(plane, result)
            else:
                resize_bytes(plane, one_channel := np.empty(shape, np.uint8))
                result[...] = one_channel
    return out
