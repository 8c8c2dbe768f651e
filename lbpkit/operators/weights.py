"""Bilinear weights as integers, and the proof of when those decide a bit."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations

import numpy as np

from .. import _kernels
from .._core.types import Array

BYTE_RANGE = _kernels.CONSTANTS["BYTE_RANGE"]
_ANY_RANGE = 2**16 - 1
_SIGNED_BYTE = 2**7


def integer_weights(weights: Array) -> list[float]:
    """A neighbor's drift, its safe range, and four integers nearly in proportion to its weights.

    Take a square of pixels with a range of r. The integers' sum is within ``drift * r`` of the
    exact one times their total, the tie rule's slack included. If r is within the safe range, the
    sign of that sum gives the bit. A neighbor that falls on a pixel needs no integers.

    Then come the ten numbers of `_byte_weights`.
    """
    if np.count_nonzero(weights) == 1:
        return [0, _ANY_RANGE, *[0] * 14]
    # Mirrored neighbors have the same weights but for rounding, so they share one search.
    order = weights.argsort()
    ordered, back = tuple(weights[order].round(14).tolist()), order.argsort()
    drift, safe_range, integers = _search(ordered)
    scale, fraction, wholes, parts = _byte_weights(ordered)
    return [drift, safe_range, *integers[back], scale, fraction, *wholes[back], *parts[back]]


@lru_cache(maxsize=1024)
def _search(ordered: tuple[float, ...]) -> tuple[float, int, Array]:
    weights, totals = np.array(ordered), np.arange(1, 2**15)
    exact = np.multiply.outer(weights, totals)
    integers = np.rint(exact)
    # Errors that sum to zero do most harm with the brightest pixel where they are positive.
    drifts = np.maximum(integers - exact, 0).sum(axis=0) + 4e-9 * totals
    # Some total drifts by less than 0.1 (Dirichlet's approximation theorem).
    drifts[(integers.sum(axis=0) != totals) | (drifts > 0.4)] = np.inf
    best = (drifts / totals - 1e-15 * totals).argmin()
    safe_range = _safe_range(weights, integers[:, best].astype(int), drifts[best])
    if safe_range < BYTE_RANGE:
        # Doubt reaches at least 1 from zero, and a typical square has a range of 16.
        best, safe_range = ((16 * drifts + 1) / totals).argmin(), 0
    return drifts[best], safe_range, integers[:, best].copy()


def _unexplained(weights: Array) -> float:
    """How far other numbers may stray from these, and stay well within the tie rule's slack."""
    return float(5e-10 * weights[weights > 0].min() - 1e-13)


def _error_patterns(weights: Array, integers: Array) -> Iterator[Array]:
    """Small whole numbers β of which the integers' errors are a multiple.

    There are such where the weights are rational in one square root, as on the diagonals.
    """
    errors, allowed = integers - weights * integers.sum(), _unexplained(weights) * integers.sum()
    if np.abs(errors).sum() < allowed:
        yield np.zeros(4, int)
    elif unit := np.abs(errors).max():
        for largest in range(1, 200):
            beta = np.rint(errors * largest / unit).astype(int)
            if beta.sum() == 0 and np.abs(errors - beta * unit / largest).sum() < allowed:
                yield beta


def _safe_range(weights: Array, integers: Array, drift: float) -> int:
    """The range up to which a sum of zero is a tie, and any other sum has the right sign.

    Among differences Δ whose integer sum is zero, β·Δ moves in long steps. A range too short for
    one step leaves β·Δ = 0, so the true sum is zero.
    """
    tied = 0
    for beta in _error_patterns(weights, integers):
        pairs = combinations(zip(integers.tolist(), beta.tolist(), strict=True), 2)
        step = math.gcd(*(a * d - b * c for (a, b), (c, d) in pairs)) // math.gcd(*integers)
        tied = max(tied, (step - 1) // beta[beta > 0].sum() if beta.any() else _ANY_RANGE)
    return int(min(tied, 0.99 / drift))


@lru_cache(maxsize=1024)
def _byte_weights(ordered: tuple[float, ...]) -> tuple[int, int, Array, Array]:
    """``scale * weights = wholes + μ * parts`` in signed bytes, and μ in units of 2⁻¹⁶.

    For any square of bytes, that fraction of the parts' sum rounds down to what μ would give. The
    scale is 0 if there are no such numbers.
    """
    weights, (_, safe_range, integers) = np.array(ordered), _search(ordered)
    parts = next(_error_patterns(weights, integers)) if safe_range else None
    if parts is not None and np.abs(parts).sum() < 2 * _SIGNED_BYTE:
        largest = np.abs(parts).argmax()
        sums = np.arange(BYTE_RANGE * parts[parts > 0].sum() + 1) * np.array([[-1], [1]])
        scales = np.arange(1, _SIGNED_BYTE)[:, np.newaxis, np.newaxis]
        # The largest part leaves so many choices for μ from −½ to ½.
        choices = np.arange(divisor := abs(parts[largest]) or 1)[:, np.newaxis]
        mus = (scales * weights[largest] - choices) / divisor * np.sign(parts[largest])
        mus -= np.rint(mus)
        exact = scales * weights - mus * parts
        wholes = np.rint(exact)
        fits = np.abs(exact - wholes).sum(axis=2) < scales[:, 0] * _unexplained(weights)
        for row, choice in np.argwhere(fits & (wholes.clip(0).sum(axis=2) < _SIGNED_BYTE)):
            scale, mu = int(row) + 1, mus[row, choice, 0]
            fraction = min(round(mu * 2**16), 2**15 - 1)
            # The first allowance is for rounding. The second exceeds the tie rule's slack.
            floors = np.floor([mu * sums + 1e-9, mu * sums + 3e-7 * scale])
            if (floors == sums * fraction >> 16).all():
                return scale, fraction, wholes[row, choice], parts
    return 0, 0, np.zeros(4), np.zeros(4)
