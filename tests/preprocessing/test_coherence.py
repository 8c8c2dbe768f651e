import numpy as np
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from strategies import generators, images, noise

from lbpkit import Coherence


def twin(image, mask, side):
    pixels = image.astype("f4").astype(float)
    gradient = np.roll(pixels, -1, 1) - np.roll(pixels, 1, 1)
    gradient = gradient + 1j * (np.roll(pixels, -1, 0) - np.roll(pixels, 1, 0))
    counted = ~ndimage.maximum_filter(mask, 3, mode="constant")
    counted[[0, -1]] = counted[:, [0, -1]] = False
    turns = [abs(gradient) * np.exp(1j * fold * np.angle(gradient)) for fold in (0, 2, 4)]
    sums = np.array([counted, *turns]) * counted
    for axis, length in enumerate(image.shape, 1):
        sums = np.add.reduceat(sums, np.arange(max(length // side, 1)) * side, axis)
    count, size, two, four = abs(
        ndimage.gaussian_filter(sums, (0, 0.8, 0.8), mode="mirror", radius=3)
    )
    usual = count * sums[1].real.sum() / max(counted.sum(), 1) + 1e-30
    size += usual / 100
    return np.dstack([two / size, four / size, np.log(size / usual) / 4 + 0.6]).clip(0, 1), sums[
        0
    ] == 0


@given(images(widest=130), generators, st.sampled_from([1, 3, 8, 40]), st.sampled_from([0, 0.03]))
def test_it_follows_its_definition(level, image, random, side, share):
    mask = random.random(image.shape) < share
    found = Coherence(side).transform([np.ma.MaskedArray(image, mask) if mask.any() else image])[0]
    expected, empty = twin(image, mask, side)
    assert_array_equal(np.ma.getmaskarray(found)[..., 0], empty & mask.any())
    assert_allclose(np.ma.filled(found - expected, 0), 0, atol=1e-4)


def test_it_tells_stripes_from_a_weave_from_noise():
    rows, columns = np.indices((64, 64))
    along, across = 0.8 * rows + 0.6 * columns, 0.8 * columns - 0.6 * rows
    weave = ndimage.gaussian_filter(1.0 * (along // 12 % 2 == across // 12 % 2), 1)
    cells = Coherence().transform([np.sin(along / 2), weave, noise(64, 64)])
    assert_array_equal(cells[..., :2].mean(axis=(1, 2)) > 0.4, [[1, 1], [0, 1], [0, 0]])
