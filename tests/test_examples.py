import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
SCRIPTS = sorted(path.name for path in (ROOT / "examples").glob("*.py"))
NEEDS_DATA = {"gender.py"}  # run by faces/test_face_accuracy.py

#: What a script must print, beyond running.
EXPECTED = {
    "attendance.py": r"0: absent.*1: present.*2: absent.*3: absent.*4: present.*5: absent",
    "color_lbp.py": r"gray +[5-9]\d\.\d%.*ycbcr +[7-9]\d\.\d%",
    "defect_map.py": r"^(A flaw around row [67]\d, column (1[23]|3[67])\d\n){2}$",
    "demo.py": r"accuracy: +(100|9\d)\.",
    "scribbles.py": r"(9[5-9]% of the pixels are right\n){2}",
    "texture_classes.py": r"1[78] of 18",
    "grid_search.py": r"kept apart: [89]\d\.\d%",
    "find_coins.py": r"\b([89]|1[0-3]) boxes for 12 coins",
    "group_photos.py": r"6 people, with \[5, 5, 4, 4, 3, 2\]",
    "keypoints.py": r"^astronaut",
    "nuclei.py": r"\d{2,} nuclei",
    "scan_map.py": r"9\d% of the pixels",
    "volume.py": r"9\d% of the voxels",
    "texture_masks.py": r"(The (\w+) piece is taken for \2\n){3}",
    "votes.py": r"Astronaut, moved: [7-9]\d%.*Cat, moved: [12]?\d%",
}


def run(script, folder, *arguments):
    result = subprocess.run(
        [sys.executable, ROOT / "examples" / script, *arguments],
        cwd=folder,
        env={**os.environ, "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("script", [name for name in SCRIPTS if name not in NEEDS_DATA])
def test_an_example_ends_in_a_picture_or_a_result(script, tmp_path):
    printed = run(script, tmp_path)
    pictures = list(tmp_path.glob("*.png"))
    assert printed or pictures
    if script in EXPECTED:
        assert re.search(EXPECTED[script], printed, re.DOTALL), printed
    for picture in pictures:
        with Image.open(picture) as image:
            assert np.std(image.convert("L")) > 20
        assert (ROOT / "docs" / "images" / picture.name).stat().st_size < 150_000


def test_the_manual_lists_every_example():
    page = (ROOT / "docs" / "examples.md").read_text(encoding="utf-8")
    assert [name for name in SCRIPTS if f"`{name}`" not in page] == []
