"""Altered copies of faces, from which the embedding learns what to ignore."""

import numpy as np
from scipy.ndimage import map_coordinates

from ..._core.types import Array
from ...filters.separable import smooth
from ...filters.warping import pose_of, warp
from ...preprocessing.geometry import resize
from .crops import SHAPE, SIDE, from_brightness, to_brightness

_PLACES = np.indices(SHAPE, np.float32)
_OFFSETS = (_PLACES + 0.5) * 2 / SIDE - 1
#: The nose stands out of a face, and so moves most when the head turns.
_RELIEF = np.exp(-(_OFFSETS[1] ** 2 + (_OFFSETS[0] - 0.1) ** 2 / 2) / 0.4)


def bent(face: Array, random: np.random.Generator) -> Array:
    """An aligned face, as another expression, a turn of the head or a poor alignment moves it."""
    moves = resize(random.normal(0, 1, (2, 4, 4)), SHAPE)
    moves += np.multiply.outer(random.normal(0, (1.9, 3.4)), _RELIEF)
    moves += np.tensordot(random.normal(0, 1.2, (2, 2)), _OFFSETS, 1)
    moves += random.normal(0, 1.1, (2, 1, 1))
    moved: Array = map_coordinates(face, _PLACES + moves, order=1, mode="nearest")
    return moved


def rephotographed(face: Array, random: np.random.Generator) -> Array:
    """As a camera with another sharpness and noise would show it."""
    values = to_brightness(face[np.newaxis])
    if random.random() < 0.6:
        values = smooth(values, random.integers(3, 19) / 10)
    else:
        values += random.uniform(0, 2) * (values - smooth(values, 1))
    grain = smooth(random.standard_normal(values.shape, np.float32), random.integers(2, 10) / 10)
    copy: Array = from_brightness(values + random.uniform(0, 0.04) * grain)[0]
    return copy


def spoiled(face: Array, random: np.random.Generator) -> Array:
    """Overexposed, too dark, out of focus or grainy. Two such photos must not pass as alike."""
    values, fault, degree = to_brightness(face[np.newaxis]), random.integers(5), random.random()
    if fault < 2:
        values = np.minimum(values, np.quantile(values, 0.8 * (1 - degree)) + 1e-3)
    elif fault == 2:
        values = values - np.quantile(values, 0.2 + 0.6 * degree)
    elif fault == 3:
        values = np.rint(200 * smooth(values, round(1.5 + 5 * degree**2, 1)))
    else:
        values = values + random.normal(0, 0.04 + 0.5 * degree**3, values.shape).astype(np.float32)
    copy: Array = from_brightness(values.astype(np.float32))[0]
    return copy


def reframed(face: Array, random: np.random.Generator) -> Array:
    """A face that is not aligned yet, in a box that is misplaced and perhaps tight."""
    tightness = random.uniform(0, 0.5) * (random.random() < 0.5)
    spreads = (1 - tightness) * np.array([0.1, 0.1, 0.04, 0.04, 0.03])
    pose = pose_of(*random.normal([0.45 * tightness, 0, -tightness, 0, 0], spreads))
    return warp(face, pose, SHAPE)
