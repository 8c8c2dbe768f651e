"""Cuts the work on one large image into tiles."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.parallel import spans, with_margin
from .._core.parameters import check_flag
from .._core.stacks import Stack
from .._core.types import Array
from ..regions.layouts import WindowLayout
from .models import MapModel

_PIXELS_PER_TILE = 2**22
_VALUES_PER_TILE = 2**23


class Strip(NamedTuple):
    """A tile's extent along one axis."""

    #: Its place in the map.
    place: slice
    #: The pixels that it reads.
    source: slice
    #: The part of those that is described, and the part of that which its windows cover. The rest
    #: is what the operators reach.
    described: slice
    covered: slice
    #: In a full-size map, how many pixels take the value of each window.
    repeats: Array | None


Tile = tuple[Strip, Strip]


class MapPlan:
    """The tiles of one image, which need only have a shape, a dtype and slices."""

    def __init__(self, model: MapModel, image: Any, full_size: bool) -> None:
        self._model, self._full_size = model, check_flag("full_size", full_size)
        self._window = model.window_in(image.shape[:2])
        self._statistics = model.descriptor.statistics(image)
        channels = image.shape[2] if image.ndim == 3 else None
        # A tile's side, in windows, bounds both its pixels and its vectors.
        pixels = math.isqrt(_PIXELS_PER_TILE // (channels or 1))
        values = math.isqrt(_VALUES_PER_TILE // len(model.descriptor.value_names(channels)))
        #: For each of the two axes. Every pair of strips is a tile.
        self.strips = []
        for size, stride, extent in zip(*self._window, image.shape, strict=False):
            side = max(pixels - size, 2 * (size + model.descriptor.reach))
            self.strips.append(self._cut(extent, size, stride, min(side // stride, values)))
        self.shape = tuple(strips[-1].place.stop for strips in self.strips)

    def _cut(self, extent: int, size: int, stride: int, most: int) -> list[Strip]:
        starts = np.arange(0, extent - size + 1, stride)
        runs = spans(len(starts), most)
        if self._full_size and starts[-1] < extent - size:  # so that the last pixels are seen too
            runs.append(slice(len(starts), len(starts) + 1))
            starts = np.append(starts, extent - size)
        # Each pixel goes to the window whose center is nearest.
        borders = np.r_[0, (starts[:-1] + starts[1:] + size + 1) // 2, extent]
        strips = []
        for run in runs:
            covered = slice(int(starts[run.start]), int(starts[run.stop - 1]) + size)
            read, covered = with_margin(covered, self._model.descriptor.reach, extent)
            place, source, repeats = run, read, None
            if self._full_size:
                place = slice(int(borders[run.start]), int(borders[run.stop]))
                source = slice(min(read.start, place.start), max(read.stop, place.stop))
                repeats = np.diff(borders[run.start : run.stop + 1])
            strips.append(Strip(place, source, _within(read, source), covered, repeats))
        return strips

    def first_window(self) -> Tile:
        """A tile that shows the map's type at the least cost."""
        covers = [slice(0, size) for size in self._window.sizes]
        rows, columns = (Strip(slice(0, 1), cover, cover, cover, None) for cover in covers)
        return rows, columns

    def widest_type(self, sample: Array) -> Any:
        """The map's dtype, from one tile's. Another may have classes with longer names."""
        if sample.dtype.kind != "U":
            return sample.dtype
        known = np.asarray(getattr(self._model.estimator, "classes_", None))
        return np.promote_types(known.dtype, sample.dtype) if known.dtype.kind == "U" else object

    def predict(self, tile: Tile, source: Any) -> Array:
        """The tile's part of the map, from the pixels that its strips read."""
        (rows, columns), descriptor = tile, self._model.descriptor
        accepts = descriptor.accepts._replace(channel_axis=-1)
        stack = Stack.of_image(source[rows.described, columns.described], accepts)
        layout = WindowLayout(stack.shape, self._window, (rows.covered, columns.covered))
        vectors = descriptor.describe_tile(stack, layout, self._statistics)
        if len(vectors) != math.prod(layout.arrangement):
            raise ValueError(f"{descriptor!r} describes only windows of its own size and stride.")
        values = self._model.respond(vectors, isinstance(source, np.ma.MaskedArray))
        values = values.reshape(*layout.arrangement, *values.shape[1:])
        if rows.repeats is None or columns.repeats is None:
            return values
        values = values.repeat(columns.repeats, axis=1).repeat(rows.repeats, axis=0)
        if isinstance(source, np.ma.MaskedArray):
            own = source[_within(rows.place, rows.source), _within(columns.place, columns.source)]
            values[np.atleast_3d(np.ma.getmaskarray(own)).all(axis=2)] = np.ma.masked
        return values


def _within(part: slice, whole: slice) -> slice:
    return slice(part.start - whole.start, part.stop - whole.start)
