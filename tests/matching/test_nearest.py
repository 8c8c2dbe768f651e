import pickle
import tracemalloc

import numpy as np
import pytest
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier
from strategies import generators, noise, vector_sets

from lbpkit import NearestNeighborClassifier

metrics = st.sampled_from(["chi2", "euclidean", "intersection"])


@given(vector_sets(), metrics, st.sampled_from([1, 2, 70]))
def test_neighbors_equal_twin_on_any_thread_count(level, pieces, rows, metric, k):
    gallery, probes, labels = rows(70), rows(12), np.arange(70) % 7
    model = NearestNeighborClassifier(metric).fit(gallery, labels)
    expected = twins.distances(probes, gallery, metric)
    distances, indices = model.kneighbors(probes, np.uint64(k))
    assert_allclose(distances, np.sort(expected)[:, :k], 1e-5)
    assert_allclose(distances, np.take_along_axis(expected, indices, 1), 1e-5)
    assert ((np.diff(distances) > 0) | (np.diff(indices) > 0)).all()
    assert_array_equal(model.set_params(n_jobs=2).kneighbors(probes, k), (distances, indices))
    assert_array_equal(model.kneighbors(probes[5:6], 1)[1], indices[5:6, :1])

    names, least = model.candidates(probes, 9)
    assert_allclose(least, np.sort(expected.reshape(12, 10, 7).min(axis=1)), 1e-5)
    assert_array_equal(names[:, 0], model.predict(probes))


@given(
    generators,
    st.sampled_from([128, 131, 2500]),
    st.sampled_from(
        [("f4", 1), ("f4", 1e-11), ("f4", 1e30), ("f4", 1e-42), ("f8", 1), ("f8", 1e99)]
    ),
    st.sampled_from([0, 1e-4, 0.01, 1]),
)
def test_the_screen_never_hides_the_nearest(level, random, bins, kind, spread):
    common = random.poisson(0.7, bins) * random.random(bins) ** 4
    rows = abs(common + spread * random.poisson(0.3, (230, bins)) * random.normal(size=(230, bins)))
    rows = (rows * kind[1]).astype(kind[0])
    rows[[7, 200]], rows[[150, 201]], rows[[5, 202], ::2] = 0, rows[40], -0.0
    model = NearestNeighborClassifier().fit(rows[:200], np.arange(200))
    unscreened = [each[:, :1] for each in model.kneighbors(rows[200:], 2)]
    assert_array_equal(model.kneighbors(rows[200:], 1), unscreened)


@given(st.lists(st.integers(1, 40) | st.sampled_from("abc"), max_size=12))
def test_any_history_equals_a_fresh_fit(pieces, steps):
    rows, labels = noise(3, 20) // 64, np.array(list("cba"))
    model = NearestNeighborClassifier().partial_fit(rows, labels)
    for seed, step in enumerate(steps):
        if isinstance(step, int):
            more, names = noise(step, 20, seed=seed) // 64, np.resize(["b", "longer", "a"], step)
            model.partial_fit(more, names)
            rows, labels = np.vstack([rows, more]), np.append(labels, names)
        elif step in labels and len(set(labels)) > 1:
            model.forget(step)
            rows, labels = rows[labels != step], labels[labels != step]
    fresh, probes = NearestNeighborClassifier().fit(rows, labels), noise(9, 20) // 64
    assert_array_equal(model.classes_, fresh.classes_)
    assert_array_equal(model.kneighbors(probes, len(rows)), fresh.kneighbors(probes, len(rows)))
    assert_array_equal(model.candidates(probes)[0], fresh.candidates(probes)[0])


def test_ties():
    model = NearestNeighborClassifier("euclidean").fit([[0], [2], [5], [9]], list("zayb"))
    assert model.predict([[1]]).tolist() == ["z"]  # equally near: the first fitted
    model.set_params(n_neighbors=2)
    probes = [[1], [1.5], [6], [8]]
    assert model.predict(probes).tolist() == list("zayb")  # equal votes: the nearer
    shares = model.predict_proba(probes)
    assert model.classes_[shares.argmax(axis=1)].tolist() == list("zayb")
    assert_allclose(shares.max(axis=1), 0.5)


def test_an_announced_class_is_no_candidate():
    model = NearestNeighborClassifier().partial_fit([[1], [2]], [5, 7], classes=[1, 5, 7])
    assert model.predict_proba([[2]]).tolist() == [[0, 0, 1]]
    assert model.candidates([[2]])[0].tolist() == [[7, 5]]


def test_forgetting_everything_leaves_a_model_that_can_learn_again():
    model = NearestNeighborClassifier().fit([[1]], ["a"]).forget("a")
    with pytest.raises(ValueError, match="gallery is empty"):
        model.predict([[1]])
    assert model.partial_fit([[1]], [3]).predict([[1]]).tolist() == [3]


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1, 2], [3, 4]], [1, "1"], "mixed"),
        ([[1, 2]], [0.5], "continuous"),
        ([[1, 2]], [None], "missing"),
        ([[1, -2]], [1], "Negative"),
        ([[1, 2, 3]], [1, 2], "3 features|2 labels"),
    ],
)
def test_a_refused_fit_changes_nothing(method, X, y, message):
    model = NearestNeighborClassifier().fit([[1, 2]], [7])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(X, y)
    assert pickle.dumps(model) == before


def test_other_refusals():
    with pytest.raises(NotFittedError):
        NearestNeighborClassifier().predict([[1]])
    model = NearestNeighborClassifier().fit([[1]], [1])
    with pytest.raises(ValueError, match="mixed types"):
        model.partial_fit([[1]], ["1"])
    with pytest.raises(ValueError, match="no class '1'"):
        model.forget("1")
    with pytest.raises(ValueError, match="k is 2"):
        model.kneighbors([[1]], k=2)


def test_a_search_builds_no_matrix_of_all_pairs():
    rows = noise(6000, 4).astype(np.float32)
    model = NearestNeighborClassifier().fit(rows, np.arange(6000))
    tracemalloc.start()
    model.predict(rows), model.kneighbors(rows, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2


def test_a_gallery_that_arrives_misaligned_is_aligned():
    rows, buffers = noise(40, 9).astype(np.float32), []
    model = NearestNeighborClassifier().fit(rows, np.arange(40))
    message = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    shifted = [memoryview(b"." + bytes(each.raw()))[1:] for each in buffers]
    arrived = pickle.loads(message, buffers=shifted)
    assert arrived.state_.gallery.segments[0].blocks.flags.aligned
    assert_array_equal(arrived.candidates(rows)[0], model.candidates(rows)[0])


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_it_agrees_with_scikit_learns_neighbors(weights):
    random = np.random.default_rng(0)
    rows, labels = random.random((60, 5)), np.arange(60) % 2
    probes = np.vstack([random.random((30, 5)), rows[:3]])
    options = {"metric": "euclidean", "n_neighbors": 5, "weights": weights}
    ours = NearestNeighborClassifier(**options).fit(rows, labels)
    theirs = KNeighborsClassifier(**options).fit(rows, labels)
    assert_allclose(ours.predict_proba(probes), theirs.predict_proba(probes), 1e-5)
    assert_array_equal(ours.predict(probes), theirs.predict(probes))
    for arguments in {}, {"X": probes, "n_neighbors": 2}:
        assert_allclose(ours.kneighbors(**arguments), theirs.kneighbors(**arguments), 1e-5)
        indices = ours.kneighbors(**arguments, return_distance=False)
        assert_array_equal(indices, theirs.kneighbors(**arguments)[1])


def test_no_sample_is_its_own_neighbor_among_its_copies():
    model = NearestNeighborClassifier().fit(np.ones((3, 1)), range(3))
    assert model.kneighbors(return_distance=False).tolist() == [[1], [0], [0]]


@pytest.mark.parametrize("together", [True, False])
def test_large_integer_labels_stay_apart(together):
    labels, model = [5, 2**63 + 1, 2**63 + 2], NearestNeighborClassifier()
    for span in [slice(3)] if together else [slice(at, at + 1) for at in range(3)]:
        model.partial_fit(np.eye(3)[span], labels[span])
    assert model.predict(np.eye(3)).tolist() == labels
    with pytest.raises(ValueError, match="label"):
        model.partial_fit(np.eye(3)[:1], [-1])
    assert (
        model.partial_fit(np.eye(3)[:1], [5.0], classes=[1, 2**63 + 5, 2]).classes_[-1] == 2**63 + 5
    )
    model.forget(1).forget(2).forget(2**63 + 5)
    assert model.forget(2**63 + 1).classes_.tolist() == [5, 2**63 + 2]


@pytest.mark.parametrize("labels", [[-1, 2**63 + 1], [1, 2**70], ["a", "a\0"]])
def test_labels_that_no_array_keeps_apart_are_refused(labels):
    with pytest.raises(ValueError, match="No array holds the label"):
        NearestNeighborClassifier().fit(np.eye(2), labels)


def test_adding_a_class_does_not_copy_the_others():
    model = NearestNeighborClassifier().fit(np.ones((100_000, 1)), np.arange(100_000))
    tracemalloc.start()
    for label in range(-50, 0):
        model.partial_fit(np.zeros((1, 1)), [label])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000
    assert (len(model.classes_), model.predict([[0]])) == (100_050, -50)


def test_a_pickle_holds_the_plain_rows():
    rows = noise(40, 9).astype(np.float32)
    model = NearestNeighborClassifier().fit(rows, np.arange(40))
    assert_array_equal(model.state_.gallery.unpack()[0], rows)
    assert rows.tobytes() in pickle.dumps(model)


def test_a_gallery_with_negative_values_takes_no_metric_for_histograms():
    model = NearestNeighborClassifier("euclidean").fit([[-1.0], [1.0]], [0, 1])
    with pytest.raises(ValueError, match="gallery has negative values"):
        model.set_params(metric="chi2").predict([[1.0]])
