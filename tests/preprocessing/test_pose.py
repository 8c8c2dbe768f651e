import numpy as np
import pytest
from people import portrait
from sklearn.exceptions import NotFittedError
from strategies import noise

import lbpkit as lk
from lbpkit.filters.warping import pose_of, warp

HALF = pose_of(growth=-np.log(2))
MOVES = [pose_of(0.15, -0.1), pose_of(-0.1, 0, 0.1, 0, 0.15), pose_of(0.15, 0, -0.35)]
POINTS = np.array([[-0.3, -0.3, 0.5], [-0.35, 0.35, 0], [1, 1, 1]])


def test_learns_to_undo_the_framing_of_any_object():
    stripes = np.add.outer(np.sin(np.arange(192) ** 1.5 / 90), np.cos(np.arange(192) ** 1.4 / 70))
    scenes = [np.uint8(110 + 40 * stripes + noise(192, 192) % (8 + at)) for at in range(4)]
    aligner = lk.PoseAligner(margin=0.5, n_examples=1500).fit(scenes)
    crops = [warp(scenes[0], HALF @ move, (80, 80)) for move in MOVES]
    assert np.abs((MOVES @ aligner.poses(crops) - np.eye(3)) @ POINTS).max() < 0.06


def test_the_shipped_one_finds_a_real_face_in_any_framing(level):
    aligner, scene = lk.FaceEmbedder().aligner, portrait()
    crops = [warp(scene, HALF @ move, (120, 100)) for move in [np.eye(3), *MOVES]]
    found = [np.eye(3), *MOVES] @ aligner.poses(crops) @ POINTS
    assert np.abs(found - found[0]).max() < 0.06
    results = aligner.transform([crops[0], crops[1] / 255, np.zeros((1, 1), int)])
    assert [(each.shape, each.dtype.char) for each in results[1:]] == [
        ((120, 100), "f"),
        ((1, 1), "f"),
    ]
    assert np.abs(results[0] - 255 * results[1])[30:90, 25:75].mean() < 10


def test_needs_a_fit():
    with pytest.raises(NotFittedError):
        lk.PoseAligner().transform([noise(20, 20)])
