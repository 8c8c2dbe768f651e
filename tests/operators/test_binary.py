import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from skimage import data, img_as_float
from strategies import WORKED, images, keywords, noise, rings, wide_rings

from lbpkit import LBP, lbp
from lbpkit.operators.neighborhood import neighborhood_of


@given(images(), rings)
def test_equals_twin(level, image, ring):
    assert_array_equal(lbp(image, **keywords(ring)), twins.codes(image, *ring))


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (8, 2), (16, 2), (24, 3), (8, 8)])
def test_a_photo_has_the_same_labels_in_every_dtype(level, points, radius):
    photo = data.camera()[100:300]
    expected = twins.codes(photo, points, radius)
    for dtype in ("u1", "u2", "f4", "f8", "i8"):
        assert_array_equal(lbp(photo.astype(dtype), points, radius), expected)
    for scaled in (photo.astype(np.uint16) * 257, photo / 255, img_as_float(photo), photo / 254):
        assert_array_equal(lbp(scaled, points, radius), expected)


@pytest.mark.parametrize("scale", [1e-320, 1e-44, 1e-37, 1, 3e36, 3e38, 1e299])
@pytest.mark.parametrize("spread", [1, 1e-5, 3e-7, 1e-12])
def test_floats_that_float32_cannot_tell_apart(level, scale, spread):
    random = np.random.default_rng(0)
    image = scale * (1 - spread * random.random((70, 70))) * np.where(np.arange(70) < 60, 1, -1)
    assert_array_equal(lbp(image, 12, 2), twins.codes(image, 12, 2))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_rough_ramp_comes_ever_nearer_to_ties(level, dtype):
    rows, columns = np.indices((300, 64))
    bumps = (
        np.random.default_rng(0).normal(size=rows.shape) * np.geomspace(1e-3, 1e-7, 300)[:, None]
    )
    image = (rows + columns + bumps * 300).astype(dtype)
    assert_array_equal(lbp(image, 8, 2), twins.codes(image, 8, 2))


@pytest.mark.parametrize("spoiler", [0.5, 1e-9, -1, 256, 1e300])
@pytest.mark.parametrize("place", [0, 1023, 1024, -1])
def test_floats_pass_for_bytes_only_if_all_of_them_are(level, spoiler, place):
    for unit in (1, 255):
        image = np.zeros((40, 53))
        image.flat[place] = spoiler / unit
        assert_array_equal(lbp(image, 8, 2), twins.codes(image, 8, 2))


@pytest.mark.parametrize("top_level", [255, 2500, 7000, 65535])
@pytest.mark.parametrize(("points", "radius"), [(8, 1), (8, 2), (12, 3), (16, 2), (24, 3)])
def test_the_nearest_ties_of_integer_pixels(level, points, radius, top_level):
    """Random pixels rarely come within 1e-4 of a tie, so these are searched for."""
    random = np.random.default_rng(0)
    for p, (top, left, _, *weights) in enumerate(
        neighborhood_of(points, radius, "circle", "zero").taps[:, 1:8]
    ):
        corners = random.integers(0, top_level + 1, (200_000, 4))
        values = corners @ weights
        closest = np.argpartition(abs(values - values.round()), 40)[:40]
        tiles = np.zeros((40, 9, 9), np.min_scalar_type(top_level))
        row, column = 4 + int(top), 4 + int(left)
        tiles[:, row : row + 2, column : column + 2] = corners[closest].reshape(-1, 2, 2)
        tiles[:, 4, 4] = values[closest].round()
        image = np.hstack(tiles)
        assert_array_equal(
            lbp(image, points, radius), twins.codes(image, points, radius), f"neighbor {p}"
        )


@given(
    images(widest=40), st.integers(1, 32), st.sampled_from([None, "u2", "riu2", "ri", "nearest_u2"])
)
def test_mappings_equal_twin(level, image, points, mapping):
    points = min(points, 17) if mapping == "ri" else points
    labels, operator = lbp(image, points, 2, mapping=mapping), LBP(points, mapping=mapping)
    assert_array_equal(labels, twins.mapped(twins.codes(image, points, 2), points, mapping))
    assert labels.dtype == np.min_scalar_type(operator.n_labels - 1)
    assert labels.max() < operator.n_labels


@pytest.mark.parametrize("mapping", ["u2", "riu2"])
def test_pits_and_peaks_have_their_labels_at_every_number_of_points(level, mapping):
    image = noise(12, 40)
    for points in range(1, 65):
        codes = twins.codes(image, points, 2)
        assert {0, 2**points - 1} <= set(codes.ravel().tolist())
        assert_array_equal(
            lbp(image, points, 2, mapping=mapping), twins.mapped(codes, points, mapping)
        )


def test_rotation_ranks_between_the_stored_marks():
    # 27 bits have more smallest rotations than are stored, so ranks are counted from marks.
    image, count = noise(40, 40), LBP(27, mapping="ri").n_labels
    smallest = np.min(twins.rotations(lbp(image, 27, 4).astype(np.int64), 27), axis=0)
    ranks = lbp(image, 27, 4, mapping="ri")
    assert_array_equal(
        np.unique(ranks, return_inverse=True)[1], np.unique(smallest, return_inverse=True)[1]
    )
    assert (ranks.min(), ranks.max()) == (0, count - 1)


def test_worked_example():
    assert [lbp(WORKED, mapping=each)[1, 1] for each in (None, "u2", "riu2")] == [120, 30, 4]
    assert lbp(WORKED, neighborhood="square")[1, 1] == 248
    assert [LBP(mapping=each).n_labels for each in (None, "u2", "riu2", "ri")] == [256, 59, 10, 36]


def test_flat_areas_and_ramps(level):
    assert (lbp(np.full((5, 5), 0.86)) == 255).all()
    assert (lbp(np.zeros((5, 5)), 32) == 4294967295).all()
    assert (
        LBP().transform(np.arange(256, dtype=np.uint8).repeat(25).reshape(256, 5, 5)) == 255
    ).all()
    for k in range(0, 230, 7):
        ramp = np.indices((12, 12)).sum(axis=0) + k
        assert (lbp(ramp, 8, 2)[2:-2, 2:-2] == 227).all()
        assert (lbp(ramp + 0.25, 8, 2)[2:-2, 2:-2] == 227).all()


def test_a_radius_beyond_the_image(level):
    image = noise(5, 70)
    assert_array_equal(lbp(image, 8, 150.5), twins.codes(image, 8, 150.5))


@given(images(widest=40), rings)
def test_a_label_is_masked_where_it_reads_a_masked_pixel(image, ring):
    mask = noise(*image.shape) < 10
    labels = lbp(np.ma.MaskedArray(np.where(mask, np.nan, image), mask), **keywords(ring))
    assert_array_equal(labels.mask, twins.reads_masked(mask, *ring))
    assert_array_equal(labels.compressed(), lbp(image, **keywords(ring))[~labels.mask])


@pytest.mark.parametrize("n_jobs", [1, 2, -1])
def test_threads_and_batches_change_nothing(level, n_jobs):
    operator = LBP(16, 2, mapping="u2", n_jobs=n_jobs)
    for batch in (noise(40, 150, 150), noise(1, 2100, 1100)):
        assert_array_equal(
            operator.transform(batch), [lbp(each, 16, 2, mapping="u2") for each in batch]
        )


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"points": 33}, ValueError, "points must be 1 to 32"),
        ({"points": 65, "mapping": "u2"}, ValueError, "points must be 1 to 64"),
        ({"points": 8.5}, ValueError, "points must be an integer"),
        ({"points": "8"}, TypeError, "points must be an integer"),
        ({"radius": 0}, ValueError, "radius must be a finite number above 0"),
        ({"radius": np.nan}, ValueError, "radius must be a finite"),
        ({"radius": (1, 2, 3)}, ValueError, "radius must be a pair"),
        ({"radius": 10**9}, ValueError, "at most 1024.*would need 27.8 EiB"),
        ({"mapping": "u3"}, ValueError, "mapping must be one of"),
        ({"mapping": "uniform"}, ValueError, "here it is 'riu2'"),
        ({"border": "wrap"}, ValueError, "border must be one of"),
        ({"neighborhood": "square", "points": 4}, ValueError, "needs points=8"),
    ],
)
def test_bad_parameters(options, error, message):
    with pytest.raises(error, match=message):
        lbp(WORKED, **options)


@pytest.mark.parametrize("dtype", ["i1", "i2", ">i2", "i4", "i8"])
@pytest.mark.parametrize("border", ["reflect", "zero"])
def test_signed_pixels_at_the_ends_of_their_range(dtype, border):
    bits = min(8 * np.dtype(dtype).itemsize, 17) - 1
    for least, most in ((-(2**bits), 2**bits), (-(2**bits), 100 - 2**bits), (-3, 3)):
        image = np.random.default_rng(0).integers(least, most, (20, 40)).astype(dtype)
        image[0, :2] = least, most - 1
        assert_array_equal(
            lbp(image, 8, 2, border=border), twins.codes(image, 8, 2, "circle", border)
        )


@given(images(widest=70), wide_rings, st.sampled_from(["u2", "riu2"]))
def test_more_than_32_points_equal_twin(level, image, ring, mapping):
    labels = lbp(image, **keywords(ring), mapping=mapping)
    assert_array_equal(labels, twins.mapped(twins.codes(image, *ring), ring[0], mapping))


@pytest.mark.parametrize("points", [33, 40, 64])
@pytest.mark.parametrize("dtype", ["u1", "f8"])
def test_the_uniform_patterns_of_many_points(level, points, dtype):
    """Noise has hardly any. A smooth surface has every length and turn."""
    rows, columns = np.indices((150, 150)) / 9
    image = (127 + 60 * np.sin(rows) + 60 * np.cos(columns + rows / 3)).astype(dtype)
    labels = lbp(image, points, 8, mapping="u2")
    assert_array_equal(labels, twins.mapped(twins.codes(image, points, 8), points, "u2"))
    assert len(np.unique(labels)) > 10 * points
    masked = lbp(np.ma.masked_greater(image, 240), points, 8, mapping="u2")
    assert_array_equal(masked.mask, twins.reads_masked(image > 240, points, 8))


def test_bytes_on_the_unit_circle_agree_with_words_at_every_sum_and_corner(level):
    """Each sum of two sides meets the corners around the one at which the bit flips."""
    sums, steps = np.mgrid[-510:511, -2:3].reshape(2, -1)
    centers = np.where(sums < 0, np.maximum(-sums / 2, 20), np.minimum(255 - sums / 2, 235)).astype(
        int
    )
    squares = np.empty((len(sums), 3, 3), int)
    squares[:] = (centers - np.floor(sums * (2**0.5 - 1)) + steps)[:, None, None]
    squares[:, 1], squares[:, :, 1] = (
        (centers + sums // 2)[:, None],
        (centers + sums - sums // 2)[:, None],
    )
    squares[:, 1, 1] = centers
    image = np.hstack(squares.clip(0, 255)).astype(np.uint8)
    assert_array_equal(lbp(image), lbp(image.astype(np.uint16)))


@pytest.mark.parametrize(
    "ring", [(8, 2), (8, 3), (8, 4), (8, 6), (8, 8), (8, (1, 2)), (6, 1), (3, 2), (4, 1.5)], ids=str
)
def test_bytes_agree_with_words_on_wider_circles(level, ring):
    image = np.random.default_rng(0).choice([*[0, 255] * 60, *range(256)], (600, 1100))
    assert_array_equal(lbp(image.astype("u1"), *ring), lbp(image.astype("u2"), *ring))
