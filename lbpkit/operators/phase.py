"""Local phase quantization."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from .._core.memory import allocate
from .._core.parallel import checkpoint, run, spans, with_margin
from .._core.parameters import check_integer, check_number, check_odd
from .._core.stacks import Bands, Stack
from .._core.types import Array, Shape
from ..filters.scaling import unit_range
from ..filters.separable import Filters
from .base import Operator
from .scales import ranges


@dataclass(eq=False, repr=False)
class LPQ(Operator):
    """Local phase quantization (Ojansivu and Heikkilä, 2008), which a symmetric blur hardly moves.

    In a window of side M, the Fourier terms at the ``(across, down)`` frequencies (a, 0), (0, a),
    (a, a) and (a, −a), with a = 1/M, give eight numbers: each real part, then its imaginary part.
    They are decorrelated, and bit i is set where number i is positive. Within float32's rounding
    of zero, 4e-7 · M² of the image's range, it is not. The image is reflected at its border.

    Parameters
    ----------
    size : int, default=7
        M, which is odd, from 3 to 31.
    correlation : float, default=0.9
        Pixels are taken to correlate as this to the power of their distance. Under that model the
        numbers are turned to their principal axes, largest first. With 0 they stay as they are.
    $image_shape $n_jobs $verbose

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import LPQ, Histograms
    >>> Histograms(LPQ()).transform([np.eye(20)]).shape
    (1, 256)
    """

    n_labels = 256

    size: int = 7
    _: KW_ONLY
    correlation: float = 0.9
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[int, float]:
        size = check_odd("size", check_integer("size", self.size, 3, 31))
        return size, check_number("correlation", self.correlation, 0, 0.999)

    @property
    def reach(self) -> int:
        return self._settings()[0] // 2

    @property
    def short_name(self) -> str:
        return f"lpq_m{self.size}"

    def measure(self, bands: Bands) -> Array:
        return ranges(bands)

    def label_stack(self, stack: Stack, statistics: Any, n_jobs: int | None) -> Array:
        size, correlation = self._settings()
        filters, zero = _filters(size, correlation), np.float32(4e-7 * size**2)
        labels = allocate(stack.pixels.shape, np.uint8, "The labels")
        height, width = stack.shape

        def label_band(task: tuple[int, slice]) -> None:
            checkpoint()
            (index, rows), codes = task, labels[task]
            read, own = with_margin(rows, self.reach, height)
            unit = unit_range(stack.pixels[index, read], statistics[:, index : index + 1])
            codes[...] = 0
            for numbers in filters.apply(unit)[::-1, own]:
                codes += codes
                codes += (numbers > zero).view(np.uint8)

        # The eight responses of a band stay in the cache.
        bands = spans(height, max(2**17 // width, 8 * size))
        run(label_band, [*product(range(len(labels)), bands)], n_jobs if len(bands) > 1 else 1)
        return labels


@lru_cache(maxsize=16)
def _filters(size: int, correlation: float) -> Filters:
    places = np.indices((size, size)).reshape(2, -1).T - size // 2
    # The terms are those of a convolution, as in the authors' code, and filters correlate.
    waves = np.exp(2j * np.pi / size * np.array([(0, 1), (1, 0), (1, 1), (1, -1)]) @ places.T)
    kernels = np.stack([waves.real, waves.imag], axis=1).reshape(8, -1)
    if correlation:
        # Symmetry makes pairs of axes equal. A slight stretch, the authors' too, settles them.
        stretched = kernels * (1 + 1e-6 * np.arange(7, -1, -1))[:, np.newaxis]
        axes = np.linalg.eigh(stretched @ correlation ** cdist(places, places) @ stretched.T)[1]
        axes = axes.T[::-1]
        kernels = axes * np.sign(axes[range(8), np.abs(axes).argmax(axis=1), np.newaxis]) @ kernels
    # Each kernel is a sum of products of a constant, a cosine and a sine, which are orthogonal.
    angles = 2 * np.pi * (np.arange(size) - size // 2) / size
    factors = np.array([np.ones(size), np.cos(angles), np.sin(angles)])
    pairs = np.indices((3, 3)).reshape(2, -1).T[1:]
    terms = np.einsum("ty,tx->tyx", factors[pairs[:, 0]], factors[pairs[:, 1]]).reshape(8, -1)
    mix = kernels @ terms.T / (terms**2).sum(axis=1)
    taps = np.ascontiguousarray(factors[pairs][..., size // 2 :], np.float32)
    return Filters(taps, (pairs == 2).astype(np.uint8, "C"), mix.astype(np.float32, "C"))
