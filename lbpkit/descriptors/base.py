"""The interface of descriptors."""

import math
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import NotFittedError

from .._core.batches import Images
from .._core.sinks import Collector
from .._core.stacks import Stack
from .._core.state import State, stored_shape
from .._core.transformers import ImageTransformer
from .._core.types import Array, ImagesLike
from ..regions.base import Regions, as_regions
from ..regions.layouts import Layout
from .features import LocalFeatures

#: From a vector's length, to the float32 array ``(images, regions, length)`` that is to be filled.
Place = Callable[[int], Array] | None


class Descriptor(ImageTransformer, auto_wrap_output_keys=None):
    """The base of all that turn an image into one vector for each of its regions.

    A subclass defines `get_regions`, `describe_stack` and `value_names`. It then works in
    pipelines, in the classifiers of local features and, if its regions are windows, in maps.

    Attributes
    ----------
    sample_shape_ : tuple of int
        The shape of the first image that `fit` saw, with any channels last.
    """

    _region_name: ClassVar[str] = "region"

    @abstractmethod
    def get_regions(self) -> Regions:
        """Say where vectors are taken.

        Returns
        -------
        Regions
            Such as a `Grid` or `Windows`.
        """

    @abstractmethod
    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        """Describe images that have their regions in the same places.

        Parameters
        ----------
        $stack $layout
        place : callable or None
            ``place(length)`` gives a float32 array for the result. Filling that saves a copy.
        $n_jobs

        Returns
        -------
        array of shape (n, n_regions, length)
            The vectors.
        """

    @abstractmethod
    def value_names(self, n_channels: int | None) -> list[str]:
        """Name the values of one region's vector.

        Parameters
        ----------
        n_channels : int or None
            How many channels the images have; ``None`` for gray ones.

        Returns
        -------
        list of str
            A name for each value.
        """

    @property
    def reach(self) -> int:
        """How many rows or columns beyond its region a vector reads."""
        return 0

    def statistics(self, image: Any) -> Any:
        """Measure one image, however large, so that its tiles can be described as in the whole.

        Parameters
        ----------
        image : array or memory map
            With any channels last.

        Returns
        -------
        object
            What `describe_tile` needs; by default ``None``.
        """
        return None

    def describe_tile(self, stack: Stack, layout: Layout, statistics: Any) -> Array:
        """Describe some windows of a large image.

        Parameters
        ----------
        $stack $layout
        statistics : object
            The `statistics` of the whole image.

        Returns
        -------
        array of shape (n_windows, length)
            The vectors. Those with nothing to describe are masked.
        """
        vectors: Array = self.describe_stack(stack, layout, None, 1)[0]
        return vectors

    def _learn(self, images: Images, y: object) -> None:
        self.sample_shape_ = images[0].shape

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if "sample_shape_" in state:
            self.sample_shape_ = stored_shape(self.sample_shape_, 4)

    def _described(
        self, regions: Regions, stack: Stack, rows: "_Rows | None", n_jobs: int | None
    ) -> list[LocalFeatures]:
        """The features of each image, unless their vectors go into ``rows``."""
        fixed, features = regions.fixed_layout(stack.shape), []
        for part in [stack] if fixed else map(stack.image, range(len(stack.pixels))):
            layout = fixed or regions.locate(part, n_jobs)
            place = None if rows is None else partial(rows.place, part, layout)
            vectors = self.describe_stack(part, layout, place, n_jobs)
            expected = len(part.pixels), math.prod(layout.arrangement)
            if not isinstance(vectors, np.ndarray) or vectors.shape[:-1] != expected:
                raise ValueError(f"describe_stack must return an array of {expected} vectors.")
            if rows is None:
                features += [LocalFeatures(layout.positions, each) for each in vectors]
            elif not rows.holds(vectors):
                rows.place(part, layout, vectors.shape[2])[...] = vectors
        return features

    def describe(self, X: ImagesLike) -> list[LocalFeatures]:
        """Give each image's vectors with their positions.

        Parameters
        ----------
        $X

        Returns
        -------
        list of LocalFeatures
            One for each image. They may differ in their number of vectors.
        """
        regions, images = as_regions(self.get_regions()), self._images(X)
        found = self._map(
            lambda stack, n_jobs: self._described(regions, stack, None, n_jobs), images
        )
        return [each for features in found for each in features]

    def transform(self, X: ImagesLike) -> Any:
        """Give one row for each image: the vectors of its regions, in order.

        Parameters
        ----------
        $X

        Returns
        -------
        float32 array of shape (n, n_features)
            The rows, or a data frame of them if `set_output` asks for one.
        """
        images, regions = self._images(X), as_regions(self.get_regions())
        if not regions.ordered:
            raise ValueError(
                "Keypoints have no order, so their vectors make no row. Use describe, or "
                "KeypointClassifier."
            )
        rows = _Rows(len(images))
        if "sample_shape_" in vars(self) and regions.n_regions is None:
            with suppress(ValueError):  # `fit` also learns from an image that is too small
                rows.fitted = self._fitted_layout(regions)

        self._map(lambda stack, n_jobs: self._described(regions, stack, rows, n_jobs), images)
        if self._container() == "default":
            return rows.array
        arrangement, n_channels = rows.form["first"]
        return self._frame(rows.array, self._names(math.prod(arrangement), n_channels), X)

    def _fitted_layout(self, regions: Regions) -> Layout | None:
        return regions.fixed_layout(self.sample_shape_[: self.spatial_ndim])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name each column of `transform`, for images like those of `fit`, or else gray ones.

        Parameters
        ----------
        $input_features

        Returns
        -------
        array of str
            Names such as ``region0_lbp0_p8_r1_u2_label58``.
        """
        regions, shape = as_regions(self.get_regions()), vars(self).get("sample_shape_", ())
        if (count := regions.n_regions) is None:
            if not shape:
                raise NotFittedError("These feature names depend on the image's shape. Call fit.")
            if not (layout := self._fitted_layout(regions)):
                raise ValueError("Only the vectors of a Grid or of Windows have feature names.")
            count = math.prod(layout.arrangement)
        return self._names(count, shape[-1] if len(shape) > self.spatial_ndim else None)

    def _names(self, count: int, n_channels: int | None) -> Array:
        names, region = self.value_names(n_channels), self._region_name
        return np.array([f"{region}{at}_{name}" for at in range(count) for name in names], object)

    def check_parameters(self) -> None:
        super().check_parameters()
        self.get_regions().check_parameters()

    @property
    def max_batch_size(self) -> int:
        return self.get_regions().max_batch_size


class _Rows(Collector):
    """The float32 rows of `transform`, in which each column has to mean one thing."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.fitted: Layout | None = None
        #: The arrangement and channels of the first to arrive. Threads agree on it by setdefault.
        self.form: dict[str, tuple[tuple[int, ...], int | None]] = {}

    def holds(self, vectors: Array) -> bool:
        return bool(self.form) and vectors.base is self.array

    def place(self, stack: Stack, layout: Layout, length: int) -> Array:
        shape, count = stack.pixels.shape, math.prod(layout.arrangement)
        rows = self.reserve(stack.start, (shape[0], count * length), np.float32)
        if rows is None:
            raise ValueError(
                f"It gives a row of {count * length} values, but another image gives "
                f"{self.array.shape[1]}. Give all images the same channels and, for windows, the "
                "same size (see ConvertColor and Resize), or use describe."
            )
        form = layout.arrangement, stack.n_channels
        # Rows of another length are noticed by whatever takes them. These would not be.
        first = self.form.setdefault("first", form)[0]
        fitted = self.fitted.arrangement if self.fitted else first
        for other in (first, fitted):
            if other != layout.arrangement and math.prod(other) == count:
                raise ValueError(
                    f"Its shape {stack.shape} gives regions in a layout of {layout.arrangement}, "
                    f"but other images, here or in fit, gave {other}. Resize all to one shape."
                )
        return rows.reshape(shape[0], count, length)


def masking_empty(vectors: Array, empty: Array | None) -> Array:
    """For `Descriptor.describe_tile`: the vectors, masked where a region is ``empty``."""
    if empty is None:
        return np.asarray(vectors)
    return np.ma.MaskedArray(vectors, np.broadcast_to(empty[:, np.newaxis], vectors.shape))


def check_descriptor(descriptor: Any) -> Descriptor:
    if not isinstance(descriptor, Descriptor):
        raise TypeError(f"descriptor must be a Descriptor, such as Histograms; got {descriptor!r}.")
    return descriptor
