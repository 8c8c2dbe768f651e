"""The two files of an object table: a scan, and its label image."""

import numpy as np
from PIL import Image

from .arrays import stored
from .colors import Array, upright
from .decoding import decode, orientation_of
from .formats import NotOnePicture
from .reading import picture_in, pixels_of, single_picture
from .sources import Source, opened


def read_scan(source: Source, ndim: int, channel_axis: int | None) -> tuple[Array, int | None]:
    """An image or volume with ``ndim`` spatial axes, and the axis of its channels if known.

    A picture is read as gray, unless ``channel_axis`` asks for channels.
    """
    with opened(source) as file:
        if not file.kind:
            return picture_in(file, color=channel_axis is not None), -1
        if ndim == 2 and channel_axis is None:
            try:
                return picture_in(file, color=False, limit=False), None
            except NotOnePicture:
                file.stream.seek(0)
        values, axes, _ = stored(file)
    named = [at for at, axis in enumerate(axes) if axis in "CS"]
    return values, named[0] if channel_axis is None and len(named) == 1 else channel_axis


def read_objects(source: Source | Image.Image) -> Array:
    """The numbers of a label image. A palette only colors them, unless it is all gray."""
    if isinstance(source, Image.Image):
        return _numbers(pixels_of(source, color=True) if _is_plain(source) else _indices(source))
    with opened(source) as file:
        if not file.kind:
            picture = single_picture(file.stream)
            if picture.format in ("JPEG", "MPO"):
                raise OSError("JPEG changes pixels, and so invents objects; use PNG or TIFF")
            if not _is_plain(picture):
                return _indices(picture)
            color = picture.mode in ("RGB", "RGBA")
            return _numbers(decode(picture, file.stream, color))
        values, axes, orientation = stored(file)
        if (
            axes == "YXS"
            and values.shape[2] in (3, 4)
            and (values == values[..., :1])[..., :3].all()
        ):
            values = values[..., 0]
        elif values.ndim > 2 and 1 in values.shape[:-2] and values.ndim != 3:
            values = values.reshape(
                [side for side in values.shape[:-2] if side > 1] + [*values.shape[-2:]]
            )
        turned = values.ndim == 2 and orientation not in (None, 1)
        return upright(np.ma.filled(values, 0), orientation) if turned else values


def _is_plain(picture: Image.Image) -> bool:
    palette = np.reshape(picture.getpalette() or [], (-1, 3)) if picture.mode == "P" else None
    return palette is None or bool((palette == palette[:, :1]).all())


def _indices(picture: Image.Image) -> Array:
    return upright(np.asarray(picture), orientation_of(picture))


def _numbers(pixels: Array) -> Array:
    if pixels.ndim == 3 and (pixels != pixels[..., :1]).any():
        raise OSError("a label image holds a number for each pixel, but this one has colors")
    return pixels[..., 0] if pixels.ndim == 3 else pixels
