import numpy as np
import pytest
from numpy.testing import assert_allclose

import lbpkit as lk

LIGHTS = 4 * np.random.default_rng(0).normal(size=(3, 200))


def samples(n_classes):
    random = np.random.default_rng(n_classes)
    labels = np.arange(n_classes).repeat(2)
    rows = random.normal(size=(n_classes, 200))[labels] + random.normal(0, 0.5, (len(labels), 200))
    return rows + random.normal(size=(len(labels), 3)) @ LIGHTS, labels


def matched(rows):
    return np.mean((rows[::2] @ rows[1::2].T).argmax(axis=1) == np.arange(len(rows) // 2))


@pytest.mark.parametrize("scale", [1, 1e-9, 1e9])
def test_classes_that_it_never_saw_become_easy(scale):
    (rows, labels), unseen = samples(40), samples(30)[0]
    results = lk.Whitening(20).fit(rows * scale, labels).transform(unseen * scale)
    assert matched(unseen) < 0.4
    assert matched(results) > 0.9
    assert_allclose(np.linalg.norm(results, axis=1), 1, 1e-5)


def test_nuisances_stand_in_for_second_samples():
    whitening = lk.Whitening(20).fit(
        np.random.default_rng(1).normal(size=(40, 200)), range(40), 5 * LIGHTS
    )
    assert matched(whitening.transform(samples(30)[0])) > 0.9
    with pytest.raises(ValueError, match="nuisances has vectors of 2"):
        whitening.fit(*samples(5), np.eye(2))


def test_the_shortcuts_agree_with_the_results():
    damping, rows = lk.Whitening(20).fit(*samples(40)).damping_, np.float32(samples(5)[0])
    results, spreads = damping(rows)
    halves, also = damping.halfway(rows)
    assert_allclose(halves @ damping.matcher(results).T, results @ results.T, atol=0.05)
    assert_allclose([also, damping.spreads(results)], [spreads] * 2, 0.1)
    plain = (rows - damping.mean) / np.linalg.norm(rows - damping.mean, axis=1, keepdims=True)
    assert_allclose(damping.plain_cosines(results, results @ results.T), plain @ plain.T, atol=0.15)


@pytest.mark.parametrize("rate", [0.1, 1e-3, 1e-5])
def test_a_threshold_holds_beyond_what_the_scores_show(rate):
    threshold = lk.threshold_for(
        np.random.default_rng(0).exponential(size=20_000), rate, least_above=50
    )
    assert rate / 2 < np.exp(-threshold) < 2 * rate


@pytest.mark.parametrize(("scores", "rate"), [([1], 0.1), ([1, np.nan], 0.1), ([1, 2], 0)])
def test_no_threshold_comes_of_nonsense(scores, rate):
    with pytest.raises(ValueError, match=r"scores|rate"):
        lk.threshold_for(scores, rate)
