import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import lbpkit as lk
from lbpkit.learning.calibration import held_out_folds
from lbpkit.learning.linear import Scatter
from lbpkit.learning.thresholds import samples_needed, threshold_for

DIGITS, VALUES = load_digits(return_X_y=True)


@pytest.mark.parametrize("n_landmarks", [300, 2048])
def test_the_discriminant_is_right_and_knows_when(n_landmarks):
    noisy = DIGITS + np.random.default_rng(0).normal(0, 5, DIGITS.shape)
    model = lk.KernelDiscriminant(n_landmarks=n_landmarks).fit(noisy[::2], VALUES[::2])
    shares, right = model.predict_proba(noisy[1::2]), model.predict(noisy[1::2]) == VALUES[1::2]
    assert right.mean() > 0.78
    assert abs(shares.max(axis=1).mean() - right.mean()) < 0.05
    assert right[shares.max(axis=1) > 0.9].mean() > 0.93
    assert_allclose(np.linalg.norm(model.transform(noisy), axis=1), 1, 1e-5)


def test_folds_keep_groups_together_and_every_class_in_training():
    groups = np.arange(40) // 4
    labels = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1, 2])[groups]
    folds = np.array([*held_out_folds(labels, groups, np.random.default_rng(0))])
    assert folds.sum(axis=0).tolist() == [1] * 36 + [0] * 4
    for held in folds:
        assert not set(groups[held]) & set(groups[~held])
        assert set(labels[~held]) == {0, 1, 2}


def test_sums_in_parts_give_the_usual_linear_discriminant():
    rows, total = DIGITS[:, 18:23] + 1000, Scatter(10, 5)
    for part in np.array_split(np.arange(len(rows)), 7):
        scatter = Scatter(10, 5)
        scatter.add(rows[part], VALUES[part])
        total.join(scatter)
    weights = total.discriminant(5, 0)
    found = (rows @ weights[:, :-1].T + weights[:, -1]).argmax(axis=1)
    peer = LinearDiscriminantAnalysis(priors=[0.1] * 10).fit(rows, VALUES)
    assert (found == peer.predict(rows)).mean() > 0.98


@pytest.mark.parametrize(("count", "rate"), [(19, 0.05), (150, 0.05), (99, 0.01), (30, 0.01)])
def test_a_threshold_lets_its_share_pass(count, rate):
    draws = np.random.default_rng(0).gumbel(size=(2000, count))
    thresholds = np.array([threshold_for(each, rate) for each in draws])
    passing = np.mean(1 - np.exp(-np.exp(-thresholds)))
    assert passing == pytest.approx(rate, rel=0.1 if count >= samples_needed(rate) else 0.3)
