import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from saved_models import FOLDER, PROBES, RECIPES, answers, fitted
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import lbpkit as lk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.lbpkit"


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, parts, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def refusal(path):
    with pytest.raises(OSError, match=path.name) as caught:
        lk.load(path)
    return str(caught.value)


def test_every_estimator_has_a_stored_file():
    kinds = [getattr(lk, name) for name in lk.__all__]
    kinds = [each for each in kinds if isinstance(each, type) and issubclass(each, BaseEstimator)]
    names = {each.__name__ for each in kinds if not getattr(each, "__abstractmethods__", ())}
    assert names | {"Pipeline"} == set(RECIPES) == {each.stem for each in FOLDER.glob("*.lbpkit")}


@pytest.mark.parametrize("name", RECIPES)
def test_a_stored_file_gives_its_stored_answers(name):
    model = lk.load(FOLDER / f"{name}.lbpkit")
    with np.load(FOLDER / "answers.npz") as stored:
        found, expected = answers(model), stored[name]
    assert type(model).__name__ == name
    # CPUs round differently, and that can move a label where two values tie.
    assert np.isclose(found, expected, 0.02, 0.02).mean() > 0.99


@pytest.mark.parametrize("name", RECIPES)
def test_a_model_comes_back_as_it_was(name, path):
    model = fitted(name)
    for each in clone(model), model:
        lk.save(each, path)
        saved, loaded = path.read_bytes(), lk.load(path)
        lk.save(loaded, path)
        assert (repr(loaded), path.read_bytes()) == (repr(each), saved)
    assert_array_equal(answers(loaded), answers(model))


def test_a_loaded_gallery_goes_on_learning_and_keeps_its_column_names(path):
    frame = pd.DataFrame(np.eye(3), columns=["a", "b", "c"])
    lk.save(lk.NearestNeighborClassifier().fit(frame[:2], ["x", "y"]).forget("x").forget("y"), path)
    model = lk.load(path).partial_fit(frame, ["p", "q", "r"])
    assert model.predict(frame).tolist() == ["p", "q", "r"]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["c", "b", "a"]])


def test_odd_parameters_survive(path):
    operators = (lk.LBP(np.int64(4), (1, np.float32(2))), lk.LocalContrast(bins=[0, 1, np.inf]))
    model = lk.Histograms(operators, lk.Grid(1, 2), weights=np.array([[1, 2]], ">f4"))
    lk.save(model.set_output(transform="pandas"), path)
    assert lk.load(path).transform(PROBES).equals(model.transform(PROBES))


def test_version_1_opens():
    gallery = Path(__file__).parents[1] / "models/faces/version-1.gallery"
    assert lk.load(gallery).photo_counts_ == {f"person {at}": 2 for at in range(3)}


def test_what_is_not_lbpkits_own_is_refused(path):
    class LBP(lk.LBP):
        pass

    for model in make_pipeline(lk.Histograms(), SVC()), lk.Histograms(LBP()):
        with pytest.raises(TypeError, match=r"is a (SVC|LBP)\. The skops"):
            lk.save(model, path)
    with pytest.raises(TypeError, match="estimator and then a path"):
        lk.save(path, lk.LBP())
    with pytest.raises(ValueError, match="radius"):
        lk.save(lk.LBP(radius=-1), path)
    assert not any(path.parent.iterdir())


def test_only_a_model_or_an_empty_file_is_replaced(path):
    Image.fromarray(PROBES[0]).save(path, "PNG")
    np.savez(other := path.with_suffix(".npz"), a=[1])
    for target in path, other:
        before = target.read_bytes()
        with pytest.raises(FileExistsError, match="no lbpkit model"):
            lk.save(lk.LBP(), target)
        assert target.read_bytes() == before
        assert "not an lbpkit" in refusal(target)
    path.write_bytes(b"")
    lk.save(lk.LBP(), path)
    path.write_bytes(path.read_bytes()[:60])
    lk.save(lk.LTP(), path)
    assert repr(lk.load(path)) == "LTP()"


def test_no_cut_or_changed_byte_changes_an_answer(path):
    data = (FOLDER / "NearestNeighborClassifier.lbpkit").read_bytes()
    expected = answers(lk.load(FOLDER / "NearestNeighborClassifier.lbpkit"))
    refused = 0
    for at in range(0, len(data), 3):
        path.write_bytes(data[:at])
        refusal(path)
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        try:
            assert_allclose(answers(lk.load(path)), expected)  # a date, say
        except OSError:
            refused += 1
    assert refused > len(data) / 6


def test_a_refusal_names_its_cause(path):
    parts = parts_of(FOLDER / "TemplateAligner.lbpkit")
    header, name = parts["lbpkit.json"], "model.state.template_.npy"

    def cause(changes, *compression):
        rewrite(path, parts | changes, *compression)
        return refusal(path)

    def as_npy(array):
        np.save(file := io.BytesIO(), array)
        return file.getvalue()

    assert "newer" in cause({"lbpkit.json": header.replace(b'"version": 2', b'"version": 3')})
    for foreign in b"os.system", b"lbp", b"__builtins__", b"files":
        assert "lacks" in cause({"lbpkit.json": header.replace(b"TemplateAligner", foreign)})
    assert "damaged" in cause({"lbpkit.json": b"[" * 100_000})
    assert "compressed" in cause({}, zipfile.ZIP_DEFLATED)
    assert "claims the shape" in cause({name: parts[name].replace(b"(4, ", b"(4444444444, ")})
    assert "not numbers" in cause({name: as_npy(np.array([None]))})
    assert "out of range" in cause({name: as_npy(np.full((4, 8, 8), np.nan))})


def places_in(value, trail=()):
    yield trail
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:3])):
            yield from places_in(value[key], (*trail, key))


@pytest.mark.parametrize(
    "name",
    [
        "TextureClassifier",
        "TextureSegmenter",
        "DefectDetector",
        "WindowVoteClassifier",
        "Pipeline",
        "CascadeDetector",
    ],
)
def test_a_wrong_header_is_refused_or_harmless(name, path):
    parts = parts_of(FOLDER / f"{name}.lbpkit")
    arrays = [{"array": each} for each in parts][1:]
    wrong, refused = [None, -1, 2**70, 0.5, "a", [], {}, [[1]], *arrays], 0
    trails = [*places_in(json.loads(parts["lbpkit.json"]))][1:]
    for number, (*trail, last) in enumerate(trails):
        holder = header = json.loads(parts["lbpkit.json"])
        for key in trail:
            holder = holder[key]
        holder[last] = wrong[number % len(wrong)]
        rewrite(path, parts | {"lbpkit.json": json.dumps(header)})
        try:
            answers(lk.load(path))
        except (OSError, ValueError):
            refused += 1
    assert refused > len(trails) * 0.7


@pytest.mark.parametrize(
    "gallery", ["saved/FaceRecognizer.lbpkit", "models/faces/version-1.gallery"]
)
def test_no_other_model_replaces_a_gallery(gallery, path):
    path.write_bytes(content := (FOLDER.parent / gallery).read_bytes())
    with pytest.raises(FileExistsError, match="face gallery"):
        lk.save(lk.LBP(), path)
    assert path.read_bytes() == content


def test_a_frozen_step_stays_frozen(path):
    lk.save(make_pipeline(FrozenEstimator(lk.FaceEmbedder()), lk.Whitening()), path)
    assert isinstance(step := lk.load(path)[0], FrozenEstimator)
    assert isinstance(step.estimator, lk.FaceEmbedder)
