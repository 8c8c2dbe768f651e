"""The defect detector."""

import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.base import OutlierMixin

from ..._core.batches import Images, repeatable
from ..._core.labels import check_labels
from ..._core.parallel import checkpoint, chunks, run
from ..._core.parameters import check_integer, check_number
from ..._core.stacks import Stack
from ..._core.state import State, stored_array
from ..._core.threads import one_blas_thread
from ..._core.types import Array, ImagesLike, Self, Shape
from ...learning.thresholds import samples_needed, threshold_for
from ...preprocessing.template import evenly_spaced
from .aspects import MOST_LEVELS, Aspect, aspect_widths, aspects_of, levels_for
from .base import TextureModel, gray_or_rgb, hidden_in, survey
from .cells import averaged, enlarged
from .zones import (
    N_RINGS,
    N_ZONES,
    RINGS,
    distances,
    moments,
    padded_maps,
    ring_peaks,
    ring_sizes,
    whitening_maps,
    zones_of,
)

_N_FOLDS = 10
#: So many images fix the Gaussians. Any others serve only the threshold.
_ENOUGH_IMAGES = 1000
#: Added to the spread of the good images' peaks, which a few images can understate.
_LEAST_SPREAD = 0.05
#: The greatest distance among n good cells grows about as n to this power.
_GROWTH = 0.06
#: Distances count little up to about this, which evens out aspects with few and many features.
_FLOOR = 3
#: The score of a pixel of which nothing can be said, far below that of any good one.
_UNKNOWN = -100


@dataclass(eq=False, repr=False)
class DefectDetector(OutlierMixin, TextureModel):  # type: ignore[misc]
    """Find flaws in a surface, having seen only good ones.

    Images are gray or RGB, of any sizes and dtypes, and may be masked. They must show the surface
    at one scale and the same way up. Small windows on each level of a `Pyramid` are described by
    `ContrastHistograms` of `EdgeLBP`, and by their tone and color. A window is suspect if its
    Mahalanobis distance exceeds what good images reach, that far from the border.

    Parameters
    ----------
    false_alarm_rate : float, default=0.01
        The share of good images that may be called flawed. It takes ``1 / rate - 1`` good images to
        measure that; with fewer, `fit` warns and estimates. It may be changed after `fit`.
    $channel_axis $image_shape $n_jobs $verbose

    Attributes
    ----------
    good_scores_ : array of shape (n,)
        The `score_samples` of each training image, from a model that had not seen it.
    offset_ : float
        An image whose score is lower is flawed.
    $texture_state
    n_levels_ : int
        Three for images of up to half a megapixel, and more for larger ones.
    maps_, centers_, spreads_ : list of arrays, and arrays
        The Gaussians, and the usual peaks of the distances from them.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import DefectDetector
    >>> parts = np.random.default_rng(0).normal(0.5, 0.03, (22, 96, 96))
    >>> parts[-1, 40:46, 60:66] = 0.2
    >>> DefectDetector(0.05).fit(parts[:20]).predict(parts[20:]).tolist()
    [1, -1]
    """

    max_batch_size = 8

    false_alarm_rate: float = 0.01
    _: KW_ONLY
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> float:
        return check_number("false_alarm_rate", self.false_alarm_rate, 0, 0.5, strict=True)

    def fit(self, X: ImagesLike, y: object = None) -> Self:
        """Learn what good surfaces look like.

        Parameters
        ----------
        $X
        y : array of shape (n,), optional
            Without it, all images are good. If it holds 1 and −1, as `predict` gives them, those
            with −1 are left out. So cross-validation can take both kinds.

        Returns
        -------
        $self
        """
        images = _good_ones(self._images(X, fitting=True), y)
        if (count := len(images)) < 3:
            raise ValueError(
                f"DefectDetector sets its threshold on good images that it leaves out, so it needs "
                f"at least 3, not {count} sample{'s' * (count > 1)}. Cut a large image into pieces."
            )
        scale, color = survey(images)
        sizes = [np.prod(images.stack_of(at).shape) for at in evenly_spaced(count, 15)]
        n_levels = levels_for(float(np.median(sizes)))
        widths = aspect_widths(n_levels, color)

        def describe(image: Stack) -> list[Aspect]:
            checkpoint()
            return aspects_of(gray_or_rgb(image, scale), n_levels, color)

        def measure(index: int) -> list[Array]:
            return [
                moments(*at) for at in images.in_context(index, describe, images.stack_of(index))
            ]

        # Neighbors in a folder are often near copies, so folds take short runs of them.
        folds = np.arange(count) // (count // 50 + 1) % _N_FOLDS
        chosen = evenly_spaced(count, _ENOUGH_IMAGES)
        sums = [np.zeros((_N_FOLDS, N_ZONES, width + 1, width + 1)) for width in widths]
        with one_blas_thread():
            for batch in (chosen[span].tolist() for span in chunks(len(chosen), 64)):
                for index, found in zip(batch, run(measure, batch, self.n_jobs), strict=True):
                    for total, own in zip(sums, found, strict=True):
                        total[folds[index]] += own
            maps = [whitening_maps(each.sum(axis=0)) for each in sums]
            without = [
                [whitening_maps(np.delete(each, fold, 0).sum(axis=0)) for each in sums]
                for fold in range(_N_FOLDS)
            ]
        peaks = np.zeros((count, len(widths), N_RINGS), np.float32)

        def hold_out(stack: Stack, n_jobs: int | None) -> None:
            for image in map(stack.image, range(len(stack.pixels))):
                found = _distances(describe(image), without[folds[image.start]])
                peaks[image.start] = [*map(ring_peaks, found)]

        self._map(hold_out, images)
        self.centers_, self.spreads_ = _usual_peaks(peaks)
        self.good_scores_ = np.empty(count)
        for held in (folds == fold for fold in range(_N_FOLDS)):
            self.good_scores_[held] = -_worst(peaks[held], *_usual_peaks(peaks[~held]))
        self.maps_, self.n_levels_, self.scale_, self.color_ = maps, n_levels, scale, color
        self._note_rows(images)
        if count < (needed := samples_needed(rate := self._settings())):
            warnings.warn(
                f"{count} good images can show a false alarm rate of {1 / (count + 1):.2g}, but "
                f"not one of {rate:g}, which takes {needed}. The threshold is an estimate.",
                stacklevel=2,
            )
        return self

    def fit_predict(self, X: ImagesLike, y: object = None) -> Array:
        """Call `fit`, then `predict`.

        Parameters
        ----------
        $X
        y : array of shape (n,), optional
            It marks flawed images, as in `fit`.

        Returns
        -------
        array of shape (n,)
            What `predict` gives.
        """
        X = repeatable(X, self.accepts)
        return self.fit(X, y).predict(X)

    @property
    def offset_(self) -> float:
        """An image whose `score_samples` is lower is flawed."""
        return -threshold_for(-self.good_scores_, self._settings())

    def _measure(self, image: Stack) -> tuple[list[Array], float]:
        """The distances in each aspect, and how far the worst stands out."""
        checkpoint()
        aspects = aspects_of(gray_or_rgb(image, self.scale_), self.n_levels_, self.color_)
        found = _distances(aspects, self.maps_)
        return found, float(
            _worst(np.array([*map(ring_peaks, found)]), self.centers_, self.spreads_)
        )

    def score_samples(self, X: ImagesLike) -> Array:
        """Score each image by its worst spot.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n,)
            Higher for sounder images. It is the peak of `defect_map`, negated.
        """
        self._check_fitted()

        def score(stack: Stack, n_jobs: int | None) -> list[float]:
            return [-self._measure(stack.image(at))[1] for at in range(len(stack.pixels))]

        return np.concatenate(self._map(score, self._images(X)))

    def decision_function(self, X: ImagesLike) -> Array:
        """Give `score_samples` less ``offset_``.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n,)
            Negative for flawed images.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: ImagesLike) -> Array:
        """Tell good images from flawed ones.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n,)
            1 for a good image and −1 for a flawed one.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def defect_map(self, image: Any) -> Array:
        """Say how suspect each pixel is.

        Parameters
        ----------
        image : array, path or PIL image
            Gray or RGB.

        Returns
        -------
        float32 array of shape (height, width)
            Above ``-offset_`` at flaws. It is masked where the image is.
        """
        self._check_fitted()
        if isinstance(image, list | tuple) and len(image) and np.ndim(image[0]) != 1:
            raise TypeError("defect_map and locate take one image, not a list of them.")
        images = Images.of([image], self.accepts)
        stack = images.stack_of(0)
        found, worst = images.in_context(0, self._measure, stack)
        heat = np.full(found[0].shape, _UNKNOWN, np.float32)
        for values, center, spread in zip(found, self.centers_, self.spreads_, strict=True):
            rings = RINGS[zones_of(values.shape)]
            scores = _standing_out(values, center[rings], spread[rings])
            if scores.size > 1 or scores.max() >= worst:  # the overall look says nothing of where
                np.maximum(heat, enlarged(scores, heat.shape), out=heat)
        heat = enlarged(heat, stack.shape)
        if (mask := hidden_in(stack)) is not None:
            heat[mask] = _UNKNOWN
        heat -= heat.max()  # interpolation lowers a peak
        heat += np.float32(worst)
        return heat if mask is None else np.ma.MaskedArray(heat, mask)

    def locate(self, image: Any) -> Array:
        """Find the flaws of an image. It has some just if `predict` gives −1.

        Parameters
        ----------
        image : array, path or PIL image
            Gray or RGB.

        Returns
        -------
        integer array of shape (n_flaws, 4)
            Boxes ``(top, left, height, width)``, the worst first.
        """
        heat = np.ma.filled(self.defect_map(image), _UNKNOWN)
        threshold = np.float64(-self.offset_)
        flaws = []
        for box, part in _parts(heat > threshold - 0.5):
            own = np.where(part, heat[box], _UNKNOWN)
            # A strong flaw makes its surroundings suspect too, so its outline follows its peak.
            outline = threshold - 0.5 + 0.6 * max(own.max() - threshold - 1, 0)
            for (rows, columns), core in _parts(own > outline):
                if (peak := float(own[rows, columns][core].max())) > threshold:
                    top, left = box[0].start + rows.start, box[1].start + columns.start
                    flaws.append((-peak, top, left, *core.shape))
        return np.array([box for _, *box in sorted(flaws)], int).reshape(-1, 4)

    def get_state(self) -> State:
        if state := super().get_state():
            state["maps_"] = [each[..., : each.shape[1] - 1].copy() for each in self.maps_]
        return state

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            n_levels = check_integer("n_levels_", self.n_levels_, 3, MOST_LEVELS)
            widths = aspect_widths(n_levels, self.color_)
            self.maps_ = [
                padded_maps(stored_array(each, "maps_", (N_ZONES, width + 1, width), limit=1e9))
                for each, width in zip(self.maps_, widths, strict=True)
            ]
            stored_array(self.centers_, "centers_", (len(widths), N_RINGS))
            if stored_array(self.spreads_, "spreads_", (len(widths), N_RINGS)).min() < 1e-3:
                raise ValueError("spreads_ must be positive.")
            count = len(stored_array(self.good_scores_, "good_scores_", (None,)))
            check_integer("The number of good_scores_", count, 3)


def _good_ones(images: Images, y: Any) -> Images:
    kinds = set() if y is None else set(np.asarray(y).ravel().tolist())
    if kinds == {-1, 1}:
        good = np.flatnonzero(check_labels(y, len(images)) == 1)
        return replace(images, items=[images.items[at] for at in good])
    if len(kinds) > 1:
        warnings.warn(
            "All images are taken as good. In y, only −1 marks a flawed one.", stacklevel=3
        )
    return images


def _parts(chosen: Array) -> Iterator[tuple[Any, Array]]:
    """The slices around each connected part, and its pixels within them."""
    numbers, _ = ndimage.label(chosen, np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        yield box, numbers[box] == number


def _distances(aspects: list[Aspect], maps: list[Array]) -> list[Array]:
    """Smoothed, and zero where nothing is known."""
    found = []
    for (cells, known), own in zip(aspects, maps, strict=True):
        values = np.sqrt(averaged(distances(cells, own), 0.8, known) ** 2 + _FLOOR**2)
        values *= (ring_sizes(values.shape) ** -_GROWTH)[RINGS][zones_of(values.shape)]
        found.append(values if known is None else values * known)
    return found


def _usual_peaks(peaks: Array) -> tuple[Array, Array]:
    """The median and spread of the logarithms of `ring_peaks`, for each aspect and ring."""
    centers, spreads = np.full((2, *peaks.shape[1:]), 1e4, np.float32)
    for aspect, ring in np.ndindex(centers.shape):
        # What no good image was large enough to have is judged like the rest, or else not at all.
        own = peaks[:, aspect, ring] if peaks[:, aspect, ring].any() else peaks[:, aspect].max(1)
        if len(logs := np.log(own[own > 0])):
            centers[aspect, ring], spreads[aspect, ring] = np.median(logs), logs.std()
    return centers, np.where(centers == 1e4, 1, spreads + _LEAST_SPREAD).astype(np.float32)


def _standing_out(values: Array, centers: Array, spreads: Array) -> Array:
    scores: Array = (np.log(np.maximum(values, 1e-30)) - centers) / spreads
    return np.maximum(scores, _UNKNOWN)


def _worst(peaks: Array, centers: Array, spreads: Array) -> Array:
    return np.asarray(_standing_out(peaks, centers, spreads).max(axis=(-2, -1)))
