"""Checks of one image, or of a stack of images of one shape."""

import math
from typing import Any

import numpy as np

from .. import _kernels
from .dtypes import KERNEL_FLOATS, KERNEL_INTEGERS
from .types import Array

MOST_CHANNELS = 64


def as_array(image: Any, *, read_color: bool | None = False) -> Array:
    """The pixels of a file, a PIL image or an array. A masked array stays masked."""
    if isinstance(image, np.ndarray) and (type(image) is np.ndarray or np.ma.isMaskedArray(image)):
        return image
    # numpy.asarray would drop the masks of a list of bands, and of a Dask array.
    if isinstance(image, list | tuple) and any(isinstance(at, np.ma.MaskedArray) for at in image):
        return np.ma.asarray(np.ma.stack(image))
    if hasattr(image, "compute") and isinstance(image := image.compute(), np.ma.MaskedArray):
        return image
    if isinstance(image, list | tuple) or (hasattr(image, "__array__") and not np.isscalar(image)):
        return np.asarray(image)
    from PIL import Image  # arrays need not wait for Pillow to load

    from .. import files

    if files.is_file(image):
        return files.read_image(image, color=read_color)
    if isinstance(image, Image.Image):
        return files.pixels_of(image, color=read_color)
    raise TypeError(
        f"An image is an array, a path, a binary file or a PIL image, not {type(image).__name__}."
        + (" (cv2.imread returns None for a file it cannot read.)" if image is None else "")
    )


def check_layout(
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    color: bool = False,
    channel_axis: int | None = None,
    spatial_ndim: int = 2,
) -> None:
    if dtype.kind not in "buif":
        kind = ValueError if dtype.kind == "c" else TypeError
        raise kind(f"Pixels must be integers, real floats or booleans, not {dtype}.")
    if 0 in shape:
        raise ValueError(f"The image is empty: its shape is {shape}.")
    if len(shape) == spatial_ndim:
        return
    if spatial_ndim == 3 and not (color and len(shape) == 4):
        raise ValueError(
            f"A volume must be 3-D, (frames, height, width); got shape {shape}."
            + " Color frames go through ConvertColor first." * (len(shape) == 4)
        )
    if len(shape) != spatial_ndim + 1:
        raise ValueError(f"An image must be 2-D{color * ', or 3-D with channels'}; got {shape}.")
    if not color:
        raise ValueError(
            f"Expected a 2-D gray image, got shape {shape}. If it is in color, convert it with "
            "ConvertColor(order='rgb'), or order='bgr' for OpenCV's frames. If it is a volume, use "
            "SphericalLBP or LBPTOP."
        )
    if channel_axis is None and shape[-1] > 4:
        raise ValueError(
            f"The image has shape {shape}, and only a last axis of at most four is taken for "
            "color. Give channel_axis if it has channels"
            + (", or use SphericalLBP or LBPTOP if it is a volume." if spatial_ndim == 2 else ".")
        )
    if (count := shape[-1 if channel_axis is None else channel_axis]) > MOST_CHANNELS:
        raise ValueError(
            f"With channel_axis={channel_axis}, an image of shape {shape} has {count} channels; "
            f"the limit is {MOST_CHANNELS}."
        )


def check_area(area: int) -> int:
    """The pixels that one histogram counts."""
    if area >= 2**32:
        raise ValueError(f"A region has {area:,} pixels; the limit is 2**32 - 1. Use smaller ones.")
    return area


def split_mask(image: Array) -> tuple[Array, Array | None]:
    """Plain pixels, zero where masked, and the mask if the array is a masked one."""
    if type(image) is np.ndarray or not isinstance(image, np.ma.MaskedArray):
        return image, None
    return np.asarray(image.filled(0)), np.ma.getmaskarray(image)


def quick_bound(values: Array, *, signs: bool = False) -> float:
    """A bound on floats' magnitudes, in one pass. Infinite if, with ``signs``, one is negative."""
    suits = values.dtype in KERNEL_FLOATS and values.flags.forc and values.flags.aligned
    return _kernels.active.bound_sizes(values, signs) if suits else math.inf


def check_values(pixels: Array) -> float:
    """Refuse what float64 cannot hold exactly or subtract safely, and bound the magnitudes."""
    if pixels.size > 2**20:  # a broadcast array can be vast, and says the same in every copy
        pixels = pixels[tuple(slice(None if stride else 1) for stride in pixels.strides)]
    if pixels.dtype.kind != "f":
        if pixels.itemsize > 4 and max(-int(pixels.min()), int(pixels.max())) > 2**53:
            raise ValueError("The image has integers beyond ±2**53, which float64 would round.")
        return 2**53
    if (bound := quick_bound(pixels)) <= 1e300:
        return bound
    if not np.isfinite(largest := max(-pixels.min(), pixels.max())):
        raise ValueError(
            f"The image contains {'NaN' if np.isnan(largest) else 'infinity'}. Replace those "
            "pixels, or mask them with numpy.ma.masked_invalid."
        )
    if float(largest) > 1e300:
        raise ValueError("The image has values beyond ±1e300. Rescale it.")
    return float(largest)


def check_image(image: Any) -> tuple[Array, Array | None, float]:
    """The pixels and the mask of one gray image, and what `check_values` gives."""
    plain = type(image) is np.ndarray and image.dtype in KERNEL_INTEGERS
    if plain and image.ndim == 2 and image.size:
        return image, None, 2**16  # nothing can be wrong with it, and a patch has no time to look
    array = as_array(image)
    check_layout(array.shape, array.dtype)
    pixels, mask = split_mask(array)
    return pixels, mask, check_values(pixels)


def refuse_mask(mask: Array | None, step: str) -> None:
    if mask is not None and mask.any():
        raise ValueError(f"{step} cannot honor a mask. Crop the image, or fill it with .filled().")


def check_unmasked_image(image: Any, step: str) -> Array:
    pixels, mask, _ = check_image(image)
    refuse_mask(mask, step)
    return pixels
