"""Runs the Python blocks and the `lbpkit` commands of each page, in order."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import label
from skimage import data
from surfaces import pieces, scratched

import lbpkit
from lbpkit.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The files that the pages speak of."""
    root = tmp_path_factory.mktemp("samples")

    def save(pixels, *parts):
        root.joinpath(*parts).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root.joinpath(*parts))

    random = np.random.default_rng(0)
    for person, face in enumerate(data.lfw_subset()[:10], 1):
        large = np.asarray(
            Image.fromarray(np.uint8(face * 230)).resize((98, 118), Image.Resampling.BICUBIC)
        )
        for index in range(6):
            crop = large[index : index + 112, 5 - index : 97 - index]
            save(
                crop + random.integers(0, 4, crop.shape, np.uint8),
                "faces",
                f"s{person}",
                f"{index + 1}.png",
            )
    for name in ("brick", "grass", "gravel"):
        for index in range(8):
            save(
                getattr(data, name)()[64 * index :][:64, 50:114],
                "textures",
                name,
                f"{index + 1}.png",
            )
    save(scan := np.hstack([data.brick()[:, :256], data.grass()[:, 256:]]), "scan.png")
    save(scan, "scans", "1.png")
    save(np.uint8(np.eye(512) * np.repeat([1, 0, 2], [200, 112, 200])), "strokes", "1.png")
    for index, piece in enumerate(pieces(data.grass(), 96)):
        save(piece, "good_parts", f"{index + 1}.png")
    save(scratched(piece), "part.png")
    save(data.coins(), "cells", "well1.tif")
    save(np.uint16(label(data.coins() > 120)[0]), "masks", "well1.tif")
    tifffile.imwrite(root / "stack.tif", [lbpkit.read_image(at) for at in root.glob("faces/s1/*")])
    save(data.astronaut()[:256, 100:356], "portrait.png")
    return root


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, samples, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(shutil.copytree(samples, tmp_path / "work"))
    namespace = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for line in re.findall(r"^lbpkit (.*)", code, re.MULTILINE) if language == "sh" else ():
            assert main(shlex.split(line, comments=True)) == 0, line


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert set(re.findall(r"auto\w+:: lbpkit\.(\w+)$", reference, re.MULTILINE)) >= set(
        lbpkit.__all__
    )
