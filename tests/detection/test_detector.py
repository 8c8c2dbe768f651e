import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import lbpkit as lk
from lbpkit.detection.training import angles_for

#: A plate with a bar and a spot, which is twice as wide as it is tall.
PLATE = np.full((40, 80), 200, np.uint8)
PLATE[8:32, 10:22] = PLATE[8:16, 22:70] = PLATE[24:34, 52:64] = 40
BACKGROUNDS = [
    each[:200, :200] for each in (data.brick(), data.camera(), data.coins(), data.moon())
]


def scene(height, angle=0):
    plate = Image.fromarray(PLATE).resize((2 * height, height)).convert("LA")
    plate = plate.rotate(angle, Image.Resampling.BILINEAR, expand=True)
    picture = Image.fromarray(data.camera()[250:450, 200:500])
    picture.paste(plate, (150 - plate.width // 2, 100 - plate.height // 2), plate)
    return np.asarray(picture)


@pytest.fixture(scope="module")
def detector():
    return lk.CascadeDetector((16, 32), n_examples=6000).fit([PLATE], BACKGROUNDS)


@pytest.mark.parametrize(("height", "angle"), [(20, 0), (50, 0), (40, 12), (40, -12)])
def test_it_finds_the_place_size_and_angle(detector, height, angle):
    boxes, scores, angles = detector.detect(scene(height, angle), return_angles=True)
    box, found = boxes[scores.argmax()], angles[scores.argmax()]
    assert_allclose(box, [100 - height / 2, 150 - height, height, 2 * height], atol=height / 5)
    assert found == pytest.approx(angle, abs=5)


def test_a_sideways_object_has_a_sideways_box_and_an_upright_crop(detector):
    sideways = clone(detector).set_params(sideways=True)
    sideways.finder_ = detector.finder_
    crops, boxes, scores = sideways.crop(scene(44, 90))
    crop, box = crops[scores.argmax()], boxes[scores.argmax()]
    assert_allclose(box[2:], (88, 44), atol=9)
    assert np.corrcoef(lk.Resize(PLATE.shape).transform([crop]).ravel(), PLATE.ravel())[0, 1] > 0.4


def test_the_seed_decides_and_the_threads_do_not():
    fits = (
        lk.CascadeDetector(n_examples=200, threshold=-99, **each).fit([PLATE], BACKGROUNDS)
        for each in ({}, {"n_jobs": 2}, {"random_state": 1})
    )
    one, same, other = (each.finder_.stages[-1].judge.table for each in fits)
    assert_array_equal(one, same)
    assert not np.array_equal(one, other)


def test_only_a_change_of_what_it_learns_from_undoes_the_fit():
    detector = lk.face_detector().set_params(threshold=1, min_size=30, sideways=False)
    assert detector.detect(PLATE)[0].shape == (0, 4)
    with pytest.raises(NotFittedError, match="face_detector"):
        detector.set_params(window=(32, 32)).detect(PLATE)
    assert lk.face_detector().threshold == 0


@pytest.mark.parametrize(
    ("crops", "backgrounds", "message"),
    [
        ([], BACKGROUNDS, "In crops"),
        ([PLATE], [], "In backgrounds"),
        ([PLATE], [np.full((50, 50), np.nan)], "In backgrounds.*NaN"),
        ([PLATE], [np.zeros((9, 9))], "too small"),
    ],
)
def test_bad_training_data_is_named(crops, backgrounds, message):
    with pytest.raises(ValueError, match=message):
        lk.CascadeDetector(n_examples=100).fit(crops, backgrounds)


def test_blank_backgrounds_and_tiny_crops_can_be_learned():
    detector = lk.CascadeDetector(n_examples=100).fit([np.eye(2)], [np.zeros((40, 40))])
    assert not len(detector.detect(np.zeros((60, 60)))[0])


@pytest.mark.parametrize(
    ("max_angle", "angles"), [(0, [0]), (15, [0]), (45, [-30, 0, 30]), (180, range(-150, 181, 30))]
)
def test_the_cascades_cover_the_angles(max_angle, angles):
    assert_allclose(np.degrees(angles_for(max_angle)), angles)
