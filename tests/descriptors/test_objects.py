import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import tifffile
import twins
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.exceptions import NotFittedError
from strategies import generators, images, noise

import lbpkit as lk
from lbpkit import object_table

IMAGE = noise(30, 40)
OBJECTS = (noise(6, 5, seed=1) % 7).repeat(5, axis=0).repeat(8, axis=1)


def features(table):
    return np.column_stack(list(table.values())[2:])


def assert_same(table, expected):
    pd.testing.assert_frame_equal(pd.DataFrame(table), pd.DataFrame(expected))


@given(
    images(),
    generators,
    st.sampled_from(["u1", "u2", "i4", ">i4", "u8", "i8", "f4", ">f8", "?"]),
    st.sampled_from([1, 3, 40, 5000]),
    st.sampled_from([lk.LBP(), lk.LBP(10, 2), lk.LTP(mapping="riu2"), lk.LBP(8, 3, mapping="u2")]),
    st.booleans(),
)
def test_counts_equal_twin(level, image, random, dtype, run, operator, masked):
    numbers = random.integers(0, 2, 12) * random.integers(
        1, 2 ** min(7 * int(dtype[-1:].replace("?", "1")), 62), 12
    )
    runs = random.choice(numbers, image.size)[np.cumsum(random.random(image.size) * run < 1) - 1]
    objects = np.asarray(
        runs.reshape(image.shape) % 2 ** (20 if "f" in dtype else 62), dtype, order="FC"[run % 2]
    )
    if masked:  # the first row always has labels to count
        image = np.ma.MaskedArray(
            image, (noise(*image.shape) < 9) & (np.indices(image.shape)[0] > 3)
        )
    table = object_table(image, objects, operator, norm=None)
    present = np.unique(objects[objects != 0])
    assert table["label"].tolist() == present.tolist()
    has_data = ~np.ma.getmaskarray(image)
    assert table["n_pixels"].tolist() == [(has_data & (objects == at)).sum() for at in present]
    expected = twins.object_histograms(operator(image), objects, operator.n_labels)
    assert features(table).tolist() == np.array(expected).tolist()


def test_norms():
    counts = features(object_table(IMAGE, OBJECTS, norm=None))
    shares = counts / counts.sum(axis=1, keepdims=True)
    units = counts / np.linalg.norm(counts, axis=1, keepdims=True)
    for norm, expected in {"l1": shares, "l2": units, "hellinger": np.sqrt(shares)}.items():
        assert_allclose(features(object_table(IMAGE, OBJECTS, norm=norm)), expected, 2e-7)


def test_bands_chunks_and_threads_change_nothing(monkeypatch):
    image, objects = (
        np.ma.masked_equal(noise(300, 40), 7),
        OBJECTS[:, :1].repeat(10, 0).repeat(40, 1),
    )
    operators = [lk.CompletedLBP(8, 2), lk.LTP(mapping="riu2")]
    expected = object_table(image, objects, operators)
    monkeypatch.setattr("lbpkit.regions.counting.BAND_SIZE", 1)
    monkeypatch.setattr("lbpkit.regions.objects._PIXELS_PER_CHUNK", 7)
    assert_same(object_table(image, objects, operators, n_jobs=2), expected)


def test_every_pixel_may_be_an_object_of_its_own(level):
    image = noise(50, 90)
    objects = np.random.default_rng(0).permutation(image.size).reshape(image.shape) << 40
    table = object_table(image, objects, lk.LBP(8, 3, mapping="riu2"))
    expected = lk.lbp(image, 8, 3, mapping="riu2").ravel()[objects.argsort(axis=None)[1:]]
    assert_array_equal(features(table), np.eye(10)[expected])


def test_memory_follows_the_objects_and_not_their_numbers():
    objects = np.where(OBJECTS, np.uint64(2**64 - 1) - OBJECTS, 0)
    object_table(IMAGE, objects)
    tracemalloc.start()
    table = object_table(IMAGE, objects)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table["label"][-1] == 2**64 - 2
    assert peak < 2**19


def test_no_objects_give_empty_columns():
    for image in IMAGE, np.ma.masked_equal(IMAGE, 3):
        assert pd.DataFrame(object_table(image, 0 * OBJECTS)).shape == (0, 61)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_channels(axis):
    channels = [IMAGE, IMAGE[::-1]]
    table = object_table(
        np.stack(channels, -1 if axis is None else axis), OBJECTS, channel_axis=axis
    )
    assert list(table)[-1] == "channel1_lbp0_p8_r1_u2_label58"
    assert_array_equal(
        features(table), np.hstack([features(object_table(at, OBJECTS)) for at in channels])
    )


def test_volumes_take_both_kinds_of_operator():
    volume, objects = (
        np.ma.masked_equal(noise(6, 30, 40), 9),
        np.array([OBJECTS, OBJECTS[::-1]] * 3),
    )
    spherical, planes, flat = lk.SphericalLBP(spacing=(2, 1, 1)), lk.LBPTOP(), lk.CompletedLBP()
    labels = spherical(volume), planes(volume), np.ma.stack([*map(flat, volume)])
    expected = map(twins.object_histograms, labels, [objects] * 3, (96, 59, 200))
    table = object_table(volume, objects, [spherical, planes, flat], norm=None)
    assert_array_equal(features(table), np.hstack([*expected]))
    assert list(table)[2] == "sphericallbp0_p12_r1_ri_label0"


def test_a_plain_callable_with_undeclared_planes():
    def signs(image):
        return np.array([image > 99, image > 199])

    signs.n_labels, signs.reach = 2, 0
    for image, objects in (IMAGE, OBJECTS), (np.array([IMAGE] * 2), np.array([OBJECTS] * 2)):
        expected = twins.object_histograms(signs(image), objects, 2)
        assert_array_equal(features(object_table(image, objects, signs, norm=None)), expected)


def test_an_object_with_nothing_to_count_is_nan():
    table = object_table(np.ma.MaskedArray(IMAGE, OBJECTS == 2), OBJECTS)
    assert_array_equal(table["n_pixels"] == 0, table["label"] == 2)
    assert_array_equal(np.isnan(features(table)).all(axis=1), table["label"] == 2)
    assert_allclose(features(table)[table["label"] != 2].sum(axis=1), 1, 1e-6)


def test_masked_objects_and_negative_zeros_are_background():
    expected = object_table(IMAGE, np.where(OBJECTS == 2, 0, OBJECTS))
    assert_same(object_table(IMAGE, np.ma.masked_equal(OBJECTS, 2)), expected)
    assert_same(object_table(IMAGE, np.where(OBJECTS == 2, -0.0, OBJECTS).tolist()), expected)


def save_label_image(path, kind):
    if kind == "npy":
        return np.save(path, OBJECTS)
    if kind == "float tif":
        return tifffile.imwrite(path, OBJECTS.astype(np.float32))
    picture = Image.fromarray(OBJECTS.astype(np.uint16 if "16" in kind else np.uint8))
    if "colored" in kind:
        picture.putpalette(noise(256 * 3).tolist())
    if "shuffled" in kind:  # as optimizers leave a gray image
        picture = Image.fromarray(6 - OBJECTS)
        picture.putpalette(np.repeat(np.arange(6, -1, -1), 3).tolist())
    if "clear" in kind:
        return Image.fromarray(
            np.uint8([OBJECTS + 9 * (OBJECTS == 0), 255 * (OBJECTS > 0)]).transpose(1, 2, 0)
        ).save(path)
    if "keyed" in kind:
        return picture.save(path, transparency=0)
    return (picture.convert("RGB") if "rgb" in kind else picture).save(path)


@pytest.mark.parametrize(
    "kind",
    [
        "png",
        "16 png",
        "colored png",
        "shuffled png",
        "rgb png",
        "clear png",
        "keyed png",
        "bmp",
        "pgm",
        "npy",
        "float tif",
        "colored tif",
        "rgb tif",
    ],
)
def test_label_images_as_programs_save_them(tmp_path, kind):
    save_label_image(path := tmp_path / f"objects.{kind.split()[-1]}", kind)
    Image.fromarray(IMAGE).save(tmp_path / "image.png")
    expected = object_table(IMAGE, OBJECTS)
    assert_same(object_table(tmp_path / "image.png", path), expected)
    assert_same(object_table(IMAGE, io.BytesIO(path.read_bytes())), expected)
    if kind != "npy":
        with Image.open(path) as picture:
            assert_same(object_table(IMAGE, picture), expected)


@pytest.mark.parametrize(
    ("name", "pixels", "cause"),
    [
        ("a.jpg", OBJECTS, "invents"),
        ("a.webp", OBJECTS, "invents"),
        ("a.tif", noise(30, 40, 3), "colors"),
        ("a.png", noise(30, 40, 3), "colors"),
    ],
)
def test_files_that_hold_no_numbers(tmp_path, name, pixels, cause):
    Image.fromarray(pixels).save(tmp_path / name)
    with pytest.raises(OSError, match=f"{name}.*{cause}"):
        object_table(IMAGE, tmp_path / name)


def test_a_tiff_names_its_own_channels(tmp_path):
    stack, objects = noise(3, 5, 30, 40), np.array([OBJECTS] * 3)
    tifffile.imwrite(tmp_path / "zc.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    assert_same(
        object_table(tmp_path / "zc.tif", objects), object_table(stack, objects, channel_axis=1)
    )
    tifffile.imwrite(
        tmp_path / "c.tif", stack[0], photometric="minisblack", planarconfig="separate"
    )
    assert_same(
        object_table(tmp_path / "c.tif", OBJECTS), object_table(stack[0], OBJECTS, channel_axis=0)
    )


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((IMAGE, OBJECTS.T), ValueError, "must match"),
        ((noise(5, 30, 40), OBJECTS), ValueError, "channel_axis"),
        ((noise(30, 40, 5), OBJECTS), ValueError, "channel_axis"),
        ((IMAGE, OBJECTS.astype(int) - 1), ValueError, "it has -1"),
        ((IMAGE, OBJECTS / 2), ValueError, "it has 0.5"),
        ((IMAGE, np.where(OBJECTS, np.nan, 0)), ValueError, "it has nan"),
        ((IMAGE, OBJECTS.astype(str)), TypeError, "must hold integers"),
        ((IMAGE, None), TypeError, "objects"),
        ((IMAGE, OBJECTS[0]), ValueError, "2-D or 3-D"),
        ((IMAGE, OBJECTS, lk.SphericalLBP()), ValueError, "needs 3-D objects"),
        ((IMAGE, OBJECTS, lk.LocalContrast()), NotFittedError, "fit"),
        ((IMAGE, OBJECTS, lk.LBP(24)), ValueError, "at most 65,536"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        object_table(*arguments)


@pytest.mark.parametrize("orientation", [3, 6])
def test_an_orientation_turns_channels_and_objects_alike(tmp_path, orientation):
    image, tags = noise(30, 40, 3), [(274, "H", 1, orientation, True)]
    tifffile.imwrite(tmp_path / "image.tif", image, extratags=tags)
    tifffile.imwrite(tmp_path / "objects.tif", OBJECTS, extratags=tags)
    table = object_table(tmp_path / "image.tif", tmp_path / "objects.tif", channel_axis=-1)
    turns = {3: 2, 6: -1}[orientation]
    assert_same(table, object_table(np.rot90(image, turns), np.rot90(OBJECTS, turns)))


def test_no_band_of_a_scan_is_merged_or_dropped(tmp_path):
    bands, geo = noise(30, 40, 4), [(34735, "H", 4, (1, 1, 0, 0))]
    tifffile.imwrite(tmp_path / "rgbn.tif", bands, extratags=geo)
    assert_same(object_table(tmp_path / "rgbn.tif", OBJECTS), object_table(bands, OBJECTS))
    np.save(tmp_path / "three.npy", three := bands[..., :3])
    options = {"photometric": "rgb", "planarconfig": "separate", "metadata": {"axes": "CYX"}}
    tifffile.imwrite(tmp_path / "three.tif", np.moveaxis(three, 2, 0), **options)
    for name in "three.npy", "three.tif":
        assert_same(object_table(tmp_path / name, OBJECTS), object_table(three, OBJECTS))
