"""What a detector learns from: varied copies of its objects, and images without any."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .._core.parallel import checkpoint, run
from .._core.types import Array, Shape
from ..filters.separable import smooth
from ..preprocessing.geometry import resize
from .places import Octaves, moved, places_at

#: How much a copy shows around its object on each side. Reflection makes up what the crop lacks.
_SURROUNDINGS = 0.4
#: The backgrounds are searched at most so often for one set of hard negatives.
_MOST_PASSES = 3

#: The most by which a window is off: in windows, in the logarithm of its size, and in radians.
Spreads = tuple[float, float, float] | Array


def _copy(
    crop: Array, window: Shape, margin: float, random: np.random.Generator
) -> tuple[Array, float]:
    """As another camera might show it, and how many times the window's size the object then has."""
    own = math.sqrt(crop.size / math.prod(window)) / (1 + 2 * margin)
    scale = max(min(own, 0.8 * 3 ** random.random()), 0.8)
    stretch = math.exp(random.normal(0, 0.03))
    sides = np.multiply(window, (scale * stretch, scale / stretch))
    shape = tuple(np.maximum(np.rint(sides * (1 + 2 * margin)), 2).astype(int).tolist())
    values = resize(crop[np.newaxis], shape).astype(np.float32)
    rim = round(max(_SURROUNDINGS - margin, 0) * sides.max())
    values = np.pad(values, [(0, 0), (rim, rim), (rim, rim)], "reflect")
    if random.random() < 0.3:
        values = smooth(values, random.integers(4, 5 + round(6 * scale)) / 10)
    if random.random() < 0.5:  # light from one side
        down, across = (np.linspace(-1, 1, n, dtype=np.float32) for n in values.shape[1:])
        ramp = np.add.outer(down * random.normal(0, 0.3), across * random.normal(0, 0.7))
        values *= np.exp(np.tanh(2 * ramp) * 0.6)
    return degraded(values[0], random), scale


def degraded(pixels: Array, random: np.random.Generator) -> Array:
    """Perhaps darker or brighter, grainy, or with few gray levels."""
    values = pixels * random.choice([1, 1, random.uniform(0.15, 1), random.uniform(1, 1.6)])
    if random.random() < 0.6:
        values += random.normal(0, 0.35 * random.random() ** 2 * values.std(), values.shape)
    step = max(values.std() * random.random() * (random.random() < 0.15), 1)
    levels: Array = (np.rint(values / step) * step).clip(0, 255).astype(np.uint8)
    return levels


def softened(image: Array, random: np.random.Generator) -> Array:
    """A part of it, enlarged to the size of the whole."""
    shape = np.ceil(np.divide(image.shape, random.uniform(1.5, 4))).astype(int)
    top, left = random.integers(image.shape - shape + 1)
    part = image[np.newaxis, top : top + shape[0], left : left + shape[1]]
    soft: Array = resize(part, image.shape)[0]
    return soft


@dataclass(frozen=True, eq=False)
class Examples:
    window: Shape
    #: How much the crops showed around their objects.
    margin: float
    octaves: Octaves
    places: Array

    @classmethod
    def of(
        cls,
        crops: Sequence[Array],
        window: Shape,
        margin: float,
        count: int,
        random: np.random.Generator,
    ) -> "Examples":
        copies, scales = [], []
        for at in np.resize(random.permutation(len(crops)), count).tolist():
            checkpoint()
            copy, scale = _copy(crops[at], window, margin, random)
            copies.append(copy)
            scales.append(scale)
        centers = [complex(*copy.shape[::-1]) / 2 for copy in copies]
        places = places_at(centers, scales, image=range(count))
        return cls(window, margin, Octaves(copies), places)


def shaken(places: Array, window: Shape, spreads: Spreads, random: np.random.Generator) -> Array:
    moves = random.uniform(-1, 1, (len(places), 4)) * (spreads[0], *spreads)
    moves[::6, 3] = 0  # only then do straight edges lie along the rows, and tie
    return moved(places, moves.view("c16"), window)


class Backgrounds:
    def __init__(self, images: Sequence[Array], n_jobs: int | None) -> None:
        self.octaves, self._n_jobs = Octaves(images), n_jobs

    def mine(
        self,
        search: Callable[[Octaves, int, float], Array],
        count: int,
        random: np.random.Generator,
    ) -> tuple[Array, float]:
        """Up to ``count`` places that a search takes for objects, and how many it finds a pixel.

        Each pass begins at another size, and so meets new windows. No image gives more than a small
        share, or one odd texture would crowd out the rest.
        """
        shapes, parts = self.octaves.shapes, list[Array]()
        order = np.concatenate([random.permutation(len(shapes)) for _ in range(_MOST_PASSES)])
        most = max(count // min(len(shapes), 1000), 1)
        kept = found = pixels = 0.0

        def search_one(task: tuple[int, float, int]) -> tuple[Array, int]:
            checkpoint()
            places = search(self.octaves, *task[:2])
            some = np.random.default_rng(task[2]).choice(len(places), min(most, len(places)), False)
            return places[some], len(places)

        for images in np.array_split(order, math.ceil(len(order) / 64)):
            scales, seeds = random.uniform(0.75, 1.2, len(images)), random.integers(2**62, size=64)
            tasks = list(zip(images.tolist(), scales.tolist(), seeds.tolist(), strict=False))
            for (image, scale, _), (places, total) in zip(
                tasks, run(search_one, tasks, self._n_jobs), strict=True
            ):
                parts.append(places)
                kept, found = kept + len(places), found + total
                pixels += math.prod(shapes[image]) / scale**2
            if kept >= count:
                break
        return np.concatenate(parts)[:count], found / pixels
