"""The forms that a batch of images can take, and what is refused."""

from collections.abc import Sequence

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageSequence
from sklearn.base import clone
from strategies import noise

import lbpkit as lk
from lbpkit import distributed

BATCH = noise(4, 12, 10)


@pytest.fixture
def paths(tmp_path):
    paths = [tmp_path / f"{index}.png" for index in range(len(BATCH))]
    for path, image in zip(paths, BATCH, strict=True):
        Image.fromarray(image).save(path)
    return paths


def test_every_form_gives_the_same_rows(paths):
    unaligned = np.zeros(BATCH.size * 8 + 1, np.uint8)[1:].view(float).reshape(BATCH.shape)
    unaligned[...] = BATCH
    forms = [
        list(BATCH),
        tuple(BATCH.astype(">i4")),
        BATCH.tolist(),
        BATCH.astype(np.longdouble),
        unaligned,
        np.ma.MaskedArray(BATCH),
        [Image.fromarray(each) for each in BATCH],
        paths,
        iter(paths),
        np.array(paths, str),
        pd.Series(map(str, paths), index=[9, 7, 5, 3]),
        pd.DataFrame({"path": paths}),
        pd.Series(list(BATCH)),
        [paths[0], BATCH[1] / 1, Image.fromarray(BATCH[2]), BATCH[3]],
    ]
    for form in forms:
        assert_array_equal(lk.Histograms().fit_transform(form), lk.Histograms().transform(BATCH))


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, np.ndarray.tolist])
def test_flat_rows(form):
    rows = form(BATCH.reshape(4, -1))
    assert_array_equal(lk.LBP(image_shape=(12, 10)).transform(rows), lk.LBP().transform(BATCH))
    with pytest.raises(ValueError, match="image_shape"):
        lk.LBP().transform(rows)
    with pytest.raises(ValueError, match="120 features a row"):
        lk.LBP(image_shape=(9, 9)).transform(rows)


@pytest.mark.parametrize("X", [BATCH[0], noise(480, 640, 3), "photo.png", Image.new("L", (5, 5))])
def test_one_bare_image_is_told_to_come_in_a_list(X):
    with pytest.raises(ValueError, match="in a list"):
        lk.Histograms().transform(X)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize(
    ("image", "error", "message"),
    [
        (np.full((12, 10), np.nan), ValueError, "NaN"),
        (np.full((12, 10), -np.inf, np.float32), ValueError, "infinity"),
        (np.full((12, 10), 1e301), ValueError, "beyond"),
        (np.full((12, 10), 2**53 + 1), ValueError, "beyond"),
        (np.zeros((0, 5)), ValueError, "empty"),
        (noise(12, 10, 3), ValueError, "ConvertColor"),
        (noise(2, 2, 2, 2), ValueError, "2-D"),
        (np.zeros((5, 5), complex), ValueError, "complex"),
        (np.full((5, 5), "a"), TypeError, "Pixels must be"),
        (None, TypeError, "imread"),
    ],
)
def test_a_refusal_names_the_image_and_the_cause(image, error, message, n_jobs):
    with pytest.raises(error, match=f"Image 302: .*{message}"):
        lk.LBP(n_jobs=n_jobs).transform([BATCH[0] / 1] * 302 + [image, BATCH[1], image])


def test_a_refusal_names_the_file(paths):
    with pytest.raises(ValueError, match=r"Image 0 \(.*0\.png\): .*too small"):
        lk.Histograms(regions=lk.Grid(20, 20)).transform(paths)
    paths[2].write_bytes(paths[2].read_bytes()[:60])
    with pytest.raises(OSError, match=r"2\.png"):
        lk.Histograms().transform(paths)


def test_wide_integers_are_not_narrowed():
    assert_array_equal(lk.lbp(BATCH[0].astype(np.int64) + 2**52, 8, 2), lk.lbp(BATCH[0], 8, 2))
    assert_array_equal(lk.lbp(BATCH[0] * 2.0**-900, 8, 2), lk.lbp(BATCH[0], 8, 2))


def test_output_that_cannot_fit_is_refused_with_its_size():
    gigapixel = np.broadcast_to(np.uint8(0), (100_000, 100_000))
    with pytest.raises(ValueError, match=r"would need 2\.1 TiB"):
        lk.Histograms(regions=lk.Windows()).transform([gigapixel])
    with pytest.raises(ValueError, match=r"would need 8\.0 TiB"):
        lk.ranking_labels(gigapixel, 21)


def test_a_bad_parameter_blames_no_image():
    with pytest.raises(ValueError, match=r"^norm must be"):
        lk.Histograms(norm="l3").transform(BATCH)


def test_a_table_is_told_to_pick_a_column(paths):
    with pytest.raises(ValueError, match="only its column of images"):
        lk.Histograms().transform(pd.DataFrame({"path": paths, "label": list("abcd")}))


def test_flat_rows_of_different_lengths_are_named():
    with pytest.raises(ValueError, match="flat rows of 12 to 16 values"):
        lk.Histograms(image_shape=(4, 4)).transform([np.ones(16), np.ones(12)])


@pytest.mark.parametrize(("last", "message"), [(1, "would need"), (np.nan, "contains NaN")])
def test_a_vast_broadcast_image_is_refused_without_reading_every_copy(last, message):
    row = np.append(np.zeros(10**6 - 1), last)
    with pytest.raises(ValueError, match=message):
        lk.ranking_labels(np.broadcast_to(row, (10**6, 10**6)))


def reused(frames):
    buffer = np.empty_like(frames[0])
    for frame in frames:
        buffer[...] = frame
        yield buffer


@pytest.mark.parametrize(
    "call",
    [
        lk.Histograms().transform,
        lk.Histograms(lk.LocalContrast()).fit_transform,
        lk.Equalize().fit_transform,
        lambda X: lk.WindowVoteClassifier().fit(X, range(4)).predict(BATCH),
        lambda X: lk.FaceRecognizer().fit(BATCH, range(4)).identify_with_scores(X)[1],
        lambda X: distributed.transform(lk.Histograms(), X).compute(),
    ],
)
def test_an_iterator_may_reuse_its_frame(call, tmp_path):
    expected = call(BATCH)
    assert_array_equal(call(reused(BATCH)), expected)
    first, *others = map(Image.fromarray, BATCH)
    first.save(tmp_path / "pages.tif", save_all=True, append_images=others)
    with Image.open(tmp_path / "pages.tif") as pages:
        assert_array_equal(call(ImageSequence.Iterator(pages)), expected)


def test_frames_of_an_iterator_are_known_to_be_rgb():
    frames = noise(2, 6, 6, 3)
    assert_array_equal(lk.ConvertColor("rgb").transform(map(Image.fromarray, frames)), frames)


@pytest.mark.parametrize(
    "step",
    [lk.Histograms(), lk.Crop((0, 0.5)), lk.Resize((7, 9)), lk.ConvertColor("hsv", order="rgb")],
)
def test_only_a_short_last_axis_is_taken_for_color(step):
    image = noise(12, 10, 3)
    for other in np.moveaxis(image, 2, 0), image[np.newaxis, ..., 0], noise(12, 10, 5):
        with pytest.raises(ValueError, match=r"channel_axis.*LBPTOP"):
            step.transform([other])
    expected = step.transform([image])[0]
    for axis in 0, 1, -1:
        (result,) = (
            clone(step).set_params(channel_axis=axis).transform([np.moveaxis(image, 2, axis)])
        )
        assert_array_equal(np.moveaxis(result, axis, 2) if result.ndim == 3 else result, expected)


def test_many_bands_need_their_axis():
    bands = noise(20, 12, 10)
    descriptor = lk.Histograms(lk.LocalContrast(), channel_axis=0).fit([bands])
    assert (
        descriptor.transform([bands]).shape
        == (1, len(descriptor.get_feature_names_out()))
        == (1, 200)
    )
    with pytest.raises(ValueError, match="65 channels; the limit is 64"):
        descriptor.transform([noise(65, 4, 4)])


def test_a_sequence_may_reuse_its_frame():
    class Video(Sequence):
        frame = np.empty_like(BATCH[0])

        def __len__(self):
            return len(BATCH)

        def __getitem__(self, index):
            self.frame[...] = BATCH[index]
            return self.frame

    assert_array_equal(lk.LBP().transform(Video()), lk.LBP().transform(BATCH))


def test_masks_survive_lists_of_bands_and_dask():
    masked, counting = np.ma.masked_greater(BATCH, 240), lk.Histograms(norm=None)
    expected = counting.transform(masked)
    lazy = da.ma.masked_greater(BATCH, 240)
    assert_array_equal(counting.transform(lazy), expected)
    assert_array_equal(counting.transform(list(lazy)), expected)
    assert_array_equal(
        counting.set_params(channel_axis=0).transform([list(masked)])[0], expected.ravel()
    )
