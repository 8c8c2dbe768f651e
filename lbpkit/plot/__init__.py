"""Pictures on matplotlib axes. Each function draws on ``ax``, or on new axes, and returns them."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "matplotlib":
        raise
    raise ModuleNotFoundError(
        "Pictures need matplotlib. Install it with: pip install matplotlib", name=error.name
    ) from None

from .classes import votes
from .images import keypoints, labels, matches, regions
from .maps import class_map, heat_map
from .patterns import histogram

__all__ = [
    "class_map",
    "heat_map",
    "histogram",
    "keypoints",
    "labels",
    "matches",
    "regions",
    "votes",
]
