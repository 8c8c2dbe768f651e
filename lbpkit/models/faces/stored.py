"""A gallery as plain arrays, for the model file.

What they mean is fixed by the other modules of this package: a change to the faces, the alignment,
the features or the scores needs a new version of the file.
"""

from typing import Any

import numpy as np

from ..._core.labels import check_labels, exact_labels
from ..._core.parameters import check_integer
from ..._core.state import State, stored_array
from .alignment import TEMPLATE_SHAPE, Aligner
from .calibration import Calibration
from .features import N_BINS, N_CELLS, SIDE
from .gallery import Albums
from .model import MOST_PEOPLE, Model
from .projection import N_COMPONENTS, Projection

_LONGEST_LABEL = 1024


def model_shapes(n_people: int, n_axes: int, n_scores: int) -> dict[str, tuple[int, ...]]:
    return {
        "template": TEMPLATE_SHAPE,
        "basis": (N_BINS, N_COMPONENTS),
        "center": (N_CELLS, N_COMPONENTS),
        "axes": (n_axes, N_CELLS * N_COMPONENTS),
        "prototypes": (n_people, n_axes),
        "scores": (n_scores,),
    }


def state_of(albums: Albums, model: Model | None) -> State:
    check_label_lengths(albums.faces)
    faces = b"".join(face for album in albums.faces.values() for face in album)
    state: State = {
        "labels": exact_labels(list(albums.faces)) if albums.faces else albums.classes,
        "photos": np.array([*map(len, albums.faces.values())], np.int64),
        "faces": np.frombuffer(faces, np.uint8).reshape(-1, SIDE, SIDE),
    }
    if model is None:
        return state
    return state | {
        "template": model.aligner.planes,
        "basis": model.basis,
        "center": model.projection.center,
        "axes": model.projection.axes,
        "prototypes": model.prototypes,
        "scores": model.calibration.scores,
        "strangers": model.calibration.n_people,
    }


def albums_from(state: State) -> Albums:
    """From what `state_of` gave, checked."""
    labels = check_labels(stored_array(state["labels"], "labels", (None,), "biufU", 1e308)).tolist()
    check_label_lengths(labels)
    counts = stored_array(state["photos"], "photos", (None,), "i", 2**31)
    if not len(set(labels)) == len(labels) == len(counts) or counts.min(initial=1) < 1:
        raise ValueError("It does not have one distinct label, and a photo, for each person.")
    faces = stored_array(state["faces"], "faces", (int(counts.sum()), SIDE, SIDE), "u", 255)
    albums = np.split(faces.astype(np.uint8, copy=False), counts.cumsum())
    people = {
        label: tuple(sorted({face.tobytes() for face in album}))
        for label, album in zip(labels, albums, strict=False)
    }
    return Albums(people, _model(state, len(labels)) if labels else None)


def _model(state: State, n_people: int) -> Model:
    n_axes, n_scores = (
        check_integer("axes", len(state["axes"]), 0, MOST_PEOPLE),
        len(state["scores"]),
    )
    planes, basis, center, axes, prototypes, scores = (
        stored_array(state[name], name, shape, limit=1e6).astype(np.float32)
        for name, shape in model_shapes(n_people, n_axes, n_scores).items()
    )
    calibration = Calibration.of(
        scores, check_integer("strangers", state["strangers"], 0, n_scores)
    )
    return Model(Aligner(planes), basis, Projection(center, axes), prototypes, calibration)


def check_label_lengths(labels: Any) -> None:
    # NumPy pads all labels to the longest, so one huge label could exhaust the memory.
    for label in labels:
        if isinstance(label, str) and len(label) > _LONGEST_LABEL:
            raise ValueError(
                f"The label {label[:20]!r}… is too long for a gallery file, which takes at most "
                f"{_LONGEST_LABEL} characters."
            )
