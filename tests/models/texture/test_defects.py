import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.model_selection import StratifiedKFold, cross_val_score
from strategies import generators
from surfaces import scratched, tinted

import lbpkit as lk
from lbpkit.filters.separable import gaussian
from lbpkit.models.texture import zones

_NOISE = np.random.default_rng(0).normal(0, 30, (400, 96, 96))
PARTS = (ndimage.gaussian_filter(_NOISE, (0, 0.6, 2)) + 140).astype(np.uint8)


@pytest.fixture(scope="module")
def model():
    return lk.DefectDetector(0.05).fit(PARTS[:100])


def test_alarms_on_unseen_good_parts_follow_the_rate(model):
    scores = model.score_samples(PARTS[100:])
    assert 0.01 <= (model.predict(PARTS[100:]) == -1).mean() <= 0.1
    looser = lk.DefectDetector(0.05).fit(PARTS[:100]).set_params(false_alarm_rate=0.3)
    assert 0.2 <= (scores < looser.offset_).mean() <= 0.4


def test_a_flaw_is_found_where_it_is(model):
    flawed = scratched(PARTS[200])
    heat, boxes = model.defect_map(flawed), model.locate(flawed)
    assert (heat.shape, model.predict([flawed]).tolist()) == (flawed.shape, [-1])
    assert heat.max() == -model.score_samples([flawed])[0]
    top, left, height, width = boxes[0]
    assert top <= 40 < 43 <= top + height < 80
    assert left <= 22 < 58 <= left + width


def test_there_are_boxes_just_where_there_is_an_alarm(model):
    alarms = model.predict(PARTS[100:200]) == -1
    assert alarms.any()
    assert_array_equal([len(model.locate(each)) > 0 for each in PARTS[100:200]], alarms)


def test_a_blank_or_turned_image_is_no_good_part(model):
    blank = np.full((96, 96), 140, np.uint8)
    assert model.predict([blank, blank * 0, PARTS[200].T]).tolist() == [-1] * 3


def test_a_stain_of_the_same_gray_is_found_and_so_is_a_loss_of_color():
    model = lk.DefectDetector(0.05).fit(tinted(PARTS[:30]))
    good, stained = tinted(PARTS[200]), tinted(PARTS[200])
    stained[30:50, 30:50] = tinted(PARTS[200], (0.8, 0.92, 0.5))[30:50, 30:50]
    gray = (PARTS[200] * 0.837).astype(np.uint8)
    assert model.predict([good, stained, gray]).tolist() == [1, -1, -1]


def test_a_masked_flaw_is_none(model):
    mask = np.zeros((96, 96), bool)
    mask[38:45, 18:62] = True
    hidden = np.ma.MaskedArray(scratched(PARTS[200]), mask)
    assert model.predict([hidden]).tolist() == [1]
    assert_array_equal(model.defect_map(hidden).mask, mask)
    with pytest.raises(ValueError, match="Image 0: Its mask leaves no surface"):
        model.predict([np.ma.masked_all((96, 96), np.uint8)])


def test_it_says_when_it_has_too_few_good_images():
    with pytest.warns(UserWarning, match="20 good images.*not one of 0.01, which takes 99"):
        lk.DefectDetector().fit(PARTS[:20])
    with pytest.raises(ValueError, match="at least 3"):
        lk.DefectDetector().fit(PARTS[:2])


def test_threads_and_dtypes_change_nothing(model):
    other = lk.DefectDetector(0.05, n_jobs=2).fit(PARTS[:100])
    assert_array_equal(other.good_scores_, model.good_scores_)
    assert_allclose(
        model.score_samples(PARTS[-4:] / 255), model.score_samples(PARTS[-4:]), atol=0.1
    )


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (300, 200)])
def test_any_size_gets_a_map(model, shape):
    heat = model.defect_map(np.resize(PARTS[0], shape))
    assert heat.shape == shape
    assert np.isfinite(heat).all()


@given(generators, st.integers(1, 20), st.integers(1, 40), st.sampled_from([1, 2, 19, 32]))
def test_distances_and_peaks_by_zone(level, random, height, width, length):
    cells = random.normal(size=(height, width, length))
    maps = random.normal(size=(zones.N_ZONES, length + 1, 32)).astype("f4")
    own, found = zones.zones_of(cells.shape), zones.distances(cells, maps)
    mapped = np.einsum("yxk,yxkl->yxl", cells, maps[own, :-1]) + maps[own, -1]
    assert_allclose(found, np.linalg.norm(mapped, axis=2), 1e-5)
    peaks = [found[zones.RINGS[own] == ring].max(initial=0) for ring in range(zones.N_RINGS)]
    assert_array_equal(zones.ring_peaks(found), peaks)


@given(generators, st.integers(1, 9), st.integers(1, 40), st.sampled_from([1, 3, 19, 70]))
def test_cells_are_blurred_channel_by_channel(level, random, height, width, length):
    cells = random.random((height, width, length))
    expected = ndimage.gaussian_filter(cells, (2, 2, 0), mode="mirror", truncate=3)
    assert_allclose(gaussian(2).apply(cells)[0], expected, atol=1e-6)


def test_cross_validation_learns_from_the_good_images_alone():
    images, kinds = [*PARTS[:60], *map(scratched, PARTS[60:70])], np.repeat([1, -1], [60, 10])
    folds = StratifiedKFold(2)
    assert (
        cross_val_score(lk.DefectDetector(0.05), images, kinds, cv=folds, scoring="roc_auc").min()
        == 1
    )
    with pytest.warns(UserWarning, match="All images are taken as good"):
        lk.DefectDetector(0.05).fit(images, kinds < 0)
