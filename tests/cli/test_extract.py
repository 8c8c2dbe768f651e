import csv
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from lbpkit import (
    LBP,
    LPQ,
    LTP,
    CompletedLBP,
    ConvertColor,
    Grid,
    Histograms,
    Resize,
    Windows,
    scan_folder,
)
from lbpkit.cli.options import OPERATORS


def saved():
    with np.load("f.npz", allow_pickle=False) as file:
        return dict(file)


@pytest.mark.parametrize(
    ("options", "descriptor"),
    [
        ("", Histograms()),
        ("--radius 2 --grid 4x3 -j 2", Histograms(LBP(8, 2, mapping="u2"), Grid(4, 3))),
        ("--points 4 --mapping none --norm none -j 1", Histograms(LBP(4), norm=None)),
        ("--windows 16 --stride 8", Histograms(regions=Windows(16, 8))),
        ("--operator ltp --threshold 3", Histograms(LTP(threshold=3, mapping="u2"))),
        (
            "--operator completed --radius 1,2 --norm hellinger",
            Histograms([CompletedLBP(8, 1), CompletedLBP(8, 2)], norm="hellinger"),
        ),
    ],
)
def test_it_gives_what_the_library_gives(cli, options, descriptor):
    assert cli(f"extract faces -o f.npz {options}").status == 0
    (paths, labels), file = scan_folder("faces"), saved()
    assert_array_equal(file["features"], descriptor.fit_transform(paths))
    assert_array_equal(file["feature_names"], descriptor.get_feature_names_out())
    assert_array_equal(file["labels"], labels)
    assert_array_equal(file["files"], paths)


@pytest.mark.parametrize("operator", OPERATORS)
def test_each_operator_works_with_its_defaults(cli, operator):
    assert cli(f"extract faces/ann -o f.npz --operator {operator}").status == 0
    file = saved()
    assert file["features"].shape == (3, len(file["feature_names"]))
    assert OPERATORS[operator].lower() in file["feature_names"][0]


def test_csv_holds_the_same_numbers_and_no_formula(cli):
    Path("faces/ann").rename("faces/=1+1")
    assert cli("extract faces -o f.csv").status == cli("extract faces -o f.npz").status == 0
    header, *rows = csv.reader(Path("f.csv").read_text("utf-8").splitlines())
    assert header[:3] == ["file", "label", "region0_lbp0_p8_r1_u2_label0"]
    assert (rows[0][1], saved()["labels"][0]) == ("'=1+1", "=1+1")
    assert_array_equal(np.array([row[2:] for row in rows], np.float32), saved()["features"])


def test_images_outside_subfolders_have_no_label(cli):
    assert cli("extract faces/bob -o f.npz").status == 0
    assert saved()["labels"].tolist() == [""] * 3
    Path("faces/ann/1.png").rename("faces/0.png")
    assert "1 image outside" in cli("extract faces -o f.npz").err
    assert saved()["labels"].tolist()[:4] == ["", "ann", "ann", "bob"]


def test_bad_files_are_named_and_the_rest_keep_their_labels(cli):
    Path("faces/ann/1.png").write_bytes(b"damaged")
    Image.new("L", (3, 3)).save("faces/bob/2.png")
    status, _, err = cli("extract faces -o f.npz --grid 4")
    assert status == 1
    assert all(f"skipped '{Path(name)}'" in err for name in ("faces/ann/1.png", "faces/bob/2.png"))
    file = saved()
    assert file["labels"].tolist() == ["ann"] * 2 + ["bob"] * 2 + ["cy"] * 3 + ["dee"] * 3
    assert_array_equal(file["features"], Histograms(regions=Grid(4, 4)).transform(file["files"]))


def test_windows_over_mixed_sizes_need_resize(cli):
    Image.open("faces/cy/1.png").resize((90, 70)).save("faces/cy/1.png")
    status, _, err = cli("extract faces -o f.npz --windows 16")
    assert (status, "--resize" in err) == (2, True)
    assert cli("extract faces -o f.npz --windows 16 --resize 32x48").status == 0
    images = Resize((32, 48)).transform(saved()["files"])
    assert_array_equal(saved()["features"], Histograms(regions=Windows(16, 16)).transform(images))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_undecodable_names(cli):
    folder = Path("faces/ann").rename(os.fsdecode(b"faces/caf\xe9"))
    assert cli("extract faces -o f.csv").status == cli("extract faces -o f.npz").status == 0
    assert r'"caf\xe9"' in Path("f.csv").read_text("utf-8")
    assert str(folder / "1.png") in saved()["files"]


@pytest.mark.parametrize("name", ["f.npz", "f.csv"])
def test_a_full_disk_leaves_the_old_output(cli, full_disk, name):
    Path(name).write_text("old")
    before = set(Path().iterdir())
    with full_disk():
        status, _, err = cli(f"extract faces -o {name}")
    assert (status, f"'{name}': File too large" in err) == (2, True)
    assert (Path(name).read_text(), set(Path().iterdir())) == ("old", before)


def test_color_gives_each_channel_its_histogram_and_the_settings_are_recorded(cli):
    assert cli("extract faces -o a.npz --color hsv --operator lpq --resize 30x20").status == 0
    assert cli("extract faces -o a.csv --color hsv --operator lpq --resize 30x20").status == 0
    with np.load("a.npz") as saved:
        images = Resize((30, 20)).transform(ConvertColor("hsv").transform(saved["files"]))
        np.testing.assert_array_equal(saved["features"], Histograms(LPQ()).transform(images))
        settings = json.loads(str(saved["settings"]))
    assert settings == json.loads(Path("a.csv.settings.json").read_bytes())
    assert (settings["color"], settings["resize"]) == ("hsv", [30, 20])
    assert "size=7" in settings["operators"][0]
