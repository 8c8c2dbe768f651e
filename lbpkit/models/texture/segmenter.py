"""The texture segmenter."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from ..._core.parallel import chunks, progress, run
from ..._core.parameters import check_integer
from ..._core.sinks import Collector
from ..._core.stacks import Stack
from ..._core.state import State, stored_array
from ..._core.threads import one_blas_thread
from ..._core.types import Array, ImagesLike, Self, Shape
from ...learning.linear import Scatter
from .base import TextureModel, has_color, hidden_in, survey
from .cells import enlarged
from .patches import N_COLOR, N_GRAY, NARROW, WIDE, Patches
from .scribbles import (
    cell_size_for,
    check_canvas,
    check_classes,
    listed_scribbles,
    read_scribbles,
    seeds_of,
)


@dataclass(eq=False, repr=False)
class TextureSegmenter(TextureModel):
    """Give each pixel the class of its texture, from a few strokes on some images.

    Images are gray or RGB, of any sizes and dtypes, and may be masked. They must show the textures
    at one scale. Direction counts, so mark a texture in each direction that it takes. Cells are
    described by `Histograms`, `ContrastHistograms` and `IntensityHistograms` on a `Pyramid`. A
    linear discriminant learns from the marked cells, and again from the regions that it then finds.

    Parameters
    ----------
    cell_size : int, optional
        The side of a cell, from 4 to 256 pixels. A region must be about five cells across. By
        default it is 4 to 32, by the size of the images and how near the classes' strokes lie.
    $channel_axis $image_shape $n_jobs $verbose

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The numbers in the scribbles, without 0.
    cell_size_ : int
        The side of a cell.
    $texture_state
    weights_ : list of arrays
        The discriminant for gray images and, with color, that for the others.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import TextureSegmenter
    >>> image = np.random.default_rng(0).random((96, 96))
    >>> image[:, 48:] = np.sort(image[:, 48:], axis=0)
    >>> scribbles = np.zeros((96, 96), int)
    >>> scribbles[20:70, 10], scribbles[20:70, 85] = 1, 2
    >>> TextureSegmenter().fit([image], [scribbles]).predict([image])[0, 80, ::20].tolist()
    [1, 1, 1, 2, 2]
    """

    max_batch_size = 2

    cell_size: int | None = None
    _: KW_ONLY
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> int | None:
        side = self.cell_size
        return None if side is None else check_integer("cell_size", side, 4, 256)

    def fit(self, X: ImagesLike, y: Any) -> Self:
        """Learn the textures that are marked.

        Parameters
        ----------
        $X
        y : list of label images
            For each image, integers of its shape or a lossless file of them. 0 is unlabeled. A few
            strokes will do, and so will labels for all pixels, or one number for the whole image.

        Returns
        -------
        $self
        """
        images = self._images(X, fitting=True)
        given = listed_scribbles(y, len(images))
        scale, color = survey(images)

        def read(index: int) -> tuple[Stack, Array]:
            image = images.stack_of(index)
            return image, images.in_context(index, read_scribbles, given[index], image.shape)

        def inspect(index: int) -> tuple[Array, float]:
            labels = read(index)[1]
            images.in_context(index, check_canvas, labels)
            return np.unique(labels[labels > 0]), cell_size_for(labels)

        marks, sizes = zip(*run(inspect, range(len(images)), self.n_jobs), strict=True)
        classes = check_classes(np.unique(np.concatenate(marks, dtype=np.int64, casting="unsafe")))
        marked = [index for index, each in enumerate(marks) if len(each)]
        typical = np.median([sizes[index] for index in marked])
        side = self._settings() or int(typical.clip(4, 32).round())
        widths = [N_GRAY, N_GRAY + N_COLOR][: 1 + color]

        @lru_cache(maxsize=2)
        def prepare(index: int) -> tuple[Patches, Array]:
            image, labels = read(index)
            patches = images.in_context(index, Patches, image, side, scale, color)
            return patches, seeds_of(labels, classes, patches.shape)

        def measure(weights: Array | None, index: int) -> Scatter:
            patches, seeds = prepare(index)
            scatter = Scatter(len(classes), widths[-1])
            return images.in_context(index, _scatter, patches, seeds, weights, scatter)

        weights: list[Any] = [None]
        with one_blas_thread(), progress(self.verbose, 2 * len(marked), "TextureSegmenter") as step:
            for shrinkage in (3, 0.5):
                total = Scatter(len(classes), widths[-1])
                for span in chunks(len(marked), 16):
                    for each in run(partial(measure, weights[-1]), marked[span], self.n_jobs):
                        total.join(each)
                        step(1)
                if not total.counts.all():
                    raise ValueError(
                        f"Class {classes[total.counts.argmin()]} has no cell of its own, of {side} "
                        "pixels: its marks lie beside another class or a mask. Mark more of it; or "
                        "if you drew no such class, draw with a hard brush."
                    )
                weights = [total.discriminant(width, shrinkage) for width in widths]
        self.classes_ = classes.astype(np.min_scalar_type(classes[-1]))
        self.weights_, self.cell_size_, self.scale_, self.color_ = weights, side, scale, color
        self._note_rows(images)
        return self

    def _segment(self, image: Stack) -> Array:
        color = self.color_ and bool(has_color(image)[0])
        patches = Patches(image, self.cell_size_, self.scale_, color)
        scores = patches.scores(self.weights_[color], NARROW)
        labels = np.zeros(image.shape, self.classes_.dtype)
        best = np.full(image.shape, -np.inf, np.float32)
        for index in np.unique(scores.argmax(axis=2)).tolist():
            plane = enlarged(scores[..., index], image.shape)
            labels[plane > best] = self.classes_[index]
            np.maximum(best, plane, out=best)
        if (hidden := hidden_in(image)) is not None:
            labels[hidden] = 0
        return labels

    def predict(self, X: ImagesLike) -> Any:
        """Label every pixel.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n, height, width), or list of arrays
            A list if the sizes differ. Each pixel has one of `classes_`, or 0 if it is masked.
        """
        self._check_fitted()
        images = self._images(X)
        output = Collector(len(images))

        def fill(stack: Stack, n_jobs: int | None) -> None:
            output.put(
                stack.start, [self._segment(stack.image(at)) for at in range(len(stack.pixels))]
            )

        self._map(fill, images)
        return output.result()

    def score(self, X: ImagesLike, y: Any) -> float:
        """Measure the share of labeled pixels that `predict` gets right.

        Parameters
        ----------
        $X
        y : list of label images
            The truth, with 0 for pixels that do not count.

        Returns
        -------
        float
            From 0 to 1.
        """
        self._check_fitted()
        images = self._images(X)
        given = listed_scribbles(y, len(images))

        def count(stack: Stack, n_jobs: int | None) -> Array:
            counts = np.zeros(2, np.int64)
            for image in map(stack.image, range(len(stack.pixels))):
                truth, found = read_scribbles(given[image.start], image.shape), self._segment(image)
                counted = (truth > 0) & (found > 0)
                counts += np.count_nonzero(counted & (truth == found)), np.count_nonzero(counted)
            return counts

        right, total = np.sum(self._map(count, images), axis=0).tolist()
        if not total:
            raise ValueError("y labels no pixel, so there is nothing to score.")
        return float(right / total)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            count = len(check_classes(stored_array(self.classes_, "classes_", (None,), "u")))
            check_integer("cell_size_", self.cell_size_, 4, 256)
            widths = [N_GRAY, N_GRAY + N_COLOR][: 1 + self.color_]
            for weights, width in zip(self.weights_, widths, strict=True):
                stored_array(weights, "weights_", (count, width + 1), limit=1e18)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _scatter(patches: Patches, seeds: Array, weights: Array | None, scatter: Scatter) -> Scatter:
    """Add the marked cells; and with ``weights``, the insides of the regions that those find."""
    if weights is not None:
        found = patches.scores(weights, WIDE).argmax(axis=2)
        # A class that nobody marked in this image is more likely a mistake than a find.
        sure = (minimum_filter(found, 3) == maximum_filter(found, 3)) & np.isin(found, seeds)
        seeds = np.where((seeds < 0) & sure, found, seeds)
    for band in patches.bands():
        labels = seeds[band.rows].ravel()
        used = labels >= 0 if band.known is None else (labels >= 0) & band.known[band.own].ravel()
        if used.any():
            scatter.add(band.windows(WIDE if weights is None else NARROW)[used], labels[used])
    return scatter
