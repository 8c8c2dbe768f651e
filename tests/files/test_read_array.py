import io

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from strategies import noise

from lbpkit import read_array, read_image

STACK = noise(6, 24, 40)
STORAGE = [
    {},
    {"compression": "lzw"},
    {"tile": (16, 16)},
    {"imagej": True},
    {"imagej": True, "truncate": True},
    {"ome": True},
    {"metadata": None, "bigtiff": True},
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "stack.tif"


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("storage", STORAGE, ids=str)
def test_stacks(path, storage, byteorder):
    tifffile.imwrite(path, stack := STACK * np.uint16(99), byteorder=byteorder, **storage)
    assert_array_equal(read_array(path), stack)
    assert_array_equal(read_array(io.BytesIO(path.read_bytes())), stack)


@pytest.mark.parametrize("dtype", ["?", "i1", "u8", "f2", "f8", "c8"])
@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_bands_of_any_type(path, planes, dtype):
    bands = (STACK[..., :8] // 200).astype(dtype)
    layout = None if dtype == "?" else planes
    tifffile.imwrite(path, bands, photometric="minisblack", planarconfig=layout, compression="zlib")
    assert_array_equal(read_array(path), bands, strict=True)


@pytest.mark.parametrize("name", ["a.tif", "a.npy"])
def test_plain_values_are_mapped_and_cannot_be_changed(tmp_path, name):
    (np.save if "npy" in name else tifffile.imwrite)(tmp_path / name, STACK)
    mapped = read_array(tmp_path / name)
    assert_array_equal(mapped, STACK)
    assert isinstance(mapped, np.memmap)
    assert not mapped.flags.writeable


def test_a_stack_written_a_page_at_a_time(path):
    for page in STACK:
        tifffile.imwrite(path, page, append=True)
    assert_array_equal(read_array(path), STACK)
    tifffile.imwrite(path, STACK[0].T, append=True)
    with pytest.raises(OSError, match="7 images that make no stack"):
        read_array(path)


def test_a_fax_of_several_pages(path):
    first, *others = map(Image.fromarray, STACK > 99)
    first.save(path, save_all=True, append_images=others, compression="group4")
    assert_array_equal(read_array(path), STACK > 99)


def test_a_palette_and_an_orientation_are_not_applied(path):
    colormap = noise(3, 256) * np.uint16(257)
    tifffile.imwrite(path, STACK[0], colormap=colormap, extratags=[(274, "H", 1, 6, True)])
    assert_array_equal(read_array(path), STACK[0])


@pytest.mark.parametrize("other_file", ["there", "gone"])
def test_one_file_of_an_ome_set_is_read_alone(tmp_path, other_file):
    planes = "".join(
        f'<TiffData FirstZ="{at}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{at}.tif">{at}</UUID></TiffData>'
        for at in range(2)
    )
    for at in range(2 if other_file == "there" else 1):
        description = (
            f'<?xml version="1.0"?><OME UUID="{at}"><Image><Pixels DimensionOrder="XYZCT" '
            f'Type="uint8" SizeX="40" SizeY="24" SizeZ="2" SizeC="1" SizeT="1">{planes}'
            "</Pixels></Image></OME>"
        )
        tifffile.imwrite(tmp_path / f"{at}.tif", STACK[at], description=description, metadata=None)
    assert_array_equal(read_array(tmp_path / "0.tif"), STACK[0], strict=True)
    assert_array_equal(read_image(tmp_path / "0.tif"), STACK[0])


@pytest.mark.parametrize("share", [0.3, 0.6, 0.95])
@pytest.mark.parametrize("storage", [*STORAGE, "npy"], ids=str)
def test_a_truncated_stack_is_never_a_shorter_one(path, storage, share):
    stack = noise(12, 80, 80)
    with path.open("wb") as file:
        np.save(file, stack) if storage == "npy" else tifffile.imwrite(file, stack, **storage)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(OSError, match=r"stack\.tif.*truncated"):
        read_array(path)
    with pytest.raises(OSError, match=r"truncated|several pages"):
        read_image(path)


def test_other_files(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}]))
    with pytest.raises(OSError, match=r"a\.npy.*Python objects"):
        read_array(tmp_path / "a.npy")
    Image.fromarray(STACK[0]).save(tmp_path / "a.png")
    with pytest.raises(OSError, match=r"a\.png.*read_image"):
        read_array(tmp_path / "a.png")


def test_pages_keep_their_order_whatever_their_compression(path):
    with tifffile.TiffWriter(path) as writer:
        for index, page in enumerate(STACK):
            writer.write(page, compression="zlib" if index % 2 else None, metadata=None)
    assert_array_equal(read_array(path), STACK)
