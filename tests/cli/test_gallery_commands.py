import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from lbpkit import FaceRecognizer, scan_folder
from lbpkit.cli.galleries import editing

PEOPLE = {"ann": 3, "bob": 3, "cy": 3, "dee": 3}
ENROLL = "enroll gallery faces/ann/1.png --cropped --name"

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def enrolled():
    return FaceRecognizer.load("gallery").photo_counts_


def test_list(cli):
    assert cli("list gallery --json").json == [{"name": k, "photos": v} for k, v in PEOPLE.items()]
    _, out, err = cli("list gallery")
    assert out.splitlines()[:2] == ["name  photos", "ann        3"]
    assert "12 photos of 4 people" in err


def test_the_same_photo_twice_adds_nothing(cli):
    before = Path("gallery").read_bytes()
    shutil.copy("faces/ann/1.png", "faces/ann/copy.png")
    status, _, err = cli("enroll gallery faces --cropped")
    assert (status, "Enrolled 0 photos (13 already there)" in err) == (0, True)
    assert Path("gallery").read_bytes() == before


def test_enroll_goes_on_past_photos_that_it_cannot_use(cli, portrait):
    Path("bad.jpg").write_bytes(b"\xff\xd8\xff")
    status, _, err = cli("enroll gallery bad.jpg wall.png pair.png portrait.png --name Eileen")
    assert status == 1
    assert "skipped 'bad.jpg'" in err
    assert "skipped 'wall.png': no face" in err
    assert "skipped 'pair.png': it shows 2 faces" in err
    assert enrolled() == PEOPLE | {"Eileen": 1}


def test_one_name_is_not_given_to_a_folder_of_people(cli):
    status, _, err = cli("enroll gallery faces --cropped --name eve")
    assert (status, "'ann' and 'bob', which may be different people" in err) == (2, True)
    assert cli("enroll gallery faces/ann faces/bob --cropped --name eve").status == 0
    assert enrolled() == PEOPLE | {"eve": 6}


@pytest.mark.parametrize("naming", ["--name eve", ""])
def test_nor_to_one_that_lies_deeper(cli, naming):
    shutil.copytree("faces", "outer/inner")
    status, _, err = cli(f"enroll gallery outer --cropped {naming}")
    assert (status, "'ann' and 'bob', which may be different people" in err) == (2, True)


def test_a_photo_under_a_second_name_is_reported_and_can_be_removed(cli):
    assert "warning: These names look like one person" in cli(ENROLL, "bob").err
    rows = [row for row in cli("list gallery --draw out --json").json if row["name"] == "bob"]
    assert rows[0]["likeness"] < rows[1]["likeness"]
    assert Path("out", f"{rows[0]['photo']}.png").exists()
    assert cli("forget gallery bob --photo nothing").status == 2
    assert "Forgot 1 photo of 'bob'" in cli("forget gallery bob --photo", rows[0]["photo"]).err
    assert enrolled() == PEOPLE


def test_a_whole_photo_that_is_called_cropped_gets_a_warning(cli, portrait):
    assert "more than a face" in cli("compare portrait.png faces/ann/1.png --cropped").err
    assert not cli("compare faces/ann/2.png faces/ann/1.png --cropped").err


def test_compare(cli, portrait):
    portrait.rotate(8).resize((150, 170)).save("other.jpg")
    assert cli("compare portrait.png other.jpg --json").json[0]["verdict"] == "same"
    assert "different" in cli("compare portrait.png faces/ann/1.png --cropped").out
    assert "'pair.png': it shows 2 faces" in cli("compare portrait.png pair.png").err
    assert "'wall.png': no face" in cli("compare wall.png portrait.png").err


def test_largest_takes_the_largest_face(cli, portrait):
    assert cli("enroll gallery pair.png --largest --name Eileen").status == 0
    large, small = cli("identify gallery pair.png --json").json
    assert large["score"] > small["score"]


def test_no_gallery_is_made_from_nothing(cli, portrait):
    assert cli("enroll new wall.png --name Eileen").status == 2
    assert not Path("new").exists()


def test_forget(cli):
    assert cli("forget gallery ann cy ann").status == 0
    assert enrolled() == {"bob": 3, "dee": 3}
    assert cli("forget gallery bob dee").status == 0
    assert cli("list gallery --json").json == []
    assert "nobody is enrolled" in cli("identify gallery faces").err
    assert cli(ENROLL, "eve").status == 0
    assert enrolled() == {"eve": 1}


@pytest.mark.parametrize(
    ("name", "typed"), [("Kra\u0301l", "Král"), ("caf\udce9\n1", r"caf\xe9\n1"), ("=1", "=1")]
)
def test_a_name_is_forgotten_as_it_is_listed(cli, name, typed):
    assert cli(ENROLL, name).status == 0
    assert typed in cli("list gallery").out
    assert cli("forget gallery", typed).status == 0
    assert enrolled() == PEOPLE


def test_a_gallery_with_numbers_for_names(cli):
    FaceRecognizer().fit(scan_folder("faces")[0][::6], [7, 8]).save("gallery")
    assert cli("identify gallery faces/ann/1.png --cropped --json").json[0]["name"] == 7
    assert cli("forget gallery 7").status == 0
    assert enrolled() == {8: 1}


def test_a_full_disk_leaves_the_old_gallery(cli, full_disk):
    before = set(Path().iterdir())
    with full_disk():
        status, _, err = cli(ENROLL, "eve")
    assert (status, "'gallery': File too large" in err) == (2, True)
    assert (enrolled(), set(Path().iterdir())) == (PEOPLE, before)


@posix
def test_a_kill_leaves_the_old_gallery_and_no_lock(cli, spawn):
    before = set(Path().iterdir())
    process = spawn(f"{ENROLL} eve", "import os; os.fsync = lambda _: os.kill(os.getpid(), 9)")
    assert process.wait() == -signal.SIGKILL
    assert enrolled() == PEOPLE
    assert set(Path().iterdir()) > before
    assert cli("forget gallery ann").status == 0
    assert set(Path().iterdir()) == before  # the draft held Ann's faces too


def test_ctrl_c_leaves_the_old_gallery(cli, monkeypatch):
    before = set(Path().iterdir())
    monkeypatch.setattr(os, "fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
    assert cli("forget gallery ann") == (130, "", "interrupted\n")
    assert (enrolled(), set(Path().iterdir())) == (PEOPLE, before)


def test_changes_at_the_same_time_all_count(spawn):
    with editing(Path("gallery"), 1) as recognizer:
        processes = [spawn(f"{ENROLL} eve"), spawn(f"{ENROLL} fay")]
        for process in processes:
            assert "waiting" in process.stderr.readline()
        recognizer.forget("dee").save("gallery")
    assert [process.wait() for process in processes] == [0, 0]
    assert enrolled() == {"ann": 3, "bob": 3, "cy": 3, "eve": 1, "fay": 1}


def test_a_doubtful_box_is_never_enrolled(cli, portrait, monkeypatch):
    monkeypatch.setattr("lbpkit.cli.photos.CERTAIN", 99)
    before = Path("gallery").read_bytes()
    outcome = cli("enroll gallery pair.png --name Eileen --largest")
    assert (outcome.status, "may be no face" in outcome.err) == (2, True)
    assert Path("gallery").read_bytes() == before
