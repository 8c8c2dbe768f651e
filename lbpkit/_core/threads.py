"""Keeps a model safe among threads, and its learning on the caller's own."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class ProcessLock:
    """A lock that a pickle or a forked child gets anew, so neither can inherit it locked."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.Lock] = {}

    def __call__(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessLock, ()


_controller = cache(ThreadpoolController)
_limiting = ProcessLock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For learning only. On busy cores, BLAS's own threads make that up to twenty times slower.

    The limit is the whole process's, and threadpoolctl lets only the thread that set it lift it.
    So the first block holds it, and any that overlap with that one neither wait nor touch it.
    """
    lock = _limiting()
    if not lock.acquire(blocking=False):
        yield
        return
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        lock.release()
