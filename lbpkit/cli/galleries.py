"""Opening a gallery file, to read it or to change it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .. import FaceRecognizer
from .output.console import counted, on_terminal, say
from .output.paths import check_output


def load(path: Path) -> FaceRecognizer:
    if not path.exists():
        raise OSError(f"there is no gallery '{path}'; `lbpkit enroll` makes one")
    if not path.is_file():
        raise OSError(f"'{path}' is not a gallery file; the gallery is the first argument")
    return FaceRecognizer.load(path)


@contextmanager
def editing(path: Path, jobs: int, *, create: bool = False) -> Iterator[FaceRecognizer]:
    """Yield the recognizer in ``path``, which no other command changes until the block ends."""
    if path.exists() or not create:
        load(path)  # a wrong argument leaves no lock file behind
    target = check_output(path)
    with _locked(target):
        recognizer = FaceRecognizer() if create and not path.exists() else load(path)
        yield recognizer.set_params(n_jobs=jobs, verbose=on_terminal())


@contextmanager
def _locked(gallery: Path) -> Iterator[None]:
    """The system drops this lock when its process ends, however that happens."""
    lock = FileLock(gallery.with_name(f".{gallery.name}.lock"))
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        say(f"waiting for another command to finish with '{gallery.name}'")
        held = lock.acquire()
    with held:
        yield


def summary(path: Path, recognizer: FaceRecognizer) -> str:
    counts = recognizer.photo_counts_
    people = counted(len(counts), "person", "people")
    return f"'{path}' holds {counted(sum(counts.values()), 'photo')} of {people}"
