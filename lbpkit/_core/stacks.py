"""Checked images of one shape, which reach the kernels together, whole or in bands of rows."""

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from .parallel import checkpoint, run, spans, with_margin
from .pixels import as_array, check_image, check_layout, check_values, refuse_mask, split_mask
from .types import Array

#: Larger images are measured and counted in bands of rows with about so many pixels.
BAND_SIZE = 2**22


class Accepts(NamedTuple):
    """What a step takes. Its name appears in refusals."""

    step: str = ""
    #: What it does with channels. With "read", it also reads color files in color.
    color: Literal["refuse", "keep", "read"] = "refuse"
    masks: bool = True
    spatial_ndim: int = 2
    channel_axis: int | None = None
    image_shape: tuple[int, ...] | None = None
    #: Whether transparent pixels and NaN in files are masked.
    cutouts: bool = False

    def read(self, image: Any) -> Array:
        """The pixels of any image. A file's channels go where ``channel_axis`` expects them."""
        if self.cutouts and not hasattr(image, "shape"):
            from ..files import cutouts, is_file

            if is_file(image) or hasattr(image, "getbands"):
                return cutouts.read_cutout(image)
        if self.color == "read" or (self.spatial_ndim == 2 and self.channel_axis is None):
            return as_array(image, read_color=None if self.color == "read" else False)
        from ..files import is_file, scans  # arrays alone need not wait for Pillow to load

        if is_file(image):
            pixels, axis = scans.read_scan(image, self.spatial_ndim, self.channel_axis)
        else:
            pixels = as_array(image, read_color=None)
            axis = -1 if hasattr(image, "getbands") else None  # a PIL image's come last
        if axis is None or pixels.ndim == self.spatial_ndim:
            return pixels
        return np.moveaxis(pixels, axis, -1 if self.channel_axis is None else self.channel_axis)

    def channels_last(self, images: Any, leading: int = 0) -> Any:
        """Check the shape and dtype behind ``leading`` axes, and put any channels last."""
        shape, axis = images.shape[leading:], self.channel_axis
        check_layout(shape, images.dtype, self.color != "refuse", axis, self.spatial_ndim)
        if axis is None or len(shape) == self.spatial_ndim:
            return images
        return np.moveaxis(images, leading + axis % len(shape), -1)


class Stack(NamedTuple):
    """Pixels are ``(n, *spatial axes)``, and then any channels. Masked ones are zero."""

    pixels: Array
    mask: Array | None = None
    #: The first image's index in its batch.
    start: int = 0
    spatial_ndim: int = 2
    #: No pixel's magnitude exceeds this.
    bound: float = math.inf

    @classmethod
    def checked(cls, images: Array, accepts: Accepts, start: int = 0) -> "Stack":
        pixels, mask = split_mask(accepts.channels_last(images, 1))
        bound = check_values(pixels)
        if not accepts.masks:
            refuse_mask(mask, accepts.step)
        return cls(pixels, mask if accepts.masks else None, start, accepts.spatial_ndim, bound)

    @classmethod
    def of_image(cls, image: Any, accepts: Accepts | None = None) -> "Stack":
        """By default a gray one, which may be masked."""
        if accepts is not None:
            return cls.checked(accepts.read(image)[np.newaxis], accepts)
        pixels, mask, bound = check_image(image)
        return cls(pixels[np.newaxis], None if mask is None else mask[np.newaxis], 0, 2, bound)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the spatial axes."""
        return self.pixels.shape[1 : 1 + self.spatial_ndim]

    @property
    def n_channels(self) -> int | None:
        """``None`` if there is no axis for them."""
        return self.pixels.shape[-1] if self.pixels.ndim > 1 + self.spatial_ndim else None

    def part(self, *key: Any) -> "Stack":
        return Stack(self.pixels[key], None if self.mask is None else self.mask[key], *self[2:])

    def image(self, index: int) -> "Stack":
        return self.part(slice(index, index + 1))._replace(start=self.start + index)

    def channels(self) -> list["Stack"]:
        """A gray stack for each channel."""
        if self.pixels.ndim == 1 + self.spatial_ndim:
            return [self]
        return [self.part(..., index) for index in range(self.pixels.shape[-1])]

    def masked(self) -> Array:
        """The images, as a masked array if they came as one."""
        return self.pixels if self.mask is None else np.ma.MaskedArray(self.pixels, self.mask)

    def refuse_beyond(self, limit: float) -> None:
        if self.bound > limit and float(np.abs(self.pixels).max()) > limit:
            raise ValueError(f"The image has values beyond ±{limit:g}, too large for float32.")


class Bands(NamedTuple):
    """Gray images of any size, read a band of rows at a time."""

    read: Callable[[slice], Stack]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    n_jobs: int | None = 1

    @classmethod
    def of_stack(cls, stack: Stack, n_jobs: int | None = 1) -> "Bands":
        return cls(lambda at: stack.part(slice(None), at), stack.shape, stack.pixels.dtype, n_jobs)

    def map(self, function: Callable[[Stack, slice], Any], reach: int = 0) -> Array:
        """Stack ``function(band, own rows)`` of all bands, each read with ``reach`` more rows."""

        def apply(rows: slice) -> Any:
            checkpoint()
            read, own = with_margin(rows, reach, self.shape[0])
            return function(self.read(read), own)

        rows = max(BAND_SIZE // math.prod(self.shape[1:]), reach)
        return np.array(run(apply, spans(self.shape[0], rows), self.n_jobs))
