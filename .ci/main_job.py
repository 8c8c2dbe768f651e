"""From a folder of images to classes, with nothing but an installed lbpkit."""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from sklearn.datasets import load_sample_image
from sklearn.model_selection import cross_val_score

import lbpkit as lk

assert "site-packages" in lk.__file__, lk.__file__
assert Path(lk.__file__).with_name("py.typed").exists()
assert not len(lk.detect_faces([[0]])), "the wheel has the models, and needs no OpenCV"
assert lk.FaceEmbedder().transform([[[0, 1]]]).any()
with tempfile.TemporaryDirectory() as root:
    for name in ("china", "flower"):
        Path(root, name).mkdir()
        for index in range(10):
            patch = load_sample_image(f"{name}.jpg")[250:400, 30 * index :][:, :200]
            Image.fromarray(patch).save(Path(root, name, f"{index}.png"))
    accuracy = cross_val_score(lk.TextureClassifier(), *lk.scan_folder(root), cv=2).mean()
    command = Path(sys.executable).with_name("lbpkit")
    subprocess.run([command, "train", root, "-o", model := Path(root, "model")], check=True)
    subprocess.run([command, "predict", model, Path(root, "china", "0.png")], check=True)
print(f"accuracy {accuracy:.0%} at level {lk.simd_level()}")
assert accuracy >= 0.9
