import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import lbpkit
from lbpkit.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """Four made-up people with three crops each, and their gallery."""
    root, random = tmp_path_factory.mktemp("originals"), np.random.RandomState(0)
    for name in ("ann", "bob", "cy", "dee"):
        (root / "faces" / name).mkdir(parents=True)
        looks = gaussian_filter(random.normal(size=(56, 48)), 2)
        for number in (1, 2, 3):
            pixels = 128 + 40 * looks / looks.std() + random.normal(0, 2, looks.shape)
            picture = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
            picture.save(root / "faces" / name / f"{number}.png")
    assert main(["enroll", str(root / "gallery"), str(root / "faces"), "--cropped"]) == 0
    return root


@pytest.fixture(autouse=True)
def scratch(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. The first argument is split at spaces."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Starts a command in a process of its own, after the Python code ``before``."""
    started = []
    path = os.pathsep.join([str(Path(lbpkit.__file__).parents[1]), *sys.path])

    def start(line, before="", stdout=subprocess.PIPE):
        code = f"{before}\nimport runpy\nrunpy.run_module('lbpkit', run_name='__main__')"
        process = subprocess.Popen(
            [sys.executable, "-c", code, *line.split()],
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": path},
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def full_disk():
    """No file grows past 2,000 bytes during ``with full_disk():``."""
    resource = pytest.importorskip("resource")

    @contextmanager
    def limit():
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limit


@pytest.fixture
def portrait():
    """A color photo with one face, saved as ``portrait.png``; ``pair.png`` has it twice."""
    picture = Image.fromarray(pytest.importorskip("skimage.data").astronaut()[:240, 120:330])
    picture.save("portrait.png")
    pair = Image.new("RGB", (420, 240))
    pair.paste(picture)
    pair.paste(picture.resize((168, 192)), (230, 20))
    pair.save("pair.png")
    Image.new("L", (80, 80), 128).save("wall.png")
    return picture
