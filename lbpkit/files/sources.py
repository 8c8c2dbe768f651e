"""Paths and binary files to streams, and any decoder's failure to one kind of error."""

import io
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TypeAlias

from PIL import Image

from .formats import TOO_LARGE, kind_of

Source: TypeAlias = str | os.PathLike[str] | IO[bytes]

#: A caller's file has one position, and the same file or PIL image may reach several threads.
FILE_POSITION = threading.Lock()


class Opened(NamedTuple):
    stream: IO[bytes]
    #: What `kind_of` says.
    kind: str
    #: ``None`` for a caller's own file, which is never mapped into memory.
    path: str | None


def is_file(item: Any) -> bool:
    """Whether this is a path or an open file."""
    return isinstance(item, str | os.PathLike) or callable(getattr(item, "read", None))


@contextmanager
def opened(source: Source) -> Iterator[Opened]:
    """What goes wrong inside becomes an ``OSError`` that names the file."""
    if not is_file(source):
        raise TypeError(f"path must be a str, a Path or a binary file, not {type(source).__name__}")
    if not isinstance(source, str | os.PathLike):
        name = str(getattr(source, "name", ""))
        if isinstance(source, io.TextIOBase):
            raise TypeError(f"The file {name} is open as text; open it with mode 'rb'.")
        with error_context(f"'{name}'" if name else "the file object"):
            copy = io.BytesIO(_contents(source))
            yield Opened(copy, kind_of(copy, name), None)
        return
    path = os.fspath(source)
    if stat.S_IFMT(os.stat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):  # opening would wait
        raise OSError(f"Cannot read '{path}': it is a pipe or a device, not a file")
    with open(path, "rb") as stream, error_context(f"'{path}'"):
        yield Opened(stream, kind_of(stream, path), path)


def _contents(file: IO[bytes]) -> bytes:
    """All of a file, which is left where it was; or what remains of one that cannot seek."""
    if not (hasattr(file, "seekable") and file.seekable()):
        if not (data := file.read()):
            raise OSError("it is empty, or used up and unable to rewind; put it in an io.BytesIO")
        return data
    with FILE_POSITION:
        position = file.tell()
        file.seek(0)
        data = file.read()
        file.seek(position)
    return data


@contextmanager
def error_context(source: str) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"Cannot read {source}: it does not fit in memory") from error
    except Image.DecompressionBombError as error:
        raise OSError(f"Cannot read {source}: {TOO_LARGE}") from error
    except OSError as error:
        raise OSError(f"Cannot read {source}: {error}") from error
    except Exception as error:  # Decoders answer bad or unusual data with errors of many types.
        raise OSError(f"Cannot read {source}: its decoder gave up ({error})") from error
