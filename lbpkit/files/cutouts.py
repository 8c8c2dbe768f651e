"""Pictures in which transparent pixels and NaN mean that there is no data."""

import numpy as np
from PIL import Image

from .colors import Array, upright
from .decoding import orientation_of
from .reading import picture_in, pixels_of, single_picture
from .sources import Source, opened


def read_cutout(source: Source | Image.Image) -> Array:
    """Gray or RGB pixels, masked where there are such. A TIFF's own rules decide on its alpha."""
    if isinstance(source, Image.Image):
        pixels, picture = pixels_of(source, color=None), source
        hidden = transparent_in(picture)
    else:
        with opened(source) as file:
            pixels, hidden = picture_in(file, None), None
            if not file.kind:
                file.stream.seek(0)
                hidden = transparent_in(picture := single_picture(file.stream))
    if pixels.dtype.kind == "f" and np.isnan(np.ma.getdata(pixels)).any():
        return np.ma.masked_where(np.isnan(pixels), pixels, copy=False)
    if hidden is None or hidden.all() or not hidden.any():
        return pixels
    hidden = upright(hidden, orientation_of(picture))
    return np.ma.masked_where(
        np.dstack([hidden] * 3) if pixels.ndim == 3 else hidden, pixels, False
    )


def transparent_in(picture: Image.Image) -> Array | None:
    """As the pixels are stored, before any turn."""
    if not picture.has_transparency_data or picture.mode.startswith("I"):
        return None
    return np.asarray(picture.convert("RGBA").getchannel("A")) < 128
