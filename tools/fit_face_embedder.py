"""Fits the face model that ships with lbpkit: ``python -m tools.fit_face_embedder``.

It needs ``LBPKIT_DATA``, as docs/benchmarks.md describes it, and takes a few minutes.
"""

from pathlib import Path

import numpy as np

import lbpkit as lk
from benchmarks import datasets
from lbpkit._core.types import Array

MODEL = Path(lk.__file__).parent / "models/faces/embedder.lbpkit"
#: LFW's photos are aligned. This part of them is the mean face box with half a box around it.
SCENE = np.s_[6:246, 6:246]
#: Yale's crops are aligned too, and lie here in such a scene: top, left, height, width.
YALE_BOX = 86, 82, 90, 76


def as_scene(crop: Array) -> Array:
    top, left, height, width = YALE_BOX
    small = lk.Resize((height, width)).transform([crop])[0]
    return np.pad(small, [(top, 240 - top - height), (left, 240 - left - width)], "reflect")


def main() -> None:
    table = datasets.lfw_table("background")
    lit, lit_people, _, for_training = datasets.yale_b()
    lit, lit_people = lit[for_training], lit_people[for_training]

    folder = datasets.data_folder("lfw") / "images"
    scenes = [lk.read_image(folder / file)[SCENE] for file in table["file"]]
    scenes += map(as_scene, lit)
    scenes += [scene[:, ::-1] for scene in scenes]
    # The embedder shows its aligner square roots.
    roots = [np.sqrt(scene, dtype=np.float32) for scene in scenes]
    aligner = lk.PoseAligner(margin=0.5, n_examples=60_000, n_jobs=-1, verbose=1).fit(roots)
    aligner.set_params(n_jobs=None, verbose=0)

    crops, people = [*datasets.lfw_crops(table), *lit], [*table["person"], *lit_people]
    embedder = lk.FaceEmbedder(n_jobs=-1, verbose=1).fit(crops, people, aligner)
    lk.save(embedder.set_params(n_jobs=None, verbose=0), MODEL)
    print(f"{MODEL.name}: {MODEL.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
