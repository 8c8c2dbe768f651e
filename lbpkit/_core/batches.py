"""A batch of images in any accepted form, read only as it is needed."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from PIL import Image
from scipy.sparse import issparse
from sklearn.utils import check_array

from ..files import is_file
from .parameters import check_integers
from .pixels import as_array
from .stacks import Accepts, Stack
from .types import Array, ImagesLike

Result = TypeVar("Result")

#: Images of one shape reach the kernels together, up to this many values, which fit the cache.
STACK_SIZE = 2**18


@dataclass(frozen=True, eq=False)
class _Frame:
    """What a PIL image or an open file held before its iterator moved on."""

    pixels: Array
    filename: str

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.pixels


def is_decoded(item: Any) -> bool:
    """Whether an entry of ``X`` is decoded here, so that its channels are known: RGB, and last."""
    return isinstance(item, Image.Image | _Frame) or is_file(item)


def _filename(item: Any) -> Any:
    if isinstance(item, str | os.PathLike):
        return item
    return getattr(item, "name" if hasattr(item, "read") else "filename", "")


def repeatable(X: ImagesLike, accepts: Accepts) -> Any:
    """``X``, or else what it yields, copied: an iterator may reuse one frame for every image."""
    stored = (
        isinstance(X, list | tuple | str | bytes | Mapping | Set | Images)
        or hasattr(X, "__array__")
        or issparse(X)
        or is_file(X)
    )
    if stored or not isinstance(X, Iterable):
        return X

    def kept(item: Any) -> Any:
        if isinstance(item, Image.Image) or hasattr(item, "read"):
            return _Frame(accepts.read(item), _filename(item))
        if isinstance(item, np.ndarray):
            return item if isinstance(item, np.memmap) and item.mode == "r" else item.copy()
        return as_array(item).copy() if getattr(item, "ndim", 0) else deepcopy(item)

    return [kept(item) for item in X]


def _container(X: ImagesLike, accepts: Accepts) -> Any:
    """X as a list or an array."""
    if type(X) in (list, np.ndarray) or isinstance(X, np.ma.MaskedArray):
        return X
    if isinstance(X, bytes) or is_decoded(X):
        raise ValueError(
            "X is one image or path; pass it in a list: [image]. For a folder, use scan_folder."
        )
    if issparse(X):
        raise TypeError("Sparse input is not supported: images must be dense arrays.")
    if hasattr(X, "__array__"):
        return as_array(X)
    if isinstance(X, Iterable) and not isinstance(X, Mapping | Set):
        return list(repeatable(X, accepts))
    raise TypeError(f"X must be a list or an array of images, not {type(X).__name__}.")


def _entries(X: Any, accepts: Accepts) -> Any:
    """A list or an array with one image at each index."""
    if isinstance(X, list):
        return X
    if X.dtype.kind in "OU" and X.ndim and X.size == len(X):
        return X.ravel().tolist()
    if X.dtype.kind in "OU" and X.ndim == 2:
        raise ValueError(f"X is a table of shape {X.shape}. Pass only its column of images.")
    if X.ndim < 3:
        raise ValueError(
            f"X has shape {X.shape}. If it is one image, pass it in a list: [image]. Reshape your "
            "data, or give image_shape=(height, width), if it has one flat row an image."
        )
    like_color = accepts.channel_axis is not None or (X.shape[2] in (1, 3, 4) and X.shape[1] > 4)
    if X.ndim == 3 and (like_color or accepts.spatial_ndim == 3):
        raise ValueError(
            f"X has shape {X.shape}, like one color image or volume; pass it in a list: [image]. "
            f"If it does hold {len(X)} gray images, pass list(X)."
        )
    return X


def _has_flat_rows(X: Any) -> bool:
    if isinstance(X, list):
        return bool(X) and hasattr(X[0], "__len__") and np.ndim(X[0]) == 1
    # A table with one column of images is none.
    column = X.dtype.kind in "OU" and X.size and not isinstance(X.flat[0], int | float | np.number)
    return bool(X.ndim == 2 and not (column and X.shape[1] == 1))


def _unflatten(rows: Any, accepts: Accepts) -> Array:
    shape = check_integers("image_shape", accepts.image_shape, accepts.spatial_ndim, -1)
    if isinstance(rows, list):
        if len(lengths := {np.size(row) for row in rows}) > 1:
            raise ValueError(
                f"X has flat rows of {min(lengths)} to {max(lengths)} values, but image_shape="
                f"{shape} is one shape for all. Pass images of different sizes as 2-D arrays."
            )
        rows = as_array(rows)
    if not isinstance(rows, np.ma.MaskedArray):
        rows = check_array(rows, ensure_all_finite=False)
    try:
        images: Array = rows.reshape(len(rows), *shape)
    except ValueError:
        raise ValueError(
            f"X has {rows.shape[1]} features a row, which do not make image_shape={shape}."
        ) from None
    return images


@dataclass(eq=False)
class Images(Sequence[Any]):
    """The images of ``X`` for one step. An index gives a checked array, with channels last."""

    #: The entries of ``X`` as they were given.
    items: Any
    accepts: Accepts
    #: The length of a row, if ``X`` came as flat rows.
    row_length: int | None = None
    #: The first one's index in ``X``.
    first: int = 0
    #: What an outer step does to each stack first.
    adjust: Callable[[Stack], Stack] | None = None

    @classmethod
    def of(cls, X: ImagesLike, accepts: Accepts) -> "Images":
        if type(X) is cls:  # from an outer step, names and all
            if accepts.channel_axis is None:
                accepts = accepts._replace(channel_axis=X.accepts.channel_axis)
            return replace(X, accepts=accepts)
        X = _container(X, accepts)
        flat = accepts.image_shape is not None and _has_flat_rows(X)
        items = _unflatten(X, accepts) if flat else _entries(X, accepts)
        if not len(items):
            raise ValueError(f"X is empty: {accepts.step} needs at least one image.")
        return cls(items, accepts, items[0].size if flat else None)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return replace(self, items=self.items[key], first=self.first + (key.start or 0))
        return self.stack_of(range(len(self))[key]).masked()[0]

    def name(self, index: int) -> str:
        path = _filename(self.items[index])
        return f"Image {self.first + index}" + (f" ({path})" if path else "")

    def in_context(self, index: int, function: Callable[..., Result], *arguments: Any) -> Result:
        """Call a function, and put the image's name before any refusal."""
        try:
            return function(*arguments)
        except (ValueError, TypeError) as error:
            if type(error) not in (ValueError, TypeError):
                raise
            raise type(error)(f"{self.name(index)}: {error}") from None

    def stack_of(self, index: int) -> Stack:
        return next(self.stacks(slice(index, index + 1)))

    def stacks(self, span: slice) -> Iterator[Stack]:
        """Read and check the images in ``span``."""
        if isinstance(self.items, np.ndarray):
            step = max(STACK_SIZE // max(self.items[0].size, 1), 1)
            for start in range(span.start, span.stop, step):
                yield self._checked(start, self.items[start : min(start + step, span.stop)])
            return
        group: list[Array] = []
        for index in range(span.start, span.stop):
            image = self.items[index]
            if type(image) is not np.ndarray or image.ndim < 2:
                image = self.in_context(index, self._read, image)
            if group and _form(image) != _form(group[0]):
                yield self._checked(index - len(group), _stacked(group))
                group = []
            group.append(image)
            if (len(group) + 1) * image.size > STACK_SIZE or index + 1 == span.stop:
                yield self._checked(index + 1 - len(group), _stacked(group))
                group = []

    def _read(self, item: Any) -> Array:
        image = item.pixels if isinstance(item, _Frame) else self.accepts.read(item)
        if image.ndim == 1:
            raise ValueError(
                "It is 1-D. If X is one image, pass it in a list: [image]. If X has one flat row "
                "an image, give image_shape=(height, width)."
            )
        colored = image.ndim == 3 and self.accepts.color == "read" and is_decoded(item)
        if colored and self.accepts.channel_axis is not None:
            return np.moveaxis(image, -1, self.accepts.channel_axis)  # like the arrays beside it
        return image

    def _checked(self, start: int, images: Array) -> Stack:
        try:
            stack = Stack.checked(images, self.accepts, start)
        except (ValueError, TypeError):
            for offset in range(len(images)):
                self.in_context(start + offset, Stack.checked, images[offset, None], self.accepts)
            raise
        return stack if self.adjust is None else self.in_context(start, self.adjust, stack)


def _form(image: Array) -> tuple[object, ...]:
    return image.shape, image.dtype, type(image)


def _stacked(images: list[Array]) -> Array:
    if len(images) == 1:
        return images[0][np.newaxis]
    return np.ma.stack(images) if isinstance(images[0], np.ma.MaskedArray) else np.array(images)
