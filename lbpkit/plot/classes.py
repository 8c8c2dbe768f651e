"""A color for each class, and the picture of windows' votes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from .._core.docstrings import documented
from .._core.palette import PALETTE
from .._core.types import Array
from ..matching.window_vote import Votes
from .canvas import axes, outlines, photo, show

_OTHERS = "#999999"


@documented
def votes(
    image: Any, votes: Votes, *, colors: Mapping[Any, Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Mark the center of each window with the color of the class that it voted for.

    Parameters
    ----------
    image : array, path or PIL image
        As the classifier saw it, after any cropping and resizing.
    votes : Votes
        One entry of :meth:`~lbpkit.WindowVoteClassifier.votes`.
    colors : dict, optional
        A matplotlib color for each class to be told apart; the rest are gray. By default the
        seven most frequent classes have one.
    $ax

    Returns
    -------
    $axes
    """
    if not isinstance(votes, Votes):
        raise TypeError(
            "votes must be those of one image, classifier.votes([image])[0]; got "
            f"{type(votes).__name__}."
        )
    levels = photo(image)
    if (votes.positions > np.array(levels.shape[:2]) - 1).any():
        raise ValueError(
            f"Some votes lie outside the image of shape {levels.shape[:2]}. Pass the image as the "
            "classifier saw it, after any cropping and resizing."
        )
    fills, legend = paint(votes.labels, colors)
    steps = np.concatenate([np.diff(np.unique(along)) for along in votes.positions.T])
    side = max(0.6 * np.median(steps) if len(steps) else 0, max(levels.shape[:2]) / 80)
    ax = axes(ax)
    show(ax, levels)
    marks = outlines(votes.positions - side / 2, side)
    ax.add_collection(PolyCollection(marks, facecolors=fills, linewidths=0), autolim=False)
    add_legend(ax, legend)
    return ax


def paint(labels: Array, colors: Mapping[Any, Any] | None) -> tuple[Array, list[tuple[str, Any]]]:
    """The RGBA color of each label, and the legend's entries, the most frequent class first."""
    classes, class_indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    names, ranking = classes.tolist(), np.argsort(-counts, kind="stable")
    if colors is None:
        colors = dict(zip((names[index] for index in ranking), PALETTE, strict=False))
    if not isinstance(colors, Mapping):
        raise TypeError(f"colors must be a dict from class to color, got {colors!r}.")
    table = to_rgba_array([colors.get(name, _OTHERS) for name in names]).astype(np.float32)
    shown = [index for index in ranking if names[index] in colors]
    entries = [(str(names[index]), counts[index], table[index]) for index in shown]
    if rest := len(names) - len(shown):
        entries.append((f"{rest} more", len(labels) - counts[shown].sum(), _OTHERS))
    return table[class_indices], [
        (f"{name} ({count / len(labels):.1%})", color) for name, count, color in entries
    ]


def add_legend(ax: Axes, entries: list[tuple[str, Any]]) -> None:
    # Names go in afterwards: matplotlib drops those that begin with an underscore.
    handles = [Patch(facecolor=color, edgecolor="0.3", label="class") for _, color in entries]
    legend = ax.legend(
        handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handlelength=0.8
    )
    for text, (name, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, parse_math=False, usetex=False)
