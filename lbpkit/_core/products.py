"""Small matrix products. Unlike BLAS's, they stay on the caller's thread."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .. import _kernels
from .memory import contiguous
from .types import Array


def product(left: Array, right: Array, out: Array | None = None) -> Array:
    """``left @ right`` in float32."""
    out = np.empty((len(left), *right.shape[1:]), np.float32) if out is None else out
    kernel = _kernels.active.dot_rows if right.ndim == 1 else _kernels.active.multiply
    kernel(contiguous(left, np.float32), contiguous(right, np.float32), out)
    return out


def rows_times(rows: Array, others: Array) -> Array:
    """``rows @ others.T`` in float32, where one of the two has few rows."""
    if len(rows) > len(others):
        return np.array([product(rows, each) for each in others]).T
    return np.array([product(others, each) for each in rows])


class ByteRows(NamedTuple):
    """A matrix in a quarter of float32's memory: each row is signed bytes times a step."""

    codes: Array
    steps: Array

    @classmethod
    def of(cls, rows: Array) -> "ByteRows":
        steps = (np.maximum(np.abs(rows).max(axis=1), 1e-20) / 127).astype(np.float32)
        return cls(np.rint(rows / steps[:, np.newaxis]).astype(np.int8, order="C"), steps)

    @classmethod
    def joined(cls, parts: Iterable["ByteRows"]) -> "ByteRows":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def floats(self) -> Array:
        rows: Array = self.codes * self.steps[:, np.newaxis]
        return rows

    def dot(self, vectors: Array) -> Array:
        """``vectors @ rows.T``. A result's bits depend on nothing but its two finite vectors."""
        products = byte_products(vectors, self.codes)
        products *= self.steps
        return products


def byte_products(vectors: Array, codes: Array) -> Array:
    """``vectors @ codes.T`` in float32, for int8 ``codes``."""
    if vectors.shape[1] != codes.shape[1]:
        raise ValueError(f"Vectors of {vectors.shape[1]} values meet rows of {codes.shape[1]}.")
    out = np.empty((len(vectors), len(codes)), np.float32)
    _kernels.active.dot_bytes(contiguous(vectors, np.float32), contiguous(codes, np.int8), out)
    return out
