"""``lbpkit evaluate``: cross-validates the ready-made methods on a folder of classes."""

import hashlib
import re
import time
import warnings
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from ..._core.parallel import progress
from ..._core.types import Array, Shape
from ...files import scan_folder
from ..batch import Batch
from ..methods import Method, ready_made
from ..options import SUBFOLDER
from ..output.console import Status, on_terminal, say
from ..output.figures import draw_confusion, new_figure, save_figure
from ..output.paths import check_output
from ..output.tables import Column, print_rows
from ..photos import some_faces

Folds = list[tuple[Array, Array]]

_COLUMNS = (
    Column("method"),
    Column("accuracy", ".1%"),
    Column("balanced_accuracy", ".1%"),
    Column("seconds", ".2f"),
)


class Example(NamedTuple):
    #: A face, or a file that each method reads anew so that large images do not fill the memory.
    image: Array | Path
    shape: Shape
    digest: bytes


def run(args: Namespace) -> Status:
    paths, names = scan_folder(args.folder)
    files, figure = [Path(path) for path in paths], None
    if args.confusion:
        check_output(args.confusion, files)
        figure = new_figure()
    batch = Batch(args.jobs)
    groups = [_group_of(file, args.folder, args.groups) for file in files]
    samples, labels, groups = _usable(batch, files, names.tolist(), groups, args.detect)
    folds = _folds(labels, groups if args.groups else None, args.folds, args.seed)
    sizes = Counter(labels.tolist())
    say(
        f"{len(labels):,} images in {len(sizes):,} classes, {len(folds)} folds; always naming the "
        f"largest class would score {max(sizes.values()) / len(labels):.1%}"
    )

    methods = ready_made([sample.shape for sample in samples], args.jobs)
    images = [sample.image for sample in samples]
    rows, predictions = [], {}
    for name in args.methods:
        start = time.perf_counter()
        try:
            with progress(on_terminal(), len(folds), name, "fold") as advance:
                predicted = _cross_validate(methods[name], images, labels, folds, advance)
        except (ValueError, MemoryError) as error:
            batch.complain(f"skipped the {name} method: {error}")
            continue
        seconds = round(time.perf_counter() - start, 3)
        balanced = float(balanced_accuracy_score(labels, predicted))
        rows.append((name, float(np.mean(predicted == labels)), balanced, seconds))
        predictions[name] = predicted
    if not rows:
        raise ValueError("no method could be evaluated")
    print_rows(_COLUMNS, rows, args.format)

    if figure is not None:
        name, accuracy, *_ = max(rows, key=lambda row: row[1])
        title = f"{name}: {accuracy:.1%} right"
        draw_confusion(figure, labels, predictions[name], list(sizes), title)
        save_figure(figure, args.confusion)
    return batch.status


def _group_of(file: Path, root: Path, pattern: re.Pattern[str] | None) -> str:
    """Without a pattern, each image is a group of its own."""
    if pattern is None:
        return str(file)
    if match := pattern.search("/".join(file.relative_to(root).parts[1:])):
        return str(match.groups() or match[0])
    if pattern is SUBFOLDER:
        raise ValueError(f"'{file}' lies in no subfolder of its class; give --groups a pattern")
    raise ValueError(f"'{file}' does not match --groups '{pattern.pattern}'")


def _usable(
    batch: Batch, files: list[Path], labels: list[str], groups: list[str], detect: bool
) -> tuple[list[Example], Array, list[str]]:
    """The samples that can be read and fairly tested, their labels and their groups."""

    def inspect(file: Path) -> Example:
        pixels = some_faces(file, not detect, None)[0][0]
        digest = hashlib.sha256(pixels.tobytes()).digest()
        return Example(pixels if detect else file, pixels.shape, digest)

    seen: set[tuple[str, bytes]] = set()
    distinct: dict[int, Example] = {}
    for index, sample in batch.map(inspect, files, "Reading"):
        # A copy in the training fold would give the answer away.
        if (key := (labels[index], sample.digest)) in seen:
            say(f"left out '{files[index]}': it repeats another image of its class")
        else:
            seen.add(key)
            distinct[index] = sample
    sizes = Counter(
        label for label, _ in dict.fromkeys((labels[at], groups[at]) for at in distinct)
    )
    unit = "image" if len(set(groups)) == len(groups) else "group"
    for label in (label for label, size in sizes.items() if size == 1):
        say(f"left out the class '{label}': one {unit} cannot be both learned and tested")
    kept = [at for at in distinct if sizes[labels[at]] > 1]
    if len({labels[at] for at in kept}) < 2:
        raise ValueError(f"evaluating needs at least two classes with two different {unit}s each")
    return [distinct[at] for at in kept], np.array(labels)[kept], [groups[at] for at in kept]


def _folds(labels: Array, groups: list[str] | None, most: int, seed: int) -> Folds:
    units = (
        labels.tolist() if groups is None else [at for at, _ in {*zip(labels, groups, strict=True)}]
    )
    count = min(most, max(Counter(units).values()))
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # A small class is missing from some test folds. No matter: predictions are pooled.
        warnings.filterwarnings("ignore", "The least populated class")
        folds = kind(count, shuffle=True, random_state=seed).split(labels, labels, groups)
        return [(train, test) for train, test in folds if len(test)]


def _cross_validate(
    method: Method, images: list[Any], labels: Array, folds: Folds, advance: Callable[[int], object]
) -> Array:
    """What each image is called by a classifier that was not trained on it."""
    samples, predicted = method.prepare(images), np.empty_like(labels)
    for train, test in folds:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            fitted = clone(method.classifier).fit([samples[at] for at in train], labels[train])
        predicted[test] = fitted.predict([samples[at] for at in test])
        advance(1)
    return predicted
