from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from people import photos, portrait
from sklearn.base import clone

import lbpkit as lk
from lbpkit import _kernels
from lbpkit.models.faces import training

CROPS = photos(range(3), [0])[0]


@pytest.fixture(scope="module")
def own():
    return lk.FaceEmbedder(n_jobs=2).fit(*photos(range(20, 45), range(2)))


def test_it_comes_fitted_and_small():
    rows = lk.FaceEmbedder().transform(CROPS)
    assert (rows.shape, rows.dtype) == ((3, 9216), np.float32)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, 1e-5)
    assert_array_equal(lk.FaceEmbedder().fit_transform(CROPS[1:]), rows[1:])
    assert sum(each.stat().st_size for each in Path(lk.__file__).parent.rglob("*.lbpkit")) < 8e6


def test_every_level_gives_the_same_bits(level, monkeypatch):
    rows = lk.FaceEmbedder().transform(CROPS)
    monkeypatch.setattr(_kernels, "active", _kernels.load("baseline"))
    assert_array_equal(lk.FaceEmbedder().transform(CROPS), rows)


def test_same_person():
    face = portrait()[48:143, 48:143]
    others = [portrait()[40:150, 52:152] / 300, CROPS[0], np.zeros((5, 5))]
    assert lk.same_person([face], others).tolist() == [True, False, False]
    assert lk.same_person(iter(others), [face] * 3).tolist() == [True, False, False]
    with pytest.raises(ValueError, match="2 images and others 3"):
        lk.same_person(CROPS[:2], CROPS)
    with pytest.raises(ValueError, match="false_accept_rate"):
        lk.same_person(CROPS, CROPS, false_accept_rate=1)


def test_a_fit_learns_what_these_faces_have_in_common(own):
    first, second = (photos(range(30), [number])[0] for number in (5, 6))
    assert lk.same_person(first[:15], second[15:]).mean() > 0.9
    assert lk.same_person(first[:10], second[10:20], embedder=own).mean() <= 0.2
    assert lk.same_person(first[:10], second[:10], embedder=own).mean() >= 0.5


def test_a_recognizer_keeps_its_own_embedder(own, tmp_path):
    recognizer = clone(lk.FaceRecognizer(embedder=own)).fit(CROPS, [0, 1, 2])
    probes = photos(range(3), [9])[0]
    distances = recognizer.candidates(probes)[1]
    assert (distances != lk.FaceRecognizer().fit(CROPS, [0, 1, 2]).candidates(probes)[1]).any()
    recognizer.save(tmp_path / "gallery")
    assert_array_equal(
        lk.FaceRecognizer.load(tmp_path / "gallery").candidates(probes)[1], distances
    )


def test_too_few_people_leave_it_as_it_was():
    with pytest.warns(UserWarning, match="at least 10 people"):
        rows = lk.FaceEmbedder().fit_transform(CROPS, [0, 1, 2])
    assert_array_equal(rows, lk.FaceEmbedder().transform(CROPS))


@pytest.mark.parametrize("counts", [[3] * 9000, [5000] * 12, [20_000, *[1] * 30]])
def test_training_is_bounded_and_keeps_people(counts):
    people = np.arange(len(counts)).repeat(counts)
    chosen = training.choose(people)
    assert len(chosen) <= 8000
    assert len(set(people[chosen])) == min(len(counts), 4000)


def test_blank_pictures_are_not_one_person():
    assert not lk.same_person([np.zeros((40, 40))], [np.full((50, 50), 9)]).any()
