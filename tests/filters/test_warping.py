import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.ndimage import map_coordinates
from strategies import generators, images, widths

from lbpkit.filters.warping import pose_of, warp


@given(images(dtypes=["u1", "f4", ">i2"], widest=130), generators, widths)
def test_equals_twin(level, image, random, width):
    pose, shape = pose_of(*random.normal(0, 0.3, 6)), (int(random.integers(1, 9)), width)
    places = (np.indices(shape).T + 0.5) * 2 / shape - 1
    sources = (places @ pose[:2, :2].T + pose[:2, 2] + 1) * image.shape / 2 - 0.5
    expected = map_coordinates(image.astype(float), sources.T, order=1, mode="nearest")
    slack = 0.5 * (image.dtype == "u1") + 1e-4 * np.abs(image.astype(float)).max()
    assert_allclose(warp(image, pose, shape), expected, 0, slack)


def test_a_pose_of_nonsense_reads_nothing_outside(level):
    for value in np.nan, 1e30, -1e30:
        assert (warp(np.full((3, 4), 7, np.uint8), np.full((3, 3), value), (5, 40)) == 7).all()
