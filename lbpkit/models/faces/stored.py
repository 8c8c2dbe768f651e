"""A gallery as plain arrays, for the model file."""

from typing import Any

import numpy as np

from ..._core.labels import check_labels
from ..._core.parallel import run, spans
from ..._core.parameters import check_flag, check_integer
from ..._core.state import State, stored_array
from ..._core.types import Array
from .album import Photo, photos_of
from .calibration import FEWEST_STRANGERS, Calibration
from .crops import SHAPE
from .embedder import FaceEmbedder
from .embedding import N_FEATURES
from .gallery import Gallery

_LONGEST_LABEL = 1024


def state_of(gallery: Gallery) -> State:
    check_label_lengths(gallery.albums)
    photos = [photo for album in gallery.albums.values() for photo in album.photos]
    faces, codes = (b"".join(photo[part] for photo in photos) for part in range(2))
    known = gallery.calibration
    return {
        "labels": gallery.labels,
        "photos": np.array([len(album.photos) for album in gallery.albums.values()], np.int64),
        "faces": np.frombuffer(faces, np.uint8).reshape(-1, *SHAPE),
        "vectors": np.frombuffer(codes, np.int8).reshape(-1, N_FEATURES),
        "embedding": gallery.embedding.fingerprint,
        "calibration": known and (known.scores, known.n_people, known.is_outdated),
    }


def gallery_from(state: State, embedder: FaceEmbedder) -> Gallery:
    """From what `state_of` gave, checked. Vectors of another embedding, or none, are made anew."""
    labels = check_labels(stored_array(state["labels"], "labels", (None,), "biufU", 1e308)).tolist()
    check_label_lengths(labels)
    counts = stored_array(state["photos"], "photos", (None,), "i", 2**31)
    if not len(set(labels)) == len(labels) == len(counts) or counts.min(initial=1) < 1:
        raise ValueError("It does not have one distinct label, and a photo, for each person.")
    faces = stored_array(state["faces"], "faces", (int(counts.sum()), *SHAPE), "u", 255)
    faces, embedding = faces.astype(np.uint8, copy=False), embedder.embedding
    calibration = None
    if state.get("embedding") == embedding.fingerprint:
        codes = stored_array(state["vectors"], "vectors", (len(faces), N_FEATURES), "i", 127)
        pairs = zip(faces, codes.astype(np.int8, copy=False), strict=True)
        photos = [Photo(face.tobytes(), code.tobytes()) for face, code in pairs]
        calibration = _calibration(*state["calibration"]) if state["calibration"] else None
    else:
        parts = run(lambda some: photos_of(faces[some], embedding), spans(len(faces), 16), 1)
        photos = [photo for part in parts for photo in part]
    owners = (label for label, count in zip(labels, counts, strict=True) for _ in range(count))
    return Gallery(
        embedder, Gallery(embedder).adding(zip(owners, photos, strict=True)).albums, calibration
    )


def _calibration(scores: Array, n_people: int, is_outdated: bool) -> Calibration:
    scores = stored_array(scores, "The strangers' scores", (None,), limit=10)
    check_integer("The number of strangers", len(scores), FEWEST_STRANGERS)
    people = check_integer("The number of people at calibration", n_people)
    return Calibration(scores, people, check_flag("calibration", is_outdated))


def check_label_lengths(labels: Any) -> None:
    # NumPy pads all labels to the longest, so one huge label could exhaust the memory.
    for label in labels:
        if isinstance(label, str) and len(label) > _LONGEST_LABEL:
            raise ValueError(
                f"The label {label[:20]!r}… is too long for a gallery file, which takes at most "
                f"{_LONGEST_LABEL} characters."
            )
