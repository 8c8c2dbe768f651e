"""The bases of estimators whose samples are images."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import TransformerMixin

from .batches import STACK_SIZE, Images, repeatable
from .estimator import CONTAINERS, Estimator
from .parallel import checkpoint, even_spans, progress, run
from .parameters import check_choice, check_integer, check_integers, check_n_jobs
from .sinks import Collector
from .stacks import Accepts, Stack
from .types import Array, ImagesLike, Self

Result = TypeVar("Result")


class ImageEstimator(Estimator):
    """Reads a batch, and works through its stacks on threads."""

    _color: ClassVar[Literal["refuse", "keep", "read"]] = "refuse"
    _masks: ClassVar[bool] = False

    channel_axis: int | None = None
    image_shape: Any = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def spatial_ndim(self) -> int:
        """Two if it takes images, or three for volumes."""
        return 2

    @property
    def accepts(self) -> Accepts:
        """What this step takes: color, masks, how many spatial axes, and in which order."""
        ndim = self.spatial_ndim
        if (axis := self.channel_axis) is not None:
            axis = check_integer("channel_axis", axis, -ndim - 1, ndim)
        return Accepts(type(self).__name__, self._color, self._masks, ndim, axis, self.image_shape)

    @property
    def max_batch_size(self) -> int:
        """How many images a thread takes at once. It is low where each takes milliseconds."""
        return 256

    def check_parameters(self) -> None:
        super().check_parameters()
        check_n_jobs(self.n_jobs)
        if (accepts := self.accepts).image_shape is not None:
            check_integers("image_shape", accepts.image_shape, accepts.spatial_ndim, -1)

    def _images(self, X: ImagesLike, *, fitting: bool = False) -> Images:
        if fitting:
            self.check_parameters()
        images = Images.of(X, self.accepts)
        expected = None if fitting else vars(self).get("n_features_in_")
        if expected and images.row_length not in (None, expected):
            raise ValueError(
                f"X has {images.row_length} features, but {type(self).__name__} is expecting "
                f"{expected} features as input."
            )
        return images

    def _note_rows(self, images: Images) -> None:
        """The last step of `fit`: scikit-learn's ``n_features_in_``, where ``X`` had flat rows."""
        self.__dict__.pop("n_features_in_", None)
        if images.row_length is not None:
            self.n_features_in_ = images.row_length

    def _map(self, function: Callable[[Stack, int | None], Result], images: Images) -> list[Result]:
        """``function(stack, n_jobs)`` of every stack, in order, with threads and a progress bar."""
        batches = [slice(0, 1)]
        if len(images) > 1:
            size = images.items[0].size if isinstance(images.items[0], np.ndarray) else 2**15
            most = min(self.max_batch_size, 2 * STACK_SIZE // max(size, 1))
            batches = even_spans(len(images), most, self.n_jobs)
        # Threads that have no batches to share go to the work on each image.
        inner_threads = check_n_jobs(self.n_jobs) if len(batches) == 1 else 1
        with progress(self.verbose, len(images), type(self).__name__) as advance:

            def apply(batch: slice) -> list[Result]:
                results = []
                for stack in images.stacks(batch):
                    checkpoint()
                    results.append(images.in_context(stack.start, function, stack, inner_threads))
                    advance(len(stack.pixels))
                return results

            return [each for results in run(apply, batches, self.n_jobs) for each in results]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = self.image_shape is not None
        tags.input_tags.three_d_array = True
        return tags


# scikit-learn's own wrapping for `set_output` knows neither images nor names that depend on X.
class ImageTransformer(TransformerMixin, ImageEstimator, ABC, auto_wrap_output_keys=None):  # type: ignore[misc]
    """A transformer of images that, unless it says otherwise, has nothing to learn."""

    def fit(self, X: ImagesLike, y: object = None) -> Self:
        """Check the parameters, and learn whatever there is to learn.

        A step that learns nothing checks only the first image, and also works without `fit`.

        Parameters
        ----------
        $X $unused_y

        Returns
        -------
        $self
        """
        images = self._images(X, fitting=True)
        self._learn(images, y)
        self._note_rows(images)
        return self

    def _learn(self, images: Images, y: object) -> None:
        images.stack_of(0)

    def fit_transform(self, X: ImagesLike, y: object = None) -> Any:
        """Call `fit`, then `transform`.

        Parameters
        ----------
        $X $unused_y

        Returns
        -------
        array, list or data frame
            What `transform` gives.
        """
        X = repeatable(X, self.accepts)
        return self.fit(X, y).transform(X)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of `transform`, as in scikit-learn.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            Rows go into a data frame, with the index of ``X``. Images stay arrays, unless ``X`` has
            a pandas index to pass on: they are then the one column of a frame.

        Returns
        -------
        $self
        """
        if check_choice("transform", transform, (None, *CONTAINERS)):
            self._sklearn_output_config = {"transform": transform}  # `clone` carries this name
        return self

    def _container(self) -> str:
        chosen: str | None = vars(self).get("_sklearn_output_config", {}).get("transform")
        return chosen or str(get_config()["transform_output"])

    def _frame(self, values: Array, names: Array, X: ImagesLike) -> Any:
        if self._container() == "polars":
            return import_module("polars").DataFrame(values, names.tolist(), orient="row")
        index = X.index if hasattr(X, "iloc") else None
        return import_module("pandas").DataFrame(values, index, names, copy=False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.transformer_tags.preserves_dtype = []
        return tags


class ImageToImage(ImageTransformer, auto_wrap_output_keys=None):
    """Turns each image into another."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None, **options)

    @abstractmethod
    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array | Sequence[Array]:
        """One result for each image of the stack, with any channels last."""

    def transform(self, X: ImagesLike) -> Any:
        """Turn each image of a batch into its result.

        Parameters
        ----------
        $X

        Returns
        -------
        array or list of arrays
            One array, with the images along its first axis, if the results all have the same shape
            and dtype and no mask. Otherwise a list.
        """
        images = self._images(X)
        output, axis = Collector(len(images)), images.accepts.channel_axis

        def fill(stack: Stack, n_jobs: int | None) -> None:
            results = self._apply(stack, images, n_jobs)
            if axis is not None and results[0].ndim == 3:
                results = [np.moveaxis(each, -1, axis) for each in results]
            output.put(stack.start, results)

        self._map(fill, images)
        if not (hasattr(X, "iloc") and self._container() == "pandas"):
            return output.result()
        column = np.fromiter(output.result(), object, len(images))
        return self._frame(column, self.get_feature_names_out(), X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the one thing that a sample is after this step: an image.

        Parameters
        ----------
        $input_features

        Returns
        -------
        array of shape (1,)
            The name.
        """
        return np.array([f"{type(self).__name__.lower()}_image"], dtype=object)
