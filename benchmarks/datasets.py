"""The public data sets and their protocols, found through ``LBPKIT_DATA``."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedShuffleSplit

from lbpkit import Resize, read_image, scan_folder
from lbpkit._core.types import Array

Split = tuple[Array, Array]
TEXTURES = "kth_scale", "merced", "outex", "uiuc", "usptex"
DEFECTS = "tiles", "commutators"


def data_folder(name: str) -> Path:
    folder = Path(os.environ.get("LBPKIT_DATA", ""), name)
    if "LBPKIT_DATA" not in os.environ or not folder.is_dir():
        raise SystemExit(
            f"Set LBPKIT_DATA to a folder that holds {name}/ (see docs/benchmarks.md)."
        )
    return folder


def att_faces() -> tuple[Array, Array]:
    """The 400 images, person by person, and their labels."""
    paths, labels = scan_folder(data_folder("att_faces"))
    return np.array([read_image(path) for path in paths]), labels


def att_splits(training_images: int) -> Iterator[Split]:
    """Ten folds: with 9, image k of each person is tested; with 1, it alone is trained on."""
    for fold in range(10):
        chosen = np.arange(400) % 10 == fold
        train = ~chosen if training_images == 9 else chosen
        yield np.flatnonzero(train), np.flatnonzero(~train)


def table(folder: str, name: str) -> dict[str, Array]:
    """The columns of a CSV file, as text."""
    with (data_folder(folder) / f"{name}.csv").open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return {column: np.array([row[column] for row in rows]) for column in rows[0]}


def lfw_table(name: str) -> dict[str, Array]:
    """``identity``, ``gender`` or ``background``."""
    return table("lfw", name)


def lfw_crops(table: dict[str, Array], *, displaced: bool = False) -> list[Array]:
    """Each row's face box, cut out at its own size."""
    folder = data_folder("lfw") / "images"
    names = "x", "y", "width", "height", "dx", "dy"
    numbers = (table.get(name, np.zeros(len(table["file"]))).astype(int) for name in names)
    crops = []
    for file, x, y, width, height, dx, dy in zip(table["file"], *numbers, strict=True):
        left, top = (max(x + dx, 0), max(y + dy, 0)) if displaced else (x, y)
        crops.append(read_image(folder / file)[top : top + height, left : left + width].copy())
    return crops


def lfw_identity(*, displaced: bool = False) -> tuple[Array, Array, list[Split]]:
    """128×128 faces, their people, and the three (gallery, probes) splits."""
    table = lfw_table("identity")
    faces = np.asarray(Resize((128, 128)).transform(lfw_crops(table, displaced=displaced)))
    probes = [table["fold"] == str(fold) for fold in range(3)]
    return (
        faces,
        table["person"],
        [(np.flatnonzero(~each), np.flatnonzero(each)) for each in probes],
    )


def yale_b() -> tuple[Array, Array, Array, Array]:
    """The crops, their people, which are front-lit, and which the shipped model learned from."""
    columns = table("yale_b", "lighting")
    people = columns["label"]
    for_training = np.isin(people, np.unique(people)[::2])
    crops = np.array(_images("yale_b", columns["file"]))
    return crops, people, columns["split0"] == "train", for_training


def kth_tips() -> tuple[Array, Array, list[Split]]:
    """The sorted paths, their materials, and ten splits with 400 training images."""
    paths, labels = scan_folder(data_folder("kth_tips"))
    order = np.argsort(paths)
    splits = StratifiedShuffleSplit(10, train_size=400, random_state=0).split(paths, labels[order])
    return paths[order], labels[order], list(splits)


def _images(folder: str, files: Array) -> list[Array]:
    root = data_folder(folder).parent
    return [read_image(root / file, color=None) for file in files]


def textures(name: str) -> tuple[list[Array], Array, list[Split]]:
    """One of ``TEXTURES``: its images, their labels, and its splits."""
    columns = table("textures", name)
    splits = [columns[key] == "train" for key in columns if key.startswith("split")]
    return (
        _images("textures", columns["file"]),
        columns["label"],
        [(np.flatnonzero(train), np.flatnonzero(~train)) for train in splits],
    )


def mosaics() -> tuple[list[Array], Array, Array]:
    """The mosaics, and the scribbles and the truth that they share."""
    scribbles, truth = _images("mosaics", ["mosaics/scribbles.png", "mosaics/truth.png"])
    return _images("mosaics", table("mosaics", "mosaics")["file"]), scribbles, truth


def defects(name: str) -> tuple[list[Array], list[Array], Array]:
    """One of ``DEFECTS``: good images to train on, test images, and which of those have flaws."""
    columns = table("defects", name)
    train = columns["split"] == "train"
    good, probes = (_images("defects", columns["file"][rows]) for rows in (train, ~train))
    return good, probes, columns["defective"][~train] == "1"
