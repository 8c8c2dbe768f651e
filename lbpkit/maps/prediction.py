"""A class or a score for each window of a large image."""

from itertools import product
from typing import Any

import numpy as np

from .._core.docstrings import documented
from .._core.memory import allocate
from .._core.parallel import progress, run
from .._core.types import Array
from .models import map_arguments
from .tiles import MapPlan, Tile


@documented
def predict_map(
    descriptor: Any,
    classifier: Any = None,
    image: Any = None,
    *,
    response_method: str = "predict",
    full_size: bool = False,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Array:
    """Classify or score each window of an image, however large.

    The image is read tile by tile, so it can be a memory map. The result is what ``classifier``
    answers for the vectors that ``descriptor`` gives for the whole image.

    A fitted pipeline that starts with a descriptor can stand for both: ``predict_map(pipeline,
    image)``. If that describes whole patches, the windows have the shape of its first training
    patch and lie a quarter of that apart; ``predict_map(Windows(64, 8), pipeline, image)`` chooses
    others.

    Parameters
    ----------
    $map_model
    image : array, memory map, path or PIL image
        Gray, or with channels if the descriptor takes them.
    $map_options $n_jobs $verbose

    Returns
    -------
    array of shape (window rows, window columns), or (height, width) with ``full_size``
        The answers, with one more axis if each has several values. For a masked image, a window
        with nothing to count is masked, and at full size so is each pixel that has no data.
    """
    model, image = map_arguments(descriptor, classifier, image, response_method)
    accepts = model.descriptor.accepts
    image = accepts.channels_last(accepts.read(image))
    plan = MapPlan(model, image, full_size)
    first, *others = product(plan.strips[0], plan.strips[1])

    def predict(tile: Tile) -> Array:
        return plan.predict(tile, image[tile[0].source, tile[1].source])

    corner = predict(first)
    values = allocate((*plan.shape, *corner.shape[2:]), plan.widest_type(corner), "The map")
    if isinstance(corner, np.ma.MaskedArray):
        values = np.ma.MaskedArray(values, False)
    values[first[0].place, first[1].place] = corner

    with progress(verbose, len(others), "predict_map", "tile") as advance:

        def fill(tile: Tile) -> None:
            values[tile[0].place, tile[1].place] = predict(tile)
            advance(1)

        run(fill, others, n_jobs)
    return values
