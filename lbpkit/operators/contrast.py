"""How strongly a pixel's neighbors differ: local contrast and local variance."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._core.batches import Images
from .._core.dtypes import as_thresholds, narrowest
from .._core.estimator import Learner
from .._core.memory import allocate
from .._core.parallel import chunks
from .._core.parameters import check_integer, check_number
from .._core.stacks import Bands, Stack
from .._core.state import State, stored_array
from .._core.types import Array, Radius, Shape
from .base import RingOperator
from .scales import PixelScale, is_whole, peaks

MOST_BINS = 1024
_FIT_SAMPLE = 2**22


@dataclass(eq=False, repr=False)
class _BinnedStatistic(RingOperator, Learner):
    """Labels each pixel with the bin into which a statistic of its neighbors falls."""

    _statistic: ClassVar[str]
    _learned: ClassVar[tuple[str, ...]] = "edges_", "scale_", "n_features_in_"
    _learned_from: ClassVar[tuple[str, ...]] = "points", "radius", "bins", "neighborhood", "border"

    points: int = 8
    radius: Radius = 1
    _: KW_ONLY
    bins: Any = 10
    neighborhood: str = "circle"
    border: str = "reflect"
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def n_labels(self) -> int:
        edges = self._settings()
        return check_integer("bins", self.bins, 2, MOST_BINS) if edges is None else len(edges) - 1

    def _settings(self) -> Array | None:
        """The edges, if ``bins`` gives them."""
        if np.isscalar(self.bins):
            return None
        edges = np.asarray(self.bins)
        listed = edges.dtype.kind in "uif" and edges.ndim == 1 and 2 <= len(edges) <= MOST_BINS + 1
        if not (listed and (edges[1:] >= edges[:-1]).all()):
            raise ValueError(
                f"bins must be a count, or 2 to {MOST_BINS + 1} rising edges; got {self.bins!r}."
            )
        return edges.astype(np.float64)

    def _learn(self, images: Images, y: object) -> None:
        # Bins are learned from all channels together, which `Histograms` then labels in turn.
        images = Images.of(images, images.accepts._replace(color="keep"))
        if (edges := self._settings()) is not None:
            super()._learn(images, y)
            self.edges_ = edges
            return
        quota = -(-_FIT_SAMPLE // len(images))
        found = self._map(lambda stack, n_jobs: self._sample(stack, quota, n_jobs), images)
        values, tops, whole, dtypes = map(np.hstack, zip(*found, strict=True))
        if not len(values):
            raise ValueError(
                f"{type(self).__name__} cannot learn bins from images that are wholly masked or "
                "flat, as one pixel (n_features=1) is. Give the edges as bins=[...]."
            )
        upper = np.quantile(
            values, np.arange(1, self.n_labels) / (self.n_labels - 1), method="higher"
        )
        self.edges_ = np.concatenate([[0, np.finfo(np.float32).smallest_subnormal], upper])
        least, typical, greatest = np.quantile(tops[tops > 0], [0, 0.5, 1]).tolist()
        self.scale_ = PixelScale(
            least, typical, greatest, bool(whole.all()), (*np.unique(dtypes).tolist(),)
        )

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            stored_array(self.edges_, "edges_", (self.n_labels + 1,), limit=np.inf)
        if state and np.isscalar(self.bins):
            least, typical, greatest, whole, dtypes = self.scale_
            least, typical, greatest = (
                check_number("scale_", at) for at in (least, typical, greatest)
            )
            self.scale_ = PixelScale(least, typical, greatest, bool(whole), (*map(str, dtypes),))

    def _sample(self, stack: Stack, quota: int, n_jobs: int | None) -> tuple[Any, ...]:
        """At most ``quota`` positive values of each image, and what `PixelScale` needs."""
        channels, kept = [], []
        for channel in stack.channels():
            channels.append(self._ring.statistic(channel, self._statistic, n_jobs))
            if channel.mask is not None:
                channels[-1][self.spread_mask(channel.mask)] = 0
        for planes in zip(*channels, strict=True):
            values = np.concatenate([plane[plane > 0] for plane in planes])
            if len(values) > quota:
                values = values[np.random.RandomState(0).randint(len(values), size=quota)]
            kept.append(values)
        bands = [Bands.of_stack(channel) for channel in stack.channels()]
        tops, whole = (np.hstack([*map(measure, bands)]) for measure in (peaks, is_whole))
        return np.hstack(kept), tops, whole, stack.pixels.dtype.name

    def measure(self, bands: Bands) -> Array | None:
        if not np.isscalar(self.bins):
            return None
        check_is_fitted(self, "edges_")
        return self.scale_.whites(bands)

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        edges = self.edges_ if (given := self._settings()) is None else given
        if statistics is not None and statistics.any():
            pixels, other, white = (
                stack.pixels.astype(np.float64),
                statistics > 0,
                self.scale_.white,
            )
            scaled = pixels[other] * white / statistics[other, np.newaxis, np.newaxis]
            pixels[other] = (
                scaled if white == 1 else scaled.round(3)
            )  # whole levels come back whole
            stack = Stack(pixels)
        short = as_thresholds(edges[1:-1].clip(-3e38, 3e38), np.dtype(np.float32))
        values = self._ring.statistic(stack, self._statistic, n_jobs).ravel()
        labels = allocate(stack.pixels.shape, narrowest(self.n_labels), "The labels")
        for span in chunks(values.size, 2**28 // len(edges)):
            _kernels.active.count_edges(values[span], short, labels.ravel()[span])
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = np.isscalar(self.bins)
        return tags


class LocalContrast(_BinnedStatistic):
    """The mean of the neighbors that are at least the center, less that of the others, in bins.

    `fit` learns from about four million pixels. Its bins follow the pixels' scale: they give the
    same labels to images from 0 to 1, to 255 or to 65535. A scale that is none of these, and far
    from that of `fit`, is refused.

    Parameters
    ----------
    $points $radius $bins $neighborhood $border $image_shape $n_jobs $verbose

    Attributes
    ----------
    $edges
    """

    _statistic = "contrast"


class LocalVariance(_BinnedStatistic):
    """The variance of each pixel's neighbors (VAR; Ojala et al., 2002), sorted into bins.

    `fit` learns from about four million pixels. Its bins follow the pixels' scale: they give the
    same labels to images from 0 to 1, to 255 or to 65535. A scale that is none of these, and far
    from that of `fit`, is refused.

    Parameters
    ----------
    $points $radius $bins $neighborhood $border $image_shape $n_jobs $verbose

    Attributes
    ----------
    $edges
    """

    _statistic = "variance"
