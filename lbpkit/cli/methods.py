"""The ready-made methods that ``lbpkit evaluate`` compares."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import (
    LBP,
    FaceRecognizer,
    GaborKeypoints,
    Grid,
    Histograms,
    KeypointClassifier,
    NearestNeighborClassifier,
    RankingLabels,
    Resize,
    TextureClassifier,
    WindowVoteClassifier,
)
from .._core.types import Shape

# Smaller images are enlarged to this, which leaves room for a grid and for windows.
_LEAST_SIDE = 24
_FACE_SIDE = 128
_VOTING_SIDE = 40


class Method(NamedTuple):
    #: From images to samples. It learns nothing, so one pass can serve all folds.
    prepare: Callable[[list[Any]], Any]
    classifier: Any


def ready_made(shapes: Sequence[Shape], jobs: int) -> dict[str, Method]:
    """The methods for images of these shapes. Those that compare places make them all alike."""
    typical = np.median(shapes, axis=0)

    def resized(images: list[Any], longest: int) -> Any:
        scaled = np.rint(typical * min(1, longest / typical.max()))
        height, width = (max(int(side), _LEAST_SIDE) for side in scaled)
        return Resize((height, width), n_jobs=jobs).transform(images)

    grid = Histograms(LBP(8, 2, mapping="u2"), Grid(8, 8), n_jobs=jobs)
    keypoints = Histograms(LBP(8, 2), GaborKeypoints(), n_jobs=jobs)
    return {
        "texture": Method(list, TextureClassifier(n_jobs=jobs)),
        "grid": Method(
            lambda images: grid.transform(resized(images, _FACE_SIDE)),
            NearestNeighborClassifier(n_jobs=jobs),
        ),
        "keypoints": Method(
            lambda images: keypoints.describe(resized(images, _FACE_SIDE)),
            KeypointClassifier(keypoints, n_jobs=jobs),
        ),
        "windows": Method(
            lambda images: resized(images, _VOTING_SIDE),
            WindowVoteClassifier(RankingLabels(7), search_radius=4, n_jobs=jobs),
        ),
        "recognizer": Method(list, FaceRecognizer(n_jobs=jobs)),
    }
