"""The operators for texture that is noisy, blurred or faint, each beside its definition."""

import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import data
from strategies import images, noise

import lbpkit as lk
from lbpkit.filters.medians import square_medians


@given(images(widest=130), st.sampled_from([3, 5, 9, 15]))
def test_medians(level, image, side):
    found = next(square_medians(image, [side]))
    assert_array_equal(found, np.median(twins.squares(image, side), (2, 3)))


def test_medians_of_more_levels_than_sixteen_bits_hold(level):
    image = np.random.default_rng(0).random((260, 260))
    assert_array_equal(
        next(square_medians(image, [3])), ndimage.median_filter(image, 3, mode="mirror")
    )


@given(images(widest=70), st.sampled_from([(2, 4, 6, 8), (2,), (4, 14)]))
def test_median_robust(level, image, radii):
    found = lk.MedianRobustLBP(radii)(image)
    assert_array_equal(found.reshape(-1, *image.shape), twins.median_robust(image, radii))


@pytest.mark.parametrize("radii", [(), (3,), (4, 2), (2, 2), (16,)])
def test_bad_radii_are_refused(radii):
    with pytest.raises(ValueError, match="radii"):
        lk.MedianRobustLBP(radii)(np.eye(9))


@given(images(widest=70), st.sampled_from([3, 7, 11]), st.sampled_from([0, 0.5, 0.9]))
def test_phase(level, image, size, correlation):
    unit = image.astype(float) - float(image.min())
    numbers = twins.phase_numbers(unit / max(unit.max(), 1e-300), size, correlation)
    bits = np.unpackbits(lk.LPQ(size, correlation=correlation)(image)[None], 0, bitorder="little")
    assert bits[numbers > 8e-7 * size**2].all()
    assert not bits[numbers < 1e-9].any()


def moved_by(operator, change):
    photo = data.gravel()[:256, :256]
    before, after = lk.Histograms(operator).transform([photo, change(photo)])
    return abs(before - after).sum() / before.sum()


def test_each_withstands_what_it_is_for():
    def blur(photo):
        return ndimage.gaussian_filter(photo.astype(float), 0.8)

    def speckle(photo):
        return np.where(noise(256, 256) < 12, 255, photo)

    assert moved_by(lk.LPQ(), blur) < moved_by(lk.LBP(), blur) / 2
    assert moved_by(lk.MedianRobustLBP(), speckle) < moved_by(lk.CompletedLBP(), speckle) / 2


@given(images(), st.sampled_from([1, 1.5, 2, 5]), st.sampled_from([None, "u2", "riu2"]))
def test_graded(level, image, radius, mapping):
    operator = lk.GradedLBP(radius, mapping=mapping)
    expected = twins.graded(image, radius, mapping, operator.n_labels // 12)
    assert_array_equal(operator(image), expected)


def test_edge_labels_follow_their_table():
    def label(*ones):
        patch = np.zeros((3, 3))
        patch[1, 1] = 1
        for at in ones:
            patch.flat[[5, 2, 1, 0, 3, 6, 7, 8][at]] = 9 if at % 2 else 1
        return int(lk.EdgeLBP()(patch)[1, 1])

    assert [label(), label(2), label(0, 1), label(4, 5), label(2, 3)] == [0, 0, 1, 1, 3]
    assert [label(7, 0, 1), label(1, 2, 3), label(2, 3, 4, 5, 6)] == [5, 7, 9]
    assert [label(*range(6)), label(*range(7)), label(*range(8)), label(0, 4)] == [15, 17, 17, 18]


@pytest.mark.parametrize("scale", [2.0**-300, np.float32(2**-110), np.float32(2**110), 2.0**300])
def test_grades_ignore_the_scale(level, scale):
    photo = data.gravel()[:40, :40]
    assert_array_equal(lk.GradedLBP()(photo.astype(type(scale)) * scale), lk.GradedLBP()(photo))
