import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.model_selection import train_test_split

from lbpkit.files import find_images, read_image, scan_folder

links = pytest.mark.skipif(os.name == "nt", reason="symbolic links need privileges")


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (3, 2)).save(root / name, "PNG")


def listed(root):
    paths, _ = scan_folder(root)
    assert [str(path) for path in find_images(root)] == list(paths)
    return [Path(path).relative_to(root).as_posix() for path in paths]


def test_natural_order_nesting_and_case(tmp_path):
    names = ["a b/x.JPG", "s2/2.png", "s2/10.PNG", "s2/day 1/deep/1.tif", "S3/1.png", "s10/1.png"]
    make(tmp_path, *names)
    assert listed(tmp_path) == names
    assert list(scan_folder(tmp_path)[1]) == ["a b", "s2", "s2", "s2", "S3", "s10"]


def test_results_can_be_split(tmp_path, monkeypatch):
    make(tmp_path, "1/a.png", "1/b.png", "2/a.png", "2/b.png")
    monkeypatch.chdir(tmp_path)
    paths, labels = scan_folder(".")
    train, _, names, _ = train_test_split(
        paths, labels, test_size=2, stratify=labels, random_state=0
    )
    assert [Path(path).parent.name for path in train] == list(names)
    assert read_image(train[0]).shape == (2, 3)
    assert labels.dtype.kind == "U"


def test_junk_is_passed_over(tmp_path):
    make(tmp_path, "a/1.png", "a/._1.png", "__MACOSX/a/1.png", "a/@eaDir/1.png", "a/1.png.bak")
    make(tmp_path, ".git/1.png", "a/.ipynb_checkpoints/1.png", "a/1.png~")
    (tmp_path / "empty").mkdir()
    for folder in tmp_path, tmp_path / "a":
        for name in ".DS_Store", "Thumbs.db", "README", "README.md", "desktop.ini", "paper.pdf":
            (folder / name).write_text("BMW photos")
    with pytest.warns(UserWarning, match="empty' holds no images"):
        assert listed(tmp_path) == ["a/1.png"]


def test_what_was_set_aside_or_made_from_a_picture_is_passed_over(tmp_path):
    make(tmp_path, "a/1.png", "a/2.png.bad", "a/1.tif.ovr", "a/3.JPG.part")
    for name in "a/1.npy", "a/1.png.npy", "features.npy":
        np.save(tmp_path / name, np.eye(3))
    np.save(tmp_path / "a/vector.npy", np.ones(3))
    np.save(tmp_path / "a/1_seg.npy", {"masks": None})
    assert list(scan_folder(tmp_path)[0]) == [str(tmp_path / "a/1.png")]


def test_arrays_and_scans_make_classes(tmp_path):
    make(tmp_path, "a/1.png", "c/1.nii.gz", "d/IM0001")
    (tmp_path / "b").mkdir()
    np.save(tmp_path / "b/1.npy", np.eye(3))
    (tmp_path / "d/IM0001").write_bytes(bytes(128) + b"DICM")
    assert list(scan_folder(tmp_path)[1]) == [*"abcd"]


def test_a_class_of_unknown_files_is_an_error(tmp_path):
    make(tmp_path, "a/1.png", "b/deep/1.czi")
    (tmp_path / "b/deep/1.czi").write_bytes(b"ZISRAWFILE")
    with pytest.raises(ValueError, match=r"b' holds no images.*1\.czi"):
        scan_folder(tmp_path)


def test_composed_and_decomposed_names_are_one_class(tmp_path):
    make(tmp_path, "Jos\u00e9/1.png", "Jose\u0301/2.png")
    paths, labels = scan_folder(tmp_path)
    assert list(labels) == ["Jos\u00e9"] * 2
    assert all(Path(path).exists() for path in paths)


@pytest.mark.parametrize("name", ["1.HEIC", "1.dng", "1.jxl", "1.jpg", ".1.jpg.icloud"])
def test_undecodable_photos_are_listed(tmp_path, name):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / name).write_bytes(b"undecodable")
    (path,), _ = scan_folder(tmp_path)
    with pytest.raises(OSError, match=name):
        read_image(path)


def test_images_without_a_known_suffix(tmp_path):
    names = ["a/scan", "a/subject01.happy", "b.png/1.png"]
    make(tmp_path, *names)
    assert listed(tmp_path) == names


def test_images_without_a_class(tmp_path):
    make(tmp_path, "a/1.png", "stray.png")
    with pytest.raises(ValueError, match=r"stray\.png.*no class"):
        scan_folder(tmp_path)
    assert find_images(tmp_path) == [tmp_path / "a/1.png", tmp_path / "stray.png"]


def test_no_images(tmp_path):
    (tmp_path / "a").mkdir()
    with pytest.raises(ValueError, match="no images"):
        scan_folder(tmp_path)
    assert find_images(tmp_path) == []


@pytest.mark.parametrize("scan", [scan_folder, find_images])
def test_bad_roots(tmp_path, scan):
    make(tmp_path, "1.png")
    with pytest.raises(FileNotFoundError, match="gone"):
        scan(tmp_path / "gone")
    with pytest.raises(NotADirectoryError, match=r"1\.png"):
        scan(tmp_path / "1.png")
    with pytest.raises(ValueError, match="root is empty"):
        scan("")
    with pytest.raises(TypeError, match="root must be"):
        scan(None)


@links
def test_links_are_followed_and_loops_end(tmp_path):
    make(tmp_path, "set/a/real/1.png", "elsewhere/1.png", "unrelated/1.png")
    root = tmp_path / "set"
    for link, target in {
        "b": "../elsewhere",
        "again": ".",
        "a/alias": "real",
        "a/here": ".",
        "a/top": "..",
        "a/above": "../..",
        "a/itself": "itself",
        "a/real/neighbor": "../../b",
    }.items():
        (root / link).symlink_to(target)
    assert listed(root) == ["a/real/1.png", "b/1.png"]


@links
def test_dangling_links_are_not_lost(tmp_path):
    make(tmp_path, "a/1.png")
    (tmp_path / "a/2.png").symlink_to("gone.png")
    assert listed(tmp_path) == ["a/1.png", "a/2.png"]
    (tmp_path / "bob").symlink_to("unmounted")
    with pytest.raises(FileNotFoundError, match="bob"):
        scan_folder(tmp_path)


@pytest.mark.parametrize("scan", [scan_folder, find_images])
def test_an_unreadable_folder_is_an_error(tmp_path, monkeypatch, scan):
    make(tmp_path, "a/1.png", "locked/1.png")
    scandir = os.scandir

    def guarded(folder):  # File modes would not stop the superuser.
        if Path(folder).name == "locked":
            raise PermissionError(13, "Permission denied", str(folder))
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(PermissionError, match="locked"):
        scan(tmp_path)


def test_att_faces(data_dir):
    paths, labels = scan_folder(data_dir / "att_faces")
    assert list(labels) == list(np.repeat([f"s{i}" for i in range(1, 41)], 10))
    assert {read_image(path).shape for path in paths} == {(112, 92)}
