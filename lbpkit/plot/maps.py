"""Pictures of maps: a color for each class, or a heat map of scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from .._core.docstrings import documented
from .._core.types import Array
from ..regions.base import as_regions
from ..regions.fixed import Windows
from .canvas import axes, photo, show
from .classes import add_legend, paint

#: Whole floats may be classes, as a label image read from a file gives; more than this are scores.
_MOST_FLOAT_CLASSES = 32


@documented
def class_map(
    classes: Any,
    image: Any = None,
    windows: Windows | None = None,
    *,
    colors: Mapping[Any, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the result of :func:`~lbpkit.predict_map`, alone or over its image.

    Parameters
    ----------
    classes : 2-D array
        Masked places are left clear. Scores, unless they have ``colors``, go to :func:`heat_map`.
    $map_background
    colors : dict, optional
        A matplotlib color for each class to be told apart; the rest are gray, and ``"none"`` leaves
        a class clear. By default the seven most frequent classes have one.
    $ax

    Returns
    -------
    $axes
    """
    classes = _checked(classes, "classes")
    present = classes.compressed()
    if colors is None and classes.dtype.kind == "f" and _are_scores(present):
        return heat_map(classes, image, windows, ax=ax)
    fills = np.zeros((*classes.shape, 4), np.float32)
    fills[~np.ma.getmaskarray(classes)], legend = paint(present, colors)
    if image is not None:
        fills[..., 3] *= 0.55
    ax = _draw(fills, image, windows, ax)[0]
    add_legend(ax, legend)
    return ax


@documented
def heat_map(
    scores: Any,
    image: Any = None,
    windows: Windows | None = None,
    *,
    cmap: Any = "inferno",
    ax: Axes | None = None,
) -> Axes:
    """Draw a map of scores, alone or over its image, with a color bar.

    Parameters
    ----------
    scores : 2-D array of numbers
        Masked places and NaN are left clear.
    $map_background
    cmap : str or matplotlib colormap, default="inferno"
        The colors from the lowest score to the highest.
    $ax

    Returns
    -------
    $axes
    """
    scores = _checked(scores, "scores")
    if scores.dtype.kind not in "buif":
        raise TypeError(f"scores must be numbers, not {scores.dtype}. Classes go to class_map.")
    ax, drawn = _draw(scores, image, windows, ax, cmap=cmap, alpha=1 if image is None else 0.6)
    ax.figure.colorbar(drawn, cax=ax.inset_axes((1.02, 0, 0.04, 1)))
    return ax


def _checked(values: Any, name: str) -> Any:
    values = np.ma.asarray(values)
    if values.ndim != 2 or not values.size:
        choose = f" Choose one class's scores, as in {name}[..., 0]." * (values.ndim == 3)
        raise ValueError(
            f"{name} must be a 2-D map, as predict_map gives; got {values.shape}.{choose}"
        )
    return values


def _are_scores(values: Array) -> bool:
    return bool((values != np.rint(values)).any()) or len(np.unique(values)) > _MOST_FLOAT_CLASSES


def _draw(
    values: Array, image: Any, windows: Windows | None, ax: Axes | None, **style: Any
) -> tuple[Axes, AxesImage]:
    if image is None:
        ax = axes(ax)
        ax.set_axis_off()
        return ax, ax.imshow(values, origin="upper", interpolation="nearest", **style)
    levels = photo(image)
    height, width = levels.shape[:2]
    extent = _extent(values.shape[:2], (height, width), windows)
    show(ax := axes(ax), levels)
    drawn = ax.imshow(values, origin="upper", interpolation="nearest", extent=extent, **style)
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    return ax, drawn


def _extent(shape: tuple[int, ...], image_shape: tuple[int, int], windows: Any) -> Any:
    """Where a map lies on its image: each value at its window's center."""
    if shape == image_shape:
        return -0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5
    layout = None if windows is None else as_regions(windows).fixed_layout(image_shape)
    if layout is None or layout.window is None:
        raise TypeError(
            "With an image, the map must be of full size, or windows must be the Windows that made "
            f"it; got {windows!r}."
        )
    if layout.arrangement != shape:
        raise ValueError(
            f"{windows!r} makes a map of shape {layout.arrangement} from this image, but this one "
            f"has shape {shape}. Pass the image and windows that made the map."
        )
    sizes, strides = np.array(layout.window)
    top, left = starts = (sizes - strides - 1) / 2
    bottom, right = starts + strides * shape
    return left, right, bottom, top
