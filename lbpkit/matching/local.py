"""What the classifiers of local features share: describing images a batch at a time."""

from abc import abstractmethod
from collections.abc import Iterator
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import clone

from .._core.batches import Images
from .._core.labels import check_labels
from .._core.parallel import progress
from .._core.parameters import check_integer, check_n_jobs, check_search_radius
from .._core.stacks import Accepts, Stack
from .._core.state import State, stored_shape
from .._core.transformers import ImageEstimator
from .._core.types import Array
from ..descriptors.base import Descriptor, check_descriptor
from ..descriptors.features import LocalFeatures
from ..preprocessing.geometry import resize_stack
from ..preprocessing.template import evenly_spaced
from .base import GalleryClassifier, joined
from .features import Form, Pool, batch_size, pooled
from .gallery import Gallery
from .state import FittedState

#: Sizes within this factor count as one, as those of a detector's crops do.
_SAME_SCALE = 1.25


class LocalClassifier(GalleryClassifier, ImageEstimator):
    """Matches the local features of images, within a search radius."""

    _keeps_bytes: ClassVar[bool] = False

    search_radius: float | None

    @abstractmethod
    def _settings(self) -> str:
        """The metric, once all of the subclass's own parameters have been checked."""

    @abstractmethod
    def _score(self, pool: Pool, state: FittedState, images: Images) -> tuple[Array, Array | None]:
        """The distance from each image to each class, and what breaks ties between them."""

    @property
    def accepts(self) -> Accepts:
        accepts = check_descriptor(self._part("descriptor")).accepts
        shape = accepts.image_shape if self.image_shape is None else self.image_shape
        return accepts._replace(image_shape=shape)

    def check_parameters(self) -> None:
        super().check_parameters()
        check_search_radius(self.search_radius)
        check_descriptor(self._part("descriptor")).check_parameters()

    def _images(self, X: Any, *, fitting: bool = False) -> Images:
        if isinstance(X, LocalFeatures):
            raise ValueError("X is the LocalFeatures of one image; pass it in a list: [features].")
        return super()._images(X, fitting=fitting)

    def _learn(self, X: Any, y: Any, classes: Any, state: FittedState | None) -> None:
        images = self._images(X, fitting=(afresh := state is None))
        labels = check_labels(y, len(images))
        # Features come from a descriptor that has already learned what it needs.
        described = isinstance(images.items[0], LocalFeatures)
        if state is None:
            state, shape = FittedState(self._empty_gallery()), None
            given = self._part("descriptor")
            descriptor = deepcopy(given) if described else clone(given).fit(images, labels)
        else:
            descriptor, shape = self.descriptor_, self.sample_shape_
        if not described and (shape is None or not len(state.gallery)):
            shapes = [images.stack_of(at).shape for at in evenly_spaced(len(images), 9)]
            shape = sorted(shapes, key=np.prod)[len(shapes) // 2]

        gallery, sizes = state.gallery, []
        for _, pool in self._pools(images, descriptor, shape, gallery.form):
            gallery = gallery.extended(pool.vectors, pool.positions)
            sizes.append(pool.sizes)
        self.state_ = state.adding(gallery, labels, np.concatenate(sizes), classes)
        self.descriptor_: Descriptor = descriptor
        self.sample_shape_: tuple[int, ...] | None = shape
        if afresh:
            self._note_rows(images)

    def _empty_gallery(self) -> Gallery:
        return Gallery(self._keeps_bytes, check_search_radius(self.search_radius) == np.inf)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            self.state_ = FittedState.restored(state["state_"], self._empty_gallery(), local=True)
            axes = check_descriptor(self.descriptor_).spatial_ndim
            if self.sample_shape_ is not None:
                self.sample_shape_ = stored_shape(self.sample_shape_, axes)

    def _matched_shape(
        self, trained: tuple[int, ...] | None, own: tuple[int, ...]
    ) -> tuple[int, ...]:
        """The shape at which an image is matched: positions compare only within one scale."""
        radius = check_search_radius(self.search_radius)
        if trained is None or trained == own or radius == np.inf:
            return own
        scales, excess = np.divide(own, trained), np.subtract(own, trained)
        apart = (np.abs(excess) > radius) & (np.maximum(scales, 1 / scales) > _SAME_SCALE)
        if apart.any() and len(trained) == 2 and scales.max() <= _SAME_SCALE * scales.min():
            return trained
        if apart.all() or (apart & (excess > 0)).any():
            raise ValueError(
                f"Its shape {own} is unlike the training images' {trained}, so places "
                f"do not match within search_radius={self.search_radius}. Crop or Resize all to "
                "one size, or use search_radius=None."
            )
        return own

    def _rescaled(self, trained: tuple[int, ...] | None, stack: Stack) -> Stack:
        shape = self._matched_shape(trained, stack.shape)
        return stack if shape == stack.shape else resize_stack(stack, shape)

    def _pools(
        self, images: Images, descriptor: Descriptor, shape: Any, form: Form, most: int = 2**16
    ) -> Iterator[tuple[Images, Pool]]:
        """Batches whose features fill about a segment, so no step holds all features twice."""
        metric, described = self._settings(), isinstance(images.items[0], LocalFeatures)
        if not described:
            descriptor = copy(descriptor)
            descriptor.n_jobs = check_n_jobs(self.n_jobs) or descriptor.n_jobs
            descriptor.verbose = 0
            rescaled = replace(images, adjust=partial(self._rescaled, shape))

        def features_of(span: slice) -> list[Any]:
            return list(images.items[span]) if described else descriptor.describe(rescaled[span])

        with progress(self.verbose, len(images), type(self).__name__) as advance:
            start, features = 0, features_of(slice(0, 1))
            step = min(batch_size(features[0]), most)
            while start < len(images):
                stop = min(start + step, len(images))
                if start + len(features) < stop:
                    features += features_of(slice(start + len(features), stop))
                pool = pooled(features, metric, form, "Image", start)
                form, step = pool.form, min(*map(batch_size, features), most)
                features = []
                yield images[start:stop], pool
                advance(stop - start)
                start = stop

    def _probes(self, X: Any, state: FittedState) -> Iterator[tuple[Images, Pool]]:
        state.gallery.check_metric(self._settings())
        most = 16 if self.verbose else max(2**20 // len(state.samples.sizes), 16)
        for images, pool in self._pools(
            self._images(X), self.descriptor_, self.sample_shape_, state.gallery.form, most
        ):
            if not pool.sizes.all():
                name = images.name(int(pool.sizes.argmin()))
                raise ValueError(f"{name} has no feature to match. Is it flat, or very small?")
            yield images, pool

    def candidates(self, X: Any, k: int = 5) -> tuple[Array, Array]:
        state, k = self._check_fitted(), check_integer("k", k)
        return joined(
            [
                state.best_classes(*self._score(pool, state, images), k)
                for images, pool in self._probes(X, state)
            ]
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no images
        return tags
