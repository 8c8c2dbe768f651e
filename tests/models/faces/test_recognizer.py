import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from people import photo, photos
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from lbpkit import FaceRecognizer
from lbpkit.models.faces import album

PROBES, TRUTH = photos(range(5), [9])
STRANGERS = photos(range(100, 130), [0])[0]


@pytest.fixture(scope="module")
def shared():
    return FaceRecognizer().fit(*photos(range(5), range(2)))


@pytest.fixture
def five(shared):
    return pickle.loads(pickle.dumps(shared))


def assert_same_answers(first, second):
    for ours, theirs in zip(first.candidates(PROBES), second.candidates(PROBES), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert first.threshold_ == second.threshold_


def test_names_the_known_and_refuses_strangers(five):
    assert five.predict(PROBES).tolist() == TRUTH
    assert five.identify(PROBES) == TRUTH
    assert five.identify([*STRANGERS, np.zeros((40, 40)), np.ones((1, 1))]) == [None] * 32


def test_scores_candidates_and_threshold_agree(five):
    crops = PROBES + STRANGERS[:3]
    names, scores = five.identify_with_scores(crops)
    labels, distances = five.candidates(crops, k=9)
    assert labels.shape == (8, 5)
    assert (np.diff(distances) >= 0).all()
    np.testing.assert_array_equal(distances[:, 0], 1 - scores)
    assert [name is not None for name in names] == (scores > five.threshold_).tolist()


def test_a_score_depends_on_neither_batch_nor_threads(five):
    alone = [five.identify_with_scores([crop])[1][0] for crop in STRANGERS]
    assert five.set_params(n_jobs=2).identify_with_scores(STRANGERS)[1].tolist() == alone


def test_takes_any_type_and_size(five, tmp_path):
    crop = PROBES[2]
    large = Image.fromarray(crop).resize((300, 250), Image.BICUBIC)
    large.save(tmp_path / "large.png")
    forms = [crop / 255, crop * 1e290, (crop * 257.0).astype(">u2"), crop - 128.0, crop[:, ::-1]]
    assert set(five.predict([*forms, large, tmp_path / "large.png"])) == {"person 2"}


def test_changes_equal_a_fresh_fit(shared):
    recognizer = FaceRecognizer().partial_fit(*photos([7, 4, 3], [1]))
    recognizer.partial_fit(*photos([2, 1, 0], [1, 0])).forget("person 7")
    recognizer.partial_fit(*photos([3, 4], [0, 1])).partial_fit(*photos([0], [0]))
    assert recognizer.photo_counts_ == {f"person {person}": 2 for person in range(5)}
    assert_same_answers(recognizer, shared)


def test_nothing_of_a_forgotten_person_stays(five):
    five.partial_fit([photo(50, 0)], ["somebody to forget"]).calibrate(STRANGERS).predict(PROBES)
    known = five.enrollment_.gallery.albums["somebody to forget"]
    traces = *known.photos[0], known.profile.matcher.codes.tobytes(), b"somebody"
    assert all(trace in pickle.dumps(five) for trace in traces)
    left = pickle.dumps(five.forget("somebody to forget"))
    assert not any(trace in left for trace in (*traces, "somebody".encode("utf-32-le")))


def test_a_wrong_photo_is_listed_first_and_can_be_removed(five, shared):
    listed = five.partial_fit([photo(60, 0)], ["person 1"]).photos("person 1")
    (wrong, (picture, likeness)), (_, (_, next_likeness)), _ = listed.items()
    assert (picture.shape, picture.dtype, likeness < next_likeness) == ((96, 96), "u1", True)
    assert_same_answers(five.forget("person 1", wrong), shared)
    with pytest.raises(ValueError, match="no photo named"):
        five.forget("person 1", wrong)
    for name in five.photos("person 1"):
        five.forget("person 1", name)
    assert "person 1" not in five.classes_


@pytest.mark.parametrize("numbers", [[0], [3, 4, 5]])
def test_two_names_for_one_person_are_reported_and_harm_nobody_else(five, numbers):
    with pytest.warns(UserWarning, match="'other' and 'person 0'"):
        five.partial_fit(photos([0], numbers)[0], ["other"] * len(numbers))
    assert five.identify(PROBES[1:]) == TRUTH[1:]


@pytest.mark.parametrize("most", [256, 8])
def test_frames_of_one_pose_do_not_outweigh_a_photo(monkeypatch, most):
    monkeypatch.setattr(album, "_MOST_PHOTOS", most)
    frames = photo(0, 0) + np.random.default_rng(0).integers(0, 2, (40, 72, 64))
    recognizer = FaceRecognizer().fit([*frames, photo(1, 0)], ["one"] * 41)
    of_frames, of_photo = recognizer.identify_with_scores([frames[0], photo(1, 0)])[1]
    assert of_photo > 0.6 * of_frames


def test_the_threshold_can_be_set(five):
    assert five.set_params(threshold=-1).identify(STRANGERS).count(None) == 0
    assert (five.set_params(threshold=0.99).identify(PROBES), five.threshold_) == ([None] * 5, 0.99)
    with pytest.raises(ValueError, match="threshold"):
        five.set_params(threshold=2).identify(PROBES)


def test_a_calibration_that_raises_the_threshold_outlasts_changes():
    recognizer = FaceRecognizer().fit(*photos([0], range(3)))
    usual = recognizer.threshold_
    raised = recognizer.calibrate(STRANGERS).threshold_
    assert raised > usual + 0.05
    assert recognizer.partial_fit(*photos([1], range(3))).threshold_ > raised
    assert recognizer.forget("person 1").threshold_ == raised


def test_one_that_lowers_it_ends_with_a_word(five):
    usual = five.set_params(false_accept_rate=0.1).threshold_
    assert five.calibrate(np.random.default_rng(0).random((20, 9, 9))).threshold_ < usual
    with pytest.warns(UserWarning, match="calibrate no longer"):
        five.partial_fit(*photos([9], [0]))
    assert five.forget("person 9").threshold_ == usual


def test_the_enrolled_or_copies_of_one_stranger_calibrate_nothing(five):
    usual = five.threshold_
    with pytest.raises(ValueError, match="Most of the strangers look like enrolled"):
        five.calibrate(photos(range(5), range(2))[0])
    noise = np.random.default_rng(0).normal(0, 0.001, (120, *STRANGERS[0].shape))
    with pytest.raises(ValueError, match="has 1 distinct"):
        five.calibrate(STRANGERS[0] / STRANGERS[0].max() + noise)
    assert five.threshold_ == usual


def test_an_enrolled_photo_among_the_strangers_is_left_out(five):
    expected = five.calibrate(STRANGERS).threshold_
    with pytest.warns(UserWarning, match=r"strangers\[30\], which looks like 'person 2'"):
        assert five.calibrate([*STRANGERS, photo(2, 0)]).threshold_ == expected


@pytest.mark.parametrize(
    ("crops", "labels", "message"),
    [
        ([PROBES[0], np.empty((0, 5))], ["a", "b"], "empty"),
        ([PROBES[0], np.full((9, 9), np.nan)], ["a", "b"], "NaN"),
        ([np.zeros((9, 9, 3))], ["a"], "ConvertColor"),
        ([np.ma.masked_equal(np.eye(9), 1)], ["a"], "mask"),
        (PROBES[:1], [1], "mixed"),
        (PROBES[:2], ["a"], "labels"),
    ],
)
def test_a_refused_enrollment_changes_nothing(five, shared, crops, labels, message):
    with pytest.raises(ValueError, match=message):
        five.partial_fit(crops, labels)
    assert_same_answers(five, shared)


def test_empty_galleries_and_batches(five):
    for batch in ([], iter([]), np.empty((0, 72, 64)), np.array([])):
        assert five.identify(batch) == []
    assert FaceRecognizer().identify(PROBES) == [None] * 5
    with pytest.raises(NotFittedError):
        FaceRecognizer().predict(PROBES)
    for label in five.classes_:
        five.forget(label)
    assert five.identify(PROBES) == [None] * 5
    with pytest.raises(ValueError, match="empty"):
        five.predict(PROBES)
    with pytest.raises(ValueError, match="no class"):
        five.forget("person 0")
    assert five.partial_fit(PROBES[:1], [7]).identify(PROBES[:1]) == [7]


def test_the_rate_moves_the_threshold_and_is_checked(five):
    default = five.threshold_
    assert five.set_params(false_accept_rate=0.2).threshold_ < default
    for rate in (0, 1, float("nan")):
        with pytest.raises(ValueError, match="false_accept_rate"):
            five.set_params(false_accept_rate=rate).identify(PROBES)
    with pytest.raises(ValueError, match="at least 3"):
        five.calibrate(STRANGERS[:2])


def test_of_equals_the_first_enrolled_wins():
    with pytest.warns(UserWarning, match="one person"):
        recognizer = FaceRecognizer().fit([PROBES[0]] * 2, ["b", "a"])
    assert recognizer.predict(PROBES[:1]).tolist() == ["b"]


def test_threads_lose_no_enrollment(shared):
    recognizer = FaceRecognizer()
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda each: recognizer.partial_fit(*photos([each], range(2))), range(5)))
        assert list(pool.map(recognizer.identify, [PROBES] * 5)) == [TRUTH] * 5
    assert_same_answers(recognizer, shared)


def test_a_child_forked_during_a_change_does_not_hang(five, after_fork):
    with five.enrollment_._changing():
        names = after_fork(lambda: five.forget("person 0").classes_.tolist())
    assert names == TRUTH[1:]


def test_is_a_scikit_learn_estimator(five, tmp_path):
    joblib.dump(five, tmp_path / "model")
    assert_same_answers(joblib.load(tmp_path / "model", mmap_mode="r"), five)
    assert not hasattr(clone(five), "classes_")
    rows = np.reshape([PROBES[0], PROBES[0] // 2, PROBES[1], PROBES[1] // 2], (4, -1))
    flat = FaceRecognizer(image_shape=(72, 64))
    assert cross_val_score(flat, rows, [0, 0, 1, 1], cv=2).tolist() == [1, 1]


def test_enrolling_one_more_leaves_the_others_as_they_are():
    recognizer = FaceRecognizer().fit(PROBES, 2**63 + np.arange(5, dtype="u8"))
    profile = recognizer.enrollment_.gallery.albums[2**63].profile
    recognizer.partial_fit(STRANGERS[:1], [7]).predict(PROBES)
    assert recognizer.enrollment_.gallery.albums[2**63].profile is profile
    assert recognizer.classes_[:2].tolist() == [7, 2**63]


def test_a_copy_has_a_gallery_of_its_own(five):
    twin = copy.copy(five).forget("person 0").partial_fit([photo(9, 0)], ["new"])
    assert set(twin.classes_) ^ set(five.classes_) == {"person 0", "new"}


def test_whole_floats_and_large_integers_can_be_labels_together():
    recognizer = FaceRecognizer().partial_fit([photo(0, 0)], [1.0])
    assert recognizer.partial_fit([photo(1, 0)], [2**53 + 1]).classes_.tolist() == [1, 2**53 + 1]
