"""The same work as lbpkit's, put together from the fastest parts of other libraries."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import map_coordinates
from scipy.spatial.distance import cdist
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import additive_chi2_kernel

from lbpkit import LocalFeatures
from lbpkit._core.types import Array

#: Takes the file to write, then the images.
EXTRACT_SCRIPT = """
import sys, cv2, numpy as np
cv2.setNumThreads(1)
faces = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sys.argv[2:]]
model = cv2.face.LBPHFaceRecognizer_create()
model.train(faces, np.arange(len(faces)))
np.savez(sys.argv[1], features=np.vstack(model.getHistograms()))
"""


_PHI, _TURNS = (1 + 5**0.5) / 2, np.arange(8) * np.pi / 4
ICOSAHEDRON = np.array(
    [np.roll((0, a, b), shift) for shift in range(3) for a in (1, -1) for b in (_PHI, -_PHI)]
) / np.hypot(1, _PHI)
ORTHOGONAL_RINGS = np.hstack(
    [np.insert([-np.sin(_TURNS), np.cos(_TURNS)], axis, 0, axis=0) for axis in range(3)]
).T


def volume_codes(volume: Array, offsets: Array) -> Array:
    """A bit for each ``(frame, row, column)`` offset, by linear interpolation."""
    places, codes = np.indices(volume.shape, float), np.zeros(volume.shape, np.uint32)
    for bit, offset in enumerate(offsets[..., None, None, None]):
        neighbors = map_coordinates(volume, places + offset, float, order=1, mode="mirror")
        codes |= (neighbors >= volume).astype(np.uint32) << bit
    return codes


def object_histograms(image: Array, objects: Array) -> Array:
    bins = objects * 59 + local_binary_pattern(image, 8, 1, "nri_uniform").astype(objects.dtype)
    counts = np.bincount(bins.ravel(), minlength=59 * (objects.max() + 1)).reshape(-1, 59)[1:]
    return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def lbph(faces: Array, labels: Array | None = None) -> "cv2.face.LBPHFaceRecognizer":
    """OpenCV's recognizer with its defaults: radius 1, 8×8 cells, 256 bins."""
    model = cv2.face.LBPHFaceRecognizer_create()
    model.train(list(faces), np.arange(len(faces)) if labels is None else labels)
    return model


def lbph_predictions(gallery: Array, labels: Array, probes: Array) -> Array:
    classes, numbers = np.unique(labels, return_inverse=True)
    model = lbph(gallery, numbers)
    return classes[[model.predict(probe)[0] for probe in probes]]


def double_argsort(image: Array, size: int = 7) -> Array:
    windows = sliding_window_view(image, (size, size)).reshape(-1, size * size)
    return windows.argsort(axis=1, kind="stable").argsort(axis=1)


def dilation_peaks(response: Array, window: int) -> tuple[Array, ...]:
    dilated = cv2.dilate(response, np.ones((window, window), np.uint8))
    return np.nonzero((response == dilated) & (response > cv2.mean(response)[0]))


def describe_keypoints(image: Array, kernels: list[Array]) -> Array:
    pixels = image.astype(np.float32)
    peaks = [np.column_stack(dilation_peaks(cv2.filter2D(pixels, -1, k), 25)) for k in kernels]
    centers = KMeans(50, n_init=1, random_state=0).fit(np.concatenate(peaks)).cluster_centers_
    labels = local_binary_pattern(image, 8, 2).astype(np.uint8)
    squares = [
        labels[max(row - 7, 0) : row + 8, max(column - 7, 0) : column + 8]
        for row, column in np.rint(centers).astype(int)
    ]
    return np.array([np.bincount(each.ravel(), minlength=256) / each.size for each in squares])


def pairs_in_range(probe: LocalFeatures, gallery: list[LocalFeatures], radius: float) -> list:
    """For each feature of the probe, itself and the gallery's vectors in range. Not timed."""
    vectors = np.concatenate([each.vectors for each in gallery])
    near = cdist(probe.positions, np.concatenate([each.positions for each in gallery])) <= radius
    return [(each[None], vectors[row]) for each, row in zip(probe.vectors, near, strict=True)]


def chi2_of_pairs(pairs: list) -> list[Array]:
    return [additive_chi2_kernel(probe, others) for probe, others in pairs]


def nearest_by_product(probes: Array, gallery: Array, half_norms: Array) -> Array:
    """A float32 matrix product in blocks that fit the cache, with argmin."""
    best = np.full(len(probes), np.inf, np.float32)
    nearest = np.zeros(len(probes), np.intp)
    for first in range(0, len(probes), 256):
        part = slice(first, first + 256)
        for start in range(0, len(gallery), 1024):
            scores = probes[part] @ gallery[start : start + 1024].T
            np.subtract(half_norms[start : start + 1024], scores, out=scores)
            columns = scores.argmin(axis=1)
            least = scores[np.arange(len(scores)), columns]
            np.copyto(nearest[part], columns + start, where=least < best[part])
            np.minimum(best[part], least, out=best[part])
    return nearest


def numba_3x3() -> Callable[[Array], Array]:
    """The square operator as a loop over row slices, which LLVM vectorizes. It skips the border."""
    import numba

    @numba.njit
    def codes(image: Array) -> Array:
        out = np.empty_like(image)
        for y in range(1, len(image) - 1):
            up, row, down, target = image[y - 1], image[y], image[y + 1], out[y, 1:]
            for x in range(len(row) - 2):
                center = row[x + 1]
                target[x] = (
                    (row[x + 2] >= center)
                    | (up[x + 2] >= center) << 1
                    | (up[x + 1] >= center) << 2
                    | (up[x] >= center) << 3
                    | (row[x] >= center) << 4
                    | (down[x] >= center) << 5
                    | (down[x + 1] >= center) << 6
                    | (down[x + 2] >= center) << 7
                )
        return out

    return codes
