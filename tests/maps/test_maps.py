import dask.array as da
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from skimage import data
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lbpkit as lk
from lbpkit import distributed, plot

SCAN = np.hstack([data.brick()[:90, :60], data.grass()[:90, :70]])


class Fingerprint:
    """Predicts a number that any change to a window's vector changes."""

    def predict(self, rows):
        return (rows.view(np.uint32) * np.arange(1, rows.shape[1] + 1)).sum(axis=1)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr("lbpkit.maps.tiles._VALUES_PER_TILE", 2**13)
    monkeypatch.setattr("lbpkit._core.stacks.BAND_SIZE", 2**11)


@pytest.mark.parametrize(
    "image",
    [SCAN, np.dstack([SCAN, SCAN[::-1] // 2]), np.ma.masked_greater(SCAN, 200)],
    ids=["gray", "color", "masked"],
)
@pytest.mark.parametrize(
    "operators",
    [
        lk.LBP(8, 3, mapping="u2", border="zero"),
        [lk.CompletedLBP(8, 1), lk.CompletedLBP(8, 4)],
        lk.GaborLBP(mapping="riu2", bank=lk.GaborBank([4], 2)),
        [lk.LDP(mapping="riu2"), lk.MultiBlockLBP(4)],
    ],
    ids=repr,
)
@pytest.mark.parametrize("windows", [lk.Windows((16, 11), (5, 3)), lk.Windows(6, 9)], ids=repr)
def test_equals_the_untiled_result(operators, windows, image):
    descriptor = lk.Histograms(operators, windows)
    expected = Fingerprint().predict(descriptor.describe([image])[0].vectors)
    classes = lk.predict_map(descriptor, Fingerprint(), image, n_jobs=2)
    assert_array_equal(classes, expected.reshape(windows.fixed_layout(SCAN.shape).arrangement))


def test_ranking_labels_make_a_map():
    expected = Fingerprint().predict(np.float32(lk.RankingLabels(5, 3).describe([SCAN])[0].vectors))
    assert_array_equal(
        lk.predict_map(lk.RankingLabels(5, 3), Fingerprint(), SCAN).ravel(), expected
    )


def test_names_the_textures_of_a_memory_map(tmp_path):
    np.save(tmp_path / "scan.npy", SCAN)
    rows = lk.Histograms().transform([data.brick()[200:], data.grass()[200:]])
    model = lk.NearestNeighborClassifier().fit(rows, ["brick", "long grass"])
    scan = np.load(tmp_path / "scan.npy", mmap_mode="r")
    classes = lk.predict_map(lk.Histograms(regions=lk.Windows(48, 4)), model, scan)
    assert set(classes[:, 0]) == {"brick"}
    assert set(classes[:, -1]) == {"long grass"}


def test_needs_windows():
    with pytest.raises(ValueError, match="regions=Windows"):
        lk.predict_map(lk.Histograms(), Fingerprint(), SCAN)


def test_a_window_with_nothing_to_count_is_masked():
    model = lk.NearestNeighborClassifier().fit(np.eye(2, 118), ["brick", "grass"])
    descriptor = lk.Histograms([lk.LBP(8, r, mapping="u2") for r in (1, 4)], lk.Windows(10, 10))
    # At radius 4, the third window has no label that reads only unmasked pixels.
    image = np.ma.MaskedArray(SCAN, np.indices(SCAN.shape)[1] < 26)
    classes = lk.predict_map(descriptor, model, image)
    assert classes.mask.tolist() == [[True] * 3 + [False] * 10] * 9
    assert_array_equal(classes[:, 3:], lk.predict_map(descriptor, model, SCAN)[:, 3:])
    lazy = distributed.predict_map(
        descriptor, model, da.ma.masked_array(SCAN, image.mask).rechunk(40)
    )
    assert lazy.compute().tolist() == classes.tolist()
    assert plot.class_map(classes, ax=Figure().subplots()).images[0].get_array()[
        0, 2:4, 3
    ].tolist() == [0, 1]


def test_channels_may_come_first():
    bands, descriptor = np.array([SCAN, SCAN[::-1]]), lk.Histograms(regions=lk.Windows(16, 9))
    expected = lk.predict_map(descriptor, Fingerprint(), np.dstack(bands))
    descriptor.set_params(channel_axis=0)
    assert_array_equal(lk.predict_map(descriptor, Fingerprint(), bands), expected)
    assert_array_equal(
        distributed.predict_map(descriptor, Fingerprint(), da.asarray(bands)), expected
    )


PATCHES = [
    getattr(data, name)()[32 * at :][:32, 200:224] for name in ("brick", "grass") for at in range(8)
]
NAMES = np.repeat(["brick", "grass"], 8)


def pipeline(descriptor):
    return make_pipeline(descriptor, StandardScaler(), LogisticRegression()).fit(PATCHES, NAMES)


def on_dask(*arguments, **options):
    *model, image = arguments
    lazy = distributed.predict_map(*model, da.from_array(image, 40, asarray=False), **options)
    result = lazy.compute(scheduler="sync")
    assert (result.shape, result.dtype) == (lazy.shape, lazy.dtype)
    return result


both_ways = pytest.mark.parametrize("predict_map", [lk.predict_map, on_dask])


@both_ways
@pytest.mark.parametrize("method", ["predict", "predict_proba", "decision_function"])
def test_any_method_of_a_pipeline(predict_map, method):
    model = pipeline(lk.Histograms([lk.LBP(mapping="u2"), lk.LocalContrast()]))
    windows = lk.Windows((32, 24), (8, 6))
    descriptor = lk.Histograms(model[0].operators, windows).fit(PATCHES)
    expected = getattr(model[1:], method)(descriptor.describe([SCAN])[0].vectors)
    expected = expected.reshape(8, 18, *expected.shape[1:])
    forms = (
        [model],
        [windows, model],
        [descriptor, model],
        [descriptor, model[1:]],
        [pipeline(descriptor)],
    )
    for arguments in forms:
        result = predict_map(*arguments, SCAN, response_method=method)
        assert result.tolist() == expected.tolist() or np.allclose(result, expected, atol=1e-5)


@pytest.mark.filterwarnings("error")
def test_a_search_and_pandas_output():
    model = pipeline(lk.Histograms())
    search = GridSearchCV(
        model.set_output(transform="pandas"), {"logisticregression__C": [1]}, cv=2
    )
    classes = lk.predict_map(search.fit(PATCHES, NAMES), image=SCAN)
    assert_array_equal(classes, lk.predict_map(pipeline(lk.Histograms()), SCAN))


def test_scores_of_a_novelty_detector():
    model = make_pipeline(lk.Histograms(), LocalOutlierFactor(3, novelty=True)).fit(PATCHES[:8])
    scores = lk.predict_map(model, SCAN, response_method="score_samples", full_size=True)
    assert scores[:, :40].mean() > scores[:, -40:].mean()


@both_ways
@pytest.mark.parametrize(("size", "stride"), [((16, 11), (5, 4)), (6, 9), (7, 1), (90, 50)])
def test_at_full_size_a_pixel_has_its_nearest_window(predict_map, size, stride):
    dense = lk.predict_map(lk.Histograms(None, lk.Windows(size)), Fingerprint(), SCAN)
    nearest = []
    for extent, side, step in np.broadcast(SCAN.shape, size, stride):
        starts = np.unique([*range(0, extent - side, step), extent - side])
        nearest.append(
            starts[abs(np.arange(extent)[:, None] - starts - (side - 1) / 2).argmin(axis=1)]
        )
    descriptor = lk.Histograms(None, lk.Windows(size, stride))
    assert_array_equal(
        predict_map(descriptor, Fingerprint(), SCAN, full_size=True), dense[np.ix_(*nearest)]
    )


def test_ranking_labels_at_full_size():
    values = lk.predict_map(lk.RankingLabels(3, 7), Fingerprint(), SCAN, full_size=True)
    assert_array_equal(
        values[1::7, 1::7], lk.predict_map(lk.RankingLabels(3, 7), Fingerprint(), SCAN)
    )


@both_ways
def test_pixels_without_data_have_no_answer(predict_map):
    model, image = (
        pipeline(lk.Histograms()),
        np.ma.MaskedArray(SCAN, np.indices(SCAN.shape)[1] > 70),
    )
    shares = predict_map(model, image, response_method="predict_proba", full_size=True)
    assert_array_equal(shares.mask, np.dstack([image.mask] * 2))
    assert predict_map(model, np.ma.MaskedArray(SCAN, True)).mask.all()


def test_an_empty_window_never_reaches_the_model():
    class Strict:
        def predict(self, rows):
            return 1 / rows.sum(axis=1).min() + rows[:, 0]

    image = np.ma.MaskedArray(SCAN, np.indices(SCAN.shape)[1] > 99)
    assert lk.predict_map(lk.Histograms(None, lk.Windows(16, 16)), Strict(), image).max() < 2


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        (lambda: [pipeline(lk.Histograms(None, lk.Grid(2, 2)))], {}, ValueError, "several regions"),
        (
            lambda: [make_pipeline(lk.Equalize(), lk.Histograms(), Fingerprint())],
            {},
            TypeError,
            "starts with",
        ),
        (lambda: [make_pipeline(lk.Histograms(), Fingerprint())], {}, ValueError, "not fitted"),
        (lambda: [pipeline(lk.Histograms()), Fingerprint()], {}, TypeError, "holds its classifier"),
        (lambda: [lk.Histograms()], {}, TypeError, "needs"),
        (
            lambda: [pipeline(lk.Histograms())],
            {"response_method": "rank"},
            TypeError,
            "rank method",
        ),
        (lambda: [lk.LBPTOP(), Fingerprint()], {}, ValueError, "volume"),
    ],
)
def test_refusals(arguments, options, error, message):
    with pytest.raises(error, match=message):
        lk.predict_map(*arguments(), SCAN, **options)
