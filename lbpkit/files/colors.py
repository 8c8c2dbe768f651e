"""Decoded samples to an upright picture, opaque and gray or RGB."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .formats import NotOnePicture

Array: TypeAlias = NDArray[Any]
#: Whether to give RGB or gray. ``None`` leaves a picture as it is.
Color: TypeAlias = bool | None

#: A larger picture is converted in bands of rows, so that it needs little beyond its pixels.
_PIXELS_PER_BAND = 2**20
# ITU-R 601 in 16-bit fixed point, which is what Pillow uses for 8-bit pixels.
_LUMA = np.array([19595, 38470, 7471], dtype=np.uint32)
# For each EXIF orientation: whether to transpose, then the step along rows and along columns.
_UPRIGHT = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def bands_of(height: int, width: int) -> list[slice]:
    rows = max(_PIXELS_PER_BAND // max(width, 1), 1)
    return [slice(top, min(top + rows, height)) for top in range(0, height, rows)]


def turned(pixels: Array, orientation: Any) -> Array:
    if turn := _UPRIGHT.get(orientation):
        return (pixels.swapaxes(0, 1) if turn[0] else pixels)[:: turn[1], :: turn[2]]
    return pixels


def upright(pixels: Array, orientation: Any) -> Array:
    """A writable, contiguous array in native byte order: ``pixels`` itself, if that will do."""
    pixels = turned(pixels, orientation)
    if type(pixels) is np.ndarray and pixels.flags.carray and pixels.dtype.isnative:
        return pixels
    return np.array(pixels, pixels.dtype.newbyteorder("="), order="C")


def assembled(
    shape: tuple[int, ...], opaque: Callable[[slice], Array], color: Color, orientation: Any
) -> Array:
    """The picture whose stored ``rows`` are ``opaque(rows)``, in gray or RGB."""
    first, *others = bands_of(*shape[:2])
    band = gray_or_rgb(opaque(first), color)
    if not others:
        return upright(band, orientation)
    transposed, row_step, column_step = _UPRIGHT.get(orientation, (False, 1, 1))
    sides = shape[1::-1] if transposed else shape[:2]
    picture = np.empty((*sides, *band.shape[2:]), band.dtype.newbyteorder("="))
    stored = picture[::row_step, ::column_step].swapaxes(0, int(transposed))
    stored[first] = band
    for rows in others:
        stored[rows] = gray_or_rgb(opaque(rows), color)
    return picture


def gray_or_rgb(pixels: Array, color: Color) -> Array:
    """Give gray or RGB pixels the channels that were asked for."""
    if pixels.ndim == 2 or pixels.shape[2] == 1:
        pixels = pixels.reshape(pixels.shape[:2])
        return np.stack([pixels] * 3, axis=2) if color else pixels
    if color or color is None:
        return pixels
    if pixels.dtype == np.uint8:
        return np.asarray(Image.fromarray(pixels).convert("L"))
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        gray: Array = (np.einsum("ijk,k->ij", pixels, _LUMA) + 2**15) >> 16
    else:
        gray = np.einsum("ijk,k->ij", pixels, _LUMA / 2**16)
        gray = gray if pixels.dtype.kind == "f" else np.rint(gray)
    return gray.astype(pixels.dtype)


def white_of(dtype: np.dtype[Any]) -> int:
    return int(np.iinfo(dtype).max) if dtype.kind in "iu" else 1


def on_white(pixels: Array, white: int, premultiplied: bool = False) -> Array:
    """Lay pixels whose last channel is alpha on a white background."""
    colors, alpha = pixels[..., :-1], pixels[..., -1:]
    if alpha.min() >= white:
        return colors
    if premultiplied:
        blended: Array = np.minimum(colors, alpha) + (white - alpha)
    elif pixels.dtype.kind == "u" and pixels.itemsize <= 2:
        ink = np.multiply(white - colors, alpha, dtype=f"u{2 * pixels.itemsize}")
        blended = white - (ink + white // 2) // white
    else:
        blended = np.where(
            alpha > 0, white - (white - colors.astype(float)) * (alpha / white), white
        )
        blended = blended if pixels.dtype.kind == "f" else np.rint(blended)
    return blended.astype(pixels.dtype)


def with_clear_color(pixels: Array, clear_color: Any) -> Array:
    """Make the one transparent color white."""
    clear = pixels == np.asarray(clear_color)
    if pixels.ndim == 3:
        clear = clear.all(axis=2, keepdims=True)
    return np.where(clear, pixels.dtype.type(white_of(pixels.dtype)), pixels)


def looks_like_alpha(channel: Array, white: int) -> bool:
    """Whether most of what it shows is opaque. A measured band, such as infrared, rarely is."""
    return bool(2 * np.count_nonzero(channel == white) >= np.count_nonzero(channel))


def check_alpha(channel: Array, white: int) -> None:
    """For writers that call any fourth band alpha."""
    if not looks_like_alpha(channel, white):
        raise NotOnePicture(
            "a last band that stands for alpha but looks like data, such as infrared, beside the "
            "other bands"
        )


def picture_of(pixels: Array, color: Color, orientation: Any = None) -> Array:
    """From one to four channels, of which a second or fourth is alpha."""
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] == 1 and not color:
        return upright(pixels[..., 0], orientation)
    if pixels.shape[2] % 2 == 0 and pixels[..., -1].any():
        white = white_of(pixels.dtype)
        return assembled(
            pixels.shape, lambda rows: on_white(pixels[rows], white), color, orientation
        )
    # Some programs write an alpha channel and never fill it in.
    colors = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    return assembled(pixels.shape, colors.__getitem__, color, orientation)
