"""Altered copies of a training image, which teach a model what to ignore."""

import io
import math
from collections.abc import Callable

import numpy as np
from PIL import Image

from ..._core.stacks import Stack
from ..._core.types import Array
from ...filters.separable import smooth

#: For each copy: the least and the greatest zoom, and what else is done to it.
_RECIPES = (
    (0.68, 0.85, ""),
    (1.2, 1.45, ""),
    (1, 1, "blur"),
    (0.9, 1.1, "tilt light"),
    (1, 1, "noise"),
    (1, 1, "third"),
    (0.5, 0.65, ""),
    (1.5, 2, ""),
    (1, 1, "jpeg"),
    (1, 1, "half"),
    (0.6, 0.95, "tilt light"),
    (1.05, 1.6, "tilt noise"),
    (0.6, 1.2, "blur"),
    (0.8, 1.25, "light jpeg"),
)
N_COPIES = len(_RECIPES)
#: A copy is cut from a larger image, since so many pixels already tell its texture.
_LARGEST_SIDE = 384
#: Small parts teach which features are noisy in a small image.
_CROPS, _SMALLEST_SIDE = {"third": (0.25, 0.45), "half": (0.4, 0.7)}, 24


def altered(image: Stack, index: int, random: np.random.Generator) -> Stack:
    """One copy of a stack of one float32 image, whose white is 1."""
    least, most, changes = _RECIPES[index]
    zoom = math.exp(random.uniform(math.log(least), math.log(most)))
    # A closer camera sees less.
    sides = [min(side, math.ceil(min(1.15 * side, _LARGEST_SIDE) / zoom)) for side in image.shape]
    if shares := _CROPS.get(changes):
        share = math.exp(random.uniform(*np.log(shares)))
        sides = [min(side, max(round(side * share), _SMALLEST_SIDE)) for side in sides]
    corner = [
        random.integers(whole - side + 1) for whole, side in zip(image.shape, sides, strict=True)
    ]
    image = image.part(0, *(slice(at, at + side) for at, side in zip(corner, sides, strict=True)))
    planes = np.moveaxis(np.atleast_3d(image.pixels), 2, 0)
    if image.mask is not None:  # it goes through the same changes of place, as one more plane
        planes = np.concatenate([planes, [np.atleast_3d(image.mask).any(axis=2)]], dtype=np.float32)

    if "tilt" in changes:
        planes = _tilted(planes, random.uniform(0, 2 * np.pi), math.exp(random.uniform(0, 0.2)))
    if zoom != 1:
        size = max(round(sides[1] * zoom), 1), max(round(sides[0] * zoom), 1)
        planes = _by_pillow(planes, lambda each: each.resize(size, Image.Resampling.BICUBIC))
    if "blur" in changes:
        planes = smooth(planes, random.uniform(0.6, 1.6))
    mask = None
    if image.mask is not None:
        planes, mask = planes[:-1], np.abs(planes[-1]) > 1e-3
    if "light" in changes:
        planes = _lit(planes, random)
    if "noise" in changes:
        planes = planes + random.standard_normal(planes.shape, np.float32) * np.float32(
            random.uniform(3, 13) / 255
        )
    pixels = np.moveaxis(planes, 0, 2) if image.pixels.ndim == 3 else planes[0]
    if "jpeg" in changes:
        pixels = _compressed(pixels, int(random.integers(15, 60)))
    if mask is not None and pixels.ndim == 3:
        mask = np.broadcast_to(mask[..., np.newaxis], pixels.shape)
    return Stack(pixels[np.newaxis], None if mask is None else mask[np.newaxis], bound=image.bound)


def _tilted(planes: Array, angle: float, stretch: float) -> Array:
    """Turned and seen at a slant. What comes in from beyond the border is its mirror image."""
    height, width = planes.shape[1:]
    cosine, sine = math.cos(angle), math.sin(angle)
    matrix = np.array([[cosine * stretch, -sine / stretch], [sine * stretch, cosine / stretch]])
    margins = np.ceil(np.maximum(np.abs(matrix) @ (width, height) - (width, height), 0) / 2 + 2)
    shift = margins + (np.eye(2) - matrix) @ (width / 2, height / 2)
    across, down = margins.astype(int)
    padded = np.pad(planes, [(0, 0), (down, down), (across, across)], "reflect")
    mapping = Image.Transform.AFFINE, np.column_stack([matrix, shift]).ravel().tolist()
    return _by_pillow(
        padded, lambda each: each.transform((width, height), *mapping, Image.Resampling.BICUBIC)
    )


def _by_pillow(planes: Array, change: Callable[[Image.Image], Image.Image]) -> Array:
    return np.stack([np.asarray(change(Image.fromarray(plane))) for plane in planes])


def _lit(planes: Array, random: np.random.Generator) -> Array:
    """Lit from one side."""
    angle, slope = random.uniform(0, 2 * np.pi), random.uniform(0.1, 0.5)
    down, across = (np.linspace(-slope, slope, side, dtype=np.float32) for side in planes.shape[1:])
    gain = random.uniform(0.8, 1.15) + np.add.outer(
        down * math.sin(angle), across * math.cos(angle)
    )
    lit: Array = np.minimum(planes * gain, 1)
    return lit


def _compressed(pixels: Array, quality: int) -> Array:
    file = io.BytesIO()
    Image.fromarray((pixels.clip(0, 1) * 255 + 0.5).astype(np.uint8)).save(
        file, "JPEG", quality=quality
    )
    return np.asarray(Image.open(file), np.float32) / np.float32(255)
