"""The scale of whole images' pixels."""

from typing import Any, NamedTuple

import numpy as np

from .._core.stacks import Bands, Stack
from .._core.types import Array


def ends_of(band: Stack, rows: slice | None = None) -> Array:
    """`ranges` of a stack that is one band."""
    values = band.pixels if band.mask is None else band.masked().astype(np.float64)
    least, most = values.min(axis=(1, 2)), values.max(axis=(1, 2))
    if band.mask is not None:
        least, most = np.ma.filled(least, 1e300), np.ma.filled(most, -1e300)
    return np.array([least, most], np.float64)


def ranges(bands: Bands) -> Array:
    """``(2, n)``: the least and the greatest unmasked pixel of each image."""
    ends = bands.map(ends_of)
    return np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])


def peaks(bands: Bands) -> Array:
    """Each image's largest magnitude. Masked pixels are zero, so they do not count."""
    ends = bands.map(lambda band, rows: ends_of(band._replace(mask=None), rows))
    return np.asarray(np.abs(ends).max(axis=(0, 1)))


def is_whole(bands: Bands, factor: int = 1) -> Array:
    """For each image, whether its pixels times ``factor`` are whole numbers, but for rounding."""

    def check(band: Stack, rows: slice) -> Any:
        if band.pixels.dtype.kind != "f":
            return np.ones(len(band.pixels), bool)
        levels = band.pixels * np.float32(factor)
        return (np.abs(levels - np.rint(levels)) <= 1e-6 * np.abs(levels)).all(axis=(1, 2))

    return np.asarray(bands.map(check).all(axis=0))


def usual_white(peak: float, whole: bool) -> int | None:
    """The white of the usual scale that such pixels are on, if any. Resizing can overshoot 1."""
    if not whole:
        return 1 if peak <= 2 else None
    return 255 if peak <= 255 else 65535 if 2**14 <= peak <= 65535 else None  # 12 bits are not 16


class PixelScale(NamedTuple):
    """The scale of some training images: their least, median and greatest peak, and their kind."""

    least: float
    typical: float
    greatest: float
    whole: bool
    dtypes: tuple[str, ...]

    @property
    def white(self) -> int | None:
        return usual_white(self.greatest, self.whole)

    def whites(self, bands: Bands) -> Array | None:
        """The white of each image on another scale, and 0 for the rest; None if none can be."""
        familiar = bands.dtype.name in self.dtypes
        if familiar and bands.dtype == np.uint8 and self.white == 255:
            return None
        peak = peaks(bands)
        # A change of scale moves a peak a hundredfold. In a new dtype, far less is suspect.
        brighter = peak > max(4 * self.greatest, 64 * self.typical * familiar)
        floor = min(self.least / 4, self.typical / 64) if familiar else self.typical / 8
        darker, whites = (peak > 0) & (peak < floor), np.zeros(len(peak))
        if not (suspects := np.flatnonzero(brighter | darker)).size:
            return whites
        whole = is_whole(bands)
        for index in suspects:
            white = usual_white(peak[index], whole[index])
            if white is not None and white == self.white:
                continue
            if darker[index] and self._is_merely_dark(peak[index], whole[index], familiar):
                continue
            if None in (white, self.white):
                raise ValueError(
                    f"Its pixels reach {peak[index]:g}, but the bins were learned from images that "
                    f"reach {self.least:g} to {self.greatest:g}. Put all on one scale."
                )
            whites[index] = white
        return whites

    def _is_merely_dark(self, peak: float, whole: bool, familiar: bool) -> bool:
        """It is, unless it looks like bytes beside deeper images, or like 0…1 beside levels."""
        if self.greatest > 510 and not familiar and peak <= 255:
            return False
        return whole or peak > 2 or self.greatest <= 2
