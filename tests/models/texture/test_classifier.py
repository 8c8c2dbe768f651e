import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from sklearn.exceptions import NotFittedError
from surfaces import NAMES, PHOTOS, patches, pieces, tinted

import lbpkit as lk
from lbpkit.models.texture import classifier

TRAINING, LABELS = patches(range(0, 24, 3))
PROBES, TRUTH = patches(range(40, 60, 2))


@pytest.fixture(scope="module")
def model():
    return lk.TextureClassifier().fit(TRAINING, LABELS)


@pytest.mark.parametrize(
    "change",
    [
        np.asarray,
        lambda image: ndimage.rotate(image, 30, reshape=False, mode="mirror"),
        lambda image: ndimage.gaussian_filter(image, 1),
        lambda image: ndimage.zoom(image, 1.3),
        lambda image: image + np.random.default_rng(0).normal(0, 6, image.shape),
    ],
)
def test_it_names_changed_probes(model, change):
    assert model.score([*map(change, PROBES)], TRUTH) >= 0.9


def test_every_form_of_an_image_gives_one_answer(model, tmp_path):
    image = PROBES[12]
    Image.fromarray(image).save(tmp_path / "a.png")
    forms = [image / 255, image.astype("f4"), image.astype(">u2") * 257, image.astype(int)]
    forms += [
        np.dstack([image] * 3),
        np.dstack([image] * 3 + [image * 0 + 255]),
        tmp_path / "a.png",
    ]
    points = model.transform([image, *forms])
    assert_allclose(points @ points[0], 1, atol=2e-3)


def test_it_learns_an_unusual_scale():
    model = lk.TextureClassifier(augment=False).fit(TRAINING * np.int16(7) - 1000, LABELS)
    assert model.score(PROBES * np.int16(7) - 1000, TRUTH) >= 0.9


def test_color_counts_and_a_gray_probe_is_judged_by_its_gray():
    grass, brick = pieces(PHOTOS[1]), pieces(PHOTOS[0])
    kinds = [(grass, (0.6, 1, 0.6)), (grass, (1, 0.8, 0.6)), (brick, (1, 0.8, 0.6))]
    images = np.vstack([tinted(each[:4], color) for each, color in kinds])
    model = lk.TextureClassifier().fit(images, np.repeat(["green", "dry", "wall"], 4))
    probes = [
        *(tinted(each[40], color) for each, color in kinds),
        brick[40],
        tinted(brick[41], (1,) * 3),
    ]
    assert model.predict(probes).tolist() == ["green", "dry", "wall", "wall", "wall"]
    assert model.predict(probes[::-1]).tolist() == ["wall", "wall", "wall", "dry", "green"]


def test_what_is_masked_does_not_count(model):
    mask = np.zeros((128, 128), bool)
    mask[:, :70] = True
    halves = [
        np.ma.MaskedArray(np.where(mask, at[:128, :128], PHOTOS[0][-128:, :128]), mask)
        for at in PHOTOS
    ]
    assert model.predict(halves).tolist() == ["brick"] * 3
    masked = np.ma.MaskedArray(TRAINING, np.broadcast_to(mask[:64, 50:114], TRAINING.shape))
    assert lk.TextureClassifier().fit(masked, LABELS).score(PROBES, TRUTH) >= 0.9
    with pytest.raises(ValueError, match="Image 1: Its mask leaves no texture"):
        model.predict([PROBES[0], np.ma.masked_all((30, 30), np.uint8)])


def test_threads_and_batches_change_nothing(model):
    other = lk.TextureClassifier(n_jobs=2).fit(list(TRAINING), LABELS)
    assert_array_equal(other.predict_proba(PROBES), model.predict_proba(PROBES))
    assert_allclose(model.predict_proba(PROBES[3:4]), model.predict_proba(PROBES)[3:4], atol=1e-5)


def test_one_image_a_class_will_do():
    model = lk.TextureClassifier().fit([each[:200, :200] for each in PHOTOS], NAMES)
    assert model.score(PROBES, TRUTH) >= 0.9


def test_copies_stay_bounded_and_favor_the_rare_class():
    copies = classifier._copies_for(np.r_[np.zeros(100_000, int), np.ones(10, int)])
    assert copies.sum() <= 50_005
    assert copies[-10:].tolist() == [14] * 10


def test_refusals(model):
    with pytest.raises(NotFittedError):
        lk.TextureClassifier().predict(PROBES)
    with pytest.raises(ValueError, match="2 channels"):
        model.predict([np.zeros((20, 20, 2))])
    with pytest.raises(ValueError, match="no usual scale"):
        model.predict([PROBES[0] * 1e6])
    with pytest.raises(ValueError, match="under 9 pixels"):
        model.predict([PROBES[0, :4]])
    with pytest.raises(ValueError, match="fourth channel holds data"):
        model.predict([np.dstack([PROBES[12]] * 4)])


def test_transparency_and_nan_are_masks(model, tmp_path):
    image, hidden = PHOTOS[1][-96:, :96], np.hypot(*(np.indices((96, 96)) - 48)) > 40
    rgba = np.dstack([image] * 3 + [np.uint8(255) * ~hidden])
    Image.fromarray(rgba).save(tmp_path / "a.png")
    Image.fromarray(np.where(hidden, np.nan, image).astype("f4")).save(tmp_path / "a.tif")
    forms = [rgba, Image.fromarray(rgba), tmp_path / "a.png", tmp_path / "a.tif"]
    points = model.transform([np.ma.MaskedArray(image, hidden), *forms])
    assert_allclose(points @ points[0], 1, atol=2e-3)


@pytest.mark.filterwarnings("error")
def test_images_that_do_not_differ_give_even_odds(tmp_path):
    model = lk.TextureClassifier(augment=False).fit([PROBES[12]] * 40, [0, 1] * 20)
    lk.save(model, tmp_path / "model")
    assert_allclose(lk.load(tmp_path / "model").predict_proba(PROBES), 0.5, atol=0.05)
