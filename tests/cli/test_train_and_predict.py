import csv
import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from sklearn.pipeline import make_pipeline
from surfaces import mosaic, patches, scratched, tinted

import lbpkit as lk


def write(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


@pytest.fixture
def textures():
    for folder, chosen in ("textures", [0, 9, 18]), ("new", [41]):
        for number, (image, name) in enumerate(zip(*patches(chosen), strict=True)):
            write(f"{folder}/{name.replace('brick', '=brick')}/{number}.png", tinted(image))


@pytest.fixture
def parts():
    noise = np.random.default_rng(0).normal(0, 30, (21, 96, 96))
    images = (gaussian_filter(noise, (0, 1, 1)) + 140).astype(np.uint8)
    for number, image in enumerate(images[:20]):
        write(f"parts/good/{number}.png", image)
    write("parts/bad/1.png", scratched(images[20]))


def test_a_classifier_goes_from_a_folder_to_a_table(cli, textures):
    Path("textures/grass/broken.png").write_bytes(b"")
    status, _, err = cli("train textures -o model")
    assert (status, "broken.png" in err, "9 images in 3 classes" in err) == (1, True, True)
    outcome = cli("predict model new textures/grass/broken.png --json --draw drawn")
    assert [row["label"] for row in outcome.json] == ["=brick", "grass", "gravel"]
    files = [row["file"] for row in outcome.json]
    shares = lk.load("model").predict_proba(files).max(axis=1)
    assert [row["probability"] for row in outcome.json] == pytest.approx(shares, abs=1e-3)
    assert (outcome.status, len([*Path("drawn").rglob("*-predicted.png")])) == (1, 3)
    assert (
        next(csv.DictReader(io.StringIO(cli("predict model new --csv").out)))["label"] == "'=brick"
    )


def test_flaws_are_boxed(cli, parts):
    assert "name each folder of good parts" in cli("train parts -o model --defects").err
    status, _, err = cli("train parts/good -o model --defects")
    assert (status, "warning: 20 good images can show" in err) == (0, True)
    flawed, good = cli("predict model parts/bad parts/good/1.png --json --draw drawn").json
    assert (flawed["verdict"], good["verdict"], good["top"]) == ("flawed", "good", None)
    assert flawed["top"] <= 41 <= flawed["top"] + flawed["height"]
    drawn = lk.read_image("drawn/bad/1-predicted.png", color=True)[:96].astype(int)
    assert (drawn[..., 0] - drawn[..., 1] > 100).sum() > 100
    assert "flawed" in cli("predict model parts/bad --false-alarm-rate 0.1").out


def test_strokes_on_one_image_label_the_others(cli):
    (image, strokes, _), (other, _, truth) = mosaic(), mosaic(300, 200)
    write("scans/a.png", image), write("scans/b.tif", other), write("strokes/a.png", strokes)
    write("strokes/typo.png", strokes)
    status, _, err = cli("train scans -o model --scribbles strokes")
    assert (status, "typo.png': no image" in err, "1 of 2 images" in err) == (1, True, True)
    rows = cli("predict model scans/b.tif --labels out --draw drawn --json").json
    found = lk.read_image("out/b_segmented.png")
    assert (found == truth).mean() > 0.85
    assert {row["label"]: row["pixels"] for row in rows} == {
        at: (found == at).sum() for at in (3, 7, 200)
    }


def test_a_saved_pipeline_predicts_too(cli, textures):
    model = make_pipeline(lk.Histograms(), lk.NearestNeighborClassifier())
    lk.save(model.fit(*lk.scan_folder("textures")), "model")
    assert "=brick" in cli("predict model new").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train faces -o gallery", "is a gallery"),
        ("train faces -o faces/ann/1.png", "no lbpkit model"),
        ("train faces -o nowhere/model", "no folder"),
        ("train faces/ann -o model", "have no class"),
        ("train faces -o model --cell-size 8", "needs --scribbles"),
        ("train faces/ann -o model --defects --false-alarm-rate 2", "false_alarm_rate"),
        ("train faces/ann -o model --scribbles faces/bob", "hard one"),
        ("predict gallery faces", "lbpkit identify"),
        ("predict faces gallery", "comes first"),
        ("predict faces/ann/1.png faces", "not an lbpkit"),
        ("predict operator faces", "does not label images"),
        ("predict untrained faces", "not been trained"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(cli, line, cause):
    lk.save(lk.LBP(), "operator"), lk.save(lk.TextureClassifier(), "untrained")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    status, _, err = cli(line)
    assert (status, cause in err) == (2, True), err
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before
