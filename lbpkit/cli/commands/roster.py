"""``lbpkit list``: the people in a gallery, or their photos."""

import math
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ... import FaceRecognizer
from ...files.writing import replacing
from ..galleries import load, summary
from ..output.console import Status, say
from ..output.tables import Column, Row, print_rows


def run(args: Namespace) -> Status:
    recognizer = load(args.gallery)
    if args.photos or args.draw:
        columns = Column("name"), Column("photo"), Column("likeness", ".3f")
        print_rows(columns, _photos(recognizer, args.draw), args.format)
    else:
        counts = recognizer.photo_counts_.items()
        print_rows((Column("name"), Column("photos", "d")), counts, args.format)
    if not args.format:
        say(summary(args.gallery, recognizer))
    return Status.DONE


def _photos(recognizer: FaceRecognizer, folder: Path | None) -> Iterator[Row]:
    if folder:
        folder.mkdir(exist_ok=True)
    for label in recognizer.photo_counts_:
        for name, (picture, likeness) in recognizer.photos(label).items():
            if folder:
                with replacing(folder / f"{name}.png", private=True, sweep=False) as file:
                    Image.fromarray(picture).save(file, "PNG")
            yield label, name, None if math.isnan(likeness) else round(likeness, 4)
