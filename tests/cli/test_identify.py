import csv
import sys
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from PIL import Image, ImageCms

from lbpkit import FaceRecognizer, crop_faces, read_image
from lbpkit.cli.output import captions
from lbpkit.cli.output.copies import mirrored


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_every_face_is_reported_as_the_library_sees_it(cli, portrait):
    cli("enroll gallery portrait.png --name Eileen")
    crops, boxes = crop_faces("pair.png")
    names, scores = FaceRecognizer.load("gallery").identify_with_scores(crops)
    rows = cli("identify gallery pair.png --json").json
    assert [row["name"] for row in rows] == ["Eileen", names[1]]
    assert [row["score"] for row in rows] == pytest.approx(scores, abs=1e-4)
    assert [[row[k] for k in ("top", "left", "height", "width")] for row in rows] == boxes.tolist()


def test_a_stranger_has_no_name_unless_the_closest_is_asked_for(cli, portrait):
    line = "identify gallery portrait.png"
    assert "(unknown)" in cli(line).out
    assert next(csv.DictReader(cli(line, "--csv").out.splitlines()))["name"] == ""
    (stranger,), (guess,) = cli(line, "--json").json, cli(line, "--json", "--closest").json
    assert stranger["name"] is None
    assert guess["name"] in ("ann", "bob", "cy", "dee")
    assert guess["score"] == stranger["score"]
    assert cli(line, "--json", "--threshold=-1").json == [guess]


def test_it_goes_on_past_photos_that_it_cannot_use(cli, portrait):
    outcome = cli("identify gallery missing.jpg wall.png portrait.png --json")
    assert (outcome.status, len(outcome.json)) == (1, 1)
    assert "skipped 'missing.jpg'" in outcome.err
    assert "skipped 'wall.png': no face" in outcome.err


def test_the_copy_is_upright_and_in_color(cli, portrait, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    exif, profile = Image.Exif(), ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif[0x0112] = 6
    portrait.rotate(90, expand=True).save("turned.png", exif=exif, icc_profile=profile)
    (face,) = cli("identify gallery turned.png --draw out --json").json
    changed = (read_image("out/turned-named.png", color=True) != np.asarray(portrait)).any(axis=2)
    assert np.argwhere(changed)[0].tolist() == [face["top"], face["left"]]
    assert changed.mean() < 0.1
    with Image.open("out/turned-named.png") as copy:
        assert copy.info["icc_profile"] == profile


@pytest.mark.parametrize("folder", ["out", "faces/out"])
def test_copies_neither_clash_nor_replace_originals(cli, folder):
    before = files_in("faces")
    first = cli(f"identify gallery faces --cropped --draw {folder}")
    assert first.status == 0
    assert cli(f"identify gallery faces --cropped --draw {folder}").out == first.out
    assert files_in("faces").items() >= before.items()
    assert set(files_in(folder)) - set(before) == {n.replace(".", "-named.") for n in before}


def test_a_photo_that_is_named_like_a_copy_is_kept(cli):
    Path("faces/ann/2.png").rename("faces/ann/1-named.png")
    photos = list(Path("faces/ann").iterdir())
    before = files_in("faces")["ann/1-named.png"]
    outcome = cli("identify gallery --cropped --draw faces/ann --json", *photos)
    assert (outcome.status, len(outcome.json), "will not write" in outcome.err) == (1, 3, True)
    assert files_in("faces")["ann/1-named.png"] == before


def test_a_deep_image_is_drawn_in_eight_bits(cli):
    Image.fromarray(read_image("faces/ann/1.png").astype(np.uint16) * 16).save("deep.tif")
    assert cli("identify gallery deep.tif --cropped --draw out").status == 0
    assert 90 < read_image("out/deep.tif-named.png")[4:30, 4:-4].mean() < 170


def drawn(name):
    return captions.with_names(Path("portrait.png"), np.array([[9, 9, 99, 99]]), [name]).tobytes()


def test_accents_are_drawn(portrait):
    if captions._font_for("č", 12)[1] != "č":
        pytest.skip("this system has none of the fonts")
    assert drawn("Lenč") == drawn("Lenc\u030c")
    assert len({drawn("Lenč"), drawn("Lenc"), drawn("Lenć")}) == 3


def test_with_no_system_font_accents_are_dropped(portrait, monkeypatch):
    monkeypatch.setattr(captions, "_FONTS", ())
    assert drawn("Lenč") == drawn("Lenc") != drawn("Lens")


def test_photos_on_two_windows_drives_get_a_folder_each():
    places = [mirrored(PureWindowsPath(each), None) for each in ("C:/a/b", "D:/a", "//nas/all/a")]
    assert [each.as_posix() for each in places] == ["C/a/b", "D/a", "nas_all/a"]
