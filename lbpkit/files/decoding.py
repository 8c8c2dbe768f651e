"""A picture that Pillow has opened, to its true pixel values."""

import re
import struct
from typing import IO, Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from . import pillow_tiff
from .colors import Array, Color, assembled, bands_of, on_white, picture_of, with_clear_color
from .formats import TRUNCATED

_GRAY_MODES = frozenset({"L", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"})
_JPEG2000_START = b"\xff\x4f\xff\x51"
_PNG_BIT_DEPTH = 24  # the place of that byte in the file


def decode(picture: ImageFile, stream: IO[bytes], color: Color) -> Array:
    """Decode a picture that `open_picture` has just opened from `stream`, using it up."""
    if (samples := _what_pillow_would_change(picture, stream)) is not None:
        return picture_of(samples, color, orientation_of(picture))
    picture.load()
    return convert(picture, color)


def _what_pillow_would_change(picture: ImageFile, stream: IO[bytes]) -> Array | None:
    """The samples, if Pillow would cut them to 8 bits or stretch them to fill its mode."""
    if picture.format == "PPM" and picture.mode != "1" and picture.tile[0][0] != "raw":
        return _netpbm_samples(picture, stream)
    if picture.format == "PNG" and picture.mode in ("RGB", "RGBA", "LA"):
        stream.seek(_PNG_BIT_DEPTH)
        if stream.read(1) == b"\x10":
            from imagecodecs import png_decode

            stream.seek(0)
            return png_decode(stream.read())
    if picture.format == "JPEG2000":
        stream.seek(0)
        data = stream.read()
        depth = data[data.index(_JPEG2000_START) + 42]  # Ssiz: the sign bit, then the bits less one
        if depth + 1 != (16 if picture.mode == "I;16" else 8):
            from imagecodecs import jpeg2k_decode

            samples: Array = jpeg2k_decode(data)
            if picture.mode in ("LA", "RGBA"):
                return on_white(samples, 2 ** ((depth & 0x7F) + 1) - 1)
            return samples
    return None


def convert(picture: Image.Image, color: Color) -> Array:
    """Convert a picture whose pixels are loaded."""
    width, height = picture.size

    def part(rows: slice) -> Image.Image:
        whole = rows.stop - rows.start == height
        return picture if whole else picture.crop((0, rows.start, width, rows.stop))

    shows: list[bool] = []

    def has_unused_alpha() -> bool:  # Some programs write an alpha channel and never fill it in.
        if not shows:
            shows.append(any(_rgba(part(rows)).getbbox() for rows in bands_of(height, width)))
        return not shows[0]

    def opaque(rows: slice) -> Array:
        band = part(rows)
        transparent = band.has_transparency_data
        if transparent and band.mode in ("L", "RGB", "I;16"):
            return with_clear_color(np.asarray(band), band.info["transparency"])
        if band.mode in _GRAY_MODES:
            return _true_values(picture, np.asarray(band))
        if transparent:
            least, most = (band := _rgba(band)).getchannel("A").getextrema()
            if least != 255 and (most or not has_unused_alpha()):
                return on_white(np.asarray(band), 255)
        if band.mode not in ("1", "RGB", "RGBA"):
            band = band.convert("RGB")
        wanted = "RGB" if color is not False and band.mode != "1" else "L"
        return np.asarray(band if band.mode == wanted else band.convert(wanted))

    if not width * height:
        raise OSError("it has no pixels")
    return assembled((height, width), opaque, color, orientation_of(picture))


def _rgba(picture: Image.Image) -> Image.Image:
    if picture.mode == "RGBA":
        return picture
    # Converting writes the transparency into the palette, hence the copy.
    return (picture.convert("LA") if picture.mode == "La" else picture.copy()).convert("RGBA")


def _true_values(picture: Image.Image, gray: Array) -> Array:
    if pillow_tiff.has_tags(picture):
        return pillow_tiff.true_values(picture, gray)
    return gray.astype(np.uint16) if picture.format == "PPM" and picture.mode == "I" else gray


def orientation_of(picture: Image.Image) -> Any:
    """Pillow turns a TIFF as it loads it, and then reports no orientation."""
    try:
        return picture.getexif().get(Tag.Orientation)
    except (SyntaxError, ValueError, struct.error):
        return None  # Viewers, too, show a picture with broken EXIF data as it is stored.


def _netpbm_samples(picture: ImageFile, stream: IO[bytes]) -> Array:
    """Read the stored numbers, which Pillow would stretch to 255 or 65535, pixel by pixel."""
    tile: Any = picture.tile[0]
    decoder, _, offset, (_, maximum) = tile
    shape = (picture.height, picture.width, *((3,) if picture.mode == "RGB" else ()))
    count = int(np.prod(shape))
    dtype = np.dtype(np.uint8 if maximum < 256 else np.uint16)
    stream.seek(offset)
    if decoder == "ppm_plain":
        words = re.sub(rb"#[^\r\n]*", b"", stream.read()).split()[:count]
        samples = np.fromiter(map(int, words), dtype=np.int64)
    else:
        data = stream.read(count * dtype.itemsize)
        samples = np.frombuffer(data, dtype.newbyteorder(">"), len(data) // dtype.itemsize)
    if samples.size < count:
        raise OSError(TRUNCATED)
    if samples.min() < 0 or samples.max() > maximum:
        raise OSError(f"it is damaged: it has values outside its declared range, 0 to {maximum}")
    return samples.astype(dtype).reshape(shape)
