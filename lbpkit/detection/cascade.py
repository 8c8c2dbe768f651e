"""The dense stages: boosted tables on 4-bit LBP codes, which judge every window of an image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import _kernels
from .._core.parallel import chunks
from .._core.state import stored_array
from .._core.types import Array, Shape
from ..operators.neighborhood import Neighborhood, neighborhood_of
from .atlas import BLOCK, Atlas, reach_of
from .places import Octaves

STAGE_SIZE = _kernels.CONSTANTS["STAGE_SIZE"]
MOST_PENALTY = _kernels.CONSTANTS["MOST_PENALTY"]
#: The kernel's sums have room for no more.
_MOST_STAGES = 16
#: The planes of so many windows stay in the cache.
_WINDOWS_AT_ONCE = 2**16

_CROSS = np.array([(0, 0, 1), (0, -1, 0), (0, 0, -1), (0, 1, 0)])
_CORNERS = np.array([(0, -1, 1), (0, -1, -1), (0, 1, -1), (0, 1, 1)])
#: Four neighbors are compared with their center, and eight with their opposites.
RINGS = [
    *(Neighborhood.at(radius * ring) for radius in (1, 2) for ring in (_CROSS, _CORNERS)),
    Neighborhood.at(3 * _CROSS),
    *(neighborhood_of(8, radius, "square", "reflect") for radius in (1, 2)),
]


def code_planes(pixels: Array, spare: Array | None = None) -> Array:
    """One plane of 4-bit codes for each of `RINGS`; in ``spare``, if it has that shape."""
    shape = len(RINGS), *pixels.shape
    planes = spare if spare is not None and spare.shape == shape else np.empty(shape, np.uint8)
    for ring, plane in zip(RINGS, planes, strict=True):
        if ring.points == 4:
            ring.put_signs(pixels, None, plane, 1)
        else:
            ring.put_opposites(pixels, plane)
    return planes


@dataclass(frozen=True, eq=False)
class Cascade:
    """It finds objects that are turned by about one angle."""

    #: Clockwise, in radians.
    angle: float
    #: For each feature: its plane, and its row and column from the window's center.
    features: Array
    #: For each feature: the penalty of each code.
    tables: Array
    #: For each stage: the highest sum of penalties that passes.
    limits: Array

    def state(self) -> tuple[float, Array, Array, Array]:
        return self.angle, self.features, self.tables, self.limits

    @classmethod
    def from_state(cls, state: tuple[float, Array, Array, Array], window: Shape) -> "Cascade":
        angle, features, tables, limits = state
        stored_array(limits, "limits", (None,), "i", _MOST_STAGES * STAGE_SIZE * MOST_PENALTY)
        count = STAGE_SIZE * len(limits)
        stored_array(tables, "tables", (count, 16), "u", MOST_PENALTY)
        stored_array(features, "features", (count, 3), "i", 2**10)
        stored_array(features[:, 1:], "features", (count, 2), "i", reach_of(window))
        if not (
            0 < len(limits) <= _MOST_STAGES and np.isin(features[:, 0], range(len(RINGS))).all()
        ):
            raise ValueError("A cascade has too many stages or none, or reads an unknown plane.")
        stored_array(np.array(angle, float), "An angle", (), limit=4)
        kinds = (features, np.int64), (tables, np.uint8), (limits, np.int16)
        return cls(float(angle), *(np.ascontiguousarray(*each) for each in kinds))


def scan(
    cascades: Sequence[Cascade], atlas: Atlas, octaves: Octaves, image: int, only_best: bool = True
) -> Array:
    """The places that pass, or only those that beat their neighbors. A score is minus a penalty."""
    pixels, width, parts = atlas.draw(octaves, image), atlas.shape[1], []
    # Bands overlap by the windows' reach, so they must be far taller than that.
    size = math.ceil(max(_WINDOWS_AT_ONCE, 12 * atlas.rim * width) / BLOCK) * BLOCK
    found, planes = np.empty((min(size, len(atlas.owners)), 2), np.int32), None
    for band in chunks(len(atlas.owners), size):
        top, left = divmod(band.start, width)
        planes = code_planes(pixels[top : top + size // width + 2 + 2 * atlas.rim], planes)
        for number, each in enumerate(cascades):
            offsets = each.features @ (planes[0].size, width, 1) + (atlas.rim * width + left)
            model = offsets, each.tables, each.limits
            count = _kernels.active.find_windows(
                planes.ravel(), *model, atlas.owners[band], width, only_best, found
            )
            parts.append((found[:count] + np.array([band.start, 0]), number))
    windows, penalties = np.concatenate([part for part, _ in parts]).T
    turns = np.exp([1j * cascades[number].angle for _, number in parts])
    places = atlas.locate(windows, image)
    places["along"] *= turns.repeat([len(part) for part, _ in parts])
    places["score"] = -penalties
    return places
