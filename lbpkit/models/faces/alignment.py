"""Puts faces onto a template: its shift, then one step of scale and rotation."""

import numpy as np

from ... import _kernels
from ..._core.products import product
from ..._core.types import Array
from ...filters.separable import smooth
from ...preprocessing.template import MOST_IMAGES, Template, bit_planes, evenly_spaced, shifted
from .features import SIDE

_SHRINK = 3
_SMALL = SIDE // _SHRINK
TEMPLATE_SHAPE = (4, _SMALL, _SMALL)

_MAX_SHIFT = 0.12
#: Holds scale and rotation back where the template says little about them.
_DAMPING = 0.05
#: A linear estimate is not to be trusted beyond a pixel's shift, or 15% of scale or of a radian.
_LIMITS = np.array([1, 1, 0.15, 0.15])
_SUMMING = np.eye(_SMALL, dtype=np.float32).repeat(_SHRINK, axis=0)


def _thumbnails(faces: Array) -> Array:
    rows = faces.reshape(-1, _SMALL, _SHRINK, SIDE).sum(axis=2, dtype=np.float32)
    sums: Array = product(rows.reshape(-1, SIDE), _SUMMING).reshape(-1, _SMALL, _SMALL)
    return sums


class Aligner:
    def __init__(self, planes: Array) -> None:
        self.planes = planes
        self._template = Template(planes, _MAX_SHIFT)
        # Least squares for bit planes as a multiple of the template plus its four derivatives:
        # by moving down, moving right, growing and turning.
        down, right = np.gradient(smooth(planes, 0.5), axis=(1, 2))
        y, x = np.indices((_SMALL, _SMALL)) - (_SMALL - 1) / 2
        terms = np.array([down, right, y * down + x * right, x * down - y * right, planes])
        weighted = (terms * self._template.window).reshape(len(terms), -1)
        normal = weighted @ terms.reshape(len(terms), -1).T
        damping = _DAMPING * normal[0, 0] * (_SMALL / 2) ** 2
        normal += np.diag([0, 0, damping, damping, 0])
        self._estimator = (np.linalg.pinv(normal) @ weighted)[:4].astype(np.float32)

    @classmethod
    def learn(cls, faces: Array) -> "Aligner":
        thumbnails = _thumbnails(faces[evenly_spaced(len(faces), MOST_IMAGES)])
        return cls(Template.learn(thumbnails, _MAX_SHIFT, mirror=True).planes)

    def __call__(self, faces: Array) -> Array:
        planes = bit_planes(_thumbnails(faces))
        return np.array([self._aligned(*pair) for pair in zip(faces, planes, strict=True)])

    def _aligned(self, face: Array, planes: Array) -> Array:
        steps = [round(shift) for shift in self._template.locate(planes)]
        estimate = product(self._estimator, shifted(planes, *steps).ravel())
        down, right, growth, turn = np.clip(estimate, -_LIMITS, _LIMITS).tolist()
        # Where the top left pixel comes from, if the face grows and turns about its middle.
        scale, middle = 1 - growth, (SIDE - 1) / 2
        top = middle * (growth + turn) - _SHRINK * (steps[0] + down)
        left = middle * (growth - turn) - _SHRINK * (steps[1] + right)
        moved = np.empty((SIDE, SIDE), np.uint8)
        _kernels.active.warp_image(np.ascontiguousarray(face), top, left, scale, turn, moved)
        return moved
