"""Regions around the points that each image's own Gabor responses single out."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from .. import _kernels
from .._core.parameters import check_integer, check_odd, check_seed
from .._core.pixels import check_layout, check_unmasked_image, refuse_mask
from .._core.stacks import Stack
from .._core.types import Array
from ..filters.gabor import GaborBank, check_bank
from ..filters.scaling import unit_range
from .base import Regions
from .fiducial import scan
from .layouts import BoxLayout, Layout

MOST_POINTS = 4096
_MOST_ROUNDS = 30


@dataclass(eq=False, repr=False)
class GaborKeypoints(Regions):
    """Square patches at the fiducial points of an image's Gabor responses (Lenc & Král, 2014).

    An image's points depend on that image and the parameters alone. A flat image has none.

    Parameters
    ----------
    n_points : int or None, default=50
        The pooled points of all filters become this many, by k-means. With ``None``, or with too
        few points, each distinct one is kept.
    peak_window : odd int, default=25
        A point is the maximum of a filter's response over a square of this side.
    patch_size : odd int, default=15
        The side of each patch, which is clipped to the image.
    bank : GaborBank, optional
        By default ``GaborBank()``.
    random_state : int, default=0
        Seeds k-means, afresh for each image.
    """

    ordered = False
    max_batch_size = 2
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {"bank": GaborBank}

    n_points: int | None = 50
    _: KW_ONLY
    peak_window: int = 25
    patch_size: int = 15
    bank: GaborBank | None = None
    random_state: int = 0

    def _settings(self) -> tuple[int | None, int, int]:
        check_odd("patch_size", self.patch_size)
        count = self.n_points
        count = None if count is None else check_integer("n_points", count, 1, MOST_POINTS)
        return count, check_odd("peak_window", self.peak_window), check_seed(self.random_state)

    def check_parameters(self) -> None:
        super().check_parameters()
        check_bank(self._part("bank")).check_parameters()

    def detect(self, image: Any) -> Array:
        """Find the keypoints of one image.

        Parameters
        ----------
        $image

        Returns
        -------
        int64 array of shape (n, 2)
            Whole ``(row, column)`` positions, in row-major order.
        """
        return self._detect(check_unmasked_image(image, "GaborKeypoints"), 1)

    def boxes(self, image: Any) -> Array:
        pixels = check_unmasked_image(image, "GaborKeypoints")
        return self._patches(np.asarray(self.detect(pixels)), pixels.shape)

    def locate(self, stack: Stack, n_jobs: int | None = 1) -> Layout:
        check_layout(stack.pixels.shape[1:], stack.pixels.dtype)
        refuse_mask(stack.mask, "GaborKeypoints")
        positions = self._detect(stack.pixels[0], n_jobs)
        return BoxLayout(stack.shape, self._patches(positions, stack.shape), positions=positions)

    def _patches(self, positions: Array, shape: tuple[int, ...]) -> Array:
        half = int(self.patch_size) // 2
        corners = np.maximum(positions - half, 0)
        return np.hstack([corners, np.minimum(positions + (half + 1), shape) - corners])

    def _detect(self, pixels: Array, n_jobs: int | None) -> Array:
        return np.column_stack(np.divmod(self._places(pixels, n_jobs), pixels.shape[1]))

    def _places(self, pixels: Array, n_jobs: int | None) -> Array:
        count, window, seed = self._settings()
        groups = check_bank(self._part("bank")).respond(unit_range(pixels), n_jobs=n_jobs)
        pooled = np.concatenate([scan(each, window, group.floors) for group, each in groups])
        pooled.sort()
        distinct = np.unique(pooled)
        if count is None or len(distinct) <= count:
            return distinct
        # A point that several filters found weighs as many times in the clustering.
        points = np.array(np.divmod(pooled, pixels.shape[1]), np.float32)
        centers = np.empty((count, 2), np.float32)
        _kernels.active.cluster_points(points, _draws(seed, count), _MOST_ROUNDS, centers)
        rows, columns = np.rint(centers).astype(np.int64).T
        return np.sort(np.ravel_multi_index((rows, columns), pixels.shape, mode="clip"))


@lru_cache(maxsize=16)
def _draws(seed: int, count: int) -> Array:
    # Unlike a Generator's, this stream is frozen across NumPy releases.
    return np.random.RandomState(seed).random_sample(count)
