"""Floors on parts of the real data. ``python -m benchmarks.faces`` measures the figures."""

import copy
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from benchmarks import datasets
from lbpkit import FaceRecognizer, Resize, same_person

pytestmark = pytest.mark.usefixtures("data_dir")


def test_one_photo_a_person_on_att():
    faces, people = datasets.att_faces()
    gallery, probes = next(datasets.att_splits(1))
    model = FaceRecognizer().fit(faces[gallery], people[gallery])
    assert model.score(faces[probes], people[probes]) >= 0.87


def test_five_people_on_att_are_named_and_the_others_are_not():
    faces, people = datasets.att_faces()
    model = FaceRecognizer().fit(faces[:50:2], people[:50:2])
    assert np.mean(np.array(model.identify(faces[1:50:2]), object) == people[1:50:2]) >= 0.8
    assert model.identify(faces[50:]).count(None) >= 0.97 * 350


def test_real_side_light():
    faces, people, frontal, trained_on = datasets.yale_b()
    probes = np.flatnonzero(~frontal & ~trained_on)[::3]
    model = FaceRecognizer().fit(faces[frontal], people[frontal])
    assert model.score(faces[probes], people[probes]) >= 0.9


@pytest.fixture(scope="module")
def lfw():
    return datasets.lfw_identity()


@pytest.mark.parametrize("size", [1, 3])
def test_households(lfw, size):
    faces, people, ((gallery, probes), *_) = lfw
    named, passed = [], []
    for household in np.unique(people)[: 20 * size].reshape(20, size):
        enrolled, own = (each[np.isin(people[each], household)] for each in (gallery, probes))
        model = FaceRecognizer().fit(faces[enrolled], people[enrolled])
        named += list(np.array(model.identify(faces[own]), object) == people[own])
        passed += [
            name is not None for name in model.identify(faces[np.setdiff1d(probes, own)[::4]])
        ]
    assert np.mean(named) >= 0.75
    assert np.mean(passed) <= 0.02


def test_pairs(lfw):
    first, second, _ = (lfw[0][probes] for _, probes in lfw[2])
    assert same_person(first, second).mean() >= 0.68
    assert same_person(first[1:], second[:-1]).mean() <= 0.03


def test_strangers_at_a_newcomers_camera(lfw):
    faces, people = datasets.att_faces()
    others, passed = FaceRecognizer().fit(lfw[0][:130], lfw[1][:130]), []
    for first in range(0, 100, 10):
        model = copy.copy(others).partial_fit(faces[first : first + 9], people[first : first + 9])
        assert model.identify([faces[first + 9]]) == [people[first]]
        passed += [name is not None for name in model.identify(faces[100::4])]
    assert np.mean(passed) <= 0.02


def test_the_gender_example(data_dir):
    root = Path(__file__).resolve().parents[3]
    command = [sys.executable, root / "examples" / "gender.py", data_dir / "lfw", "--limit", "300"]
    environment = {name: value for name, value in os.environ.items() if name != "LBPKIT_DATA"}
    printed = subprocess.check_output(command, text=True, env=environment)
    assert [float(each) > 75 for each in re.findall(r"([\d.]+)%", printed)] == [True, True]


@pytest.mark.parametrize(
    "spoil",
    [lambda x: np.minimum(x, 130), lambda x: gaussian_filter(x, (0, 3, 3))],
    ids=["overexposed", "blurred"],
)
def test_a_spoiled_photo_does_not_admit_strangers_who_are_spoiled_alike(spoil):
    table = datasets.lfw_table("identity")
    crops = datasets.lfw_crops(
        {name: each[table["fold"] == "0"][:70] for name, each in table.items()}
    )
    faces = spoil(Resize((128, 128)).transform(crops))
    names = [FaceRecognizer().fit([face], ["a"]).identify(faces[10:]) for face in faces[:10]]
    assert np.mean(np.array(names, object) == "a") <= 0.04


def test_one_odd_photo_keeps_the_margin_for_a_shared_camera():
    faces = datasets.att_faces()[0].reshape(40, 10, 112, 92)
    albums = ([*own[:5], gaussian_filter(own[5], 4)] for own in faces[:10])
    names = [FaceRecognizer().fit(each, ["a"] * 6).identify(faces[10:, 0]) for each in albums]
    assert np.mean(np.array(names, object) == "a") <= 0.03
