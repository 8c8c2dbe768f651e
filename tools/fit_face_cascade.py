"""Fits the face detector that ships with lbpkit: ``python -m tools.fit_face_cascade``.

It needs ``LBPKIT_DATA``, as docs/benchmarks.md describes it, and takes a few minutes.
"""

import math
from pathlib import Path

import numpy as np

import lbpkit as lk
from benchmarks import datasets
from lbpkit._core.types import Array
from lbpkit.detection.training import HELD_OUT
from lbpkit.filters.warping import pose_of, warp

MODEL = Path(lk.__file__).parent / "detection/faces.lbpkit"
#: Caltech's crops show this much around a face's box.
MARGIN = 0.125
#: Of LFW's photos: the collar, and halves of the face, which must not pass for whole ones.
PARTS = np.s_[150:], np.s_[75:175, 75:125], np.s_[125:, 60:190], np.s_[:125, 85:165]


def framed(crops: list[Array], side: int, zoom: float) -> list[Array]:
    """Each face upright, in the mean Viola-Jones box with the margin around it.

    The crops are about ``zoom`` boxes wide. Where the aligner strays, the median pose is used.
    """
    closer = pose_of(growth=-math.log(zoom))
    inner = [warp(np.sqrt(crop, dtype=np.float32), closer, (96, 96)) for crop in crops]
    poses = lk.FaceEmbedder().aligner.set_params(n_jobs=-1).poses(inner)
    usual = np.median(poses, axis=0)
    poses[np.abs(poses - usual).max(axis=(1, 2)) > 0.3] = usual
    wider = pose_of(growth=math.log(1 + 2 * MARGIN))
    faces = []
    for crop, pose in zip(crops, poses, strict=True):
        (a, b, down), (c, d, right), _ = pose  # a face keeps its own proportions
        similar = pose_of(down, right, math.log(a * d - b * c) / 2, 0, math.atan2(c - b, a + d))
        large = np.pad(lk.Resize((2 * side, 2 * side)).transform([crop])[0], side, "reflect")
        pose = pose_of(growth=-math.log(2)) @ closer @ similar @ wider
        faces.append(warp(large, pose, (2 * side, 2 * side)))
    return list(lk.Resize((side, side)).transform(faces))


def photos_of_lfw() -> list[Array]:
    folder = datasets.data_folder("lfw") / "images"
    return [lk.read_image(folder / file) for file in datasets.lfw_table("background")["file"]]


def faces() -> list[Array]:
    web = np.load(datasets.data_folder("scenes") / "face_crops.npz")["crops"]
    news = [photo[36:216, 36:216] for photo in photos_of_lfw()]
    return framed(list(web), 36, 1.25) + framed(news, 80, 1.5)


def backgrounds() -> list[Array]:
    """Scenes and textures, and from photos of people all that is no upright face."""
    paths = sorted((datasets.data_folder("scenes") / "no_faces").iterdir())
    # So each scene is held out in all of its views or in none.
    scenes = [lk.read_image(path) for path in paths[: len(paths) // HELD_OUT * HELD_OUT]]
    images = [np.rot90(scene, turns) for turns in range(4) for scene in scenes]
    images += [image[:, ::-1] for image in images]
    for name, step in ("merced", 2), ("uiuc", 2), ("usptex", 2), ("kth_scale", 4):
        files = datasets.table("textures", name)["file"][::step]
        images += [lk.read_image(datasets.data_folder("textures").parent / file) for file in files]
    parts = []
    for at, photo in enumerate(photos_of_lfw()):
        images.append(np.rot90(photo, 1 + at % 3))
        parts.append(photo[PARTS[at // HELD_OUT % len(PARTS)]])
    return images + parts


def main() -> None:
    crops = faces()
    crops += [crop[:, ::-1] for crop in crops]
    detector = lk.CascadeDetector(max_angle=45, margin=MARGIN, n_examples=200_000, sideways=True)
    detector.set_params(n_jobs=-1, verbose=1).fit(crops, backgrounds())
    lk.save(detector.set_params(n_jobs=None, verbose=0), MODEL)
    print(f"{MODEL.name}: {MODEL.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
