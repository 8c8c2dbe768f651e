"""The Gabor filter bank."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from .._core.estimator import Estimator, overrides
from .._core.memory import allocate
from .._core.parameters import check_integer, check_number
from .._core.pixels import check_unmasked_image
from .._core.types import Array
from .scaling import unit_range
from .separable import Filters, separate, widened

MOST_FILTERS = 1024
LARGEST_REACH = 256

#: A response below this share of ``ptp(image) · Σ|kernel|`` is rounding noise.
_NOISE = 1e-5
#: Up to this many pixels, the responses of a whole wavelength fit the cache together.
_SMALL_IMAGE = 2**15


class _Wave(NamedTuple):
    """The five parameters of one filter."""

    wavelength: float
    angle: float
    phase: float
    sigma: float
    gamma: float

    @property
    def reach(self) -> int:
        return math.ceil(3 * self.sigma / min(self.gamma, 1))

    def parts(self) -> tuple[Array, Array]:
        """The envelope and the carrier."""
        y, x = np.ogrid[-self.reach : self.reach + 1, -self.reach : self.reach + 1]
        along = x * math.cos(self.angle) + y * math.sin(self.angle)
        across = y * math.cos(self.angle) - x * math.sin(self.angle)
        envelope = np.exp(-(along**2 + (self.gamma * across) ** 2) / (2 * self.sigma**2))
        return envelope, np.cos(2 * np.pi * along / self.wavelength + self.phase)

    def kernel(self) -> Array:
        envelope, carrier = self.parts()
        # Taking the mean from the carrier leaves no step at the kernel's edge.
        kernel: Array = envelope * (carrier - np.average(carrier, weights=envelope))
        return kernel


class FilterGroup(NamedTuple):
    """Filters that are computed together: an orientation and its mirror image, or more."""

    indices: list[int]
    filters: Filters
    #: Below these, the responses to an image from 0 to 1 are noise.
    floors: Array


@dataclass(eq=False, repr=False)
class GaborBank(Estimator):
    """Zero-mean Gabor filters at several wavelengths and orientations.

    With ``x̂ = x cos θ + y sin θ`` and ``ŷ = −x sin θ + y cos θ``, where x runs along a row and y
    down a column, a filter is ``exp(−(x̂² + γ²ŷ²) / 2σ²) · (cos(2πx̂/λ + ψ) − c)``. It is cut at
    three standard deviations, and c makes its sum zero. Filters are ordered by wavelength, then
    by orientation.

    Parameters
    ----------
    wavelengths : sequence of float, default=(4, 4√2, 8, 8√2, 16)
        The wavelengths λ, in pixels, at least 2.
    orientations : int or sequence of float, default=8
        The angles θ in radians, or a count of them spread evenly over half a turn.
    sigma : float or sequence of float, optional
        The width σ in pixels, for all wavelengths or for each. By default 0.56 λ: one octave.
    gamma : float, default=1
        The envelope's aspect ratio, γ.
    phase : float, default=0
        The phase ψ, in radians.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import GaborBank
    >>> GaborBank(wavelengths=[4, 8], orientations=4)(np.eye(20)).shape
    (8, 20, 20)
    """

    wavelengths: Sequence[float] = (4.0, 4 * 2**0.5, 8.0, 8 * 2**0.5, 16.0)
    orientations: int | Sequence[float] = 8
    _: KW_ONLY
    sigma: float | Sequence[float] | None = None
    gamma: float = 1.0
    phase: float = 0.0

    @property
    def n_filters(self) -> int:
        """The number of filters."""
        return len(self._settings())

    @property
    def reach(self) -> int:
        """How far from its center the largest filter reads."""
        return max(wave.reach for wave in self._settings())

    def kernels(self) -> list[Array]:
        """Give the filters themselves.

        Returns
        -------
        list of float64 arrays
            A square for each filter.
        """
        return [wave.kernel() for wave in self._settings()]

    def __call__(self, image: Any) -> Array:
        """Correlate a gray image, reflected at its border, with each filter.

        Parameters
        ----------
        $image

        Returns
        -------
        float32 array of shape (n_filters, height, width)
            The responses.
        """
        pixels = check_unmasked_image(image, "GaborBank")
        out = allocate((self.n_filters, *pixels.shape), np.float32, "The filter responses")
        spread = float(pixels.max()) - float(pixels.min())
        if spread > 1e30:
            raise ValueError("The image spans more than 1e30, too much for float32 responses.")
        for group, responses in self.respond(unit_range(pixels)):
            out[group.indices] = responses * np.float32(spread)
        return out

    def respond(
        self, unit: Array, *, quadrature: bool = False, n_jobs: int | None = 1
    ) -> Iterator[tuple[FilterGroup, Array]]:
        """Filter an image a few filters at a time, so that the responses stay in the cache.

        Parameters
        ----------
        unit : float array of shape (height, width)
            An image from 0 to 1.
        quadrature : bool, default=False
            Whether each group's responses are followed by those at ψ + π/2.
        $n_jobs

        Yields
        ------
        group : FilterGroup
            The filters' ``indices``, and the ``floors`` below which a response is rounding noise.
        responses : float32 array of shape (filters, height, width)
            One for each of the floors.
        """
        source = widened(unit)
        for group in _groups(self._settings(), quadrature, unit.size <= _SMALL_IMAGE):
            out = allocate((len(group.floors), *unit.shape), np.float32, "The filter responses")
            yield group, group.filters.apply(source, out, n_jobs)

    def _settings(self) -> tuple[_Wave, ...]:
        angles: Any = self.orientations
        if np.isscalar(angles):
            count = check_integer("orientations", angles, 1, MOST_FILTERS)
            angles = np.pi * np.arange(count) / count
        return _check_waves(
            _numbers("wavelengths", self.wavelengths, 2),
            _numbers("orientations", angles, -math.inf),
            None if self.sigma is None else _numbers("sigma", self.sigma, 0.3),
            check_number("gamma", self.gamma, 1e-3, 1e3),
            check_number("phase", self.phase, -math.inf),
        )


def _numbers(name: str, values: Any, least: float) -> tuple[float, ...]:
    items = np.ravel(values).tolist()
    if not items:
        raise ValueError(f"{name} must not be empty.")
    return tuple(check_number(name, item, least, 1e9) for item in items)


@lru_cache(maxsize=16)
def _check_waves(
    wavelengths: tuple[float, ...],
    angles: tuple[float, ...],
    sigmas: tuple[float, ...] | None,
    gamma: float,
    phase: float,
) -> tuple[_Wave, ...]:
    if len(wavelengths) * len(angles) > MOST_FILTERS:
        raise ValueError(f"A GaborBank holds at most {MOST_FILTERS} filters.")
    sigmas = sigmas or tuple(0.56 * wavelength for wavelength in wavelengths)
    if len(sigmas) not in (1, len(wavelengths)):
        raise ValueError(f"sigma must be one number or one for each wavelength, got {sigmas}.")
    waves = tuple(
        _Wave(wavelength, angle, phase, sigmas[index % len(sigmas)], gamma)
        for index, wavelength in enumerate(wavelengths)
        for angle in angles
    )
    if (reach := max(wave.reach for wave in waves)) > LARGEST_REACH:
        raise ValueError(
            f"These wavelengths, sigma and gamma make a filter that reaches {reach} pixels; the "
            f"limit is {LARGEST_REACH}. Shrink the image and the wavelengths together."
        )
    return waves


@lru_cache(maxsize=16)
def _groups(
    waves: tuple[_Wave, ...], quadrature: bool, whole_wavelengths: bool
) -> list[FilterGroup]:
    members: dict[tuple[float, ...], list[int]] = {}
    for index, wave in enumerate(waves):
        slant = 0 if whole_wavelengths else round(abs(math.cos(wave.angle)), 9)
        key = wave.wavelength, wave.sigma, slant
        members.setdefault(key, []).append(index)
    groups = []
    for indices in members.values():
        shifted = [
            waves[index]._replace(phase=waves[index].phase + shift)
            for shift in ((0, np.pi / 2) if quadrature else (0,))
            for index in indices
        ]
        kernels = [wave.kernel() for wave in shifted]
        floors = _NOISE * np.maximum([np.abs(kernel).sum() for kernel in kernels], 1)
        filters = separate(kernels)
        if whole_wavelengths and shifted[0].gamma == 1:
            filters = min(filters, _sharing_envelope(shifted), key=lambda each: len(each.taps))
        groups.append(FilterGroup(indices, filters, floors))
    return groups


def _sharing_envelope(waves: list[_Wave]) -> Filters:
    """A round envelope is the same at every angle, so one term takes the mean from all filters."""
    envelope, carriers = waves[0].parts()[0], [wave.parts()[1] for wave in waves]
    raw = separate([*(envelope * carrier for carrier in carriers), envelope])
    means = np.array([np.average(each, weights=envelope) for each in carriers], np.float32)
    return Filters(raw.taps, raw.odd, raw.mix[:-1] - np.outer(means, raw.mix[-1]))


def check_bank(bank: Any) -> GaborBank:
    if not isinstance(bank, GaborBank):
        raise TypeError(f"bank must be a GaborBank or None, got {bank!r}.")
    if overrides(bank, "kernels", "__call__"):
        raise TypeError("bank's own kernels or __call__ would go unused. Override respond instead.")
    return bank
