"""The claims of integer weights, checked against every square of 8-bit pixels."""

import numpy as np
import pytest

from lbpkit.operators.neighborhood import neighborhood_of

RINGS = [(8, 1), (8, 2), (8, 3), (8, 4), (8, 8), (12, 1.5), (24, 3), (8, (1, 2))]


def taps(*ring):
    return neighborhood_of(*ring, "circle", "zero").taps[:, 2:]


@pytest.mark.parametrize("ring", RINGS, ids=str)
def test_within_the_safe_range_an_integer_sum_of_zero_is_a_tie(ring):
    for tap in taps(*ring)[1 : ring[0] // 4]:
        weights, drift, safe_range, integers = tap[2:6], tap[6], tap[7], tap[8:12].astype(int)
        assert np.maximum(integers - weights * integers.sum(), 0).sum() <= drift
        assert drift * safe_range < 1  # so any other sum has the true sign
        # Pixels count from the first corner, and the center adds a multiple of the total.
        most = int(min(safe_range, 510))
        second, third = np.indices((2 * most + 1,) * 2).reshape(2, -1) - most
        rests = (second * integers[1] + third * integers[2]) % integers.sum()
        order = rests.argsort()
        rests = rests[order]
        for fourth in range(most + 1):
            wanted = -fourth * integers[3] % integers.sum()
            zeros = order[slice(*np.searchsorted(rests, [wanted, wanted + 1]))]
            squares = np.broadcast_arrays(0, second[zeros], third[zeros], fourth)
            sums = (weights @ squares)[np.ptp(squares, axis=0) <= most]
            assert (abs(sums - sums.round()) < 1e-11).all()


def test_the_usual_diagonals_need_no_second_look():
    assert min(taps(8, radius)[:, 7].min() for radius in (1, 2, 3, 4, 8)) >= 255


@pytest.mark.parametrize(
    "ring", [(8, 1), (8, 2), (8, 3), (8, 8), (8, 1.5), (6, 1), (4, 1.5)], ids=str
)
def test_byte_weights_round_down_exactly(ring):
    tap = taps(*ring)[1]
    weights, scale, fraction, wholes, parts = tap[2:6], tap[12], tap[13], tap[14:18], tap[18:]
    assert scale > 0
    squares = np.random.default_rng(0).choice([0, 255, *range(256)], (2**20, 4))
    found = squares @ wholes + squares @ parts * fraction // 2**16
    assert (found == np.floor(scale * squares @ weights + 1e-9)).all()
