"""Synthetic people: each is a symmetric random pattern, and each photo an altered copy of it."""

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage import data


def _pattern(seed, sigma):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(80, 72)), sigma)
    return noise / noise.std()


def photo(person, number):
    own = _pattern([1, person], 1.5) + 1.5 * _pattern(0, 3)
    canvas = 128 + 15 * (own + own[:, ::-1]) + 8 * _pattern([2, person, number], 1)
    top, left = np.random.default_rng([3, person, number]).integers(1, 8, 2)
    return canvas[top : top + 72, left : left + 64].clip(0, 255).astype(np.uint8)


def photos(people, numbers):
    """The photos with those numbers of each of those people, and their labels."""
    pairs = [(person, number) for person in people for number in numbers]
    return [photo(*pair) for pair in pairs], [f"person {person}" for person, _ in pairs]


def portrait():
    """A real face, with half its box around it."""
    return np.pad(data.astronaut()[..., 1], [(20, 0), (0, 0)], "edge")[42:232, 130:320].copy()
