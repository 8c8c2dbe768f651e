"""The descriptors that the texture models are made of."""

import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from skimage import data
from sklearn.linear_model import LinearRegression
from strategies import generators, images, noise

import lbpkit as lk
from lbpkit._core.stacks import Stack

VIEWS = ["image", "smooth", "gradient", "band"]
PHOTO = data.gravel()[:96, :96]


def grid_for(image):
    return lk.Grid(min(2, len(image)), min(3, image.shape[1]))


def some_mask(random, shape):
    return random.random(shape) < random.choice([0, 0.02, 0.5])


@given(images(widest=130), st.permutations(VIEWS))
def test_views(level, image, names):
    slack = 1e-6 * abs(image.astype(float)).max()
    for found in lk.Pyramid(None, 3, names).derive(Stack(image[None])):
        views, image = twins.pyramid_level(image.astype(float))
        assert_allclose(found.pixels, [views[name] for name in names], 0, slack)


def test_a_pyramid_orders_its_values_as_it_names_them():
    image, grid = noise(40, 44, 3), lk.Grid(2, 1)
    parts = [lk.Histograms(lk.LBP(4), grid), lk.IntensityHistograms(3, grid, limits=(0, 255))]
    pyramid = lk.Pyramid(parts, [0, 2], ["gradient", "smooth"]).fit([image])
    row = dict(zip(pyramid.get_feature_names_out(), pyramid.transform([image])[0], strict=True))
    plane = image[..., 1]
    for _ in range(3):
        views, plane = twins.pyramid_level(plane)
    found = [row[f"region1_level2_channel1_smooth_intensity_bin{at}"] for at in range(3)]
    assert_allclose(found, parts[1].transform([views["smooth"]])[0, 3:], atol=1e-3)


def test_a_pyramid_reads_nothing_under_a_mask():
    mask, pyramid = np.zeros(PHOTO.shape, bool), lk.Pyramid(None, 3, VIEWS)
    mask[:20, 30:50] = True
    # Masked pixels are read as zeros: below all others in one image, above all in the other.
    one, other = (
        next(
            pyramid.set_params(levels=[2]).derive(
                Stack(((PHOTO + shift) * ~mask)[None], mask[None])
            )
        )
        for shift in (0.0, -512.0)
    )
    assert 0.2 < one.mask.mean() < 0.5
    assert_allclose(np.ma.compressed(one.masked() - other.masked()) % 512 % 511.99, 0, atol=0.02)


@pytest.mark.parametrize(
    ("descriptor", "cause"),
    [
        (lk.Pyramid(levels=[1, 0]), "rise"),
        (lk.Pyramid(lk.Histograms(regions=lk.Windows(4))), "Grid"),
        (lk.Pyramid([lk.Histograms(), lk.Histograms(regions=lk.Grid(2, 2))]), "one Grid"),
        (lk.Pyramid(lk.Histograms(lk.LocalContrast())), "cannot learn"),
        (lk.FourierHistograms(lk.LBP()), "u2"),
        (lk.ContrastHistograms(lk.LTP()), "one plane"),
        (lk.IntensityHistograms(limits=(1, 1)), "rise"),
        (lk.IntensityHistograms(), "limits"),
    ],
)
def test_refusals_name_their_cause(descriptor, cause):
    with pytest.raises(ValueError, match=cause):
        descriptor.fit_transform([PHOTO * 1.0])


def test_fourier_histograms_follow_their_definition():
    shares = lk.Histograms().transform([PHOTO])[0]
    terms = abs(np.fft.rfft(np.sqrt(shares[1:-2]).reshape(7, 8), norm="ortho"))[:, 1:]
    plain = lk.Histograms(lk.LBP(mapping="riu2"), norm="hellinger").transform([PHOTO])[0]
    assert_allclose(lk.FourierHistograms().transform([PHOTO])[0], [*plain, *terms.flat], atol=1e-6)


@pytest.mark.parametrize("operator", [None, lk.GradedLBP(mapping="u2")], ids=repr)
def test_fourier_histograms_ignore_a_turn(operator):
    photo, descriptor = data.brick()[:99, :120], lk.FourierHistograms(operator)
    upright, turned = descriptor.transform([photo, np.rot90(photo)])
    assert_allclose(upright, turned, atol=1e-5)
    assert len(descriptor.get_feature_names_out()) == len(upright)


@given(images(widest=130), generators, st.sampled_from([0, 1, 2, 0.5]))
def test_contrast_histograms(level, image, random, power):
    masked, grid = np.ma.MaskedArray(image, some_mask(random, image.shape)), grid_for(image)
    labels = np.ma.asarray(lk.LBP(4, 2)(masked))
    weights = abs(twins.differences(image, 4, 2)[0]).mean(axis=0) ** power
    expected = []
    for top, left, height, width in grid.boxes(image):
        box = np.s_[top : top + height, left : left + width]
        counted = ~np.ma.getmaskarray(labels[box])
        sums = np.bincount(labels.data[box][counted], weights[box][counted], 16)
        expected += list(sums / max(counted.sum(), 1))
    found = lk.ContrastHistograms(lk.LBP(4, 2), grid, power=power).transform([masked])[0]
    assert_allclose(found, expected, 1e-5)


@given(images(dtypes=["u1"]), generators, st.integers(1, 3), st.integers(1, 3), st.booleans())
def test_intensity_histograms(level, image, random, n_channels, step, rooted):
    values = np.dstack([image, image[::-1], 255 - image][:n_channels]) - 50.0
    masked, grid = np.ma.MaskedArray(values, some_mask(random, values.shape)), grid_for(image)
    bend = (lambda each: np.sign(each) * np.sqrt(np.abs(each))) if rooted else np.asarray
    expected = []
    for top, left, height, width in grid.boxes(image):
        box = masked[top : top + height : step, left : left + width : step]
        kept = box.data[~np.ma.getmaskarray(box).any(axis=2)]
        expected += list(twins.soft_histogram(bend(kept), 5, *bend([-20, 170])))
    descriptor = lk.IntensityHistograms(5, grid, limits=(-20, 170), rooted=rooted, step=step)
    assert_allclose(descriptor.transform([masked])[0] ** 2, expected, atol=1e-5)


@pytest.mark.parametrize(
    "kind", [lk.FourierHistograms, lk.ContrastHistograms, lk.IntensityHistograms]
)
def test_a_map_has_the_vectors_of_the_whole_image(kind, monkeypatch):
    monkeypatch.setattr("lbpkit.maps.tiles._VALUES_PER_TILE", 2**11)
    descriptor = kind(regions=lk.Windows(16, 8))
    vectors = descriptor.describe([PHOTO])[0].vectors
    model = LinearRegression().fit(vectors, np.arange(len(vectors)))
    found = lk.predict_map(descriptor, model, PHOTO)
    assert_allclose(found.ravel(), model.predict(vectors), atol=0.05)
