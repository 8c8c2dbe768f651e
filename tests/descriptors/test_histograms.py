import tracemalloc

import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from strategies import images, noise

import lbpkit as lk
from lbpkit import LBP, Grid, Histograms, Windows

sides, steps = st.integers(1, 18), st.sampled_from([1, 1, 2, 3, 4, 20])
regions = st.builds(Grid, st.integers(1, 5), st.integers(1, 9)) | st.builds(
    Windows, sides | st.tuples(sides, sides), steps | st.tuples(steps, steps)
)
operators = st.sampled_from([LBP(mapping="riu2"), LBP(8, 2, mapping="u2"), LBP(), LBP(10)])


class Brighter:
    """A user's operator: is the pixel brighter than the one to its left?"""

    n_labels, reach = 2, 1

    def __call__(self, image):
        return image > np.pad(image, ((0, 0), (1, 0)), "edge")[:, :-1]


@given(images(least=18, widest=65), operators, regions, st.booleans())
def test_counts_equal_twin(level, image, operator, where, masked):
    image = np.ma.MaskedArray(image, noise(*image.shape) < 9) if masked else image
    boxes = where.boxes(image)
    counts = twins.histograms(operator(image), boxes, operator.n_labels)
    (features,) = Histograms(operator, where, norm=None).describe([image])
    assert_array_equal(features.vectors, counts)
    assert features.vectors.dtype == np.min_scalar_type((boxes[:, 2] * boxes[:, 3]).max())
    assert_array_equal(features.positions, boxes[:, :2] + (boxes[:, 2:] - 1) / 2)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    units = counts / np.maximum(np.linalg.norm(counts, axis=1, keepdims=True), 1)
    norms = {None: counts, "l1": shares, "l2": units, "hellinger": np.sqrt(shares)}
    for norm, expected in norms.items():
        assert_allclose(
            Histograms(operator, where, norm=norm).transform([image])[0], expected.ravel(), 2e-7
        )


def test_sliding_in_bands_changes_nothing(monkeypatch):
    descriptor, batch = Histograms(regions=Windows(12, 2)), noise(2, 70, 40)
    expected = descriptor.transform(batch)
    monkeypatch.setattr("lbpkit.regions.counting._WORK_PER_CHUNK", 1)
    assert_array_equal(descriptor.transform(batch), expected)


def test_a_row_is_regions_then_channels_then_operators():
    image, pair = noise(20, 20, 3), [LBP(mapping="riu2"), lk.LTP(4)]
    descriptor = Histograms(pair, Grid(2, 1)).fit([image])
    parts = [
        Histograms(op, Grid(2, 1)).describe([image[..., c]])[0].vectors
        for c in range(3)
        for op in pair
    ]
    assert_array_equal(descriptor.transform([image])[0], np.hstack(parts).ravel())
    names = descriptor.get_feature_names_out()
    assert len(set(names)) == 2 * 3 * (10 + 2 * 16)
    assert names[42 + 10 + 16] == "region0_channel1_ltp1_p4_r1_raw_plane1_label0"


def test_weights_give_the_weighted_chi2():
    batch, weights = noise(2, 24, 24), np.array([[0, 1], [2, 4]])
    one, other = Histograms(regions=Grid(2, 2)).describe(batch)
    expected = weights.ravel() @ np.diag(twins.distances(one.vectors, other.vectors))
    rows = Histograms(regions=Grid(2, 2), weights=weights).transform(batch)
    assert lk.chi2_distances(rows)[0, 1] == pytest.approx(expected, 1e-5)


def test_rows_have_full_length_and_masked_regions_are_zero():
    image = np.ma.MaskedArray(np.ones((10, 20)), np.indices((10, 20))[1] < 10)
    assert Histograms(regions=Grid(1, 2)).transform([image]).tolist() == [
        [0] * 59 + [0] * 57 + [1, 0]
    ]


def test_operators_that_learn_are_fitted_on_copies():
    batch, operator = noise(4, 20, 20), lk.LocalContrast()
    with pytest.raises(NotFittedError):
        Histograms(operator).transform(batch)
    descriptor = Histograms([LBP(4), operator]).fit(iter(batch))
    assert not hasattr(operator, "edges_")
    assert_array_equal(
        descriptor.transform(batch)[:, 16:], Histograms(operator.fit(batch)).transform(batch)
    )
    assert descriptor.set_params(operators__0__points=5).transform(batch).shape == (4, 42)


def test_a_users_operator():
    image = noise(9, 9)
    assert Histograms(Brighter(), norm=None).transform([image])[0, 1] == Brighter()(image).sum()
    masked = np.ma.MaskedArray(image, np.arange(81).reshape(9, 9) == 40)
    assert Histograms(Brighter(), norm=None).transform([masked]).sum() == 81 - 9


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (np.full((9, 9), 2), "labels from 2 to 2"),
        (np.full((9, 9), -1), "labels from -1"),
        (np.zeros((9, 9)), "integer labels"),
        (np.zeros((8, 9), int), "image's shape"),
    ],
)
def test_a_users_operator_is_checked(result, message):
    broken = type("Broken", (Brighter,), {"__call__": lambda self, image: result})
    with pytest.raises((ValueError, TypeError), match=message):
        Histograms(broken()).transform([noise(9, 9)])


def test_a_users_regions_are_checked():
    def boxes(*box):
        return type("Box", (), {"boxes": lambda self, image: [box]})()

    assert Histograms(regions=boxes(1, 2, 3, 4), norm=None).transform(noise(2, 9, 9)).sum() == 24
    with pytest.raises(ValueError, match="inside the image"):
        Histograms(regions=boxes(7, 2, 3, 4)).transform(noise(2, 9, 9))


@pytest.mark.parametrize(
    ("descriptor", "message"),
    [
        (Histograms(LBP(24, 3)), "u2"),
        (Histograms(regions=lk.GaborKeypoints()), "no order"),
        (Histograms(regions=Windows()), "Image 1: It gives a row of"),
        (Histograms(regions=Grid(16, 16)), "Image 1: .* too small"),
        (Histograms(norm="l3"), "norm must be one of"),
        (Histograms(weights=[1, 2]), "2 values, but there are 1 regions"),
        (Histograms(weights=[-1]), "negative"),
        (Histograms([]), "empty list"),
    ],
)
def test_refusals(descriptor, message):
    with pytest.raises(ValueError, match=message):
        descriptor.transform([noise(20, 20), noise(12, 12)])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_memory_is_the_output_and_a_few_images_a_thread(n_jobs):
    batch = list(noise(300, 200, 200))
    descriptor = Histograms(LBP(), Grid(8, 8), n_jobs=n_jobs)
    expected = [descriptor.transform([each])[0] for each in batch]
    tracemalloc.start()
    rows = descriptor.transform(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes + n_jobs * 2**21
    assert_array_equal(rows, expected)


def test_counting_holds_no_plane_of_a_large_image():
    image = np.broadcast_to(noise(6000), (8000, 6000))
    tracemalloc.start()
    counts = Histograms(regions=Grid(2, 2), norm=None).describe([image])[0].vectors
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts.sum() == image.size > 4 * peak


def test_a_region_too_thin_for_any_label_is_counted_as_its_crop():
    image, mask = noise(30, 40), np.ones((30, 40), bool)
    mask[10:15, 3:30] = False
    descriptor = Histograms([LBP(8, 3), lk.LTP(8, 3), lk.CompletedLBP(8, 4)])
    rows = descriptor.transform([np.ma.MaskedArray(image, each) for each in (mask, True)])
    assert_array_equal(rows[0], descriptor.transform([image[10:15, 3:30]])[0])
    assert not rows[1].any()


def test_a_thin_region_of_any_shape_reads_nothing_under_its_mask():
    mask = abs(np.subtract(*np.indices((30, 30)))) > 1
    one, other = (np.ma.MaskedArray(np.where(mask, fill, noise(30, 30)), mask) for fill in (0, 99))
    counts = Histograms(LBP(8, 3), norm=None).transform([one, other])
    assert_array_equal(*counts)
    assert counts[0].sum() == one.count()


@pytest.mark.parametrize("descriptor", [Histograms(None, Windows(8, 8)), lk.RankingLabels(8, 8)])
def test_windows_keep_one_layout(descriptor):
    wide = noise(16, 24)
    with pytest.raises(ValueError, match=r"Image 1: Its shape \(24, 16\)"):
        descriptor.transform([wide, wide.T])
    fitted = clone(descriptor).fit([wide])
    with pytest.raises(ValueError, match="in fit"):
        fitted.transform([wide.T])
    assert fitted.transform([noise(32, 24)]).size == 2 * fitted.transform([wide]).size


@pytest.mark.parametrize("prefix", ["operators", "operators__1"])
def test_a_fit_outlives_only_what_does_not_change_it(prefix):
    batch, operator = noise(4, 20, 20), lk.LocalContrast()
    fitted = Histograms([LBP(), operator] if "1" in prefix else operator).fit(batch)
    expected = fitted.transform(batch)
    fitted.set_params(n_jobs=2, **{f"{prefix}__n_jobs": 2, f"{prefix}__radius": 1})
    assert_array_equal(fitted.transform(batch), expected)
    with pytest.raises(NotFittedError):
        fitted.set_params(**{f"{prefix}__radius": 3}).transform(batch)
    fitted.fit(batch)
    operator.radius = 2
    with pytest.raises(NotFittedError):
        fitted.transform(batch)
    fitted.fit(batch).operators = LBP(4)
    assert fitted.transform(batch).shape == (4, 16)


def test_a_users_operator_may_reuse_its_array_and_need_not_declare_its_planes():
    class Reusing(Brighter):
        planes = np.empty((2, 9, 9), bool)

        def __call__(self, image):
            self.planes[:] = super().__call__(image), image > image.mean()
            return self.planes

    batch = noise(3, 9, 9)
    counts = Histograms(Reusing(), norm=None).transform(batch)
    assert_array_equal(counts[:, 1::2], [Reusing()(each).sum(axis=(1, 2)) for each in batch])


def test_a_users_operator_learns_from_arrays():
    class AboveMean(Brighter, BaseEstimator):
        def fit(self, X, y=None):
            self.mean_ = np.mean([image.mean() for image in X])
            return self

        def __call__(self, image):
            return image > self.mean_

    batch = noise(3, 9, 9)
    counts = Histograms(AboveMean(), norm=None).fit_transform(batch)
    assert counts[:, 1].sum() == (batch > batch.mean()).sum()


@pytest.mark.parametrize("where", [Grid(2, 2), Windows(16, 2)])
def test_a_single_plane_may_have_an_axis_of_its_own(where):
    image, operator = noise(20, 24), lk.GaborLBP(bank=lk.GaborBank([4], 1))
    counts = twins.histograms(operator(image)[0], where.boxes(image), 256)
    assert_array_equal(Histograms(operator, where, norm=None).transform([image])[0], counts.ravel())


@pytest.mark.parametrize(("size", "stride"), [((30, 4), (1, 9)), ((3, 40), (5, 2)), ((20, 9), 3)])
def test_rectangular_windows_slide(size, stride):
    image, windows = noise(50, 60), Windows(size, stride)
    boxes = windows.boxes(image)
    assert boxes[-1].tolist() == [*np.subtract((50, 60), size) // stride * stride, *size]
    counts = Histograms(LBP(mapping="riu2"), windows, norm=None).describe([image])[0].vectors
    assert_array_equal(counts, twins.histograms(LBP(mapping="riu2")(image), boxes, 10))


def test_a_name_says_its_operators_settings():
    operators = [
        LBP(4, (1, 2.5)),
        lk.MultiBlockLBP(mapping="u2"),
        lk.LDP(3, mapping="ri"),
        Brighter(),
    ]
    names = Histograms(operators).get_feature_names_out()
    assert {name.removeprefix("region0_") for name in names if name.endswith("label0")} == {
        "lbp0_p4_r1x2.5_raw_label0",
        "multiblocklbp1_b3_u2_label0",
        *(f"ldp2_o3_ri_plane{plane}_label0" for plane in range(4)),
        "brighter3_label0",
    }
