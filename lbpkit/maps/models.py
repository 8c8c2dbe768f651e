"""What makes a map: a descriptor, its windows, and the estimator that answers for each."""

import sys
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._core.estimator import overrides
from .._core.transformers import ImageEstimator
from .._core.types import Array
from ..descriptors.base import Descriptor, check_descriptor
from ..regions.base import Regions, as_regions
from ..regions.fixed import Windows
from ..regions.layouts import Window, as_text


class MapModel(NamedTuple):
    descriptor: Descriptor
    windows: Regions
    estimator: Any
    method: str

    def window_in(self, shape: tuple[int, ...]) -> Window:
        layout = self.windows.fixed_layout(shape)
        if layout is None or layout.window is None:
            raise ValueError(
                "A map needs a descriptor with regions=Windows(size, stride). Make the windows as "
                "large as the patches that the classifier was trained on."
            )
        return layout.window

    def respond(self, vectors: Array, masked: bool) -> Array:
        """The answer for each window. One with a masked vector is not asked about."""
        rows = np.asarray(vectors, np.float32)
        if not masked:
            return self._answers(rows)
        empty = np.ma.getmaskarray(vectors)[:, 0]
        answers = self._answers(rows[:1] if empty.all() else rows[~empty])
        values = np.ma.MaskedArray(np.zeros((len(rows), *answers.shape[1:]), answers.dtype), True)
        values[~empty] = answers
        return values

    def _answers(self, rows: Any) -> Array:
        count, names = len(rows), getattr(self.estimator, "feature_names_in_", ())
        if len(names) == rows.shape[1] and "pandas" in sys.modules:  # it was fitted on a frame
            rows = sys.modules["pandas"].DataFrame(rows, columns=names, copy=False)
        answers = np.asarray(getattr(self.estimator, self.method)(rows))
        if answers.shape[:1] != (count,):
            raise ValueError(
                f"response_method={self.method!r} must give a result for each row, but for {count} "
                f"it gave shape {answers.shape}."
            )
        return answers


def map_arguments(first: Any, estimator: Any, image: Any, method: Any) -> tuple[MapModel, Any]:
    """The model and the image, from any form of `predict_map`'s arguments."""
    if isinstance(getattr(first, "best_estimator_", first), Pipeline):
        if (estimator is None) == (image is None):
            raise TypeError("A pipeline holds its classifier: call predict_map(pipeline, image).")
        first, estimator, image = None, first, estimator if image is None else image
    if image is None:
        raise TypeError("predict_map needs (descriptor, classifier, image) or (pipeline, image).")

    pipeline = getattr(estimator, "best_estimator_", estimator)
    if isinstance(pipeline, Pipeline) and (
        first is None or isinstance(pipeline[0], ImageEstimator)
    ):
        descriptor, estimator = _split(pipeline)
        windows = _fitted_windows(descriptor)
        if isinstance(first, Regions):
            windows = first
        elif first is not None:
            if check_descriptor(first).value_names(None) != descriptor.value_names(None):
                raise ValueError(
                    f"The pipeline was trained on {descriptor!r}, not on {first!r}. To choose only "
                    "its windows, pass those: predict_map(Windows(size, stride), pipeline, image)."
                )
            windows = first.get_regions()
    else:
        descriptor = check_descriptor(first)
        windows = descriptor.get_regions()

    if not isinstance(method, str):
        raise TypeError(f"response_method must be a method's name, got {method!r}.")
    if not callable(getattr(estimator, method, None)):
        raise TypeError(f"classifier must have a {method} method, got {estimator!r}.")
    if descriptor.spatial_ndim != 2:
        raise ValueError("A map is of an image. For a volume, describe gives each window's vector.")
    if overrides(descriptor, "describe", "transform"):
        raise TypeError(
            "A map would pass by the descriptor's own describe or transform. Override "
            "describe_stack and describe_tile instead."
        )
    return MapModel(descriptor, as_regions(windows), estimator, method), image


def _split(pipeline: Any) -> tuple[Descriptor, Any]:
    if len(pipeline) < 2 or not isinstance(pipeline[0], Descriptor):
        raise TypeError(
            f"A map's pipeline starts with a descriptor, such as Histograms, and goes on to an "
            f"estimator; this one starts with {pipeline[0]!r}. Apply any steps before the "
            "descriptor to the image, and pass the rest, as in pipeline[1:]."
        )
    check_is_fitted(pipeline[0], "sample_shape_")
    return pipeline[0], pipeline[1:]


def _fitted_windows(descriptor: Descriptor) -> Regions:
    """The descriptor's own, or else windows like its training patches, a quarter of that apart."""
    regions, shape = as_regions(descriptor.get_regions()), descriptor.sample_shape_[:2]
    layout = regions.fixed_layout(shape) if descriptor.spatial_ndim == 2 else None
    if layout is None or np.prod(layout.arrangement) != 1:
        raise ValueError(
            f"A map asks about one window at a time, but {regions!r} gave the pipeline several "
            f"regions of each {as_text(shape)} patch. Fit it on patches of one window each."
        )
    return regions if layout.window else Windows(shape, tuple(max(side // 4, 1) for side in shape))
