"""Operators of images, applied to volumes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.sinks import LabelImages, Sink
from .._core.stacks import Stack
from .._core.types import Array
from .base import Operator


@dataclass(eq=False, repr=False)
class Slicewise(Operator):
    """Labels each frame of a volume as an image of its own."""

    spatial_ndim = 3
    reach = 0  # along the frames, which is how volumes are cut into bands

    operator: Operator

    @property
    def n_labels(self) -> int:
        return self.operator.n_labels

    def count_planes(self, stack: Stack) -> int:
        return self.operator.count_planes(_frames(stack.part(slice(1), slice(1))))

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        """Under a mask, the labels come masked."""
        labels = self.operator.label_into(
            LabelImages(stack.shape[1:]), _frames(stack), None, n_jobs
        )
        return labels.reshape(*stack.pixels.shape[:2], -1, *stack.shape[1:]).swapaxes(1, 2)

    def _put(
        self, sink: Sink, rows: slice, band: Stack, own: slice, statistics: Any, n_jobs: int | None
    ) -> None:
        labels = self.label_stack(band, None, n_jobs)
        mask = None if band.mask is None else np.ma.getmaskarray(labels)
        sink.put(rows, np.ma.getdata(labels), mask, n_jobs)


def _frames(volumes: Stack) -> Stack:
    shape = -1, *volumes.shape[1:]
    mask = None if volumes.mask is None else volumes.mask.reshape(shape)
    return Stack(volumes.pixels.reshape(shape), mask, bound=volumes.bound)
