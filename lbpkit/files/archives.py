"""The container of model files: a zip of a JSON header and plain arrays. See docs/saving.md."""

import hashlib
import json
import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock
from numpy.lib import format as npy

from .colors import Array
from .writing import replaceable, replacing

HEADER = "lbpkit.json"
#: How files of version 1 begin. They hold only face galleries, and are not zips.
GALLERY_MAGIC = b"\x89LBPKIT\n"
#: Whatever grows with the training data is an array.
_LONGEST_HEADER = 2**20


def beginning(file: IO[bytes]) -> bytes:
    start = file.read(30 + len(HEADER))
    file.seek(0)
    return start


def revision(file: IO[bytes]) -> bytes:
    """It differs between any two models, since files of both versions end with their checksums."""
    file.seek(max(file.seek(0, os.SEEK_END) - 2**20, 0))
    return hashlib.sha256(file.read()).digest()


@contextmanager
def taking_turns(path: Path) -> Iterator[bytes | None]:
    """Yield the `revision` of the model there, if any. Others who ask for it wait meanwhile."""
    if not check_replaceable(path):
        yield None
        return
    target = replaceable(path)
    with FileLock(lock := target.with_name(f".{target.name}.saving")):
        try:
            with target.open("rb") as file:
                present = revision(file)
            yield present
        finally:
            with suppress(OSError):  # Windows deletes no open file, but filelock then does
                lock.unlink()


def is_archive(start: bytes) -> bool:
    """The header comes first, and a zip has its first name at byte 30. So a cut file tells too."""
    return start.startswith(b"PK\x03\x04") and start[30:] == HEADER.encode()


def check_replaceable(path: Path) -> bool:
    """Whether there is a model to replace."""
    if not replaceable(path).exists():
        return False
    with path.open("rb") as file:
        start = beginning(file)
    if start and not (is_archive(start) or start.startswith(GALLERY_MAGIC)):
        raise FileExistsError(
            f"cannot write '{path}': a file of that name exists and is no lbpkit model; choose "
            "another name, or remove it"
        )
    return bool(start)


def write_archive(path: Path, header: Any, arrays: dict[str, Array], private: bool) -> bytes:
    """Gives the new file's `revision`."""
    if len(text := json.dumps(header, allow_nan=False).encode()) > _LONGEST_HEADER:
        raise ValueError("The parameters take more than 1 MiB. Give long lists as NumPy arrays.")
    check_replaceable(path)
    with replacing(path, private=private) as file:
        with zipfile.ZipFile(file, "w") as archive:
            # A ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(HEADER), text)
            for name, array in arrays.items():
                with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                    npy.write_array(member, array, (1, 0), allow_pickle=False)
        return revision(file)


def read_header(file: IO[bytes]) -> tuple[Any, zipfile.ZipFile]:
    """Nothing is compressed, so the file's own size bounds what reading it can allocate."""
    size, archive = file.seek(0, os.SEEK_END), zipfile.ZipFile(file)
    members = archive.infolist()
    if any(each.compress_type != zipfile.ZIP_STORED for each in members):
        raise ValueError("It has compressed parts, which lbpkit never writes")
    if (claimed := sum(max(each.file_size, each.compress_size) for each in members)) > size:
        raise ValueError(f"Its parts claim {claimed:,} bytes, and it has {size:,}")
    if archive.getinfo(HEADER).file_size > _LONGEST_HEADER:
        raise ValueError("Its header is longer than 1 MiB")
    return json.loads(archive.read(HEADER)), archive


def read_member(archive: zipfile.ZipFile, name: str) -> Array:
    """Reading a member to its end checks its CRC."""
    size = archive.getinfo(name).file_size
    with archive.open(name) as member:
        if npy.read_magic(member) != (1, 0):
            raise ValueError(f"{name} is not in version 1.0 of the .npy format")
        shape, _, dtype = npy.read_array_header_1_0(member)
        if dtype.kind not in "biufU" or not dtype.itemsize or dtype.char == "g":
            raise ValueError(f"{name} holds {dtype}, not numbers or text")
        sides_fit = all(0 <= side <= max(size, 2**20) for side in shape)
        if not sides_fit or math.prod(shape) * dtype.itemsize != size - member.tell():
            raise ValueError(f"{name} claims the shape {shape}, and has {size:,} bytes")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
    array = array.astype(dtype.newbyteorder("="), "C", copy=False)
    if dtype.kind == "U" and array.reshape(-1).view(np.uint32).max(initial=0) > 0x10FFFF:
        raise ValueError(f"{name} holds text that is not Unicode")
    return np.asarray(array.view(np.uint8) != 0) if dtype.kind == "b" else array
