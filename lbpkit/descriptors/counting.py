"""From operators and a layout to histograms."""

import math
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt, find_objects

from .._core.dtypes import narrowest
from .._core.memory import allocate
from .._core.sinks import LabelImages, band_of
from .._core.stacks import Stack
from .._core.types import Array
from ..operators.base import Operator
from ..operators.slices import Slicewise
from ..regions.layouts import Layout
from .base import Place

MOST_LABELS = 2**16


def listed(operators: Any) -> list[Any]:
    if not isinstance(operators, list | tuple):
        return [operators]
    if not operators:
        raise ValueError("operators must not be an empty list.")
    return list(operators)


def check_countable(operator: Operator) -> int:
    if (n_labels := operator.n_labels) > MOST_LABELS:
        raise ValueError(
            f"{operator!r} has {n_labels:,} labels; a histogram takes at most {MOST_LABELS:,}. "
            "Use mapping='u2' or 'riu2', or fewer points."
        )
    return n_labels


def histogram_names(operators: list[Operator], n_channels: int | None) -> list[str]:
    """A name for each value of `count_histograms`."""
    stems = []
    for index, operator in enumerate(operators):
        kind, joint, settings = operator.short_name.partition("_")
        planes = [f"plane{at}_" for at in range(operator.n_planes)]
        for plane in planes if len(planes) > 1 else [""]:
            stems.append((f"{kind}{index}{joint}{settings}_{plane}", check_countable(operator)))
    return [
        f"{channel}{stem}label{label}"
        for channel in [f"channel{at}_" for at in range(n_channels or 0)] or [""]
        for stem, n_labels in stems
        for label in range(n_labels)
    ]


def count_histograms(
    operators: list[Operator],
    stack: Stack,
    layout: Layout,
    norm: str | None,
    place: Place,
    n_jobs: int | None,
    statistics: Any = None,
) -> tuple[Array, Array | None]:
    """Histograms ``(images, regions, length)``; and under a mask, which regions have an empty one.

    A tile comes with the ``statistics`` of each channel for each operator.
    """
    if stack.spatial_ndim == 3:
        operators = [each if each.spatial_ndim == 3 else Slicewise(each) for each in operators]
    channels, sizes = stack.channels(), [*map(check_countable, operators)]
    lengths = [n * each.count_planes(channels[0]) for n, each in zip(sizes, operators, strict=True)]
    shape = len(stack.pixels), math.prod(layout.arrangement), len(channels) * sum(lengths)
    dtype = np.float32 if norm or layout.fractional else narrowest(layout.area + 1)
    out = allocate(shape, dtype, "The histograms") if place is None else place(shape[2])
    empty, start = None if stack.mask is None else np.zeros(shape[:2], bool), 0
    for number, channel in enumerate(channels):
        for index, operator in enumerate(operators):
            part, start = out[:, :, start : start + lengths[index]], start + lengths[index]
            known = None if statistics is None else statistics[number][index]
            operator.label_into(layout.counter(sizes[index], norm, part), channel, known, n_jobs)
            if empty is None:
                continue
            planes: Any = part.reshape(*shape[:2], lengths[index] // sizes[index], sizes[index])
            if statistics is None and shape[1]:  # whole images, not a tile
                bare = ~planes.any(axis=(1, 3))
                for at in np.flatnonzero(bare.any(axis=1)).tolist():
                    thin = np.zeros_like(part[at : at + 1])
                    _count_thin(operator, channel.image(at), layout, norm, thin)
                    planes[at][:, bare[at]] = thin.reshape(planes[at].shape)[:, bare[at]]
            empty |= ~planes.any(axis=3).all(axis=2)
    return out, empty


def count_unmasked(mask: Array, layout: Layout) -> Array:
    """``(images, regions)``: how many pixels of each are not masked."""
    sink = layout.counter(
        1, None, np.empty((len(mask), math.prod(layout.arrangement), 1), np.uint32)
    )
    for rows in sink.bands(1, 1):
        sink.put(rows, mask[:, rows].view(np.uint8), None, 1)  # a 1 is the label that has no bin
    return sink.result()[..., 0]


def _count_thin(
    operator: Operator, image: Stack, layout: Layout, norm: str | None, out: Array
) -> None:
    """Count a region so thin that every label reads the mask, as a crop of it would be counted.

    Like an image at its border, it is reflected at its edge. So nothing under the mask is read.
    """
    assert image.mask is not None
    if (mask := image.mask[0]).all():
        return
    box = find_objects((~mask).view(np.uint8))[0]
    mask, pixels = mask[box], image.pixels[0][box]
    nearest = distance_transform_edt(mask, return_distances=False, return_indices=True)
    mirrored = np.ravel_multi_index(2 * nearest - np.indices(mask.shape), mask.shape, "clip")
    crop = np.where(mask.take(mirrored), pixels[tuple(nearest)], pixels.take(mirrored))
    found = operator.label_into(
        LabelImages(crop.shape), Stack(crop[np.newaxis], None, 0, crop.ndim)
    )
    labels = np.zeros((*found.shape[: -crop.ndim], *image.shape), found.dtype)
    labels[(..., *box)] = found
    sink = layout.counter(operator.n_labels, norm, out)
    for rows in sink.bands(2**62, 1):
        sink.put(rows, band_of(labels, rows, crop.ndim), image.mask[:, rows], 1)
    sink.result()
