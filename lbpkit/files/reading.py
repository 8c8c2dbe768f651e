"""Image files and PIL images to arrays."""

import os
from typing import IO

from PIL import Image
from PIL.ImageFile import ImageFile

from . import pillow_tiff
from .arrays import stored
from .colors import Array, Color, check_alpha, picture_of, white_of
from .decoding import convert, decode
from .formats import NotOnePicture, open_picture
from .sources import FILE_POSITION, Opened, Source, error_context, opened

# What follows the first picture in these is a depth map, a gain map or a second view.
_PHONE_FORMATS = ("MPO", "HEIF")
# Formats whose true values can be lost once Pillow has loaded them its own way.
_REOPENED_FORMATS = ("TIFF", "PNG", "PPM", "JPEG2000")


def read_image(path: Source, *, color: bool | None = False) -> Array:
    """Read a file of one picture, upright and at its full depth.

    Parameters
    ----------
    path : str, path-like or binary file
        The file. Its content decides the format. An open file is read from its start.
    color : bool or None, default=False
        Return RGB rather than gray. A gray file then gives three equal channels. With ``None``,
        the file decides.

    Returns
    -------
    ndarray of shape (height, width) or (height, width, 3)
        A new C-contiguous array with the file's depth and sign, in native byte order. EXIF
        orientation is applied, and transparent pixels are laid on white. Where a TIFF marks pixels
        as having no data, it is a masked array.

    Raises
    ------
    OSError
        If the file is missing, damaged, of an unsupported kind or over Pillow's pixel limit, or
        if it holds several pages, frames or bands. `read_array` gives those.
    """
    with opened(path) as file:
        return picture_in(file, color)


def picture_in(file: Opened, color: Color) -> Array:
    if file.kind == "TIFF":
        from .tiff_pictures import read_tiff

        return read_tiff(file.stream, color)
    if file.kind == "NPY":
        return _picture_of_array(stored(file).values, color)
    return decode(single_picture(file.stream), file.stream, color)


def single_picture(stream: IO[bytes]) -> ImageFile:
    picture = open_picture(stream)
    if picture.format not in _PHONE_FORMATS and getattr(picture, "is_animated", False):
        raise OSError(
            "it holds several pages or frames; save each as a file of its own, "
            "or pass the ones that you want as arrays or PIL images"
        )
    return picture


def _picture_of_array(values: Array, color: Color) -> Array:
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    colored = values.ndim == 3 and values.shape[2] in (1, 3, 4)
    if not (values.ndim == 2 or colored) or values.dtype.kind not in "buif" or not values.size:
        raise NotOnePicture(f"{values.dtype} values of shape {values.shape}, which are no picture")
    if colored and values.shape[2] == 4:
        check_alpha(values[..., 3], white_of(values.dtype))
    return picture_of(values.view("u1") * 255 if values.dtype == bool else values, color)


def pixels_of(picture: Image.Image, *, color: bool | None = False) -> Array:
    """Convert a PIL image as `read_image` converts a file.

    Parameters
    ----------
    picture : PIL.Image.Image
        An image in any mode; of a sequence, the current frame is taken. It is not changed.
    color : bool or None, default=False
        Return RGB rather than gray. With ``None``, the image's mode decides.

    Returns
    -------
    ndarray of shape (height, width) or (height, width, 3)
        A new array: upright, at its full depth, and with transparent pixels laid on white.

    Raises
    ------
    OSError
        If the image's file is closed or cannot be decoded, or if it is a TIFF that Pillow has
        already loaded wrongly.
    """
    if not isinstance(picture, Image.Image):
        raise TypeError(f"picture must be a PIL image, not {type(picture).__name__}")
    filename = getattr(picture, "filename", "")
    with error_context(f"'{os.fsdecode(filename)}'" if filename else "the PIL image"):
        if isinstance(picture, ImageFile):
            with FILE_POSITION:
                if getattr(picture, "tile", None):
                    if picture.fp is None or picture.fp.closed:
                        raise OSError("its file was closed before it was loaded; pass the path")
                    # Later APNG frames are drawn over earlier ones, which is Pillow's job.
                    overlaid = picture.format == "PNG" and picture.tell() > 0
                    if picture.format in _REOPENED_FORMATS and not overlaid:
                        return _decode_afresh(picture, picture.fp, color)
                elif pillow_tiff.has_tags(picture) and pillow_tiff.is_misread(picture):
                    raise OSError(
                        "Pillow has already loaded this TIFF, and does not load its kind "
                        "faithfully; pass the file's path, or the image straight from Image.open"
                    )
                picture.load()
        return convert(picture, color)


def _decode_afresh(picture: ImageFile, stream: IO[bytes], color: Color) -> Array:
    position = stream.tell()
    try:
        if picture.format == "TIFF":
            from .tiff_pictures import read_tiff

            return read_tiff(stream, color, picture.tell())
        twin = open_picture(stream)
        twin.seek(picture.tell())
        return decode(twin, stream, color)
    finally:
        stream.seek(position)
