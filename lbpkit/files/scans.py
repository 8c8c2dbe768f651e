"""Files whose axes matter: scans with slices or channels, and their label images."""

from typing import IO

import numpy as np
from PIL import Image

from .arrays import Stored, stored
from .colors import Array, turned, upright
from .cutouts import transparent_in
from .decoding import decode, orientation_of
from .formats import NotOnePicture
from .reading import picture_in, single_picture
from .sources import Source, error_context, opened

_LOSSY = "its compression changes pixels, and so invents objects; use PNG or a lossless TIFF"
_COLORED = (
    "a label image holds a number for each pixel, but this one has colors; save it as a gray or "
    "indexed image"
)


def read_scan(source: Source, ndim: int, channel_axis: int | None) -> tuple[Array, int | None]:
    """An image or volume with ``ndim`` spatial axes, and the axis of its channels if known.

    A file of one picture is read as gray, unless ``channel_axis`` asks for channels.
    """
    with opened(source) as file:
        if not file.kind:
            picture = picture_in(file, None if channel_axis is not None else False)
            if ndim == 3:
                raise OSError("it holds one picture, not a volume")
            return picture, -1
        if file.kind == "TIFF" and ndim == 2 and channel_axis is None:
            from .tiff_pictures import read_tiff

            try:
                return read_tiff(file.stream, False, scan=True), None
            except NotOnePicture:
                pass
        values, axes = _upright(content := stored(file)), content.axes
        named = [at for at, axis in enumerate(axes) if axis in "CS"]
        # tifffile tags a volume of three or four slices as colors, unless it is told otherwise.
        if ndim == values.ndim == 3 and named and axes != "SYX":
            raise OSError(f"it holds one image with channels ({axes}), not a volume")
        if channel_axis is None and len(named) == 1 and values.ndim > ndim:
            return values, named[0]
        return values, channel_axis


def _upright(content: Stored) -> Array:
    if content.orientation in (None, 1):
        return content.values
    axes = content.axes.index("Y"), content.axes.index("X")
    front = content.values.swapaxes(0, axes[0]).swapaxes(1, axes[1])
    return turned(front, content.orientation).swapaxes(1, axes[1]).swapaxes(0, axes[0])


def read_objects(source: Source | Image.Image) -> Array:
    """The numbers of a label image."""
    if isinstance(source, Image.Image):
        with error_context("the PIL image"):
            return _numbers(source)
    with opened(source) as file:
        if not file.kind:
            picture = single_picture(file.stream)
            if picture.format == "PPM":  # whose numbers Pillow would stretch
                return _without_colors(decode(picture, file.stream, None))
            if _is_lossy(picture, file.stream):
                raise OSError(_LOSSY)
            return _numbers(picture)
        if (content := stored(file)).lossy:
            raise OSError(_LOSSY)
        values = _upright(content)
        if content.axes == "YXS" and values.shape[2] in (3, 4):
            return _without_colors(values)
        while values.ndim > 3 and len(values) == 1:
            values = values[0]
        return values


def _is_lossy(picture: Image.Image, stream: IO[bytes]) -> bool:
    if picture.format == "WEBP":
        stream.seek(0)
        return b"VP8L" not in stream.read()
    return picture.format in ("JPEG", "MPO", "AVIF")


def _numbers(picture: Image.Image) -> Array:
    numbers = np.asarray(picture)
    if picture.mode == "P" and picture.format != "TIFF":
        # Optimizers turn a gray image into a gray palette, in any order. Others only color numbers.
        palette = np.array(picture.getpalette(), np.uint8).reshape(-1, 3)
        gray, hidden = (palette == palette[:, :1]).all(), transparent_in(picture)
        if gray:
            numbers = palette[numbers, 0]
        elif hidden is None and palette[0].any() and not (palette[0] == 255).all():
            black = (palette.max(axis=1) == 0)[numbers]
            hidden = black if black.mean() > 0.8 else None
        if hidden is not None and hidden.any() and not hidden.all():
            # A paint program gives the background any number. It trades places with 0.
            numbers = np.where(hidden, 0, np.where(numbers, numbers, numbers[hidden][0]))
    return upright(_without_colors(numbers), orientation_of(picture))


def _without_colors(pixels: Array) -> Array:
    """Gray that was saved with channels. What is transparent is background."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] % 2 == 0:
        pixels = pixels[..., :-1] * (pixels[..., -1:] != 0 if pixels[..., -1].any() else True)
    if (pixels != pixels[..., :1]).any():
        raise OSError(_COLORED)
    return pixels[..., 0]
