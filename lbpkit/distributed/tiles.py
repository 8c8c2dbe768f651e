"""One large image, cut into tiles that overlap by as much as the operators reach."""

import math
from copy import deepcopy
from typing import Any

import numpy as np

from .._core.docstrings import documented
from .._core.parallel import with_margin
from .._core.stacks import Accepts
from .._core.types import Array
from ..maps.models import map_arguments
from ..maps.tiles import MapPlan
from ..operators.base import Operator, as_operator
from .graphs import checked, chunk_spans, constant, da, portable

_READ_AHEAD_BYTES = 2**28


def label(operator: Any, image: Any) -> Any:
    """Label a chunked image or volume as ``operator(image)`` labels the whole.

    Some operators, such as :class:`~lbpkit.CompletedLBP`, depend on statistics of the whole image,
    which this call gathers at once. All other work waits until the result is computed.

    Parameters
    ----------
    operator : operator
        One that learns, such as ``LocalContrast``, must be fitted.
    image : dask array of shape (height, width), or (frames, height, width) for a volume operator
        Its chunks may be masked arrays, and may be smaller than the operator's reach.

    Returns
    -------
    dask array of the image's shape, with any planes first
        The labels. It is chunked like the image.
    """
    operator = as_operator(deepcopy(operator))
    image = _checked_image(image, Accepts(spatial_ndim=operator.spatial_ndim))
    reach = operator.reach
    sample = operator(np.zeros(np.minimum(image.shape, 2 * reach + 1), image.dtype))
    pinned = operator.for_image(_Bands(image))

    sizes = [tuple(size for size in axis if size) for axis in image.chunks]
    axes = [
        [with_margin(span, reach, extent) for span in chunk_spans(axis)]
        for axis, extent in zip(sizes, image.shape, strict=True)
    ]
    sources, owns = ([[pair[index] for pair in axis] for axis in axes] for index in (0, 1))
    planes = [(count,) for count in sample.shape[: -image.ndim]]
    return _tiled(image, sources).map_blocks(
        _label_tile,
        job=constant((owns, pinned)),  # to Dask, a tuple that starts with a callable is a task
        chunks=(*planes, *sizes),
        new_axis=[0] if planes else None,
        meta=_meta(image, sample.ndim, sample.dtype),
    )


def _label_tile(
    pixels: Array, job: tuple[list[list[slice]], Operator], block_id: tuple[int, ...] = ()
) -> Array:
    axes, operator = job
    places = zip(axes, block_id[-len(axes) :], strict=True)
    key: Any = (..., *(spans[at] for spans, at in places))
    labels = operator(pixels)[key]
    own: Array = portable(labels.copy())
    return own


@documented
def predict_map(
    descriptor: Any,
    classifier: Any = None,
    image: Any = None,
    *,
    response_method: str = "predict",
    full_size: bool = False,
) -> Any:
    """Classify or score each window of a chunked image, as :func:`lbpkit.predict_map` does.

    This call asks about one window, to learn the result's type, and gathers statistics as
    :func:`label` does. All other work waits until the result is computed. The classifier is sent
    to each worker once.

    Parameters
    ----------
    $map_model
    image : dask array of shape (height, width) or (height, width, channels)
        Its chunks may be masked arrays.
    $map_options

    Returns
    -------
    dask array of shape (window rows, window columns), or (height, width) with ``full_size``
        The answers, with one more axis if each has several values. In a masked image, a window
        with nothing to count is masked.
    """
    model, image = map_arguments(descriptor, classifier, image, response_method)
    image = _checked_image(image, model.descriptor.accepts)
    plan = MapPlan(deepcopy(model), _Bands(image), full_size)
    rows, columns = plan.first_window()
    sample = plan.predict((rows, columns), image[rows.source, columns.source].compute())
    dtype = plan.widest_type(sample)

    sizes = [_lengths([strip.place for strip in strips]) for strips in plan.strips]
    return _tiled(image, [[strip.source for strip in strips] for strips in plan.strips]).map_blocks(
        _predict_tile,
        job=constant((plan, dtype)),
        chunks=(*sizes, *((count,) for count in sample.shape[2:])),
        drop_axis=list(range(sample.ndim, image.ndim)) or None,
        new_axis=list(range(image.ndim, sample.ndim)) or None,
        meta=_meta(image, sample.ndim, dtype),
    )


def _predict_tile(pixels: Array, job: tuple[MapPlan, Any], block_id: tuple[int, ...] = ()) -> Array:
    plan, dtype = job
    values = plan.predict((plan.strips[0][block_id[0]], plan.strips[1][block_id[1]]), pixels)
    own: Array = portable(values.astype(dtype, copy=False))
    return own


def _meta(image: Any, ndim: int, dtype: Any) -> Any:
    masked = isinstance(da.utils.meta_from_array(image), np.ma.MaskedArray)
    return portable((np.ma.empty if masked else np.empty)((0,) * ndim, dtype))


def _checked_image(image: Any, accepts: Accepts) -> Any:
    if not isinstance(image, da.Array):
        raise TypeError(
            f"image must be a Dask array, not {type(image).__name__}. Make one with "
            "dask.array.from_array(image, chunks=2048)."
        )
    return accepts.channels_last(checked(image, "image"))


def _lengths(spans: list[slice]) -> tuple[int, ...]:
    return tuple(span.stop - span.start for span in spans)


def _tiled(image: Any, sources: list[list[slice]]) -> Any:
    """An array whose block ``(i, j, …)`` is ``image[sources[0][i], sources[1][j], …]``."""
    for axis, spans in enumerate(sources):
        strips = [image[(slice(None),) * axis + (span,)] for span in spans]
        image = da.concatenate(strips, axis)
    # Unlike the peer-to-peer method, plain tasks carry masks.
    return image.rechunk((*map(_lengths, sources), *image.shape[len(sources) :]), method="tasks")


class _Bands:
    """Gives `Operator.statistics` computed rows: ``numpy.asarray`` would drop their mask."""

    def __init__(self, image: Any) -> None:
        self._image = image
        self.shape, self.dtype, self.ndim = image.shape, image.dtype, image.ndim
        self._top, self._rows = 0, np.empty(0)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, slice):
            return _Bands(self._image[key])
        start, stop, _ = key.indices(self.shape[0])
        if start < self._top or stop > self._top + len(self._rows):
            # Reading ahead spares a chunk from being computed anew for each thin band.
            ahead = _READ_AHEAD_BYTES // (math.prod(self.shape[1:]) * self.dtype.itemsize)
            self._top, self._rows = start, self._image[start : max(stop, start + ahead)].compute()
        return self._rows[start - self._top : stop - self._top]
