"""The operators beyond plain LBP, each beside its definition."""

import numpy as np
import pytest
import twins
from hypothesis import assume, given, strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from scipy import ndimage
from skimage import data
from sklearn.base import clone
from strategies import images, keywords, noise, rings, wide_rings

import lbpkit as lk
from lbpkit._core.stacks import Bands, Stack
from lbpkit.filters.scaling import unit_range
from lbpkit.filters.separable import smooth

SQUARE = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
thresholds = st.sampled_from([0, 1, 5, 0.02, 2.5, 300, 257 * 100, 40000])
BANK = lk.GaborBank([4], 2)
FAMILY = [
    lk.LBP(8, (1, 2.5)),
    lk.LTP(8, 2),
    lk.CenterSymmetricLBP(8, 2),
    lk.MultiBlockLBP((2, 3)),
    lk.LDP(3),
    lk.CompletedLBP(8, 1),
    lk.CompletedLBP(8, 2),
    lk.GaborLBP(bank=BANK),
    lk.EdgeLBP(),
    lk.GradedLBP(),
    lk.LPQ(),
    lk.MedianRobustLBP((2, 4)),
    lk.LocalVariance(bins=[0, 10, 100, 1000]),
]


@given(images(), rings, thresholds)
def test_ternary(level, image, ring, threshold):
    expected = [
        twins.codes(sign * image.astype(float), *ring, offset=threshold) for sign in (1, -1)
    ]
    assert_array_equal(lk.LTP(threshold=threshold, **keywords(ring))(image), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_default_ternary_threshold_is_five_gray_levels_on_any_scale(dtype):
    photo = data.camera()[100:200, 200:300]
    expected = lk.LTP(threshold=5).transform([photo] * 2)
    assert_array_equal(lk.LTP().transform(np.array([photo, photo / 255], dtype)), expected)
    assert_array_equal(lk.LTP()((photo // 20).astype(dtype)), lk.LTP(threshold=5)(photo // 20))
    assert_array_equal(lk.LTP()((photo // 20 / 255).astype(dtype)), lk.LTP()(photo // 20))
    for other in photo * 1e-6, lk.TanTriggs().transform([photo])[0]:
        assert 0.3 < (lk.LTP()(other) != 0).mean() < 0.95


def test_a_tile_has_the_ternary_threshold_of_its_image():
    image = data.camera()[:99, :99] / 1.01
    image[:30, :30] /= 255
    part = lk.LTP()(image[:20, :20], lk.LTP().statistics(image))
    assert_array_equal(part[:, :19, :19], lk.LTP()(image)[:, :19, :19])


@given(images(), rings | wide_rings, thresholds)
def test_center_symmetric(level, image, ring, threshold):
    assume(ring[0] % 2 == 0)
    squares, bits = list(twins.neighbors(image, *ring)), []
    for near, far in zip(squares[: ring[0] // 2], squares[ring[0] // 2 :], strict=True):
        # Measured from one of their own pixels, two flat squares tie exactly.
        origin = near[0][1]
        terms = np.array(
            [w * (each - origin) for w, each in near]
            + [w * (origin - threshold - each) for w, each in far]
        )
        bits.append(terms.sum(axis=0) > 1e-9 * abs(terms).sum(axis=0))
    labels = lk.CenterSymmetricLBP(threshold=threshold, **keywords(ring))(image)
    assert_array_equal(labels, twins.pack(bits))


@given(images(dtypes=["u1", "u2", "i4"]), st.integers(1, 5), st.integers(1, 20))
def test_multi_block(level, image, height, width):
    padded = np.pad(image.astype(float), 60, "reflect")
    sums = sliding_window_view(padded, (height, width)).sum(axis=(2, 3))

    def block(down, right):
        top, left = 60 - (height - 1) // 2 + down * height, 60 - (width - 1) // 2 + right * width
        return sums[top : top + image.shape[0], left : left + image.shape[1]]

    expected = twins.pack([block(*step) >= block(0, 0) for step in SQUARE])
    assert_array_equal(lk.MultiBlockLBP((height, width))(image), expected)


@given(images(), st.integers(2, 4))
def test_derivative(level, image, order):
    expected = []
    for down, right in SQUARE[:4]:
        derivative = np.pad(image.astype(float), 5, "reflect")
        for _ in range(order - 1):
            derivative = derivative - np.roll(derivative, (-down, -right), (0, 1))
        bits = [derivative * np.roll(derivative, (-a, -b), (0, 1)) <= 0 for a, b in SQUARE]
        expected.append(twins.pack(bits)[5:-5, 5:-5])
    assert_array_equal(lk.LDP(order)(image), expected)


@given(images(widest=70), st.sampled_from([(8, 1), (8, 2), (16, 2), (5, 1.5), (40, 5)]))
def test_completed(level, image, ring):
    magnitudes, values, n = (
        abs(twins.differences(image, *ring)[0]),
        image.astype(float),
        ring[0] + 2,
    )
    bound = magnitudes.mean() * (1 - 1e-6)
    assume(not (abs(magnitudes - bound) < 4e-7 * bound).any())  # magnitudes are float32
    sign, magnitude = (
        twins.mapped(each, ring[0], "riu2")
        for each in (twins.codes(image, *ring), twins.pack(magnitudes >= bound))
    )
    center = values >= values.mean() - 1e-13 * abs(values.mean())
    assert_array_equal(
        lk.CompletedLBP(*ring, smoothing=0)(image), (center * n + magnitude) * n + sign
    )


@given(
    images(),
    st.sampled_from([(8, 2, "riu2"), (8, 8, "u2"), (5, 3, None), (24, 3, "u2"), (40, 5, "riu2")]),
    st.booleans(),
)
def test_completed_labels_its_own_smoothed_levels(level, image, settings, masked):
    points, radius, mapping = settings
    mask = np.zeros(image.shape, bool)
    mask[:1, 1::97] = masked
    operator = lk.CompletedLBP(points, radius, mapping=mapping)
    labels = operator(np.ma.MaskedArray(image, mask))
    assume(not labels.mask.all())
    ends = np.array([[image[~mask].min()], [image[~mask].max()]], float)
    smoothed = smooth(
        unit_range(np.where(mask, 0, image).astype(image.dtype)[None], ends), radius / 3
    )
    values, kept = np.rint(smoothed[0] * np.float32(65535)).astype(float), ~labels.mask
    sizes = abs(twins.differences(values, points, radius)[0])
    bound, n = sizes[:, kept].mean() * (1 - 1e-6), lk.LBP(points, mapping=mapping).n_labels
    sign, magnitude = (
        twins.mapped(each, points, mapping)
        for each in (twins.codes(values, points, radius), twins.pack(sizes >= bound))
    )
    expected = ((values >= values[kept].mean()) * n + magnitude) * n + sign
    clear = kept & ((abs(sizes - bound) > 1e-4 * bound).all(axis=0) | (bound == 0))
    assert_array_equal(labels.data[clear], expected[clear])


def test_completed_weighs_by_the_values_and_not_by_their_type_or_batch(level):
    photo, operator = data.gravel()[:90, :70], lk.CompletedLBP()
    batch = np.array([photo, photo, 2.0 * photo])
    batch[1, 40, 40] += 0.5
    statistics = operator.measure(Bands.of_stack(Stack(batch)))
    assert statistics[0].in_integers.tolist() == [True, False, False]
    expected = [operator(photo), operator(batch[1]), operator(batch[2].astype("u2"))]
    assert_array_equal(operator.transform(batch), expected)
    assert_array_equal(operator.label_stack(Stack(batch), statistics, 1), expected)


def test_a_tiny_ring_has_magnitudes_after_smoothing():
    labels = lk.CompletedLBP(8, 1e-5, smoothing=1)(noise(60, 60))
    assert len(np.unique(labels // 10 % 10)) == 10


def test_completed_smooths_wide_rings_and_ignores_the_scale():
    photo = data.gravel()[:128, :128]
    smoothed = ndimage.gaussian_filter(photo.astype(float), 4 / 3, mode="mirror", radius=4)
    assert (
        lk.CompletedLBP(8, 4)(photo) == lk.CompletedLBP(8, 4, smoothing=0)(smoothed)
    ).mean() > 0.99
    for radius in (1, 4):
        for scale in (2.0**-300, 1.0, 2.0**300):
            assert_array_equal(
                lk.CompletedLBP(8, radius)(photo * scale), lk.CompletedLBP(8, radius)(photo)
            )


@pytest.mark.parametrize(
    ("dtype", "ground"), [("i2", 1000), ("i2", -900), ("u4", 7e4), ("i8", 2**45)]
)
def test_a_dark_part_of_a_wide_image_is_labeled_as_in_the_whole(dtype, ground):
    image = np.full((64, 64), ground, dtype)
    image[:40, :40] = noise(40, 40)
    operator = lk.CompletedLBP()
    part = operator.for_image(image)(image[:32, :32])
    assert_array_equal(part[:31, :31], operator(image)[:31, :31])


def test_gabor(level):
    photo = data.gravel()[:64, :70]
    parts = [lk.GaborBank([4], 2, phase=phase).kernels() for phase in (0, np.pi / 2)]
    even, odd = (
        [ndimage.correlate(photo.astype(float), k, mode="mirror") for k in each] for each in parts
    )
    expected = [twins.codes(each, 8, 1) for each in np.hypot(even, odd)]
    assert (lk.GaborLBP(bank=BANK)(photo) == expected).mean() > 0.995  # responses are float32
    margin = np.pad(photo, 30, constant_values=255)
    assert (lk.GaborLBP(bank=BANK)(margin)[:, :20] == 255).all()


@pytest.mark.parametrize("operator", FAMILY, ids=repr)
class TestEveryOperator:
    def test_labels_are_in_range_and_alike_in_a_batch(self, operator):
        batch = noise(3, 20, 33) // np.array([1, 2, 9], np.uint8)[:, None, None]
        labels = operator.transform(batch)
        assert labels.shape[1:] == ((operator.n_planes,) if operator.n_planes > 1 else ()) + (
            20,
            33,
        )
        assert labels.max() < operator.n_labels
        assert_array_equal(labels, [operator(each.astype(float)) for each in batch])

    def test_a_part_with_its_reach_is_labeled_as_in_the_whole(self, operator):
        photo, reach = data.camera()[200:300, 200:300], operator.reach
        part = operator.for_image(photo)(photo[40 - reach : 60 + reach, : 30 + reach])
        assert_array_equal(part[..., reach:-reach, :30], operator(photo)[..., 40:60, :30])

    @pytest.mark.parametrize("n_jobs", [1, 2])
    def test_bands_change_no_label_and_no_count(self, operator, monkeypatch, n_jobs):
        image = np.ma.masked_greater(data.camera()[:, 200:240], 230)
        layouts = lk.Grid(7, 2), lk.Windows(3, 2), lk.Windows(9, 1), lk.Windows(4, 7)
        descriptors = [lk.Histograms(operator, each, n_jobs=n_jobs) for each in layouts]
        descriptors.append(lk.Histograms(operator, lk.Grid(40, 3), norm=None, n_jobs=n_jobs))
        labels, expected = operator(image), [each.describe([image])[0] for each in descriptors]
        for module in "_core.stacks", "_core.sinks", "regions.counting":
            monkeypatch.setattr(f"lbpkit.{module}.BAND_SIZE", 100)
        banded = clone(operator).set_params(n_jobs=n_jobs)(image)
        assert_array_equal(banded.filled(0), labels.filled(0))
        assert_array_equal(banded.mask, labels.mask)
        for descriptor, features in zip(descriptors, expected, strict=True):
            assert_array_equal(descriptor.describe([image])[0].vectors, features.vectors)
            assert_array_equal(descriptor.transform([image])[0], features.vectors.ravel())

    def test_what_is_masked_changes_no_unmasked_label(self, operator):
        image, mask = noise(50, 50) // 2 + 50, np.zeros((50, 50), bool)
        mask[[0, 1, 25, 48], [1, 30, 25, 49]] = True
        one, other = (operator(np.ma.MaskedArray(image + shift * 1.0, mask)) for shift in (0, -512))
        assert one.count() > one.size / 2
        # Masked pixels are read as zeros: below all others in one image, above all in the other.
        assert (one.compressed() != other.compressed()).sum() == 0

    def test_a_flat_image_has_one_label(self, operator):
        assert len(np.unique(operator(np.full((9, 9), 0.86)))) == 1
