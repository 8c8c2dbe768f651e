"""Label images in which 0 means unlabeled."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.ndimage import minimum_filter
from scipy.spatial import KDTree

from ..._core.batches import is_decoded
from ..._core.pixels import as_array
from ..._core.types import Array
from ...files.scans import read_objects

MOST_CLASSES = 100


def listed_scribbles(y: Any, count: int) -> Any:
    if y is None:
        raise ValueError("TextureSegmenter requires y to be passed, but the target y is None.")
    if is_decoded(y) or getattr(y, "ndim", 0) == 2 or not isinstance(y, Iterable):
        raise ValueError("y holds a label image for each image; pass one in a list: [scribbles].")
    if len(y := y if isinstance(y, np.ndarray) else list(y)) != count:
        raise ValueError(f"X has {count} images but y has {len(y)} label images.")
    return y


def read_scribbles(item: Any, shape: tuple[int, ...]) -> Array:
    if isinstance(item, int | np.number):
        item = np.broadcast_to(item, shape)
    labels: Array = np.ma.filled(read_objects(item) if is_decoded(item) else as_array(item), 0)
    if labels.shape != shape:
        raise ValueError(f"Its shape is {shape}, but its label image has shape {labels.shape}.")
    kind = labels.dtype.kind
    if kind not in "buif" or not 0 <= labels.min() <= labels.max() < 2**53:
        raise ValueError("Its labels must be numbers from 1 up, with 0 for unlabeled pixels.")
    if kind == "f" and (labels % 1).any():
        raise ValueError("Its labels must be whole numbers. Resize them by the nearest pixel.")
    return labels.astype({"b": np.uint8, "f": np.int64}.get(kind, labels.dtype), copy=False)


def check_canvas(labels: Array) -> None:
    """Strokes on a canvas that is not 0 would make a class of the canvas."""
    sample = labels[::3, ::3]
    common = np.median(sample).astype(labels.dtype)
    if (
        not common
        or np.mean(sample == common) < 0.8
        or not (others := (labels != common) & (labels > 0)).any()
    ):
        return
    if common in (255, 65535) or minimum_filter(others, 9).sum() < others.sum() / 10:
        raise ValueError(
            f"Its label image is {np.mean(sample == common):.0%} class {common}, with only strokes "
            "of the others. If that is the canvas, make it 0, black or transparent: unlabeled."
        )


def check_classes(classes: Array) -> Array:
    if len(classes) < 2:
        raise ValueError(
            f"The label images mark {len(classes)} of at least 2 classes. 0 means unlabeled, so a "
            "background needs a number of its own."
        )
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"The label images hold {len(classes)} numbers; the limit is {MOST_CLASSES} classes. "
            "A brush with soft edges makes numbers of its own, so draw with a hard one."
        )
    return classes


def cell_size_for(labels: Array) -> float:
    """8 pixels in an image of 512×512, and less if its classes lie close together."""
    places = np.flatnonzero(labels)
    places = np.random.default_rng(0).choice(places, min(len(places), 1000), replace=False)
    points, marks = np.column_stack(np.divmod(places, labels.shape[1])), labels.ravel()[places]
    size = math.sqrt(labels.size) / 64
    size = max(size, math.sqrt(8 * size))  # a texture's grain does not shrink with the image
    if len(classes := np.unique(marks)) < 2:
        return size
    gaps = [KDTree(points[marks != at]).query(points[marks == at])[0] for at in classes]
    return min(size, float(np.median(np.concatenate(gaps))) / 10)


def seeds_of(labels: Array, classes: Array, shape: tuple[int, int]) -> Array:
    """For each cell, the index of the class that marks most of it, or -1."""
    height, width = labels.shape
    seeds, columns = np.empty(shape, np.int16), (np.arange(1, width + 1) * shape[1] - 1) // width
    for row in range(shape[0]):
        strip = labels[row * height // shape[0] : (row + 1) * height // shape[0]]
        down, across = np.nonzero(strip)
        bins = columns[across] * len(classes) + np.searchsorted(classes, strip[down, across])
        counts = np.bincount(bins, minlength=shape[1] * len(classes)).reshape(shape[1], -1)
        seeds[row] = np.where(counts.any(axis=1), counts.argmax(axis=1), -1)
    return seeds
