"""A page of a TIFF to its samples, and the value that marks those with no data."""

import math
import re
from typing import Any

import numpy as np
from tifffile import COMPRESSION, PHOTOMETRIC, TIFF

from .colors import Array
from .formats import TRUNCATED, USE_AN_ARRAY

FAX = tuple(map(COMPRESSION, (2, 3, 4)))  # tifffile has renamed them
_DEFLATE = COMPRESSION.ADOBE_DEFLATE, COMPRESSION.DEFLATE
# tifffile gets some valid faxes wrong, drops LERC's own mask, and lacks the other two.
_LEFT_TO_LIBTIFF = *FAX, COMPRESSION.LERC, COMPRESSION.THUNDERSCAN, COMPRESSION.NEXT
_GDAL_NODATA = 42113
MISSING_PIXELS = f"{TRUNCATED}: part of its pixels is missing"


def comes_as_rgb(page: Any) -> bool:
    """Whether `samples_of` turns the page's other colors into RGB."""
    several = page.photometric == PHOTOMETRIC.YCBCR and page.samplesperpixel >= 3
    return bool(several or page.photometric == PHOTOMETRIC.LOGLUV)


def samples_of(page: Any) -> Array:
    """``(separate samples, depth, height, width, interleaved samples)``."""
    first = page.keyframe
    if first.compression != COMPRESSION.OJPEG:  # its strips are often described wrongly
        _check_data(page)
    by_codec = first.compression in TIFF.IMAGE_COMPRESSIONS and first.shaped[-1] == 3
    ycbcr = comes_as_rgb(first) and (first.compression == COMPRESSION.OJPEG or not by_codec)
    rgb_planes = first.photometric == PHOTOMETRIC.RGB and first.shaped[0] == 3
    if ycbcr or (rgb_planes and first.compression == COMPRESSION.JPEG):
        return _rgb_by_libtiff(page)
    if first.compression in _LEFT_TO_LIBTIFF:
        return _by_libtiff(page).reshape(first.shaped)
    if first.compression not in TIFF.DECOMPRESSORS:
        raise OSError(f"its compression, {first.compression!r}, is not supported; {USE_AN_ARRAY}")
    if (marker := no_data_value(first)) is not None:
        first.nodata = marker  # It fills the tiles that a sparse file leaves out.
    try:
        samples: Array = page.asarray(squeeze=False, maxworkers=1)
    except RuntimeError:
        if first.compression not in _DEFLATE:
            raise
        samples = _by_libtiff(page)  # It takes a last strip that was padded before compressing.
    return samples.reshape(first.shaped)


def _check_data(page: Any) -> None:
    """tifffile would fill in what is missing."""
    first, size = page.keyframe, page.parent.filehandle.size
    if first.is_contiguous:
        whole = page.dataoffsets[0] + first.nbytes <= size
    else:
        ends = [sum(part) for part in zip(page.dataoffsets, page.databytecounts, strict=False)]
        whole = len(ends) >= math.prod(first.chunked) and max(ends) <= size
    if not whole:
        raise OSError(MISSING_PIXELS)


def _by_libtiff(page: Any, **options: Any) -> Array:
    from imagecodecs import tiff_decode

    if page.is_subifd:
        raise OSError(f"its old compression is not supported in a sub-image; {USE_AN_ARRAY}")
    page.parent.filehandle.seek(0)
    return tiff_decode(page.parent.filehandle.read(), page.index, **options)


def _rgb_by_libtiff(page: Any) -> Array:
    # It makes the flips of the orientation, though not the transposition. These undo them.
    turn = (page.keyframe.tags.valueof("Orientation", 1) - 1) % 4
    rgb = _by_libtiff(page, asrgb=True)[
        :: -1 if turn > 1 else 1, :: -1 if turn in (1, 2) else 1, :3
    ]
    if page.keyframe.planarconfig == 2:
        return np.moveaxis(rgb, 2, 0)[:, np.newaxis, :, :, np.newaxis]
    return rgb[np.newaxis, np.newaxis]


def no_data_value(page: Any) -> Any:
    """GDAL's no-data value in the pixels' type, or ``None``."""
    if (text := page.tags.valueof(_GDAL_NODATA)) in (None, ""):
        return None
    text = text.strip().replace(",", ".")
    # Old Windows programs spell NaN as 1.#QNAN or -1.#IND.
    value = float(re.sub(r".*#(QNAN|IND).*", "nan", text).replace("1.#INF", "inf"))
    if page.dtype.kind == "f":
        # The most negative float32 is often written with a few digits too few, or too large.
        limit = float(np.finfo(page.dtype).max)
        return page.dtype.type(
            math.copysign(limit, value) if math.isclose(abs(value), limit, rel_tol=1e-5) else value
        )
    if page.dtype.kind not in "iu" or not value.is_integer():
        return None
    whole = int(text) if text.lstrip("-").isdecimal() else int(value)
    return whole if np.iinfo(page.dtype).min <= whole <= np.iinfo(page.dtype).max else None


def is_no_data(values: Array, marker: Any) -> Array:
    found: Array = np.isnan(values) if marker != marker else values == marker
    return np.asarray(found)
