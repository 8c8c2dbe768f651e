"""Where ``--draw`` puts its copies, and ``--labels`` its label images."""

import os
import re
from pathlib import Path, PurePath

from PIL import Image

from ...files.writing import remove_drafts, replacing
from .paths import check_output

_KEPT_SUFFIXES = (".jpg", ".jpeg", ".png")


class Copies:
    """A folder that mirrors the photos' own folders, so that equal file names do not clash."""

    def __init__(
        self,
        folder: Path,
        photos: list[Path],
        sources: list[Path],
        model: Path,
        mark: str,
        *,
        lossless: bool = False,
    ) -> None:
        self._mark, self._lossless = mark, lossless
        option = "--labels" if lossless else "--draw"
        if folder.exists() and not folder.is_dir():
            raise OSError(f"{option} takes a folder for the copies, and '{folder}' is a file")
        self._folder = _real(folder)
        if any(_real(each) == self._folder for each in sources):
            raise ValueError(f"'{folder}' holds the photos; give {option} a folder of its own")
        folders = [_real(each) if each.is_dir() else _real(each.parent) for each in sources]
        self._sources = dict(zip(sources, folders, strict=True))
        self._root = (
            Path(os.path.commonpath(folders))
            if len({each.anchor for each in folders}) == 1
            else None
        )
        if any(each in self._folder.parents for each in folders):
            # The copies of an earlier run lie among the photos.
            photos = [each for each in photos if each in self._sources or not self._is_copy(each)]
        self.originals = photos
        self._inputs = {_real(each) for each in (model, *photos)}
        self._owners: dict[Path, Path] = {}
        self._swept: set[Path] = set()

    def _is_copy(self, photo: Path) -> bool:
        return photo.stem.endswith(self._mark) and self._folder in _real(photo).parents

    def _place(self, photo: Path) -> Path:
        source = next(each for each in (photo, *photo.parents) if each in self._sources)
        below = photo.parent.relative_to(source) if source != photo else Path()
        if self._lossless:
            name = f"{photo.stem}{self._mark}.png"
        elif photo.suffix.lower() in _KEPT_SUFFIXES:
            name = f"{photo.stem}{self._mark}{photo.suffix}"
        else:
            name = f"{photo.name}{self._mark}.png"
        return self._folder / mirrored(self._sources[source], self._root) / below / name

    def save(self, photo: Path, picture: Image.Image) -> None:
        path = self._place(photo)
        if _real(path) in self._inputs or path.is_symlink():
            raise OSError(f"will not write over '{path}'; give another folder for the copies")
        if self._owners.setdefault(path, _real(photo)) != _real(photo):
            raise OSError(f"'{path}' is already the copy of another photo")
        path.parent.mkdir(parents=True, exist_ok=True)
        check_output(path)
        if path.parent not in self._swept:
            self._swept.add(path.parent)
            remove_drafts(path.parent)
        with replacing(path, sweep=False) as draft:
            kind = "PNG" if path.suffix.lower() == ".png" else "JPEG"
            picture.save(draft, kind, quality=92, icc_profile=picture.info.get("icc_profile"))


def mirrored(folder: PurePath, root: PurePath | None) -> PurePath:
    """A folder's place below the copies. Windows drives share no root, so each gets a folder."""
    if root is None:
        return type(folder)(re.sub(r"\W+", "_", folder.drive).strip("_"), *folder.parts[1:])
    return folder.relative_to(root)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
