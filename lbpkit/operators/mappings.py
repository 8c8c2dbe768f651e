"""From the bit codes of ``points`` neighbors to labels."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from .. import _kernels
from .._core.dtypes import narrowest
from .._core.memory import allocate
from .._core.parallel import in_chunks
from .._core.parameters import ParameterError, check_choice
from .._core.types import Array

MAPPINGS = (None, "u2", "riu2", "ri", "nearest_u2")
#: The mapping that makes the patterns of each of scikit-image's methods.
SCIKIT_IMAGE = {"default": None, "ror": "ri", "uniform": "riu2", "nri_uniform": "u2"}


def check_mapping(mapping: Any) -> str | None:
    if mapping is None or (type(mapping) is str and mapping in MAPPINGS):
        return mapping
    if type(mapping) is str and mapping in SCIKIT_IMAGE:
        raise ParameterError(
            f"mapping={mapping!r} is scikit-image's word; here it is {SCIKIT_IMAGE[mapping]!r}."
        )
    checked: str | None = check_choice("mapping", mapping, MAPPINGS)
    return checked


@cache
def label_type(points: int, mapping: str | None) -> np.dtype[Any]:
    return narrowest(count_labels(points, mapping))


def count_labels(points: int, mapping: Any) -> int:
    if check_mapping(mapping) not in ("u2", "riu2") and points > 32:
        raise ParameterError(
            f"points must be 1 to 32 with mapping={mapping!r}, got {points}. 'u2' and 'riu2' take "
            "up to 64."
        )
    if mapping is None:
        return 1 << points
    if mapping == "ri":  # Burnside's count of binary necklaces
        return sum(1 << math.gcd(turn, points) for turn in range(points)) // points
    if mapping == "riu2":
        return points + 2
    return points * (points - 1) + (3 if mapping == "u2" else 2)


def map_codes(codes: Array, points: int, mapping: str | None, n_jobs: int | None = 1) -> Array:
    """The labels of contiguous ``codes``, in the narrowest type."""
    if mapping is None:
        return codes
    uniform = mapping in _kernels.MAPPINGS
    if not uniform and points <= 16:
        return look_up(codes, _table(points, mapping), n_jobs)
    labels = allocate(codes.shape, label_type(points, mapping), "The labels")
    source, target = codes.ravel(), labels.ravel()

    def label(start: int, stop: int) -> None:
        span = slice(start, stop)
        if uniform:
            _kernels.active.uniform_labels(source[span], points, mapping, target[span])
        else:
            target[span] = _search(source[span], points, mapping)

    in_chunks(label, (), source.size, 2**24 if uniform else 2**17, n_jobs)
    return labels


def look_up(codes: Array, table: Array, n_jobs: int | None) -> Array:
    """``table[codes]``, for contiguous codes that all have an entry."""
    labels = allocate(codes.shape, table.dtype, "The labels")
    source, target = codes.ravel(), labels.ravel()

    def label(start: int, stop: int) -> None:
        _kernels.active.look_up(source[start:stop], table, target[start:stop])

    in_chunks(label, (), source.size, 2**24, n_jobs)
    return labels


@lru_cache(maxsize=32)
def _table(points: int, mapping: str) -> Array:
    labels = _search(np.arange(2**points, dtype=np.uint32), points, mapping)
    return labels.astype(label_type(points, mapping))


def _search(codes: Array, points: int, mapping: str) -> Array:
    labels = np.empty_like(codes)
    if mapping == "ri":
        _kernels.active.rotation_ranks(codes, points, *_necklace_marks(points), labels)
    else:
        _kernels.active.nearest_patterns(codes, uniform_codes(points), labels)
    return labels


@lru_cache(maxsize=4)
def _necklace_marks(points: int) -> tuple[Array, int]:
    """Evenly spaced smallest rotations, and their spacing: all of 32 bits would take 512 MiB."""
    count = count_labels(points, "ri")
    step = -(-count // 2**22)
    marks = np.empty(-(-count // step), np.uint32)
    _kernels.active.list_necklaces(points, step, marks)
    return marks, step


@lru_cache(maxsize=32)
def uniform_codes(points: int) -> Array:
    """The code that each ``"u2"`` label but the last stands for."""
    full = (1 << points) - 1
    runs = [(1 << ones) - 1 for ones in range(1, points)]
    turned = [(run << points | run) >> turn & full for run in runs for turn in range(points)]
    return np.array([0, *turned, full], np.uint32 if points <= 32 else np.uint64)
