"""``lbpkit train``: a folder of images to a model file."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ... import DefectDetector, TextureClassifier, TextureSegmenter, load, save
from ..._core.stacks import Stack
from ...files import find_images, scan_folder
from ...files.archives import check_replaceable
from ...models.texture.base import TextureModel, without_alpha
from ...models.texture.scribbles import read_scribbles
from ..batch import Batch
from ..label_images import LabelImages
from ..output.console import Status, counted, on_terminal, say
from ..output.paths import check_output

#: The files to learn from, their targets, and what to say of them.
Lesson = tuple[list[Path], Any, str]


def run(args: Namespace) -> Status:
    model, gather = _model(args)
    model.set_params(n_jobs=args.jobs, verbose=on_terminal()).check_parameters()
    _check_model_file(args.output)
    batch = Batch(args.jobs)
    files, targets, summary = gather(args, model, batch)
    save(model.fit(files, targets).set_params(n_jobs=None, verbose=0), args.output)
    say(f"Wrote '{args.output}': a {type(model).__name__} from {summary}")
    return batch.status


def _model(args: Namespace) -> tuple[Any, Any]:
    if args.false_alarm_rate is not None and not args.defects:
        raise ValueError("--false-alarm-rate needs --defects")
    if args.cell_size and not args.scribbles:
        raise ValueError("--cell-size needs --scribbles")
    if args.defects:
        rate = {} if args.false_alarm_rate is None else {"false_alarm_rate": args.false_alarm_rate}
        return DefectDetector().set_params(**rate), _good_parts
    if args.scribbles:
        return TextureSegmenter(args.cell_size), _scribbled
    return TextureClassifier(augment=not args.no_augment), _classes


def _check_model_file(path: Path) -> None:
    check_output(path)
    if check_replaceable(path):
        try:
            private = getattr(load(path), "is_private", False)
        except OSError:  # a damaged model is there to be trained again
            return
        if private:
            raise OSError(f"will not write over '{path}', which is a gallery; choose another name")


def _readable(files: list[Path], model: TextureModel, batch: Batch) -> list[int]:
    def check(file: Path) -> None:
        without_alpha(Stack.of_image(file, model.accepts))

    return [index for index, _ in batch.map(check, files, "Reading")]


def _classes(args: Namespace, model: TextureModel, batch: Batch) -> Lesson:
    paths, names = zip(*map(scan_folder, args.folders), strict=True)
    files = [Path(path) for each in paths for path in each]
    labels = [name for each in names for name in each.tolist()]
    kept = _readable(files, model, batch)
    if (count := len({labels[at] for at in kept})) < 2:
        raise ValueError("classifying needs two subfolders; for good parts alone, add --defects")
    summary = f"{counted(len(kept), 'image')} in {count:,} classes"
    return [files[at] for at in kept], [labels[at] for at in kept], summary


def _good_parts(args: Namespace, model: TextureModel, batch: Batch) -> Lesson:
    for folder in filter(Path.is_dir, args.folders):
        if len(parents := sorted({file.parent for file in find_images(folder)})) > 1:
            raise ValueError(
                f"'{folder}' has images in several folders, such as '{parents[0]}' and "
                f"'{parents[1]}', and some may be flawed; name each folder of good parts"
            )
    files = batch.photos_in(args.folders)
    kept = _readable(files, model, batch)
    return [files[at] for at in kept], None, counted(len(kept), "good image")


def _scribbled(args: Namespace, model: TextureModel, batch: Batch) -> Lesson:
    if len(args.folders) > 1:
        raise ValueError("--scribbles takes one folder of images")
    scribbles = LabelImages(args.scribbles, args.folders[0])
    files = scribbles.without_labels(find_images(args.folders[0]))
    marked = [file for file in files if scribbles.candidates(file)] or files[:1]
    for file in scribbles.strays(files):
        batch.complain(f"skipped '{file}': no image is named as it is")

    def check(file: Path) -> None:
        without_alpha(image := Stack.of_image(file, model.accepts))
        read_scribbles(scribbles.of(file), image.shape)

    kept = [marked[index] for index, _ in batch.map(check, marked, "Reading")]
    return kept, [*map(scribbles.of, kept)], f"{len(kept):,} of {counted(len(files), 'image')}"
