"""The boxes of images of one shape."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.immutable import derived
from .._core.memory import allocate
from .._core.pixels import check_area
from .._core.sinks import Sink
from .._core.types import Array
from .counting import BoxCounts, WindowCounts


def lattice(starts: Sequence[Any], sizes: Sequence[Any]) -> Array:
    """A box for each combination of a start and its size along every axis, in row-major order."""
    boxes = allocate((*map(len, starts), 2 * len(starts)), np.int64, "The boxes")
    for axis, along in enumerate(zip(starts, sizes, strict=True)):
        moved = boxes.swapaxes(axis, -2)
        moved[..., axis], moved[..., len(starts) + axis] = along
    return boxes.reshape(-1, 2 * len(starts))


class Window(NamedTuple):
    """A number for each spatial axis."""

    sizes: tuple[int, ...]
    strides: tuple[int, ...]


def as_text(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


class Layout(ABC):
    """Where the regions lie in an image."""

    #: That of the images.
    shape: tuple[int, ...]
    #: How many regions there are along each axis, or just in all.
    arrangement: tuple[int, ...]
    #: The most pixels that one has.
    area: int
    #: Each one's corner and then its sizes, with a number for each spatial axis.
    boxes: Any
    #: Their sizes and strides, if they are sliding windows.
    window: Window | None = None
    #: Whether regions share pixels out among them, so that counts are not whole numbers.
    fractional = False

    @derived
    def positions(self) -> Array:
        """Where each vector is taken: by default, at the middle of its box."""
        axes = self.boxes.shape[1] // 2
        middles: Array = self.boxes[:, :axes] + (self.boxes[:, axes:] - 1) / 2
        middles.flags.writeable = False  # images of one shape share them
        return middles

    @abstractmethod
    def counter(self, n_labels: int, norm: str | None, out: Array) -> Sink:
        """A sink that fills ``out``, ``(images, regions, planes * n_labels)``, with histograms."""


class BoxLayout(Layout):
    """Any boxes. They are checked, since the kernels trust them."""

    def __init__(
        self,
        shape: tuple[int, ...],
        boxes: Any,
        arrangement: tuple[int, ...] = (),
        positions: Any = None,
    ) -> None:
        boxes, axes = np.asarray(boxes), len(shape)
        sound = boxes.dtype.kind in "iu" and boxes.ndim == 2 and boxes.shape[1] == 2 * axes
        if sound:
            boxes = np.array(boxes, np.int64, order="C")
            boxes.flags.writeable = False
            corners, sizes = boxes[:, :axes], boxes[:, axes:]
            sound = ((corners >= 0) & (sizes > 0) & (sizes <= shape - corners)).all()
        if not sound:
            raise ValueError(
                "boxes must return integer rows (top, left, height, width) that lie inside the "
                f"image of shape {shape}."
            )
        self.shape, self.boxes, self.arrangement = shape, boxes, arrangement or (len(boxes),)
        self.area = check_area(int(sizes.prod(axis=1).max(initial=0)))
        if positions is not None:
            vars(self)["positions"] = positions

    def counter(self, n_labels: int, norm: str | None, out: Array) -> Sink:
        return BoxCounts(n_labels, norm, out, self.shape, self.boxes, self.area)


class WindowLayout(Layout):
    """Sliding windows, which can be too many to list before the output is known to fit."""

    def __init__(
        self, shape: tuple[int, ...], window: Window, covered: Sequence[slice] = ()
    ) -> None:
        """In a tile, the windows cover only a part; the rest is what the operators reach."""
        self.window, self._sizes = window, window.sizes
        if any(size > side for size, side in zip(window.sizes, shape, strict=True)):
            raise ValueError(
                f"An image of {as_text(shape)} pixels is too small for a window of "
                f"{as_text(window.sizes)}. Resize it or use a smaller size."
            )
        covered = covered or [slice(0, side) for side in shape]
        self._starts = [
            range(part.start, part.stop - size + 1, stride)
            for part, size, stride in zip(covered, *window, strict=True)
        ]
        self.shape, self.area = shape, check_area(math.prod(window.sizes))
        self.arrangement = tuple(map(len, self._starts))

    @derived
    def boxes(self) -> Array:
        return lattice(self._starts, self._sizes)

    def counter(self, n_labels: int, norm: str | None, out: Array) -> Sink:
        if len(self.shape) == 3:
            return BoxCounts(n_labels, norm, out, self.shape, self.boxes, self.area)
        return WindowCounts(
            n_labels, norm, out, self.shape, self._starts, self._sizes, lambda: self.boxes
        )
