"""TIFF and ``.npy`` files to the arrays that they store."""

from typing import Any, NamedTuple

import numpy as np

from .colors import Array
from .formats import TRUNCATED
from .sources import Opened, Source, opened


class Stored(NamedTuple):
    values: Array
    #: tifffile's letter for each axis, such as "C" for channels; none for ``.npy``.
    axes: str = ""
    orientation: Any = None
    lossy: bool = False


def read_array(path: Source) -> Array:
    """Read a TIFF or ``.npy`` file as it is stored: a stack, bands, any dtype.

    Nothing is converted or turned, so a palette image gives its indices. Of a pyramid it gives the
    full resolution; thumbnails are left out.

    Parameters
    ----------
    path : str, path-like or binary file
        The file. Its content decides the format.

    Returns
    -------
    ndarray
        With the file's own axes, in their order. Uncompressed values come as a read-only
        `numpy.memmap`, which keeps the file open. Where a TIFF marks pixels as having no data, by
        GDAL's no-data value, a validity mask or a GeoTIFF's alpha, the result is a masked array.

    Raises
    ------
    OSError
        If the file is missing, damaged or of another format, or holds images of different shapes.
    """
    with opened(path) as file:
        return stored(file).values


def stored(file: Opened) -> Stored:
    if file.kind == "TIFF":
        from .tiff import stored_array

        return Stored(*stored_array(file.stream, file.path))
    if file.kind != "NPY":
        raise OSError("it is neither a TIFF nor a .npy file; for other images, use read_image")
    try:
        values = np.load(file.stream) if file.path is None else np.load(file.path, mmap_mode="r")
    except (ValueError, EOFError) as error:
        if "object" in str(error).lower():
            raise OSError("it holds Python objects, and loading those could run code") from None
        raise OSError(f"{TRUNCATED} ({error})") from None
    return Stored(values)
