"""What a TIFF holds: its images, apart from previews and masks, and where they have no data."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import attrgetter
from typing import IO, Any

import numpy as np
import tifffile

from .colors import Array, looks_like_alpha, white_of
from .formats import CAMERA_RAW, TRUNCATED
from .tiff_samples import MISSING_PIXELS, is_no_data, no_data_value, samples_of

#: What slide scanners store beside the slide.
_EXTRAS = frozenset({"thumbnail", "label", "macro", "overview", "map", "probability"})
_SENSOR_DATA = (tifffile.PHOTOMETRIC.CFA, tifffile.PHOTOMETRIC.LINEAR_RAW)
_LOSSY = frozenset({6, 7, 33003, 33005, 33007, 34892})  # kinds of JPEG


@contextmanager
def open_tiff(stream: IO[bytes], *, ome: bool = False) -> Iterator[Any]:
    """Parse one file. tifffile would add other files that it names, and zeros for missing ones."""
    stream.seek(0)
    flags: dict[str, Any] = {
        "is_mmstack": False,
        "is_ndtiff": False,
        "is_ome": None if ome else False,
    }
    with tifffile.TiffFile(stream, **flags) as file:
        if not file.pages:
            raise OSError(f"{TRUNCATED}: it has no image")
        named = set(re.findall(r'FileName="([^"]*)"', file.ome_metadata or "")) if ome else ()
        whole = len(named) <= 1 and not (file.is_ome and _lacks_planes(file))
        if whole:
            yield file
    if not whole:
        with open_tiff(stream) as file:
            yield file


def _lacks_planes(file: Any) -> bool:
    return any(page is None for series in file.series for page in series.pages)


def images_in(file: Any) -> list[Any]:
    """The series of pages that are images in their own right, each at its full resolution."""
    _check_last_page(file)
    pictures = [each for each in file.series if not each.keyframe.is_mask] or file.series
    if file.is_dng or any(each.keyframe.photometric in _SENSOR_DATA for each in pictures):
        raise OSError(CAMERA_RAW)
    images = [each for each in pictures if not _is_preview(each, pictures[0])] or pictures[:1]
    for series in images:
        if series.dtype is None or not series.size:
            raise OSError("it has no pixels, or their type is not supported")
    _check_imagej_stack(file, images[0])
    return images


def _is_preview(series: Any, first: Any) -> bool:
    page = series.keyframe
    beside_a_slide = series.kind != "shaped" and series.name.lower() in _EXTRAS
    lesser_child = page.is_subifd and not first.keyframe.is_reduced and series is not first
    return bool(page.is_reduced or beside_a_slide or lesser_child)


def _check_last_page(file: Any) -> None:
    """tifffile stops without an error where the chain of pages breaks."""
    if file.is_ndpi or file.is_lsm or file.is_scanimage:  # their offsets wrap around at 4 GiB
        return
    file.filehandle.seek(file.pages.next_page_offset)
    field = file.filehandle.read(file.tiff.offsetsize).ljust(file.tiff.offsetsize, b"\0")
    if struct.unpack(file.tiff.offsetformat, field)[0] > file.pages[-1].offset:
        raise OSError(f"{TRUNCATED}: pages are missing at its end")


def _check_imagej_stack(file: Any, series: Any) -> None:
    """A large stack lies behind its first page. A page split off from one has no room for more."""
    declared = (file.imagej_metadata or {}).get("images", 1)
    page = series.keyframe
    alone = series.size == page.size and len(file.pages) == 1 and page.is_contiguous
    if alone and declared != 1 and file.filehandle.size >= 2 * page.nbytes + 2**12:
        raise OSError(f"{TRUNCATED}: its stack of {declared} images is incomplete")


def invalid_pixels(file: Any, page: Any) -> Array | None:
    """``(n, height, width)``: the zeros of the validity masks that have the size of ``page``."""
    sides = page.imagelength, page.imagewidth
    for series in file.series:
        first = series.keyframe
        if first.is_mask and first is not page and (first.imagelength, first.imagewidth) == sides:
            return np.array([samples_of(each)[0, 0, :, :, 0] == 0 for each in series.pages])
    return None


def stored_array(stream: IO[bytes], path: str | None) -> tuple[Array, str, Any, bool]:
    """All pixels, tifffile's letter for each axis, their orientation, and whether they are JPEG."""
    with open_tiff(stream, ome=True) as file:
        first, *others = images = images_in(file)
        page = first.keyframe
        values, axes = (
            _stacked(file, images) if others else (_values(file, first, path), first.axes)
        )
        masks = [] if (marker := no_data_value(page)) is None else [is_no_data(values, marker)]
        if (invalid := invalid_pixels(file, page)) is not None:
            sides = [side if at in "YX" else 1 for at, side in zip(axes, values.shape, strict=True)]
            masks.append(invalid.reshape(sides[0] * len(invalid), *sides[1:]))
        if page.is_geotiff and "S" in axes and page.extrasamples[-1:] in ((1,), (2,)):
            alpha = values.take([-1], axes.index("S"))
            if alpha.any() and looks_like_alpha(alpha, white_of(alpha.dtype)):
                masks.append(alpha == 0)
        if masks := [np.broadcast_to(mask, values.shape) for mask in masks if mask.any()]:
            values = np.ma.MaskedArray(values, reduce(np.logical_or, masks).copy())
        return values, axes, page.tags.valueof("Orientation"), page.compression in _LOSSY


def _stacked(file: Any, images: list[Any]) -> tuple[Array, str]:
    """A stack that was written a part at a time, or whose pages are compressed in several ways."""
    if images[0].kind == "generic":  # it has grouped the pages by their tags
        parts = sorted(
            (page for each in images for page in each.pages), key=attrgetter("treeindex")
        )
    else:
        parts = images
    if len(kinds := dict.fromkeys(f"{part.dtype} {part.shape}" for part in parts)) > 1:
        raise OSError(
            f"it holds {len(parts)} images that make no stack ({', '.join([*kinds][:3])}); choose "
            "one with tifffile.imread(path, series=n)"
        )
    values = np.empty((len(parts), *parts[0].shape), parts[0].dtype)
    for target, part in zip(values, parts, strict=True):
        read = _values(file, part, None) if parts is images else samples_of(part)
        target[...] = read.reshape(target.shape)
    return values, "I" + parts[0].axes


def _values(file: Any, series: Any, path: str | None) -> Array:
    page = series.keyframe
    if (offset := series.dataoffset) is not None:  # one run of plain values
        if offset + series.size * page.dtype.itemsize > file.filehandle.size:
            raise OSError(MISSING_PIXELS)
        dtype = page.dtype.newbyteorder(file.byteorder)
        if path is not None:
            return np.memmap(path, dtype, "r", offset, series.shape)
        run: Array = file.filehandle.read_array(dtype, series.size, offset)
        return run.reshape(series.shape)
    if len(series.pages) * page.size != series.size:
        raise OSError(f"{TRUNCATED}: its pages do not make the shape {series.shape}")
    first = samples_of(series.pages[0])
    if len(series.pages) == 1:
        return first.reshape(series.shape)
    values = np.empty((len(series.pages), *first.shape), first.dtype)
    for index, each in enumerate(series.pages):
        values[index] = samples_of(each) if index else first
    return values.reshape(series.shape)
