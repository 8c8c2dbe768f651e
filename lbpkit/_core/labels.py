"""Checks of class labels."""

from typing import Any

import numpy as np

from .types import Array


def _kind(label_type: type) -> str:
    if issubclass(label_type, str):
        return "text"
    return "numbers" if issubclass(label_type, int | float | np.number | np.bool_) else "other"


def exact_labels(values: list[Any]) -> Array:
    """An array that keeps the labels apart. Left alone, NumPy makes floats of large integers."""
    values = [each.item() if isinstance(each, np.generic) else each for each in values]
    labels = np.array(values)
    rounded = labels.dtype.kind == "f" and 2**53 <= np.abs(labels).max() < 2**65
    if rounded and not (labels % 1).any():
        whole = [int(each) for each in values]
        unsigned = min(whole) >= 0 and 2**63 <= max(whole) < 2**64
        labels = np.array(whole, np.uint64 if unsigned else None)
    for given, held in zip(values, labels.tolist(), strict=True):
        if labels.dtype.kind == "O" or (given != held and given == given):
            raise ValueError(
                f"No array holds the label {max(values) if given == held else given!r} exactly "
                "beside the others. Use plain text, or integers that all fit int64 or uint64."
            )
    return labels


def check_labels(y: Any, count: int | None = None) -> Array:
    """A 1-D array of ``count`` labels that are all text or all whole numbers."""
    if y is None:
        raise ValueError("A classifier requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise ValueError(f"y must hold one label for each sample; got the one string {y!r}.")
    # NumPy would make text of a list that mixes text and numbers.
    labels: Array = np.asarray(y) if hasattr(y, "__array__") else np.array(y, dtype=object)
    if labels.ndim != 1:
        from sklearn.utils import column_or_1d  # the plain functions load without it

        labels = column_or_1d(labels, warn=True)
    if count is not None and len(labels) != count:
        raise ValueError(f"X has {count} samples but y has {len(labels)} labels.")
    if labels.dtype.kind in "OT" and len(labels):
        types = set(map(type, labels))
        if {_kind(each) for each in types} not in ({"text"}, {"numbers"}):
            found = ", ".join(sorted(each.__name__ for each in types))
            raise ValueError(
                f"Unknown label type: y has labels of mixed or unusable types ({found}). Use "
                "only text or only integers, with none missing."
            )
        labels = exact_labels(labels.tolist())
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise ValueError("y contains NaN or infinity; every sample needs a label.")
    if labels.dtype.kind not in "biuU" and (labels.dtype.kind != "f" or (labels % 1).any()):
        found = "continuous" if labels.dtype.kind == "f" else str(labels.dtype)
        raise ValueError(f"Unknown label type: {found}. Classes are named by text or integers.")
    return labels


def check_mergeable(*classes: Array) -> np.dtype[Any]:
    """The dtype in which these sorted classes can stand together. Only their ends are read."""
    present = [each for each in classes if len(each)] or classes[:1]
    if len(kinds := [*dict.fromkeys(_kind(each.dtype.type) for each in present)]) > 1:
        raise ValueError(
            f"Labels of mixed types: the known classes are {kinds[0]}, but the new labels are "
            f"{kinds[1]}."
        )
    dtype: np.dtype[Any] = np.result_type(*present)
    if dtype.kind == "f" and any(each.dtype.kind != "f" for each in present):
        return exact_labels([int(each[end]) for each in present for end in (0, -1)]).dtype
    return dtype


def find_class(classes: Array, label: Any) -> int:
    if np.ndim(label):
        raise ValueError(f"Give one label at a time, not {label!r}.")
    try:
        return int(classes.tolist().index(label))
    except ValueError:
        raise ValueError(f"There is no class {label!r} among the {len(classes)} known.") from None
