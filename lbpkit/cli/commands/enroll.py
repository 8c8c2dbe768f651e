"""``lbpkit enroll``: adds photos to a gallery."""

import unicodedata
from argparse import Namespace
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ..._core.types import Array
from ...files import scan_folder
from ..batch import Batch
from ..galleries import editing, load, summary
from ..output.console import Status, counted, say
from ..photos import only_face

_CROPS_AT_ONCE = 64


def run(args: Namespace) -> Status:
    if args.gallery.is_dir():
        load(args.gallery)  # swapped arguments get this refusal, not one about the photos
    batch = Batch(args.jobs)
    photos, names = _people(args.sources) if args.name is None else _one_person(batch, args)

    def face(photo: Path) -> Array:
        return only_face(photo, args, certain=True)

    with editing(args.gallery, args.jobs, create=True) as recognizer:
        before = sum(getattr(recognizer, "photo_counts_", {}).values())
        faces, offered = batch.map(face, photos, "Enrolling"), 0
        recognizer.verbose = 0  # one bar for all the groups
        while group := list(islice(faces, _CROPS_AT_ONCE)):
            recognizer.partial_fit([crop for _, crop in group], [names[at] for at, _ in group])
            offered += len(group)
        added = sum(recognizer.photo_counts_.values()) - before
        if added:
            recognizer.save(args.gallery)
    repeats = f" ({offered - added:,} already there)" if offered > added else ""
    say(f"Enrolled {counted(added, 'photo')}{repeats}; {summary(args.gallery, recognizer)}")
    return batch.status


def _people(folders: list[Path]) -> tuple[list[Path], list[str]]:
    photos: list[Path] = []
    names: list[str] = []
    for folder in folders:
        if folder.is_file():
            raise ValueError(f"'{folder}' is no folder of people; say whom it shows with --name")
        try:
            paths, labels = scan_folder(folder)
        except ValueError as error:
            raise ValueError(f"{error}. For photos of one person, give --name.") from None
        if len(set(labels)) == 1:  # it may be a folder of people that lies one level down
            _refuse_branches(
                folder, map(Path, paths), "give that folder itself, or --name and each of them"
            )
        photos += map(Path, paths)
        names += labels.tolist()
    return photos, names


def _one_person(batch: Batch, args: Namespace) -> tuple[list[Path], list[str]]:
    name = unicodedata.normalize("NFC", args.name).strip()
    if not name:
        raise ValueError("--name is empty")
    photos = batch.photos_in(args.sources)
    advice = f"leave out --name, or list them if all show '{name}'"
    for source in filter(Path.is_dir, args.sources):
        _refuse_branches(source, photos, advice)
    return photos, [name] * len(photos)


def _refuse_branches(source: Path, photos: Iterable[Path], advice: str) -> None:
    """Photos in folders side by side, at whatever depth, may show different people."""
    branches: dict[Path, str] = {}
    for folder in sorted({photo.parent for photo in photos}):
        steps = folder.relative_to(source).parts if folder.is_relative_to(source) else ()
        for depth, step in enumerate(steps):
            above = source.joinpath(*steps[:depth])
            if (first := branches.setdefault(above, step)) != step:
                raise ValueError(
                    f"'{above}' has subfolders such as '{first}' and '{step}', which may be "
                    f"different people; {advice}"
                )
