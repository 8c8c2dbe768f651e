import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from surfaces import PHOTOS, mosaic, tinted

import lbpkit as lk
from lbpkit.models.texture import patches

IMAGE, STROKES, TRUTH = mosaic()


@pytest.fixture(scope="module")
def model():
    return lk.TextureSegmenter().fit([IMAGE], [STROKES])


def test_it_fills_the_image_and_others_from_strokes(model):
    other, _, truth = mosaic(301, 200)
    found = model.predict([IMAGE, other / 255])
    assert [each.shape for each in found] == [(256, 256), (301, 301)]
    assert model.classes_.tolist() == np.unique(found[0]).tolist() == [3, 7, 200]
    assert model.score([IMAGE], [TRUTH]) == (found[0] == TRUTH).mean() > 0.9
    assert (found[1] == truth).mean() > 0.85


def test_full_labels_files_and_images_of_one_class_will_do(tmp_path):
    Image.fromarray(TRUTH).save(tmp_path / "truth.png")
    assert (
        lk.TextureSegmenter().fit([IMAGE], [tmp_path / "truth.png"]).score([IMAGE], [TRUTH]) > 0.95
    )
    samples = [each[-200:, -200:] for each in PHOTOS]
    labels = [np.full((200, 200), 3.0), 7, 200]
    model = lk.TextureSegmenter(n_jobs=2).fit([*samples, IMAGE], [*labels, STROKES * 0])
    assert model.score([IMAGE], [TRUTH]) > 0.85


def test_color_counts_and_a_gray_image_is_judged_by_its_gray():
    image = tinted(np.where(TRUTH == 200, PHOTOS[1][:256, :256], IMAGE))
    image[TRUTH == 200] = image[TRUTH == 200, ::-1]
    model = lk.TextureSegmenter().fit([image], [STROKES])
    assert model.score([image], [TRUTH]) > 0.9
    gray = np.asarray(Image.fromarray(image).convert("L"))
    assert model.score([gray], [TRUTH * (TRUTH == 3)]) > 0.85


def test_masked_pixels_get_no_class():
    mask = np.zeros(IMAGE.shape, bool)
    mask[:60, :90] = True
    masked = np.ma.MaskedArray(IMAGE, mask)
    found = lk.TextureSegmenter().fit([masked], [STROKES]).predict([masked])[0]
    assert_array_equal(found == 0, mask)
    assert (found == TRUTH)[~mask].mean() > 0.88


def test_bands_hardly_change_the_answer(model, monkeypatch):
    monkeypatch.setattr(patches, "_CELLS_PER_BAND", 1)
    banded = lk.TextureSegmenter().fit([IMAGE], [STROKES]).predict([IMAGE])
    monkeypatch.undo()
    assert (banded == model.predict([IMAGE])).mean() > 0.999


@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (9, 2)])
def test_any_size_gets_labels(model, shape):
    assert model.predict([np.resize(IMAGE, shape)]).shape == (1, *shape)


@pytest.mark.parametrize(
    ("scribbles", "cause"),
    [
        (None, "y is None"),
        (STROKES, "in a list"),
        ([STROKES] * 2, "1 images but y has 2"),
        ([STROKES[1:]], r"Image 0.*shape \(255, 256\)"),
        ([STROKES > 0], "1 of at least 2 classes"),
        ([STROKES - 1.0], "from 1 up"),
        ([STROKES / 2], "whole"),
        ([IMAGE], "hard one"),
        ([np.where(STROKES, STROKES, 255)], "If that is the canvas"),
        ([np.where(STROKES, STROKES, 1)], "If that is the canvas"),
        ([np.where(np.arange(256**2).reshape(256, 256) == 9, 5, TRUTH)], "Class 5 has no cell"),
    ],
)
def test_bad_scribbles_are_refused(scribbles, cause):
    with pytest.raises(ValueError, match=cause):
        lk.TextureSegmenter().fit([IMAGE], scribbles)


@pytest.mark.parametrize(
    ("canvas", "options"), [((0, 0, 0), {}), ((9, 9, 99), {"transparency": 2})]
)
def test_a_black_or_transparent_canvas_is_unlabeled_at_any_index(tmp_path, canvas, options):
    picture = Image.fromarray(np.select([STROKES == 3, STROKES == 7], [0, 1], 2).astype(np.uint8))
    picture.putpalette([255, 0, 0, 0, 255, 0, *canvas])
    picture.save(tmp_path / "a.png", **options)
    found = lk.TextureSegmenter().fit([IMAGE], [tmp_path / "a.png"]).predict([IMAGE])[0]
    assert (found[TRUTH == 3] == 2).mean() > 0.9 < (found[TRUTH == 7] == 1).mean()
