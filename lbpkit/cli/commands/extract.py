"""``lbpkit extract``: a folder of images to a file of features."""

import unicodedata
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import config_context

from ... import __version__
from ..._core.sinks import Collector
from ..._core.stacks import Stack
from ..._core.types import Array
from ...descriptors.histograms import Histograms
from ...descriptors.objects import object_table
from ...files import find_images
from ...files.folders import folders_without_images
from ...preprocessing.color import ConvertColor
from ...preprocessing.geometry import resize_stack
from ...regions.fixed import Grid, Windows
from ..batch import Batch
from ..label_images import LabelImages
from ..operators import build_operators
from ..output.console import Status, counted, say
from ..output.features import Key, write_features
from ..output.paths import check_output


def run(args: Namespace) -> Status:
    descriptor = _descriptor(args)
    files = find_images(args.folder)
    if not files:
        raise ValueError(f"'{args.folder}' holds no images")
    batch = Batch(args.jobs)
    for folder, example in folders_without_images(args.folder, files):
        batch.complain(f"skipped '{folder}': it holds no images, only files such as '{example}'")
    (_of_objects if args.objects else _of_images)(args, descriptor, files, batch)
    return batch.status


def _descriptor(args: Namespace) -> Histograms:
    if args.stride and not args.windows:
        raise ValueError("--stride needs --windows")
    if args.channel_axis is not None and not args.objects:
        raise ValueError("--channel-axis needs --objects")
    cells = args.grid or (1, 1)
    regions = Windows(args.windows, args.stride or args.windows) if args.windows else Grid(*cells)
    norm = None if args.norm == "none" else args.norm
    descriptor = Histograms(build_operators(args), regions, norm=norm)
    if args.resize and (args.objects or descriptor.spatial_ndim == 3):
        raise ValueError("--resize takes neither --objects nor an operator for volumes")
    if args.color and (args.channel_axis is not None or descriptor.spatial_ndim == 3):
        raise ValueError("--color takes neither --channel-axis nor an operator for volumes")
    return descriptor


def _source(file: Path, color: str | None) -> Any:
    return file if color is None else ConvertColor(color).transform([file])[0]


def _settings(args: Namespace, descriptor: Histograms) -> dict[str, Any]:
    """What it takes to describe other images in the same way. Defaults are spelled out."""
    with config_context(print_changed_only=False):
        operators = [" ".join(repr(each).split()) for each in descriptor.operators]
    names = "color", "resize", "norm", "grid", "windows", "stride", "channel_axis"
    chosen = {name: getattr(args, name) for name in names} | {"objects": bool(args.objects)}
    return {"lbpkit": __version__, "operators": operators} | chosen


def _of_images(args: Namespace, descriptor: Histograms, files: list[Path], batch: Batch) -> None:
    check_output(args.output, files)

    def read(file: Path) -> Stack:
        stack = Stack.of_image(_source(file, args.color), descriptor.accepts)
        return resize_stack(stack, args.resize) if args.resize else stack

    def describe(file: Path) -> tuple[tuple[int, ...], Array]:
        stack = read(file)
        row = descriptor.transform([stack.masked()[0]])
        return descriptor.get_regions().locate(stack).arrangement, row

    rows = Collector(len(files))
    kept: list[Path] = []
    first: tuple[int, ...] = ()
    for index, (layout, row) in batch.map(describe, files, "Describing"):
        place = rows.reserve(len(kept), row.shape, row.dtype)
        first = first or layout
        if place is None or layout != first:
            raise ValueError(
                f"'{kept[0]}' and '{files[index]}' differ in size, and so in their layout of "
                "windows; add --resize, or use --grid"
            )
        place[...] = row
        kept.append(files[index])

    names = descriptor.fit([read(kept[0]).masked()[0]]).get_feature_names_out().tolist()
    labels = [_class_of(file, args.folder) for file in kept]
    keys = [Key("file", "files", [*map(str, kept)]), Key("label", "labels", labels)]
    write_features(args.output, keys, rows.array[: len(kept)], names, _settings(args, descriptor))
    _report(args.output, "", labels, names)


def _of_objects(args: Namespace, descriptor: Histograms, files: list[Path], batch: Batch) -> None:
    label_images = LabelImages(args.objects, args.folder)
    check_output(args.output, [*files, *label_images.files])
    if not (files := label_images.without_labels(files)):
        raise ValueError(f"'{args.folder}' holds only label images")
    options = {"norm": descriptor.norm, "channel_axis": args.channel_axis}

    def measure(file: Path) -> tuple[Array, Array, Array, list[str]]:
        table = object_table(
            _source(file, args.color), label_images.of(file), descriptor.operators, **options
        )
        numbers, n_pixels, *features = table.values()
        return numbers, n_pixels, np.array(features, np.float32).T, list(table)[2:]

    kept: list[Path] = []
    names: list[str] = []
    parts = []
    for index, (*columns, own_names) in batch.map(measure, files, "Measuring"):
        if own_names != (names := names or own_names):
            batch.complain(f"skipped '{files[index]}': its channels are not those of '{kept[0]}'")
            continue
        if not len(columns[0]):
            say(f"'{files[index]}' has no objects")
        kept.append(files[index])
        parts.append(columns)

    numbers, n_pixels, features = zip(*parts, strict=True)
    classes, counts = [_class_of(file, args.folder) for file in kept], [*map(len, numbers)]
    keys = [
        Key("file", "files", np.repeat([*map(str, kept)], counts)),
        Key("class", "classes", np.repeat(classes, counts)),
        Key(
            "label",
            "labels",
            np.concatenate(numbers, dtype=_common_type(numbers), casting="unsafe"),
        ),
        Key("n_pixels", "n_pixels", np.concatenate(n_pixels)),
    ]
    write_features(args.output, keys, np.concatenate(features), names, _settings(args, descriptor))
    _report(args.output, f"{counted(sum(counts), 'object')} of ", classes, names)


def _common_type(numbers: tuple[Array, ...]) -> type:
    """NumPy would join int64 and uint64 as floats."""
    return np.uint64 if any(each.dtype.kind == "u" for each in numbers) else np.int64


def _class_of(file: Path, root: Path) -> str:
    folders = file.parent.relative_to(root).parts
    return unicodedata.normalize("NFC", folders[0]) if folders else ""


def _report(output: Path, objects: str, classes: list[str], names: list[str]) -> None:
    n_classes = len(set(classes) - {""})
    among = f" in {counted(n_classes, 'class', 'classes')}" if n_classes else ""
    if n_classes and "" in classes:
        say(f"{counted(classes.count(''), 'image')} outside the subfolders got an empty label")
    images = counted(len(classes), "image")
    say(f"Wrote '{output}': {objects}{images}{among}, {len(names):,} features")
