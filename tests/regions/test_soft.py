import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from strategies import generators, images, noise

import lbpkit as lk


def soft_counts(labels, n_labels, cells):
    """The definition: a tent around each cell's middle, which is flat toward the image's edge."""
    down, across = (
        np.array(
            [
                np.interp((np.arange(side) + 0.5) * n / side - 0.5, range(n), one)
                for one in np.eye(n)
            ]
        )
        for side, n in zip(labels.shape, cells, strict=True)
    )
    votes = np.ma.filled(labels.astype(int), -1)[..., None] == np.arange(n_labels)
    return np.einsum("ry,cx,yxl->rcl", down, across, votes, optimize=True).reshape(-1, n_labels)


@given(images(widest=130), generators, st.sampled_from([4, 9]), st.booleans())
def test_equals_twin(level, image, random, points, masked):
    cells = [int(random.integers(1, min(side, 6) + 1)) for side in image.shape]
    if masked and image.size > 200 and len(image) > 5:
        image = np.ma.MaskedArray(image, np.eye(*image.shape, dtype=bool))
    operator = lk.LBP(points)
    expected = soft_counts(operator(image), 2**points, cells)
    found = lk.Histograms(operator, lk.SoftGrid(*cells), norm=None).transform([image])
    counted = expected.any(axis=1)  # the others are counted as their crops would be
    assert_allclose(found.reshape(expected.shape)[counted], expected[counted], 1e-5, 1e-5)


@pytest.mark.parametrize("norm", ["l1", "l2", "hellinger"])
def test_one_cell_is_a_plain_histogram_for_any_operator_and_size(norm):
    batch, operators = [noise(700, 300), noise(9, 8)], [lk.LTP(), lk.LBP(mapping="riu2")]
    soft, plain = (
        lk.Histograms(operators, kind(1, 1), norm=norm) for kind in (lk.SoftGrid, lk.Grid)
    )
    assert_allclose(soft.transform(batch), plain.transform(batch), 1e-5)


def test_what_has_no_soft_grid_is_refused():
    with pytest.raises(ValueError, match="too small"):
        lk.Histograms(regions=lk.SoftGrid(9, 1)).transform([noise(8, 8)])
    with pytest.raises(ValueError, match="volume"):
        lk.Histograms(lk.SphericalLBP(), lk.SoftGrid(1, 1)).transform([np.zeros((5, 5, 5))])
