"""``lbpkit predict``: a model's answers for some images."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from ... import DefectDetector, FaceRecognizer, TextureSegmenter, load
from ..._core.types import Array
from ..batch import Batch
from ..output.captions import with_flaws, with_label, with_regions
from ..output.console import Status, explain
from ..output.copies import Copies
from ..output.tables import Column, Row, print_rows

_BOX = [Column(name, "d") for name in ("top", "left", "height", "width")]


class Answer(NamedTuple):
    #: Without the file's name.
    rows: list[Row]
    draw: Callable[[], Image.Image]
    labels: Array | None = None


def run(args: Namespace) -> Status:
    model = _model(args)
    columns, answer = _form(model)
    batch = Batch(args.jobs)
    files, copies, label_files = batch.photos_in(args.sources), None, None
    if args.draw and files:
        copies = Copies(args.draw, files, args.sources, args.model, "-predicted")
        files = copies.originals
    if args.labels and files:
        label_files = Copies(
            args.labels, files, args.sources, args.model, "_segmented", lossless=True
        )
        files = label_files.originals

    def examine(file: Path) -> list[Row]:
        found = answer(model, file)
        try:
            if copies:
                copies.save(file, found.draw())
            if label_files and found.labels is not None:
                label_files.save(file, Image.fromarray(found.labels))
        except OSError as error:  # the answer is still worth having
            batch.complain(f"no picture of '{file}': {explain(error)}")
        return [(str(file), *row) for row in found.rows]

    def rows() -> Iterator[Row]:
        for _, own in batch.map(examine, files, "Predicting"):
            yield from own

    print_rows([Column("file"), *columns], rows(), args.format)
    return batch.status


def _model(args: Namespace) -> Any:
    if not args.model.is_file():
        cause = "is no model file" if args.model.exists() else "does not exist"
        raise OSError(f"'{args.model}' {cause}; `lbpkit train` makes a model, which comes first")
    model = load(args.model)
    if isinstance(model, FaceRecognizer):
        raise ValueError(f"'{args.model}' is a gallery of faces; use `lbpkit identify`")
    first, last = (model[0], model[-1]) if hasattr(model, "steps") else (model, model)
    known = is_classifier(last) or isinstance(model, DefectDetector | TextureSegmenter)
    if not (known and hasattr(first, "accepts")):
        raise ValueError(f"the {type(model).__name__} in '{args.model}' does not label images")
    try:
        check_is_fitted(last)
    except NotFittedError:
        raise ValueError(f"the model in '{args.model}' has not been trained") from None
    if args.false_alarm_rate is not None:
        if not isinstance(model, DefectDetector):
            raise ValueError("--false-alarm-rate needs a model from `train --defects`")
        model.set_params(false_alarm_rate=args.false_alarm_rate).check_parameters()
    if args.labels and not (isinstance(model, TextureSegmenter) and model.classes_.itemsize <= 2):
        raise ValueError(
            "--labels needs a model from `train --scribbles`, with labels below 65,536"
        )
    return model.set_params(**{name: 0 for name in model.get_params() if name.endswith("verbose")})


def _form(model: Any) -> tuple[list[Column], Callable[[Any, Path], Answer]]:
    if isinstance(model, DefectDetector):
        return [Column("verdict"), Column("score", ".2f"), Column("flaws", "d"), *_BOX], _inspect
    if isinstance(model, TextureSegmenter):
        return [Column("label", "d"), Column("pixels", "d"), Column("share", ".1%")], _segment
    return [Column("label"), Column("probability", ".3f")], _classify


def _classify(model: Any, file: Path) -> Answer:
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba([file])[0]
        label, share = model.classes_[shares.argmax()].item(), round(float(shares.max()), 4)
    else:
        label, share = model.predict([file])[0].item(), None
    text = str(label) if share is None else f"{label} {share:.0%}"
    return Answer([(label, share)], partial(with_label, file, text))


def _inspect(model: DefectDetector, file: Path) -> Answer:
    score = float(model.decision_function([file])[0])
    boxes = model.locate(file) if score < 0 else np.empty((0, 4), int)
    worst = boxes[0].tolist() if len(boxes) else [None] * 4
    row = "flawed" if score < 0 else "good", round(score, 4), len(boxes), *worst
    return Answer([row], partial(with_flaws, file, boxes))


def _segment(model: TextureSegmenter, file: Path) -> Answer:
    labels, classes = model.predict([file])[0], model.classes_.tolist()
    counts = [int(np.count_nonzero(labels == each)) for each in classes]
    rows: list[Row] = [
        (label, count, round(count / max(sum(counts), 1), 6))
        for label, count in zip(classes, counts, strict=True)
    ]
    return Answer(rows, partial(with_regions, file, labels, classes), labels)
