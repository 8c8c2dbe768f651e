import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from lbpkit.files import pixels_of, read_array, read_image

STORAGE = {
    "plain": {},
    "strips": {"rowsperstrip": 5},
    "tiles": {"tile": (16, 16)},
    "zlib": {"compression": "zlib"},
    "zlib tiles": {"compression": "zlib", "tile": (16, 16)},
}
storages = pytest.mark.parametrize("storage", STORAGE.values(), ids=STORAGE)
byte_orders = pytest.mark.parametrize("byteorder", "<>")
GEO = [(34735, "H", 4, (1, 1, 0, 0))]
TURNED = [(274, "H", 1, 6, True)]


def noise(dtype, shape=(24, 40)):
    rng = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return rng.normal(size=shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype=dtype)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "odd.tif"


def assert_right_or_refused(read, expected):
    try:
        pixels = read()
    except OSError as error:
        pixels = error
    if isinstance(pixels, OSError):
        assert "odd.tif" in str(pixels)
    else:
        assert_array_equal(pixels, expected, strict=True)


def assert_reads(path, expected, pillow=True):
    color = expected.ndim == 3
    pixels = read_image(path, color=color)
    assert_array_equal(pixels, expected, strict=True)
    assert (type(pixels), pixels.flags.carray) == (np.ndarray, True)
    if pillow:
        with Image.open(path) as picture:
            assert_array_equal(pixels_of(picture, color=color), expected, strict=True)
            picture.load()
            assert_right_or_refused(lambda: pixels_of(picture, color=color), expected)


@storages
@byte_orders
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "f4"])
def test_gray_keeps_depth_and_sign(path, dtype, turned, byteorder, storage):
    pixels = noise(dtype)
    tifffile.imwrite(path, pixels, byteorder=byteorder, extratags=TURNED * turned, **storage)
    assert_reads(path, np.rot90(pixels, -turned), pillow=(dtype, byteorder) != ("u4", ">"))


@storages
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_min_is_white(path, dtype, storage):
    pixels = noise(dtype)
    tifffile.imwrite(path, pixels, photometric="miniswhite", **storage)
    assert_reads(path, -pixels if dtype == "f4" else ~pixels)


def test_min_is_white_with_one_bit(path):
    ink = noise("i1") > 0
    tifffile.imwrite(path, ink, photometric="miniswhite")
    assert_reads(path, np.where(ink, 0, 255).astype(np.uint8))


@pytest.mark.parametrize("compression", ["tiff_lzw", "packbits"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_other_compressions(path, dtype, compression):
    Image.fromarray(noise(dtype)).save(path, compression=compression)
    assert_reads(path, noise(dtype))


@storages
@byte_orders
@pytest.mark.parametrize("extra", [None, "unassalpha", "unspecified"])
@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_color_keeps_its_depth(path, dtype, extra, byteorder, storage):
    pixels = noise(dtype, (24, 40, 4 if extra else 3))
    pixels[..., 3:] = np.iinfo(dtype).max
    options = {"extrasamples": [extra] if extra else None, "extratags": TURNED, **storage}
    tifffile.imwrite(path, pixels, photometric="rgb", byteorder=byteorder, **options)
    assert_reads(path, np.rot90(pixels[..., :3], -1))


@storages
def test_separate_planes(path, storage):
    options = {"photometric": "rgb", "planarconfig": "separate", **storage}
    planes = noise("u1", (3, 24, 40))
    tifffile.imwrite(path, planes, **options)
    assert_reads(path, np.dstack(planes))
    tifffile.imwrite(path, planes := noise("u2", (3, 24, 40)), **options)
    assert_reads(path, np.dstack(planes))


@byte_orders
@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "u4", "i8", "f2", "f8"])
def test_rare_gray(path, dtype, photometric, byteorder):
    pixels = noise(dtype)
    tifffile.imwrite(path, pixels, photometric=photometric, byteorder=byteorder, bigtiff=True)
    if photometric == "miniswhite":
        pixels = -pixels if dtype[0] == "f" else ~pixels
    assert_reads(path, pixels, pillow=False)


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize("bits", [2, 4, 6, 10, 12, 14])
def test_packed_bits(path, bits, photometric):
    white = 2**bits - 1
    stored = noise("u2") & white
    rows = np.packbits((stored[..., None] >> np.arange(bits)[::-1] & 1).reshape(24, -1), axis=1)
    tifffile.imwrite(path, rows, photometric=photometric, metadata=None, rowsperstrip=24)
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
        file.pages[0].tags["ImageWidth"].overwrite(40)
    expected = white - stored if photometric == "miniswhite" else stored
    assert_reads(path, expected if bits > 8 else np.uint8(np.rint(expected * (255 / white))), False)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "u4"])
def test_color_of_other_types(path, dtype):
    tifffile.imwrite(path, pixels := noise(dtype, (8, 9, 3)), photometric="rgb")
    assert_reads(path, pixels, pillow=False)
    assert read_image(path).dtype == dtype
    luma = pixels @ np.array([0.299, 0.587, 0.114])
    assert_allclose(read_image(path), luma, atol=1e-3 * float(pixels.max()))


def test_16_bit_inks(path):
    tifffile.imwrite(path, inks := noise("u2", (8, 9, 4)), photometric="separated")
    expected = (65535 - inks[..., :3]) * (1 - inks[..., 3:] / 65535)
    assert_reads(path, np.rint(expected).astype("u2"), pillow=False)


def test_premultiplied_alpha(path):
    alpha = noise("u2", (8, 9, 1))
    colors = (noise("u2", (8, 9, 3)) / 65535 * alpha).astype("u2")
    tifffile.imwrite(
        path, np.dstack([colors, alpha]), photometric="rgb", extrasamples=["assocalpha"]
    )
    assert_reads(path, colors + (65535 - alpha), pillow=False)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_true_transparency_lies_on_white(path, dtype):
    white = 1 if dtype == "f4" else np.iinfo(dtype).max
    colors, shown = abs(noise(dtype, (8, 9, 3))), noise("i1", (8, 9, 1)) > 0
    tifffile.imwrite(path, np.dstack([colors, shown * white]).astype(dtype), photometric="rgb")
    assert_allclose(read_image(path, color=True), np.where(shown, colors, white), atol=1e-6)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_fourth_band_of_data_is_not_transparency(path, dtype):
    bands = noise(dtype, (24, 40, 4))
    tifffile.imwrite(path, bands, photometric="rgb")
    with pytest.raises(OSError, match=r"odd\.tif.*alpha.*read_array"):
        read_image(path)
    tifffile.imwrite(path, bands, photometric="rgb", extratags=GEO)
    assert_reads(path, bands[..., :3], pillow=False)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((8, 9, 2), {"planarconfig": "contig", "extrasamples": ["unspecified"]}),
        ((8, 9, 3), {"planarconfig": "contig", "photometric": "minisblack"}),
        ((5, 8, 9), {"planarconfig": "separate", "photometric": "minisblack"}),
        ((5, 16, 16), {"volumetric": True, "tile": (16, 16)}),
    ],
)
def test_bands_and_slices_point_to_read_array(path, shape, options):
    tifffile.imwrite(path, noise("u1", shape), **options)
    with pytest.raises(OSError, match=r"odd\.tif.*read_array"):
        read_image(path)


@pytest.mark.parametrize("scale", [1, 256, 257])
def test_a_palette_of_8_or_16_bit_entries(path, scale):
    entries = noise("u1", (3, 256))
    tifffile.imwrite(path, noise("u1"), photometric="palette", colormap=entries * np.uint16(scale))
    assert_reads(path, entries.T[noise("u1")], pillow=False)


def test_a_palette_of_16_bit_indices(path):
    entries = noise("u2", (3, 2**16))
    tifffile.imwrite(path, noise("u2"), photometric="palette", colormap=entries)
    assert_reads(path, entries.T[noise("u2")], pillow=False)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
def test_ycbcr_without_jpeg(path, compression, orientation):
    picture = Image.fromarray(noise("u1", (24, 40, 3)))
    picture.convert("YCbCr").save(path, compression=compression, tiffinfo={274: orientation})
    picture.getexif()[274] = orientation
    assert_allclose(
        read_image(path, color=True), np.int16(ImageOps.exif_transpose(picture)), atol=4
    )


@pytest.mark.parametrize("compression", ["group3", "group4"])
def test_faxes(path, compression):
    ink = noise("i1") > 0
    Image.fromarray(ink).save(path, compression=compression)
    assert_reads(path, ink * np.uint8(255))


@pytest.mark.parametrize("compression", ["jpeg", "jpeg2000", "webp", "zstd"])
def test_the_codecs_of_slides_and_maps(path, compression):
    ramp = np.uint8(np.indices((32, 48, 3)).T @ [2, 2, 30]).T.copy()
    tifffile.imwrite(path, ramp, photometric="rgb", compression=compression, tile=(16, 16))
    assert_allclose(read_image(path, color=True), np.int16(ramp), atol=8)


def test_jpeg_in_separate_planes(path):
    ramp = np.uint8(np.indices((3, 32, 48)).T @ [30, 2, 2]).T.copy()
    strips = (imagecodecs.jpeg8_encode(plane, 95) for plane in ramp)
    options = {"photometric": "rgb", "planarconfig": "separate", "rowsperstrip": 32}
    tifffile.imwrite(path, strips, shape=ramp.shape, dtype="u1", compression="jpeg", **options)
    assert_allclose(read_array(path), np.int16(ramp), atol=4)


def test_a_last_strip_with_padding(path):
    pixels = noise("u1")
    strips = (
        imagecodecs.zlib_encode(pixels[rows].tobytes().ljust(640)) for rows in np.s_[:16, 16:]
    )
    tifffile.imwrite(path, strips, shape=(24, 40), dtype="u1", compression="zlib", rowsperstrip=16)
    assert_reads(path, pixels)


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("f4", "-9999", -9999),
        ("i2", "-9999.0", -9999),
        ("u2", "0", 0),
        ("f8", "nan", np.nan),
        ("f4", "-1.#IND", np.nan),
        ("f4", "-0,1", -0.1),
        ("f4", "-3.40282e+38", np.finfo("f4").min),
        ("f4", "-3.4028234663852886e+38", np.finfo("f4").min),
    ],
)
def test_no_data_is_masked(path, dtype, text, value):
    pixels = noise(dtype)
    pixels[:5] = value
    tifffile.imwrite(path, pixels, extratags=[(42113, "s", 0, text), *TURNED])
    missing = np.indices(pixels.shape)[0] < 5
    assert_array_equal(read_image(path).mask, np.rot90(missing, -1))
    assert_array_equal(read_image(path, color=True).mask, np.dstack([np.rot90(missing, -1)] * 3))
    assert_array_equal(read_array(path).mask, missing)


@pytest.mark.parametrize("text", ["-9999", "nan", "255"])
def test_a_no_data_value_that_no_pixel_has(path, text):
    tifffile.imwrite(path, noise("u1"), extratags=[(42113, "s", 0, text)])
    assert_reads(path, noise("u1"))


def test_a_color_has_no_data_only_if_no_band_has(path):
    tifffile.imwrite(path, np.uint8([[[0, 0, 0], [0, 9, 9]]]), extratags=[(42113, "s", 0, "0")])
    assert read_image(path).mask.tolist() == [[True, False]]


def test_a_maps_alpha_marks_where_it_has_data(path):
    valid = noise("i1") > 0
    tifffile.imwrite(
        path, np.dstack([noise("u1", (24, 40, 3)), valid * np.uint8(255)]), extratags=GEO
    )
    assert_array_equal(read_image(path).mask, ~valid)
    assert_array_equal(read_array(path).mask, np.dstack([~valid] * 4))


def test_a_cloud_optimized_file_with_validity_masks(path):
    pixels, valid = noise("u1", (24, 40, 3)), noise("i1") > 0
    with tifffile.TiffWriter(path) as writer:
        for step in 1, 8:
            writer.write(pixels[::step, ::step], subfiletype=int(step > 1), metadata=None)
            options = {"photometric": "mask", "subfiletype": 4 + (step > 1), "metadata": None}
            writer.write(valid[::step, ::step], **options)
    for read in read_image(path, color=True), read_array(path):
        assert_array_equal(read.data, pixels)
        assert_array_equal(read.mask, np.dstack([~valid] * 3))


@pytest.mark.parametrize("kind", ["ome", "pages", "slide"])
def test_a_pyramid_gives_its_full_resolution(path, kind):
    pixels = noise("u1", (64, 96, 3))
    with tifffile.TiffWriter(path, ome=kind == "ome") as writer:
        first = {"ome": {"subifds": 1}, "pages": {"metadata": None}}.get(kind)
        writer.write(
            pixels, tile=(16, 16), **first or {"description": "Aperio x", "metadata": None}
        )
        if kind == "slide":
            writer.write(pixels[::9, ::9], metadata=None)
        writer.write(pixels[::2, ::2], tile=(16, 16), subfiletype=int(kind == "ome"), metadata=None)
        if kind == "slide":
            writer.write(pixels[:9, :9], subfiletype=1, description="Aperio\nlabel", metadata=None)
    assert_reads(path, pixels, pillow=False)
    assert_array_equal(read_array(path), pixels)


def test_an_unknown_compression_is_not_called_damage(path):
    tifffile.imwrite(path, noise("u1"))
    with tifffile.TiffFile(path, mode="r+") as file:
        file.pages[0].tags["Compression"].overwrite(52479)
    with pytest.raises(OSError, match="compression, 52479, is not supported"):
        read_image(path)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"imagej": True},
        {"truncate": True},
        {"imagej": True, "truncate": True},
    ],
)
def test_stacks_are_refused(path, options):
    tifffile.imwrite(path, noise("u1", (12, 24, 40)), **options)
    with pytest.raises(OSError, match=r"odd\.tif.*several pages"):
        read_image(path)
    tifffile.imwrite(path, noise("u1"), imagej=options.get("imagej", False))
    assert_reads(path, noise("u1"))


def test_a_page_split_off_from_a_stack(path):
    tifffile.imwrite(path, noise("u1"), description="ImageJ=1.54\nimages=12\n", metadata=None)
    assert_reads(path, noise("u1"))


def test_a_thumbnail_is_no_page(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(noise("u2"))
        writer.write(noise("u1", (6, 10)), subfiletype=1)
    assert_reads(path, noise("u2"))


@pytest.mark.parametrize("photometric", ["cfa", "minisblack"])
def test_a_preview_is_never_taken_for_the_picture(path, photometric):
    with tifffile.TiffWriter(path) as writer:
        writer.write(noise("u1", (6, 10)), subfiletype=1, subifds=1, metadata=None)
        writer.write(noise("u2"), photometric=photometric, metadata=None)
    if photometric == "cfa":
        with pytest.raises(OSError, match=r"odd\.tif.*camera raw"):
            read_image(path)
    else:
        assert_reads(path, noise("u2"), pillow=False)


@pytest.mark.parametrize("imagej", [False, True])
def test_a_tinted_channel_keeps_its_levels(path, imagej):
    blue = np.outer([0, 0, 256], np.arange(256)).astype("u2")
    tifffile.imwrite(path, noise("u1"), imagej=imagej, colormap=blue // (1 + imagej))
    assert_reads(path, noise("u1"), pillow=False)
    assert not read_image(path, color=True)[..., :2].any()


def test_the_tiles_that_a_sparse_file_leaves_out_have_no_data(path):
    tiles, tag = iter([noise("f4", (16, 16)), None]), (42113, "s", 0, "-3.4028234663852886e+38")
    tifffile.imwrite(path, tiles, shape=(16, 32), dtype="f4", tile=(16, 16), extratags=[tag])
    for read in read_image, read_array:
        assert read(path).mask.tolist() == [[False] * 16 + [True] * 16] * 16


def test_lerc_keeps_its_own_mask(path):
    heights, valid = noise("f4"), noise("i1") > 0
    strips = iter([imagecodecs.lerc_encode(heights, masks=valid, version=4)])
    options = {"shape": (24, 40), "dtype": "f4", "compression": "lerc", "rowsperstrip": 24}
    tifffile.imwrite(path, strips, extratags=[(42113, "s", 0, "nan")], **options)
    assert read_image(path).tolist() == np.ma.MaskedArray(heights, ~valid).tolist()
