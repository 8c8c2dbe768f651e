"""A table with a row of histograms for each object of a label image."""

from typing import Any

import numpy as np
from PIL import Image

from .. import _kernels, files
from .._core.docstrings import documented
from .._core.memory import allocate
from .._core.parameters import check_choice, check_integer, check_n_jobs
from .._core.pixels import as_array
from .._core.stacks import Accepts, Stack
from .._core.types import Array
from ..files.scans import read_objects, read_scan
from ..operators.base import as_operator
from ..operators.binary import LBP
from ..regions.objects import ObjectLayout
from .counting import count_histograms, count_unmasked, histogram_names, listed


@documented
def object_table(
    image: Any,
    objects: Any,
    operators: Any = None,
    *,
    norm: str | None = "l1",
    channel_axis: int | None = None,
    n_jobs: int | None = None,
) -> dict[str, Array]:
    """Give a histogram of labels for each object of an image or a volume.

    The whole image is labeled, and a pixel counts for the object that it lies in. So the labels at
    an object's edge read its surroundings, and no object is too small for an operator.

    Parameters
    ----------
    image : array, path or PIL image
        Of the shape of ``objects``, perhaps with channels. A mask marks pixels that have no data:
        a label that reads one is not counted.
    objects : 2-D or 3-D array, path or PIL image
        Whole numbers: 0 for background, and any positive one for each object. They may be sparse.
    operators : operator or list of operators, optional
        By default ``LBP(mapping="u2")``. A 2-D operator labels a volume slice by slice. One that
        learns, such as `LocalContrast`, must be fitted, so that all images share its bins.
    norm : {"l1", "l2", "hellinger", None}, default="l1"
        As in `Histograms`. Where a mask leaves an object nothing to count, a normalized histogram
        is NaN.
    channel_axis : int, optional
        Which axis of ``image`` holds its channels. By default the last, if it has at most four, or
        the one that a TIFF file names.
    $n_jobs

    Returns
    -------
    dict of arrays
        The columns, as `pandas.DataFrame` takes them, in rising order of ``"label"``, the object's
        number. ``"n_pixels"`` is how many of its pixels have data in some channel. The features
        follow, with names such as ``"lbp0_p8_r1_u2_label58"``.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import object_table
    >>> table = object_table(np.eye(3), [[7, 7, 0], [0, 0, 0], [0, 0, 90]])
    >>> table["label"].tolist(), table["n_pixels"].tolist(), len(table)
    ([7, 90], [2, 1], 61)
    """
    operators = [*map(as_operator, listed(LBP(mapping="u2") if operators is None else operators))]
    norm, n_jobs = check_choice("norm", norm, _kernels.NORMS), check_n_jobs(n_jobs)
    objects = _read(objects)
    if objects.ndim not in (2, 3) or not objects.size:
        raise ValueError(f"objects must be a 2-D or 3-D label image; got shape {objects.shape}.")
    if any(each.spatial_ndim > objects.ndim for each in operators):
        raise ValueError(f"A volume operator needs 3-D objects; their shape is {objects.shape}.")
    stack, layout = _stack(image, objects.shape, channel_axis), ObjectLayout(objects)

    def place(length: int) -> Array:
        shape = 1, len(layout.numbers), length
        return allocate(shape, np.float32 if norm else np.uint32, "The table")

    features = count_histograms(operators, stack, layout, norm, place, n_jobs)[0][0]
    names = histogram_names(operators, stack.n_channels)
    n_pixels, missing = layout.areas, stack.mask
    if missing is not None:
        missing = np.asarray(missing.all(axis=-1)) if stack.n_channels else missing
        n_pixels = count_unmasked(missing, layout)[0].astype(np.int64)
    return {"label": layout.numbers, "n_pixels": n_pixels} | dict(
        zip(names, features.T, strict=True)
    )


def _read(objects: Any) -> Array:
    if files.is_file(objects) or isinstance(objects, Image.Image):
        return read_objects(objects)
    if not (hasattr(objects, "__array__") or isinstance(objects, list | tuple)):
        raise TypeError(f"objects must be a label image, not {type(objects).__name__}.")
    return as_array(objects)


def _stack(image: Any, shape: tuple[int, ...], axis: int | None) -> Stack:
    if axis is not None:
        axis = check_integer("channel_axis", axis, -len(shape) - 1, len(shape))
    if files.is_file(image):
        image, axis = read_scan(image, len(shape), axis)
    elif isinstance(image, Image.Image) and axis is not None:
        image, axis = as_array(image, read_color=None), -1
    image = as_array(image)
    sides = list(image.shape)
    if image.ndim == len(shape) + 1:
        del sides[-1 if axis is None else axis]
    if tuple(sides) != shape:
        raise ValueError(
            f"The image has shape {image.shape}, but objects has shape {shape}. They must match, "
            "apart from any channels, which come last unless channel_axis says otherwise."
        )
    return Stack.of_image(image, Accepts("object_table", "keep", True, len(shape), axis))
