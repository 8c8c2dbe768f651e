"""Fitted state that comes from a file. Kernels trust it, so nothing passes unchecked."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .labels import check_labels
from .parameters import check_integer
from .types import Array

#: Names, and values made of JSON's types, tuples, arrays and lbpkit's estimators.
State: TypeAlias = dict[str, Any]
Kind = TypeVar("Kind")
#: NumPy pads all the texts of a list to the longest, so one huge text could exhaust the memory.
_LONGEST_TEXT = 256


def checked_text(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"The text {text[:20]!r}… is longer than {_LONGEST_TEXT} characters.")
    return text


def decoded(value: Any, read: Callable[[str], Array], model: Callable[[Any], Any]) -> Any:
    """A value of the model file's header. ``model`` gets any entry that is no plain value."""
    match value:
        case str():
            return checked_text(value)
        case list():
            return [decoded(each, read, model) for each in value]
        case {"tuple": list(items)}:
            return tuple(decoded(items, read, model))
        case {"float": str(text)}:
            return float(text)
        case {"dict": dict(values)}:
            return {key: decoded(each, read, model) for key, each in values.items()}
        case {"array": str(name)}:
            return read(name)
        case dict():
            return model(value)
    return value


def stored_array(
    value: Any, name: str, shape: tuple[int | None, ...], kinds: str = "f", limit: float = 1e30
) -> Array:
    """An array of one of NumPy's ``kinds``, within ±``limit``. A side of ``None`` is any size."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in kinds:
        raise ValueError(f"{name} is not an array of the right type.")
    sides = zip(shape, value.shape, strict=False)
    if value.ndim != len(shape) or any(side not in (None, own) for side, own in sides):
        raise ValueError(f"{name} has shape {value.shape}, not {shape}.")
    numbers = value.size and value.dtype.kind in "fiu"
    if numbers and not -limit <= float(value.min()) <= float(value.max()) <= limit:
        raise ValueError(f"{name} has values that are out of range.")
    return value


def stored_part(value: Any, name: str, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        raise ValueError(f"{name} is not a {kind.__name__}.")
    return value


def stored_classes(value: Any) -> Array:
    """Labels that are distinct and sorted."""
    classes = check_labels(stored_array(value, "The classes", (None,), "biufU", 1e308))
    if (classes[1:] <= classes[:-1]).any():
        raise ValueError("The classes are not distinct and sorted.")
    return classes


def stored_shape(value: Any, most_axes: int) -> tuple[int, ...]:
    """That of an image that `fit` saw."""
    shape = tuple(check_integer("A side of sample_shape_", side) for side in value)
    check_integer("The number of axes of sample_shape_", len(shape), 2, most_axes)
    check_integer("The size of sample_shape_", math.prod(shape), 1, 2**40)
    return shape
