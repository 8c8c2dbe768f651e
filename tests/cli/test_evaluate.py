import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from lbpkit.cli.options import METHODS


@pytest.mark.filterwarnings("error")
def test_all_methods_on_small_unequal_classes_of_mixed_sizes(cli):
    Path("faces/ann/1.png").unlink()
    Image.open("faces/bob/1.png").resize((60, 70)).save("faces/bob/1.png")
    outcome = cli("evaluate faces --json")
    assert outcome.status == 0
    assert "11 images in 4 classes, 3 folds" in outcome.err
    accuracies = {row["method"]: row["accuracy"] for row in outcome.json}
    assert tuple(accuracies) == METHODS
    assert accuracies["grid"] == accuracies["windows"] == accuracies["recognizer"] == 1


def test_noise_scores_no_better_than_chance(cli):
    random = np.random.RandomState(0)
    for index in range(40):
        Path(f"noise/{index % 4}").mkdir(parents=True, exist_ok=True)
        pixels = random.randint(256, size=(9, 9), dtype=np.uint8)
        Image.fromarray(pixels).save(f"noise/{index % 4}/{index}.png")
    rows = cli("evaluate noise --json --methods texture,grid,windows").json
    assert [row["accuracy"] < 0.5 for row in rows] == [True] * 3


def test_copies_lone_images_and_damaged_files_are_left_out(cli):
    for name in ("2.png", "3.png"):
        shutil.copy("faces/ann/1.png", f"faces/ann/{name}")
    Path("faces/bob/1.png").write_bytes(b"")
    status, out, err = cli("evaluate faces --methods grid")
    assert (status, "100.0%" in out) == (1, True)
    assert err.count("repeats another image") == 2
    assert "left out the class 'ann'" in err
    assert "8 images in 3 classes" in err


def test_one_class_is_refused(cli):
    shutil.copytree("faces/ann", "one/ann")
    status, _, err = cli("evaluate one")
    assert (status, "at least two classes" in err) == (2, True)


def test_a_method_that_fails_does_not_stop_the_others(cli):
    Image.new("L", (48, 56)).save("faces/ann/1.png")
    outcome = cli("evaluate faces --methods keypoints,grid --json")
    assert (outcome.status, "skipped the keypoints method" in outcome.err) == (1, True)
    assert [row["method"] for row in outcome.json] == ["grid"]


def test_detect_skips_photos_without_a_face(cli, portrait):
    for name, angle in (("a", 0), ("a", 2), ("b", -2), ("b", -4)):
        Path("photos", name).mkdir(parents=True, exist_ok=True)
        portrait.rotate(angle).save(f"photos/{name}/{angle}.png")
    shutil.copy("wall.png", "photos/a")
    status, _, err = cli("evaluate photos --detect --methods grid")
    assert (status, "wall.png': no face" in err, "4 images in 2" in err) == (1, True, True)


def test_groups_keep_near_copies_from_flattering(cli):
    random = np.random.RandomState(0)
    for sample in range(24):
        Path(folder := f"noise/{sample % 4}/roll{sample}").mkdir(parents=True)
        pixels = random.randint(250, size=(24, 24), dtype=np.uint8)
        for shot in range(3):
            Image.fromarray(pixels + np.uint8(shot)).save(f"{folder}/{shot}.png")

    def accuracy(*more):
        return cli("evaluate noise --json --methods grid", *more).json[0]["accuracy"]

    assert accuracy() > 0.9
    assert accuracy("--groups") == accuracy("--groups", "(roll[0-9]+)/") < 0.55
    assert "no subfolder" in cli("evaluate faces --groups").err
    assert "does not match" in cli("evaluate faces --groups roll").err
    assert "one group cannot" in cli("evaluate faces --groups png").err
