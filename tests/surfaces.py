"""Photographs of three textures, for the texture models."""

import numpy as np
from skimage import data

NAMES = ["brick", "grass", "gravel"]
PHOTOS = [getattr(data, name)() for name in NAMES]


def pieces(photo, side=64):
    count = len(photo) // side
    square = photo[: count * side, : count * side]
    return square.reshape(count, side, count, side).swapaxes(1, 2).reshape(-1, side, side)


def patches(chosen):
    """Those pieces of each photograph, and their names."""
    return np.vstack([pieces(each)[chosen] for each in PHOTOS]), np.repeat(NAMES, len(chosen))


def tinted(images, color=(1, 0.8, 0.6)):
    return (np.asarray(images)[..., None] * color).astype(np.uint8)


def mosaic(side=256, corner=0):
    """An image of all three, strokes on it, and the truth. Their numbers are 3, 7 and 200."""
    rows, columns = np.indices((side, side)) / side
    truth = np.where(np.hypot(rows - 0.5, columns - 0.5) < 0.25, 2, columns > rows).astype(int)
    image = np.choose(truth, [each[corner:, corner:][:side, :side] for each in PHOTOS])
    truth = np.array([3, 7, 200], np.uint8)[truth]
    strokes = (abs(rows + columns - 1) < 0.01) & (abs(abs(rows - 0.5) - 0.18) > 0.08)
    return image, truth * strokes, truth


def scratched(image):
    flawed = image.copy()
    flawed[40:43, 20:60] = 0
    return flawed
