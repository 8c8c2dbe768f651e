"""Finding faces, beside OpenCV's Viola-Jones cascade: ``python -m benchmarks.detection``."""

import time
from collections.abc import Callable

import numpy as np
from PIL import Image

import lbpkit as lk
from lbpkit._core.types import Array
from lbpkit.files.opencv import opencv

from . import datasets
from .faces import heading, report, run_parts

DETECTORS = "lbp", "viola-jones"
BOX = "y", "x", "height", "width"


def centers(boxes: Array) -> Array:
    return boxes[:, :2] + boxes[:, 2:] / 2


def hits(boxes: Array, truth: Array) -> Array:
    """Which boxes are the first to find one of the true faces."""
    is_hit, is_free = np.zeros(len(boxes), bool), np.ones(len(truth), bool)
    for at, (box, center) in enumerate(zip(boxes, centers(boxes), strict=True)):
        distances, ratios = np.hypot(*(centers(truth) - center).T), box[3] / truth[:, 3]
        fits = is_free & (distances <= box[3] / 3) & (ratios >= 0.5) & (ratios <= 2.2)
        if fits.any():
            is_hit[at], is_free[np.where(fits, distances, np.inf).argmin()] = True, False
    return is_hit


def scenes_with_faces() -> list[tuple[Array, Array]]:
    table, root = datasets.table("scenes", "faces"), datasets.data_folder("scenes").parent
    listed = table["x"] != ""
    boxes = np.column_stack([table[name][listed] for name in BOX]).astype(float)
    return [
        (lk.read_image(root / file), boxes[table["file"][listed] == file])
        for file in np.unique(table["file"])
    ]


def lfw_photos(fold: int = 0) -> tuple[list[Array], Array]:
    """One photo each of 300 people whom no model was trained on, and its Viola-Jones box."""
    table, folder = datasets.lfw_table("identity"), datasets.data_folder("lfw") / "images"
    chosen = table["fold"] == str(fold)
    boxes = np.column_stack([table[name][chosen] for name in BOX]).astype(float)
    return [lk.read_image(folder / file) for file in table["file"][chosen]], boxes


def turned(photo: Array, box: Array, angle: float) -> tuple[Array, Array]:
    offset = (complex(*centers(box[np.newaxis])[0]) - 125 - 125j) * np.exp(1j * np.radians(angle))
    corner = np.array([offset.real, offset.imag]) + 125 - box[2:] / 2
    picture = Image.fromarray(photo).rotate(angle, Image.Resampling.BICUBIC)
    return np.asarray(picture), np.array([[*corner, *box[2:]]])


def scenes() -> None:
    photos = scenes_with_faces()
    total = sum(len(truth) for _, truth in photos)
    heading(f"{total} faces in {len(photos)} scenes", "found, %", "false")
    for name in DETECTORS:
        found = np.concatenate([hits(lk.detect_faces(x, detector=name), y) for x, y in photos])
        report(name, found.sum() / total, (~found).sum() / 100)
    lenient, rows = lk.face_detector().set_params(threshold=-8), []
    for photo, truth in photos:
        boxes, scores = lenient.detect(photo)
        order = np.argsort(-scores)
        rows += zip(scores[order], hits(boxes[order], truth), strict=True)
    found = np.array([hit for _, hit in sorted(rows, reverse=True)])
    report("lbp, at the threshold for 15", found[np.cumsum(~found) <= 15].sum() / total, 0.15)


def tilts() -> None:
    heading("LFW's photos found, %", *DETECTORS)
    photos, boxes = lfw_photos()
    for angle in 0, 15, 30, 45, 90, 180:
        signs = np.resize([1, -1], len(photos))
        cases = [*map(turned, photos, boxes, signs * angle)]
        shares = (
            np.mean([hits(lk.detect_faces(x, detector=name), y).any() for x, y in cases])
            for name in DETECTORS
        )
        report(f"turned by {angle}°", *shares)


def framing() -> None:
    """A gallery of Viola-Jones crops meets probes from either detector."""
    faces, people, splits = datasets.lfw_identity()
    heading("Named rightly by an old gallery, %", *DETECTORS)
    right: dict[int, list[list[bool]]] = {0: [], 30: [], 90: []}
    pairs = []
    for fold, (gallery, probes) in enumerate(splits):
        model = lk.FaceRecognizer().fit(faces[gallery], people[gallery])
        for photo, box, person in zip(*lfw_photos(fold), people[probes], strict=True):
            for angle, results in right.items():
                picture, truth = turned(photo, box, angle)
                results.append([])
                for name in DETECTORS:
                    crops, boxes = lk.crop_faces(picture, detector=name)
                    found = np.flatnonzero(hits(boxes, truth))
                    results[-1].append(any(model.predict([crops[at]]) == person for at in found))
                    pairs += [(boxes[at], box) for at in found if (name, angle) == ("lbp", 0)]
    for angle, results in right.items():
        report(f"turned by {angle}°", *np.mean(results, axis=0))
    ours, theirs = np.swapaxes(pairs, 0, 1)
    gaps = np.column_stack([centers(ours) - centers(theirs), (ours - theirs)[:, 3]]) / theirs[:, 3:]
    heading("Boxes beside Viola-Jones's, %", "down", "right", "wider")
    report("mean", *gaps.mean(axis=0))
    report("standard deviation", *gaps.std(axis=0))


def resized(image: Array, height: int, width: int) -> Array:
    return lk.Resize((height, width)).transform([image])[0]


def speed() -> None:
    opencv("This benchmark").setNumThreads(1)
    portraits, boxes = lfw_photos()
    empty = sorted((datasets.data_folder("scenes") / "no_faces").iterdir())[7::16]
    group = resized(lk.read_image(empty[0]), 3000, 4000)
    truth = np.empty((10, 4))
    for at, (photo, box) in enumerate(zip(portraits[:10], boxes, strict=False)):
        side = round(250 * 100 / box[3])
        group[1400 : 1400 + side, 390 * at + 50 :][:, :side] = resized(photo, side, side)
        truth[at] = box * side / 250 + (1400, 390 * at + 50, 0, 0)
    sets = {
        "640×480, one large face": [resized(x[31:219], 480, 640) for x in portraits[:20]],
        "640×480, scenes": [resized(x, 480, 640) for x, y in scenes_with_faces()[::3] if len(y)],
        "640×480, no face": [resized(lk.read_image(path), 480, 640) for path in empty],
        "4000×3000, ten faces of 100": [group],
    }

    def milliseconds(detect: Callable[[Array], object], frames: list[Array]) -> float:
        start = time.perf_counter()
        for frame in frames:
            detect(frame)
        return 1e3 * (time.perf_counter() - start) / len(frames)

    searches = [lambda x, name=name: lk.detect_faces(x, detector=name) for name in DETECTORS]
    for title, frames in sets.items():
        rounds = [[milliseconds(search, frames) for search in searches] for _ in range(4)]
        ours, theirs = np.min(rounds, axis=0)
        print(f"{title:30}{ours:6.1f} ms, Viola-Jones {theirs:5.1f} ms, {theirs / ours:4.1f}×")
    print("Of those ten, they find", *(hits(search(group), truth).sum() for search in searches))


if __name__ == "__main__":
    run_parts(__doc__, scenes, tilts, framing, speed)
