"""Finding faces, with the detector that ships or with OpenCV's."""

import math
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from typing import Any

import numpy as np

from .._core.docstrings import documented
from .._core.parameters import check_choice, check_integer
from .._core.pixels import check_unmasked_image
from .._core.state import State, decoded
from .._core.types import Array
from ..files import archives
from . import viola_jones
from .boxes import upright
from .finder import Finder
from .search import Search

#: From checked pixels to boxes, the largest first, and their angles.
FaceSearch = Callable[[Array], tuple[Array, ...]]


@cache
def shipped() -> tuple[State, Finder]:
    """The parameters and the fit from ``tools/fit_face_cascade.py``.

    Unlike `load`, this needs no scikit-learn, whose import takes as long as two hundred frames.
    """
    with (files(__package__) / "faces.lbpkit").open("rb") as file:
        header, archive = archives.read_header(file)
        parameters, state = (
            decoded({"dict": header["model"][part]}, partial(archives.read_member, archive), dict)
            for part in ("parameters", "state")
        )
    return parameters, Finder.from_state(state["finder_"], parameters["window"])


def face_search(min_size: Any, min_neighbors: Any, detector: Any) -> FaceSearch:
    neighbors = check_integer("min_neighbors", min_neighbors, 0, 10**6)
    search = Search.of(2 * math.log((neighbors + 1) / 6), min_size, sideways=True)
    if check_choice("detector", detector, ("lbp", "viola-jones")) == "lbp":
        return lambda pixels: search(shipped()[1], pixels)[::2]

    def with_opencv(pixels: Array) -> tuple[Array, ...]:
        boxes = viola_jones.detect(pixels, search.min_size, neighbors)
        return boxes, np.zeros(len(boxes))

    return with_opencv


@documented
def detect_faces(
    image: Any, *, min_size: int | None = None, min_neighbors: int = 5, detector: str = "lbp"
) -> Array:
    """Find the faces in a gray image that look roughly at the camera, tilted ones too.

    Parameters
    ----------
    $image $detection

    Returns
    -------
    int64 array of shape (n, 4)
        Rows ``(top, left, height, width)``, largest first.
    """
    pixels = check_unmasked_image(image, "Face detection")
    return face_search(min_size, min_neighbors, detector)(pixels)[0]


@documented
def crop_faces(
    image: Any, *, min_size: int | None = None, min_neighbors: int = 5, detector: str = "lbp"
) -> tuple[list[Array], Array]:
    """Cut out the faces that `detect_faces` finds, largest first.

    Parameters
    ----------
    $image $detection

    Returns
    -------
    crops : list of 2-D arrays
        A copy of each face, turned upright if it is tilted by 7° or more.
    boxes : int64 array of shape (n, 4)
        Rows ``(top, left, height, width)``.
    """
    pixels = check_unmasked_image(image, "Face detection")
    boxes, angles = face_search(min_size, min_neighbors, detector)(pixels)
    return [upright(pixels, *each) for each in zip(boxes, angles, strict=True)], boxes
