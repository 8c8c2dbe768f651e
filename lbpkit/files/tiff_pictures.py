"""A page of a TIFF to the picture that it shows."""

from collections.abc import Callable
from typing import IO, Any

import numpy as np
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from . import tiff
from .colors import (
    Array,
    Color,
    assembled,
    check_alpha,
    looks_like_alpha,
    on_white,
    upright,
    white_of,
)
from .formats import NotOnePicture, check_pixel_count
from .tiff_samples import FAX, comes_as_rgb, is_no_data, no_data_value, samples_of

_N_COLORS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MASK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_ALPHAS = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA


def read_tiff(
    stream: IO[bytes], color: Color, index: int | None = None, *, scan: bool = False
) -> Array:
    """Read the page with this ``index``; by default the file's one picture.

    A ``scan`` may have any size, and is no picture if it has channels or bands that one would lack.
    """
    with tiff.open_tiff(stream) as file:
        page = _only_page(file, scan) if index is None else file.pages[index].aspage()
        if page.imagedepth > 1:
            raise NotOnePicture(f"a volume of {page.imagedepth} slices")
        if not scan:
            check_pixel_count(page.imagelength * page.imagewidth)
        if page.dtype is None or page.dtype.kind == "c":
            raise NotOnePicture("complex or unusual numbers")
        kind = _photometric(page)
        with_alpha = page.samplesperpixel == 2 and set(page.extrasamples) & {*_ALPHAS}
        if _N_COLORS[kind] == 1 and page.samplesperpixel > 1 and not with_alpha:
            raise NotOnePicture(f"{page.samplesperpixel} bands that are not colors")
        samples = samples_of(page)
        samples = samples[0, 0] if len(samples) == 1 else np.moveaxis(samples[:, 0, :, :, 0], 0, 2)
        if scan and _has_further_bands(samples, page, _N_COLORS[kind]):
            raise NotOnePicture("bands beside its colors")
        return _picture(
            samples, page, kind, color, None if index else tiff.invalid_pixels(file, page)
        )


def _only_page(file: Any, scan: bool) -> Any:
    images = tiff.images_in(file)
    count = sum(each.size // each.keyframe.size for each in images)
    if count > 1:
        raise NotOnePicture(f"several pages or frames ({count})")
    if scan and "C" in images[0].axes:
        raise NotOnePicture("channels")
    return images[0].keyframe


def _photometric(page: Any) -> int:
    if "PhotometricInterpretation" not in page.tags:  # libtiff's guesses
        gray = PHOTOMETRIC.MINISWHITE if page.compression in FAX else PHOTOMETRIC.MINISBLACK
        return PHOTOMETRIC.RGB if page.samplesperpixel == 3 else gray
    if comes_as_rgb(page):
        return PHOTOMETRIC.RGB
    if page.photometric == PHOTOMETRIC.YCBCR:
        return PHOTOMETRIC.MINISBLACK
    if page.photometric not in _N_COLORS:
        raise NotOnePicture(f"bands in a color space that is not supported, {page.photometric!r}")
    return int(page.photometric)


def _has_further_bands(samples: Array, page: Any, n_colors: int) -> bool:
    extras = np.moveaxis(samples[..., n_colors:], 2, 0)
    return len(extras) > 1 or any(
        band.min() != band.max()
        and (EXTRASAMPLE.UNSPECIFIED in page.extrasamples or page.is_geotiff)
        and not looks_like_alpha(band, white_of(band.dtype))
        for band in extras
    )


def _picture(samples: Array, page: Any, kind: int, color: Color, invalid: Array | None) -> Array:
    """From ``(height, width, samples)`` as they are stored."""
    n_colors, orientation = _N_COLORS[kind], page.tags.valueof("Orientation")
    if samples.shape[2] < n_colors or page.tags.valueof("InkSet", 1) != 1:
        raise NotOnePicture(f"{samples.shape[2]} bands that are not colors")
    if samples.dtype == bool:
        samples = samples.astype(np.uint8)
    # Colors of unequal depths, and those that were converted, fill their type.
    as_stored = isinstance(page.bitspersample, int) and samples.itemsize == page.dtype.itemsize
    bits = page.bitspersample if as_stored else 8 * samples.itemsize
    white = 2**bits - 1 if samples.dtype.kind == "u" else white_of(samples.dtype)
    colors, alpha = samples[..., :n_colors], _alpha(samples, page, n_colors, white)

    missing = [] if invalid is None else [invalid[0]]
    if (marker := no_data_value(page)) is not None:
        missing.append(is_no_data(colors, marker).all(axis=2))
    if alpha is not None and page.is_geotiff:  # there, it marks where there is no data
        missing.append(alpha[..., 0] == 0)
        alpha = None

    shown = _shown_by(page, kind, samples.dtype, white)
    if kind == PHOTOMETRIC.PALETTE and color is False and _is_display_table(page):
        shown = None

    def opaque(rows: slice) -> Array:
        band = colors[rows] if shown is None else shown(colors[rows])
        if alpha is None:
            return band
        full = white if band.dtype == samples.dtype and bits >= 8 else white_of(band.dtype)
        opacity = alpha[rows] if full == white else np.rint(alpha[rows] * (full / white))
        premultiplied = EXTRASAMPLE.ASSOCALPHA in page.extrasamples
        return on_white(np.dstack([band, opacity.astype(band.dtype)]), full, premultiplied)

    if shown is None and alpha is None and color in (None, n_colors == 3):
        picture = upright(colors if n_colors == 3 else colors[..., 0], orientation)
    else:
        picture = assembled(samples.shape, opaque, color, orientation)
    if not missing or not (mask := np.logical_or.reduce(missing)).any():
        return picture
    mask = upright(mask, orientation)
    return np.ma.MaskedArray(picture, np.dstack([mask] * 3) if picture.ndim == 3 else mask)


def _alpha(samples: Array, page: Any, n_colors: int, white: int) -> Array | None:
    """The channel of transparency, if there is one and it matters."""
    extras = page.extrasamples or [EXTRASAMPLE.UNASSALPHA] * (samples.shape[2] == 4)
    tagged = [at for at, extra in enumerate(extras, n_colors) if extra in _ALPHAS]
    if not tagged or tagged[0] >= samples.shape[2]:
        return None
    alpha = samples[..., tagged[0], np.newaxis]
    if alpha.min() == alpha.max() and not 0 < alpha.flat[0] < white:
        return None
    # GDAL and tifffile tag a fourth band as alpha unless they are told otherwise.
    if page.is_geotiff:
        return alpha if looks_like_alpha(alpha, white) else None
    measured = samples.dtype != np.uint8 or page.is_shaped or "tifffile" in page.software
    if measured and EXTRASAMPLE.ASSOCALPHA not in page.extrasamples:
        check_alpha(alpha, white)
    return alpha


def _shown_by(
    page: Any, kind: int, dtype: np.dtype[Any], white: int
) -> Callable[[Array], Array] | None:
    """What turns stored colors into gray or RGB, unless they are that already."""
    if kind == PHOTOMETRIC.PALETTE:
        return _palette(page)
    if kind == PHOTOMETRIC.CIELAB:
        if dtype != np.uint8:
            raise NotOnePicture("Lab colors of more than 8 bits")
        return _lab_to_rgb
    if kind == PHOTOMETRIC.SEPARATED:
        return lambda inks: _inks_to_rgb(inks, white)
    inverted = kind == PHOTOMETRIC.MINISWHITE
    if dtype.kind == "u" and white < 255:
        levels = np.rint(np.linspace(0, 255, white + 1)).astype(np.uint8)
        return levels[:: -1 if inverted else 1].take
    if not inverted:
        return None
    return {"f": np.negative, "i": np.invert}.get(dtype.kind) or (lambda gray: white - gray)


def _palette(page: Any) -> Callable[[Array], Array]:
    if page.colormap is None:
        raise OSError("it is damaged: its palette is missing")
    entries = np.asarray(page.colormap).reshape(3, -1).T
    # Entries should have 16 bits, but many scanners write 8.
    if entries.max() < 256 or page.bitspersample <= 8:
        entries = (entries >> (8 if entries.max() > 255 else 0)).astype(np.uint8)
    return lambda indices: entries.take(indices[..., 0], axis=0)


def _is_display_table(page: Any) -> bool:
    """Microscopes tint a gray channel with a palette, whose own gray has far fewer levels."""
    brightest = np.asarray(page.colormap).reshape(3, -1).max(axis=0)
    ramp = np.array_equal(brightest >> (8 if brightest.max() > 255 else 0), np.arange(256))
    return bool(ramp or (page.parent.is_imagej and page.bitspersample == 8))


def _lab_to_rgb(lab: Array) -> Array:
    picture = Image.frombytes("LAB", lab.shape[1::-1], lab.tobytes())
    return np.asarray(picture.convert("RGB"))


def _inks_to_rgb(inks: Array, white: int) -> Array:
    rgb: Array = (white - inks[..., :3].astype(float)) * (1 - inks[..., 3:] / white)
    if inks.dtype.kind == "f":
        return rgb.astype(inks.dtype)
    return np.rint(rgb * max(255 / white, 1)).astype(inks.dtype)
