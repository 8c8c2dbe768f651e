"""Where results go as threads make them, without a second copy at the end."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from .memory import allocate
from .parallel import even_spans
from .stacks import BAND_SIZE
from .types import Array


def band_of(labels: Array, rows: slice, spatial_ndim: int) -> Array:
    """Part of the first spatial axis, whatever axes come before it."""
    return labels[..., rows, :] if spatial_ndim == 2 else labels[..., rows, :, :]


class Sink(ABC):
    """Takes an operator's labels of a stack, a band of rows at a time and from any thread."""

    #: That of the images which it takes.
    shape: tuple[int, ...]

    @abstractmethod
    def bands(self, least_rows: int, n_jobs: int | None) -> list[slice]:
        """Choose the runs of rows that `put` is to get, of about ``least_rows`` or more."""

    @abstractmethod
    def put(self, rows: slice, labels: Array, mask: Array | None, n_jobs: int | None) -> None:
        """Take labels ``(n, [planes,] rows, ...)``, and a mask for each plane or for all."""

    @abstractmethod
    def result(self) -> Array:
        """Finish, once all bands are in."""


class LabelImages(Sink):
    """Keeps the labels of images of one ``shape``."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._arrays: dict[str, Array] = {}

    def bands(self, least_rows: int, n_jobs: int | None) -> list[slice]:
        # One band needs no copy, so bands are large. They only bound an operator's working memory.
        rows = max(4 * BAND_SIZE // math.prod(self.shape[1:]), least_rows)
        return even_spans(self.shape[0], rows, n_jobs)

    def put(self, rows: slice, labels: Array, mask: Array | None, n_jobs: int | None) -> None:
        self._keep("labels", rows, labels)
        if mask is not None:
            planar = labels.ndim > mask.ndim
            self._keep(
                "mask", rows, mask[:, np.newaxis].repeat(labels.shape[1], 1) if planar else mask
            )

    def _keep(self, name: str, rows: slice, band: Array) -> None:
        if rows.stop - rows.start == self.shape[0]:
            self._arrays[name] = band
            return
        if name not in self._arrays:  # setdefault is atomic, so two threads agree on one array
            shape = *band.shape[: -len(self.shape)], *self.shape
            self._arrays.setdefault(name, allocate(shape, band.dtype, "The labels"))
        band_of(self._arrays[name], rows, len(self.shape))[...] = band

    def result(self) -> Array:
        labels, mask = self._arrays["labels"], self._arrays.get("mask")
        return labels if mask is None else np.ma.MaskedArray(labels, mask)


class Collector:
    """Gathers results from several threads into one array, or a list if they differ."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._shared: dict[str, Array] = {}
        self._others: dict[int, Array] = {}

    def put(self, start: int, results: Array | Sequence[Array]) -> None:
        if not isinstance(results, np.ndarray):
            for offset, result in enumerate(results):
                self.put(start + offset, result[np.newaxis])
            return
        if type(results) is np.ndarray:
            if len(results) == self._count and results.base is None:
                self._shared["array"] = results
                return
            place = self.reserve(start, results.shape, results.dtype)
            if place is not None:
                place[...] = results
                return
        # A copy, so that a small crop does not keep its whole photo alive.
        self._others.update(enumerate(results.copy(), start))

    def reserve(self, start: int, shape: tuple[int, ...], dtype: Any) -> Array | None:
        """Where ``shape[0]`` results go, or ``None`` if they are unlike the first to arrive."""
        if not self._shared:  # setdefault is atomic, so two threads agree on one array
            fresh = allocate((self._count, *shape[1:]), dtype, "The output")
            self._shared.setdefault("array", fresh)
        array = self._shared["array"]
        fits = array.shape[1:] == shape[1:] and array.dtype == dtype
        return array[start : start + shape[0]] if fits else None

    @property
    def array(self) -> Array:
        return self._shared["array"]

    def result(self) -> Array | list[Array]:
        if not self._others:
            return self.array
        return [
            self._others[index] if index in self._others else self.array[index].copy()
            for index in range(self._count)
        ]
