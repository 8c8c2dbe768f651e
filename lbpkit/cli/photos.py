"""The faces in a photo."""

import warnings
from argparse import Namespace
from pathlib import Path

import numpy as np

from .. import face_detector
from .._core.stacks import Stack
from .._core.types import Array
from ..detection.search import CERTAIN

#: Of a crop's shorter side, a face takes four fifths or more; of a portrait's, about half.
_LEAST_SHARE = 0.6


def faces_in(
    pixels: Array, cropped: bool, min_size: int | None
) -> tuple[list[Array], Array, Array]:
    """Crops, boxes and the detector's scores, the largest first."""
    if cropped:
        return [pixels], np.array([[0, 0, *pixels.shape]]), np.array([np.inf])
    return face_detector().set_params(min_size=min_size).crop(pixels)


def _shows_more_than_a_face(pixels: Array) -> bool:
    side = min(pixels.shape)
    boxes, scores = face_detector().set_params(min_size=max(side // 8, 24)).detect(pixels)
    return bool((scores >= CERTAIN).any() and boxes[0, 2] < _LEAST_SHARE * side)


def some_faces(
    photo: Path, cropped: bool, min_size: int | None
) -> tuple[list[Array], Array, Array]:
    stack = Stack.of_image(photo)
    if cropped and _shows_more_than_a_face(stack.pixels[0]):
        warnings.warn(
            "--cropped was given for a photo that shows more than a face. Answers about it "
            "cannot be trusted; leave --cropped out, so that the face is found.",
            stacklevel=1,
        )
    faces = faces_in(stack.masked()[0], cropped, min_size)
    if not faces[0]:
        raise ValueError("no face was found")
    return faces


def only_face(photo: Path, args: Namespace, *, certain: bool = False) -> Array:
    """A doubtful face counts as one of several unless it is small, or a bystander might pass."""
    crops, boxes, scores = some_faces(photo, args.cropped, args.min_size)
    count = ((scores >= CERTAIN) | (boxes[:, 2] >= boxes[0, 2] / 2)).sum()
    if count > 1 and not args.largest:
        raise ValueError(f"it shows {count} faces; crop it to the right one, or add --largest")
    if certain and scores[0] < CERTAIN:
        raise ValueError("what was found may be no face; if it is one, crop it and add --cropped")
    return crops[0]
