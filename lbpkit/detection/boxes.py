"""From places to boxes, and from boxes to upright crops."""

import math

import numpy as np

from .._core.types import Array, Shape

#: A crop that is tilted by fewer degrees keeps its own pixels, which turning would blur.
_STRAIGHT_ENOUGH = 7


def boxes_of(places: Array, window: Shape, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Rows ``(top, left, height, width)`` within the image, and angles in degrees, anticlockwise.

    A box has its object's own size whatever its tilt, with the sides swapped if it lies sideways.
    """
    along, centers = places["along"], places["center"]
    is_sideways = (abs(along.imag) > abs(along.real))[:, np.newaxis]
    sizes = np.rint(np.where(is_sideways, window[::-1], window) * abs(along)[:, np.newaxis])
    starts = np.rint(np.column_stack([centers.imag, centers.real]) - sizes / 2)
    starts, stops = starts.clip(0, np.subtract(shape, 1)), (starts + sizes).clip(1, shape)
    boxes = np.column_stack([starts, np.maximum(stops - starts, 1)]).astype(np.int64)
    return boxes, -np.angle(along, deg=True)


def upright(pixels: Array, box: Array, angle: float) -> Array:
    """A copy of the box, turned back by the angle. The image's edge is repeated into any gap."""
    top, left, height, width = box.tolist()
    turns = round(angle / 90)
    if abs(angle - 90 * turns) < _STRAIGHT_ENOUGH:
        return np.rot90(pixels[top : top + height, left : left + width], -turns).copy()
    from scipy.ndimage import affine_transform  # slow to import, and most faces are upright

    shape = (width, height) if turns % 2 else (height, width)
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    matrix = np.array([[cosine, -sine], [sine, cosine]])
    offset = box[:2] + (box[2:] - 1) / 2 - matrix @ np.subtract(shape, 1) / 2
    # Only the part that is read is converted, since SciPy lacks float16.
    start = np.maximum(box[:2] - (rim := max(shape) // 2 + 2), 0)
    part = pixels[start[0] : top + height + rim, start[1] : left + width + rim].astype(float)
    crop = affine_transform(part, matrix, offset - start, shape, order=1, mode="nearest")
    result: Array = (crop if pixels.dtype.kind == "f" else np.rint(crop)).astype(pixels.dtype)
    return result
