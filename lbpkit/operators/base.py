"""The interface of operators, and the way from their labels into a sink."""

import math
from abc import abstractmethod
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.ndimage import maximum_filter

from .._core.batches import Images
from .._core.dtypes import narrowest
from .._core.estimator import is_built_in
from .._core.parallel import checkpoint, run, with_margin
from .._core.parameters import check_integer, check_n_jobs
from .._core.pixels import check_layout
from .._core.sinks import LabelImages, Sink, band_of
from .._core.stacks import Bands, Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Radius
from .mappings import count_labels
from .neighborhood import Neighborhood, neighborhood_of


class Operator(ImageToImage):
    """The base of all that give each pixel a label.

    A subclass defines `n_labels`, `reach` and `label_stack`, and `measure` if its labels depend on
    the whole image. It then works in `Histograms`, in maps and on Dask, with masks and threads.
    One for volumes sets ``spatial_ndim = 3``; all its shapes then start with ``frames``.
    """

    _masks: ClassVar[bool] = True
    #: Whether `reach` and `measure` tell all that a label depends on, so that bands will do.
    _splits: ClassVar[bool] = True

    @property
    @abstractmethod
    def n_labels(self) -> int:
        """How many labels there can be in each plane, whatever the image."""

    @property
    @abstractmethod
    def reach(self) -> int:
        """How many rows or columns away from a pixel its label reads."""

    @property
    def n_planes(self) -> int:
        """How many labels each pixel gets."""
        return 1

    @property
    def pattern(self) -> tuple[int, str | None, str] | None:
        """For pictures: the points, mapping and neighborhood, if labels are a ring's codes."""
        return None

    @property
    def short_name(self) -> str:
        """For the names of features: the class, then such of its settings as ``p8_r1_u2``."""
        return _short_name(self)

    @abstractmethod
    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        """Label gray images, or parts of them.

        Parameters
        ----------
        $stack
        statistics : array or None
            What `measure` gave for the whole images.
        $n_jobs

        Returns
        -------
        integer array of shape (n, height, width) or (n, n_planes, height, width)
            The labels. Those that read a masked pixel are masked afterwards.
        """

    def measure(self, bands: Bands) -> Any:
        """Gather what labels need to know of whole images. Most operators need nothing.

        Parameters
        ----------
        bands : Bands
            The images. ``bands.map(function, reach)`` calls ``function(stack, own_rows)`` on each
            band of rows, read with ``reach`` more on each side, and stacks the results.

        Returns
        -------
        array or None
            The ``statistics`` of `label_stack`. ``None`` means that parts need no such thing.
        """
        return None

    def spread_mask(self, mask: Array) -> Array:
        """Find the labels that read a masked pixel; by default, all within `reach` of one.

        Parameters
        ----------
        mask : bool array of shape (n, height, width)
            The masked pixels.

        Returns
        -------
        bool array of the same shape, or (n, n_planes, height, width)
            The masked labels.
        """
        return _dilated(mask, self.reach)

    def statistics(self, image: Any) -> Any:
        """Measure one image, however large, so that its parts can be labeled as in the whole.

        Parameters
        ----------
        image : 2-D array, memory map, path or PIL image
            It is read a band at a time, and only if the labels depend on more than `reach`.

        Returns
        -------
        array or None
            The second argument for calling this operator on a part.
        """
        image = image if hasattr(image, "shape") else self.accepts.read(image)
        check_layout(image.shape, image.dtype, spatial_ndim=self.spatial_ndim)
        return self.measure(Bands(lambda at: self._stack_of(image[at]), image.shape, image.dtype))

    def _stack_of(self, image: Any) -> Stack:
        return Stack.of_image(image, None if self.spatial_ndim == 2 else self.accepts)

    def for_image(self, image: Any) -> Any:
        """Bind the `statistics` of an image.

        Parameters
        ----------
        $image

        Returns
        -------
        operator
            It labels any part of ``image`` as this one labels the whole.
        """
        if (statistics := as_operator(self).statistics(image)) is None:
            return self
        bound = partial(self, statistics=statistics)
        vars(bound).update(n_labels=self.n_labels, reach=self.reach, n_planes=self.n_planes)
        vars(bound).update(spatial_ndim=self.spatial_ndim)
        return bound

    def __call__(self, image: Any, statistics: Any = None) -> Array:
        """Label one image.

        Parameters
        ----------
        $image
        statistics : array, optional
            If ``image`` is part of a larger one, the `statistics` of that.

        Returns
        -------
        array of shape (height, width) or (n_planes, height, width)
            The labels. Those that read a masked pixel are masked.
        """
        stack = self._stack_of(image)
        sink = LabelImages(stack.shape)
        labels: Array = self.label_into(sink, stack, statistics, check_n_jobs(self.n_jobs))[0]
        return labels

    def label_into(
        self, sink: Sink, stack: Stack, statistics: Any = None, n_jobs: int | None = 1
    ) -> Array:
        """Pass labels to a sink, such as the counts of regions: of large images, band by band.

        Parameters
        ----------
        sink : Sink
            It chooses the bands.
        $stack
        statistics : array, optional
            If the stack is part of a larger image, the `statistics` of that.
        $n_jobs

        Returns
        -------
        array
            The sink's result.
        """
        if sink.shape != stack.shape:  # the kernels trust their boxes
            raise ValueError(f"Its shape is {stack.shape}, but its layout is for {sink.shape}.")
        bands = sink.bands(16 * self.reach if self._splits else 2**62, n_jobs)
        if len(bands) == 1:
            self._put(sink, bands[0], stack, bands[0], statistics, n_jobs)
            return sink.result()
        if statistics is None:
            statistics = self.measure(Bands.of_stack(stack, n_jobs))

        def put(rows: slice) -> None:
            checkpoint()
            read, own = with_margin(rows, self.reach, stack.shape[0])
            self._put(sink, rows, stack.part(slice(None), read), own, statistics, 1)

        run(put, bands, n_jobs)
        return sink.result()

    def count_planes(self, stack: Stack) -> int:
        """Say how many planes `label_into` will give, which a plain callable need not declare.

        Parameters
        ----------
        $stack

        Returns
        -------
        int
            The number of planes.
        """
        return self.n_planes

    def check_parameters(self) -> None:
        super().check_parameters()
        check_integer("n_labels", self.n_labels)
        check_integer("reach", self.reach, 0)
        check_integer("n_planes", self.n_planes)

    def _put(
        self, sink: Sink, rows: slice, band: Stack, own: slice, statistics: Any, n_jobs: int | None
    ) -> None:
        if statistics is None:
            statistics = self._measure_whole(band, n_jobs)
        labels = self.label_stack(band, statistics, n_jobs)
        if not is_built_in(self):
            labels = _checked(labels, band, self, self.n_planes)
        mask = None if band.mask is None else self.spread_mask(band.mask)
        if own.stop - own.start < band.shape[0]:
            labels = band_of(labels, own, band.spatial_ndim)
            mask = None if mask is None else band_of(mask, own, band.spatial_ndim)
        sink.put(rows, labels, mask, n_jobs)

    def _measure_whole(self, stack: Stack, n_jobs: int | None) -> Any:
        measures = type(self).measure is not Operator.measure
        return self.measure(Bands.of_stack(stack, n_jobs)) if measures else None

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        return as_operator(self).label_into(LabelImages(stack.shape), stack, None, n_jobs)


class RingOperator(Operator):
    """An operator that reads one ring of neighbors, perhaps in a filtered copy of the image."""

    _plain_codes: ClassVar[bool] = False

    points: int
    radius: Radius
    mapping: str | None
    neighborhood: str = "circle"
    border: str = "reflect"

    @property
    def _ring(self) -> Neighborhood:
        return neighborhood_of(self.points, self.radius, self.neighborhood, self.border)

    def _filter_reach(self) -> int:
        return 0

    @property
    def n_labels(self) -> int:
        return count_labels(self._ring.points, self.mapping)

    @property
    def pattern(self) -> tuple[int, str | None, str] | None:
        return (self._ring.points, self.mapping, self.neighborhood) if self._plain_codes else None

    @property
    def reach(self) -> int:
        return self._ring.reach + self._filter_reach()

    def spread_mask(self, mask: Array) -> Array:
        return self._ring.spread(_dilated(mask, self._filter_reach()))


class UserOperator(Operator):
    """Adapts any callable that has ``n_labels`` and ``reach``. It sees only whole images."""

    _splits: ClassVar[bool] = False

    def __init__(self, function: Any) -> None:
        self.function = function
        #: The labels from which `count_planes` learned their number, kept for `label_stack`.
        self._labeled: tuple[Stack, Array] | None = None

    @property
    def n_labels(self) -> int:
        return check_integer("n_labels", self.function.n_labels)

    @property
    def reach(self) -> int:
        return check_integer("reach", self.function.reach, 0, 2**20)

    @property
    def n_planes(self) -> int:
        if self._labeled is not None:
            return math.prod(self._labeled[1].shape[1 : -self.spatial_ndim])
        return check_integer("n_planes", getattr(self.function, "n_planes", 1))

    @property
    def spatial_ndim(self) -> int:
        return check_integer("spatial_ndim", getattr(self.function, "spatial_ndim", 2), 2, 3)

    @property
    def short_name(self) -> str:
        return _short_name(self.function)

    def count_planes(self, stack: Stack) -> int:
        self._labeled = stack, self.label_stack(stack, None, 1)
        return self.n_planes

    def statistics(self, image: Any) -> None:
        if isinstance(self.function, Operator) and self.function.statistics(image) is not None:
            raise TypeError(
                f"{self.function!r} depends on the whole image, which its own __call__ cannot see "
                "from a tile. Override label_stack instead."
            )

    def label_stack(self, stack: Stack, statistics: None, n_jobs: int | None) -> Array:
        if self._labeled is not None and self._labeled[0] is stack:
            return self._labeled[1]
        # Each result is copied, since the function may reuse its array.
        labels = np.stack([np.array(self.function(image)) for image in stack.pixels])
        return _checked(
            labels, stack, self.function, None if self._labeled is None else self.n_planes
        )


def _dilated(mask: Array, reach: int) -> Array:
    sides = 1, *[2 * reach + 1] * (mask.ndim - 1)
    return maximum_filter(mask, sides, mode="constant") if reach else mask


def _short_name(operator: Any) -> str:
    words = [type(operator).__name__.lower().replace("_", "")]
    for name in ("points", "radius", "block_size", "order"):
        if (sizes := np.ravel(getattr(operator, name, ()))).size and sizes.dtype.kind in "uif":
            words.append(name[0] + "x".join(f"{size:g}" for size in sizes.tolist()))
    if isinstance(mapping := getattr(operator, "mapping", ()), str | None):
        words.append(mapping or "raw")
    return "_".join(words)


def _checked(labels: Any, stack: Stack, operator: Any, n_planes: int | None) -> Array:
    """The kernels trust their labels, so those of a user's code are checked first."""
    labels, name, n_labels = np.asarray(labels), type(operator).__name__, int(operator.n_labels)
    if labels.dtype.kind not in "biu":
        raise TypeError(f"The operator {name} must return integer labels, not {labels.dtype}.")
    planes = labels.shape[1 : -stack.spatial_ndim]
    fits = len(planes) <= 1 and labels.size and n_planes in (None, math.prod(planes))
    if not fits or (len(labels), *labels.shape[1:][-stack.spatial_ndim :]) != stack.pixels.shape:
        raise ValueError(
            f"The operator {name} must return the image's shape {stack.shape}, or always the same "
            f"number of planes of it; got {labels.shape[1:]}."
        )
    if labels.min() < 0 or int(labels.max()) >= n_labels:
        raise ValueError(
            f"The operator {name} has n_labels={n_labels}, but returned labels from "
            f"{labels.min()} to {labels.max()}."
        )
    return np.array(labels[:, 0] if planes == (1,) else labels, narrowest(n_labels), order="C")


def as_operator(operator: Any) -> Operator:
    if isinstance(operator, Operator) and type(operator).__call__ is Operator.__call__:
        if not is_built_in(operator):
            operator.check_parameters()
        return operator
    if isinstance(operator, type) or not (
        callable(operator) and hasattr(operator, "n_labels") and hasattr(operator, "reach")
    ):
        raise TypeError(
            f"An operator is a callable object with n_labels and reach, such as LBP(); got "
            f"{operator!r}."
        )
    return UserOperator(operator)
