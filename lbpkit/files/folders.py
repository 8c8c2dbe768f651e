"""Folders of images to lists of files."""

import errno
import os
import re
import stat
import unicodedata
import warnings
from collections import deque
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formats import HEADER_SIZE, IMAGE_SUFFIXES, SIGNATURES

_SYSTEM_NAMES = frozenset(
    {"__macosx", "__pycache__", "@eadir", "#recycle", "$recycle.bin", "lost+found"}
    | {"system volume information", "thumbs.db"}
)
# Notes are not worth opening; backups and thumbnails would repeat a picture.
_PASSED_OVER = (
    *(".txt", ".md", ".csv", ".json", ".xml", ".xmp", ".ini", ".yaml", ".yml", ".html", ".pdf"),
    *(".bak", ".tmp", ".thm", "~"),
)
_IMAGE_ENDINGS = tuple(IMAGE_SUFFIXES)
_IMAGE_SIGNATURE = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF.{4}WEBP|BM.{4}\0{4}"
    rb"|P[1-6]\s+[#\d]|.{4}ftyp(heic|heix|mif1|avif)|"
    + b"|".join(SIGNATURES[kind] for kind in ("TIFF", "DICOM", "NIfTI")),
    re.DOTALL,
)


def scan_folder(root: str | os.PathLike[str]) -> tuple[NDArray[np.object_], NDArray[np.str_]]:
    """List a data set that has one subfolder for each class.

    Parameters
    ----------
    root : str or path-like
        The folder above the class folders. Images may lie at any depth within a class.

    Returns
    -------
    paths : ndarray of shape (n_images,), dtype object
        The files as strings, in natural order (``2.png`` before ``10.png``). Photos that cannot
        be decoded are included, so that reading them raises an error.
    labels : ndarray of shape (n_images,), dtype str
        The name of each file's class folder, in Unicode's composed form (NFC).

    Raises
    ------
    ValueError
        If there are no images, if some lie directly in `root` and so have no class, or if a
        subfolder has files of unknown kinds and no image.
    OSError
        If a folder is missing or cannot be listed.
    """
    top = _as_folder(root)
    loose, folders, _ = _entries(top)
    # An array beside the classes is their saved features more often than a picture.
    if loose := [file for file in loose if file.suffix.lower() != ".npy"]:
        raise ValueError(
            f"'{top}' directly holds {len(loose)} image(s), such as '{loose[0].name}', which have "
            "no class; move each into a subfolder named after its class, or out of this folder"
        )
    above = _with_parents(top)
    classes = [folder for folder in folders if folder.resolve() not in above]
    barred = frozenset(above | {folder.resolve() for folder in classes})
    found = {folder: _walk(folder, barred) for folder in classes}
    files = [file for images, _ in found.values() for file in images]
    for folder, (images, unknown) in found.items():
        if unknown and not images:
            raise ValueError(
                f"'{folder}' holds no images that can be read, only files such as "
                f"'{unknown[0].name}'; convert them or, if this is no class, move it away or start "
                "its name with a dot"
            )
    if not files:
        raise ValueError(f"'{top}' holds no images; expected one subfolder of images a class")
    for folder in (folder for folder, (images, _) in found.items() if not images):
        warnings.warn(f"'{folder}' holds no images, so it is no class", stacklevel=2)
    files.sort(key=_natural_key)
    depth = len(top.parts)
    labels = [unicodedata.normalize("NFC", file.parts[depth]) for file in files]
    return np.array([str(file) for file in files], dtype=object), np.array(labels, dtype=str)


def find_images(root: str | os.PathLike[str]) -> list[Path]:
    """List all image files below a folder, at any depth.

    Parameters
    ----------
    root : str or path-like
        The folder.

    Returns
    -------
    list of Path
        The files in natural order, chosen as by `scan_folder`. Empty if there are none.

    Raises
    ------
    OSError
        If a folder is missing or cannot be listed.
    """
    top = _as_folder(root)
    return sorted(_walk(top, _with_parents(top))[0], key=_natural_key)


def folders_without_images(root: Path, images: list[Path]) -> list[tuple[Path, str]]:
    """The subfolders that have none of ``images`` but files of unknown kinds, and one of those."""
    used = {image.relative_to(root).parts[0] for image in images}
    barred = _with_parents(root)
    idle = [
        each for each in _entries(root)[1] if each.name not in used and each.resolve() not in barred
    ]
    found = [(folder, *_walk(folder, barred)) for folder in idle]
    return [(folder, unknown[0].name) for folder, own, unknown in found if unknown and not own]


def _as_folder(root: str | os.PathLike[str]) -> Path:
    if not isinstance(root, str | os.PathLike):
        raise TypeError(f"root must be a str or a Path, not {type(root).__name__}")
    if root == "":  # Path would take it for the current folder.
        raise ValueError("root is empty; name a folder, or '.' for the current one")
    return Path(root)


def _with_parents(folder: Path) -> frozenset[Path]:
    real = folder.resolve()
    return frozenset({real, *real.parents})


def _walk(start: Path, barred: frozenset[Path]) -> tuple[list[Path], list[Path]]:
    """The images and the unknown files below `start`. No folder is entered twice, or if barred."""
    files, folders, unknown = _entries(start)
    waiting: deque[Path] = deque()
    seen = set()
    while folders or waiting:
        # Links wait until last, so that a folder with two names is listed under its own.
        waiting.extendleft(folder for folder in folders if not folder.is_symlink())
        waiting.extend(folder for folder in folders if folder.is_symlink())
        folder, folders = waiting.popleft(), []
        real = folder.resolve()
        if real not in barred and real not in seen:
            seen.add(real)
            images, folders, others = _entries(folder)
            files += images
            unknown += others
    return files, unknown


def _entries(folder: Path) -> tuple[list[Path], list[Path], list[Path]]:
    """The images, the subfolders and the files of unknown kinds directly in a folder, by name."""
    images, folders, arrays, unknown = [], [], [], []
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        path, name = folder / entry.name, entry.name.lower()
        if name.startswith(".") or name in _SYSTEM_NAMES:
            # iCloud leaves ".photo.jpg.icloud" in place of a photo that is not downloaded.
            if name.endswith(".icloud") and name.removesuffix(".icloud").endswith(_IMAGE_ENDINGS):
                images.append(path)
        elif path.is_dir() if entry.is_symlink() else entry.is_dir():
            folders.append(path)
        elif name.endswith(_IMAGE_ENDINGS):
            images.append(path)
        elif name.endswith(".npy"):
            arrays.append(path)
        elif name.endswith(_PASSED_OVER) or name.startswith(("readme", "license")):
            continue
        # "2.png.bad" was set aside, and "scene.tif.ovr" repeats its picture.
        elif not path.stem.lower().endswith(_IMAGE_ENDINGS) and _starts_like_an_image(path):
            images.append(path)
        else:
            unknown.append(path)
    # An array that is named after a picture was made from it.
    pictures = {name for image in images for name in (image.name, image.stem)} if arrays else ()
    for path in (path for path in arrays if path.stem not in pictures):
        (images if _may_hold_pixels(path) else unknown).append(path)
    return images, folders, unknown


def _header(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return b""
    except OSError as error:
        if error.errno == errno.ELOOP:
            return b""
        raise  # A dangling link may be a whole class on a disk that is not mounted.
    with path.open("rb") as stream:
        return stream.read(HEADER_SIZE)


def _starts_like_an_image(path: Path) -> bool:
    """Recognize images by content, for data sets with names like "subject01.happy"."""
    return _IMAGE_SIGNATURE.match(_header(path)) is not None


def _may_hold_pixels(path: Path) -> bool:
    """Vectors, text and Python objects do not. A broken file may, so that reading it says so."""
    return not re.search(rb"'shape': \(\d*,?\)|'descr': ('.[OUS]|\[)", _header(path))


def _natural_key(path: Path) -> tuple[list[Any], str]:
    return [_name_key(name) for name in path.parts], str(path)


@lru_cache(maxsize=1024)
def _name_key(name: str) -> tuple[tuple[str | int, ...], str]:
    name = unicodedata.normalize("NFD", name)
    pieces = re.split(r"(\d+)", name.casefold())
    return tuple(int(piece) if i % 2 else piece for i, piece in enumerate(pieces)), name
