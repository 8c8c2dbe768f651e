"""Color conversion and resizing beside their twins."""

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal
from PIL import Image
from strategies import generators, images, widths

from lbpkit import ConvertColor, Resize

pytestmark = pytest.mark.usefixtures("level")


def converted(rgb, to):
    if rgb.dtype == np.uint8 and to == "gray":
        return np.asarray(Image.fromarray(rgb).convert("L"))
    whole = rgb.dtype in (np.uint8, np.uint16)
    full = np.iinfo(rgb.dtype).max if whole else 1
    red, green, blue = np.moveaxis(rgb, 2, 0).astype(np.promote_types(rgb.dtype, np.float32))
    result = green + 0.299 * (red - green) + 0.114 * (blue - green)
    if to == "ycbcr":
        middle = (full + 1) // 2 if whole else 0
        chroma = (blue - result) / (2 - 2 * 0.114), (red - result) / (2 - 2 * 0.299)
        result = np.dstack([result, chroma[0] + middle, chroma[1] + middle])
    elif to == "hsv":
        value = np.maximum(np.maximum(red, green), blue)
        span = value - np.minimum(np.minimum(red, green), blue)
        turns = [green - blue, blue - red + 2 * span]
        sixths = np.select([value == red, value == green], turns, red - green + 4 * span)
        hue = sixths / np.where(span, 6 * span, 1) % 1
        result = np.dstack([hue * full, span / np.where(value, value, 1) * full, value])
    return np.rint(result).clip(0, full).astype(rgb.dtype) if whole else result


@given(
    generators,
    widths,
    st.sampled_from(["gray", "ycbcr", "hsv"]),
    st.sampled_from(["u1", "u1", "u2", "f2", "f4", "f8", "i2", "i4"]),
    st.sampled_from([3, 4]),
    st.sampled_from(["rgb", "bgr"]),
)
def test_colors(random, width, to, dtype, channels, order):
    steps = random.choice([1, 85, 255])
    levels = random.integers(0, 256, (3, width, channels)) // steps * steps
    image = (levels / 255 if dtype[0] == "f" else levels * (257 if dtype == "u2" else 1)).astype(
        dtype
    )
    rgb = np.ascontiguousarray(image[..., 2::-1] if order == "bgr" else image[..., :3])
    result = ConvertColor(to, order=order, channel_axis=-1).transform([image])[0]
    assert_array_equal(result, converted(rgb, to), strict=True)


@given(images(dtypes=["u1"]), widths, widths)
def test_bytes_are_resized_as_by_pillow(image, height, width):
    # Pillow's own choice of which pass comes first depends on its version.
    is_down_first = len(image) * width > 4 * max(image.size, height * width)
    twin = Image.fromarray(image.copy())
    for size in (twin.width, height) if is_down_first else (width, twin.height), (width, height):
        twin = twin.resize(size, Image.Resampling.LANCZOS)
    assert_array_equal(Resize((height, width)).transform([image])[0], twin)
