"""Replaces a file in one step."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock


@contextmanager
def _owning(draft: Path) -> Iterator[None]:
    """Hold a draft's lock, and then delete both. The system drops a killed process's lock."""
    lock = FileLock(draft.with_suffix(".lock"), timeout=0).acquire()
    try:
        with lock:
            try:
                yield
            finally:
                draft.unlink(missing_ok=True)
    finally:
        draft.with_suffix(".lock").unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Delete what killed writes left. A draft that is being written is locked, and stays."""
    for draft in folder.glob(".lbpkit-*.tmp"):
        with suppress(OSError), _owning(draft):
            pass


def replaceable(path: Path) -> Path:
    """The file behind ``path``. Replacing a link itself would leave the old contents there."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write '{path}': it is a folder or a device; name a file")
    return target


@contextmanager
def replacing(path: Path, *, private: bool = False, sweep: bool = True) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of ``path`` at the end. A failure leaves the old one whole.

    A ``private`` file is for its owner alone; any other keeps the old one's permissions. Whoever
    writes many files into one folder calls `remove_drafts` once, and turns ``sweep`` off.
    """
    target = replaceable(path)
    draft = target.with_name(f".lbpkit-{secrets.token_hex(16)}.tmp")
    if not target.parent.is_dir():  # the lock would make it
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if sweep:
        remove_drafts(target.parent)
    mode = 0o600 if private or target.exists() else 0o666
    try:
        with _owning(draft):
            with open(draft, "x+b", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if target.exists() and not private:
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
    except OSError as error:
        if error.errno is None or draft.stem not in str(error.filename or draft):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the draft's name
    # Makes the new name outlast a power cut, on systems that can sync a folder.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
