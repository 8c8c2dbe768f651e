"""``lbpkit identify``: names the faces in photos."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ... import FaceRecognizer
from ..._core.types import Array
from ..batch import Batch
from ..galleries import load
from ..output.captions import UNKNOWN, with_names
from ..output.console import Status, explain
from ..output.copies import Copies
from ..output.tables import Column, Row, print_rows
from ..photos import face_finder

_COLUMNS = (
    Column("file"),
    Column("name", missing=UNKNOWN),
    Column("score", ".3f"),
    *(Column(name, "d") for name in ("top", "left", "height", "width")),
)


def run(args: Namespace) -> Status:
    recognizer = load(args.gallery)
    if not len(recognizer.classes_):
        raise ValueError(f"nobody is enrolled in '{args.gallery}'")
    if args.false_accept_rate is not None:
        recognizer.set_params(false_accept_rate=args.false_accept_rate, threshold=None)
    if args.threshold is not None:
        recognizer.set_params(threshold=args.threshold)
    recognizer.check_parameters()
    batch = Batch(args.jobs)
    photos, copies = batch.photos_in(args.sources), None
    if args.draw and photos:
        copies = Copies(args.draw, photos, args.sources, args.gallery, "-named")
        photos = copies.originals
    faces_in = face_finder(args.cropped, args.min_size)

    def examine(photo: Path) -> list[Row]:
        crops, boxes = faces_in(photo)
        names, scores = _name(recognizer, crops, args.closest)
        if copies:
            try:
                copies.save(photo, with_names(photo, boxes, names))
            except OSError as error:  # the names are still worth having
                batch.complain(f"no copy of '{photo}': {explain(error)}")
        faces = zip(names, scores.tolist(), boxes.tolist(), strict=True)
        return [(str(photo), name, round(score, 4), *box) for name, score, box in faces]

    def rows() -> Iterator[Row]:
        for _, faces in batch.map(examine, photos, "Identifying"):
            yield from faces

    print_rows(_COLUMNS, rows(), args.format)
    return batch.status


def _name(recognizer: FaceRecognizer, crops: list[Array], closest: bool) -> tuple[list[Any], Array]:
    if not closest:
        return recognizer.identify_with_scores(crops)
    labels, distances = recognizer.candidates(crops, 1)
    return labels[:, 0].tolist(), 1 - distances[:, 0]
