import colorsys

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from strategies import noise

from lbpkit import ConvertColor, Crop, Equalize, Resize, UnitScale, read_image

PHOTO = data.camera()[100:190, 200:300]
COLOR = data.astronaut()[100:130, 200:240]


def test_crop_keeps_channels_and_masks():
    assert_array_equal(Crop((0, 0.5), (0.29, 1)).transform([PHOTO]), [PHOTO[:45, 29:]])
    masked = np.ma.masked_less(COLOR, 99)
    (part,) = Crop((0.5, 1)).transform([masked])
    assert_array_equal(part.mask, masked.mask[15:])
    with pytest.raises(ValueError, match="leaves none"):
        Crop((0.5, 0.5)).transform([PHOTO])


def test_results_of_different_sizes_come_in_a_list():
    batch = [PHOTO, PHOTO[:10], PHOTO, PHOTO / 2]
    for result, image in zip(Crop().transform(batch), batch, strict=True):
        assert_array_equal(result, image, strict=True)


@pytest.mark.parametrize(
    ("dtype", "result"), [("u1", "u1"), (">u2", "u2"), ("i2", "f4"), (">f8", "f4"), ("i8", "f4")]
)
def test_resize_gives_the_same_picture_in_every_dtype(dtype, result):
    smooth = PHOTO // 2 + 60
    (resized,) = Resize((18, 45)).transform([smooth.astype(dtype)])
    assert resized.dtype == result
    assert_allclose(
        resized, Image.fromarray(smooth).resize((45, 18), Image.Resampling.LANCZOS), atol=1.5
    )


def test_resize_keeps_channels_and_masks_what_it_read():
    (resized,) = Resize((9, 11)).transform([COLOR])
    assert_array_equal(resized[..., 1], Resize((9, 11)).transform([COLOR[..., 1]])[0])
    mask = np.indices(PHOTO.shape).sum(axis=0) < 30
    (masked,) = Resize((30, 30)).transform([np.ma.MaskedArray(PHOTO, mask)])
    assert 0 < masked.mask.mean() < 0.3
    assert_array_equal(masked.compressed(), Resize((30, 30)).transform([PHOTO])[0][~masked.mask])


def test_equalize():
    assert_array_equal(Equalize().transform([PHOTO])[0], cv2.equalizeHist(PHOTO.copy()))
    assert_allclose(
        Equalize().transform([PHOTO - 300.5])[0] * 255, cv2.equalizeHist(PHOTO.copy()), atol=0.51
    )
    assert not Equalize().transform([np.full((3, 3), 7)]).any()
    (masked,) = Equalize().transform([np.ma.MaskedArray(PHOTO, np.indices(PHOTO.shape)[0] >= 40)])
    assert_array_equal(masked[:40], Equalize().transform([PHOTO[:40]])[0])


def test_gray_is_the_same_from_a_file_rgb_and_bgr(tmp_path):
    Image.fromarray(COLOR).save(path := tmp_path / "photo.png")
    assert_array_equal(
        ConvertColor(order="bgr").transform([path, COLOR[..., ::-1]]), [read_image(path)] * 2
    )
    assert_allclose(
        ConvertColor(order="rgb").transform([COLOR / 1])[0], read_image(path), atol=0.51
    )
    assert_array_equal(ConvertColor("rgb").transform([path]), [COLOR])
    assert_array_equal(ConvertColor().transform([PHOTO]), [PHOTO])


def test_color_spaces():
    expected = np.apply_along_axis(lambda rgb: colorsys.rgb_to_hsv(*rgb), 2, COLOR / 255)
    assert_allclose(
        ConvertColor("hsv", order="rgb").transform([COLOR / 255])[0], expected, atol=1e-9
    )
    assert_allclose(
        ConvertColor("hsv", order="rgb").transform([COLOR])[0], expected * 255, atol=0.51
    )
    ycbcr = np.asarray(Image.fromarray(COLOR).convert("YCbCr"), int)
    assert_allclose(ConvertColor("ycbcr", order="rgb").transform([COLOR])[0], ycbcr, atol=1)


def test_color_needs_its_order_and_carries_masks():
    with pytest.raises(ValueError, match="RGB or BGR"):
        ConvertColor().transform([COLOR])
    masked = np.ma.masked_less(noise(5, 6, 3), 50)
    assert_array_equal(
        ConvertColor(order="rgb").transform([masked])[0].mask, masked.mask.any(axis=2)
    )


def test_opponent_color_hardly_changes_with_the_light():
    image = np.array([[[200, 100, 50], [100, 50, 25], [90, 90, 90]]], np.uint8)
    planes = ConvertColor("opponent", order="rgb").transform([image])[0, 0]
    np.testing.assert_allclose(planes[0], [124.2 / 255, 100 / 362.75, 100 / 362.75], 1e-5)
    np.testing.assert_allclose(planes[1:, 1:], [planes[0, 1:], [0, 0]], atol=0.01)


def test_unit_scale_knows_the_usual_scales_and_learns_others():
    image = np.arange(200, dtype=np.uint8).reshape(10, 20)
    forms = [image, image / 255, image * 1.0, image.astype("u2") * 257]
    np.testing.assert_allclose(UnitScale().transform(forms), [image / 255] * 4, atol=1e-6)
    twelve_bits = image.astype("u2") * 16
    with pytest.raises(ValueError, match="no usual scale"):
        UnitScale().transform([twelve_bits])
    dark = UnitScale().fit([twelve_bits]).transform([twelve_bits // 4])
    assert dark.max() == pytest.approx(1 / 4)


def test_stray_pixels_and_a_pedestal_do_not_flatten_the_unit_scale():
    photo = data.gravel()[:64, :64]
    hot, marked = photo.astype("u2") * 16, photo / 255
    hot[0, 0], marked[:3] = 65535, -9999
    for image in hot, marked, photo.astype("u2") * 8 + 20000, photo / 50 + 293:
        assert 0.1 < UnitScale().fit_transform([image])[0, 3:].std() < 0.3


@pytest.mark.parametrize("factors", [(16, 257), (257, 16)])
def test_another_bit_depth_in_the_same_dtype_is_refused(factors):
    known, other = (data.gravel().astype("u2") * each for each in factors)
    with pytest.raises(ValueError, match="another bit depth"):
        UnitScale().fit([known]).transform([other])
