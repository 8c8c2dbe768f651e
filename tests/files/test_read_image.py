import gzip
import io
import os
import re
import struct
import subprocess
import sys
import tempfile
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageFile, ImageOps, features

from lbpkit import ConvertColor, Histograms
from lbpkit.files import pixels_of, read_image

RNG = np.random.default_rng(0)
GRAY = RNG.integers(0, 256, (24, 40), dtype=np.uint8)
RGB = RNG.integers(0, 256, (24, 40, 3), dtype=np.uint8)
DEEP = RNG.integers(0, 2**16, (24, 40, 4), dtype=np.uint16)
NIFTI = struct.pack("<i340x4s", 348, b"n+1")
LUMA = [0.299, 0.587, 0.114]


def save(path, pixels, **options):
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def assert_reads(path, expected, color=False):
    with Image.open(path) as picture:
        for pixels in read_image(path, color=color), pixels_of(picture, color=color):
            assert_array_equal(pixels, expected, strict=True)
            assert pixels.flags.c_contiguous
            assert pixels.flags.writeable


def assert_refused(path, cause):
    with pytest.raises(OSError, match=f"{re.escape(path.name)}.*{cause}"):
        read_image(path)


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def write_deep_png(path, pixels, extra=()):
    """Write 16-bit samples, which Pillow cannot, each as its difference from the left one."""
    height, width, channels = pixels.shape
    stored = pixels.astype(">u2", order="C").view(np.uint8)
    rows = np.diff(stored, axis=1, prepend=np.uint8(0)).reshape(height, -1)
    header = struct.pack(">2I5B", width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels], 0, 0, 0)
    body = zlib.compress(b"".join(b"\1" + row.tobytes() for row in rows))
    chunks = [b"IHDR" + header, *extra, b"IDAT" + body, b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return path


@pytest.mark.parametrize("suffix", ["png", "tif", "bmp", "dib", "ppm", "tga", "pcx", "jp2", "webp"])
def test_lossless_formats(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", RGB, lossless=True)
    assert_reads(path, RGB, color=True)
    assert_reads(path, np.asarray(Image.fromarray(RGB).convert("L")))
    save(path, GRAY, lossless=True)
    assert_reads(path, GRAY)
    assert_reads(path, np.dstack([GRAY] * 3), color=True)


def test_content_decides_the_format(tmp_path):
    assert_reads(save(tmp_path / "a.jpg", GRAY, format="GIF"), GRAY)


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("pixels", [GRAY, RGB], ids=["gray", "rgb"])
def test_orientation(tmp_path, pixels, suffix, orientation):
    color = pixels.ndim == 3
    plain = Image.fromarray(read_image(save(tmp_path / f"a.{suffix}", pixels), color=color))
    plain.info["exif"] = oriented(orientation).tobytes()
    path = save(tmp_path / f"b.{suffix}", pixels, exif=oriented(orientation))
    assert_reads(path, np.asarray(ImageOps.exif_transpose(plain)), color)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_broken_exif_is_ignored(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", GRAY, exif=b"Exif\0\0not exif at all")
    assert_reads(path, read_image(save(tmp_path / f"b.{suffix}", GRAY)))


@pytest.mark.parametrize("suffix", ["png", "tif", "jp2"])
def test_16_bit_gray(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", DEEP[..., 0])
    assert_reads(path, DEEP[..., 0])
    assert_reads(path, DEEP[..., [0, 0, 0]], color=True)


@pytest.mark.parametrize("suffix", ["tif", "pfm"])
def test_float_gray(tmp_path, suffix):
    pixels = GRAY.astype(np.float32) / 255
    assert_reads(save(tmp_path / f"a.{suffix}", pixels), pixels)


def test_16_bit_color_png(tmp_path):
    path = write_deep_png(tmp_path / "a.png", DEEP[..., :3])
    assert_reads(path, DEEP[..., :3], color=True)
    assert read_image(path).dtype == np.uint16
    assert_allclose(read_image(path), DEEP[..., :3] @ LUMA, atol=1.5)
    write_deep_png(path, DEEP[..., :3], [b"eXIf" + oriented(6).tobytes()[6:]])
    assert_reads(path, np.rot90(DEEP[..., :3], -1), color=True)


@pytest.mark.parametrize("channels", [2, 4])
def test_16_bit_png_with_alpha(tmp_path, channels):
    pixels = DEEP[..., :channels]
    alpha = pixels[..., -1:] / 65535
    expected = np.rint(pixels[..., :-1] * alpha + 65535 * (1 - alpha)).astype(np.uint16)
    path = write_deep_png(tmp_path / "a.png", pixels)
    assert_reads(path, np.broadcast_to(expected, (24, 40, 3)), color=True)


@pytest.mark.parametrize("channels", [1, 3])
def test_16_bit_png_with_a_transparent_color(tmp_path, channels):
    pixels = DEEP[..., :channels].copy()
    key = b"tRNS" + pixels[0, 0].astype(">u2").tobytes()
    path = write_deep_png(tmp_path / "a.png", pixels, [key])
    pixels[(pixels == pixels[0, 0]).all(axis=2)] = 65535
    assert_reads(path, np.broadcast_to(pixels, (24, 40, 3)), color=True)


@pytest.mark.parametrize("maximum", [1, 100, 255, 256, 4095, 65535])
@pytest.mark.parametrize("magic", ["P2", "P3", "P5", "P6"])
def test_netpbm_keeps_its_numbers(tmp_path, magic, maximum):
    color = magic in ("P3", "P6")
    pixels = (DEEP[..., :3] if color else DEEP[..., 0]).astype(int) % (maximum + 1)
    if magic in ("P2", "P3"):
        body = " # note\n".join(map(str, pixels.ravel())).encode()
    else:
        body = pixels.astype("u1" if maximum < 256 else ">u2").tobytes()
    path = tmp_path / "a.pnm"
    path.write_bytes(f"{magic}\n# note\n40 24\n{maximum}\n".encode() + body)
    assert_reads(path, pixels.astype("u1" if maximum < 256 else "u2"), color)
    path.write_bytes(path.read_bytes()[:-99])
    assert_refused(path, "truncated")


def test_netpbm_beyond_its_maximum(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 2 1 100 \x01\xff")
    assert_refused(tmp_path / "a.pgm", "0 to 100")


@pytest.mark.parametrize("pixels", [DEEP[..., 0] >> 4, DEEP[..., :3], GRAY.view(np.int8)])
def test_jpeg2000_of_another_depth(tmp_path, pixels):
    bits = int(pixels.max()).bit_length() + (pixels.dtype.kind == "i")
    data = imagecodecs.jpeg2k_encode(pixels.copy(), reversible=True, bitspersample=bits)
    (tmp_path / "a.jp2").write_bytes(data)
    assert_reads(tmp_path / "a.jp2", pixels, color=pixels.ndim == 3)


@pytest.mark.parametrize(
    "case", ["P.png", "P.gif", "P.bmp", "P.tif", "1.png", "1.pbm", "1.tif", "CMYK.jpg", "CMYK.tif"]
)
def test_other_modes_give_the_gray_of_the_picture(tmp_path, case):
    picture = Image.fromarray(RGB).convert(case.split(".")[0])
    options = {"quality": 100} if "jpg" in case else {}
    pixels = read_image(save(tmp_path / case, picture, **options))
    assert pixels.dtype == np.uint8
    assert_allclose(pixels, np.asarray(picture.convert("RGB")) @ LUMA, atol=2.5)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_transparent_pixels_lie_on_white(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", np.dstack([RGB, GRAY]), lossless=True)
    alpha = GRAY[..., None] / 255
    expected = np.rint(RGB * alpha + 255 * (1 - alpha)).astype(np.uint8)
    assert_reads(path, expected, color=True)
    assert_reads(path, np.asarray(Image.fromarray(expected).convert("L")))


@pytest.mark.parametrize("case", ["L.png", "P.png", "P.gif", "RGB.png"])
def test_one_transparent_color(tmp_path, case):
    picture = Image.fromarray(np.uint8([[0, 1, 2]])).convert(case.split(".")[0])
    path = save(tmp_path / case, picture, transparency=(1, 1, 1) if "RGB" in case else 1)
    assert_reads(path, np.uint8([[0, 255, 2]]))


@pytest.mark.parametrize("alpha", [0, 255])
def test_unused_alpha(tmp_path, alpha):
    assert_reads(save(tmp_path / "a.png", np.dstack([GRAY, np.full_like(GRAY, alpha)])), GRAY)


def test_multi_picture_jpeg_gives_its_first_picture(tmp_path):
    second = [Image.fromarray(255 - RGB)]
    path = save(tmp_path / "a.jpg", RGB, format="MPO", save_all=True, append_images=second)
    assert_reads(path, read_image(save(tmp_path / "b.jpg", RGB)))


@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
def test_sequences_are_refused_but_a_chosen_frame_is_read(tmp_path, suffix):
    more = [Image.fromarray(255 - GRAY)]
    path = save(tmp_path / f"a.{suffix}", GRAY, save_all=True, append_images=more, lossless=True)
    assert_refused(path, "several pages or frames")
    with Image.open(path) as picture:
        assert_array_equal(pixels_of(picture), GRAY)
        picture.seek(1)
        assert_array_equal(pixels_of(picture), 255 - GRAY)
        assert picture.tell() == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "gif", "bmp", "ppm", "webp", "jp2"])
@pytest.mark.parametrize("share", [0.002, 0.02, 0.5, 0.9])
def test_truncated(tmp_path, suffix, share):
    path = save(tmp_path / f"a.{suffix}", RGB)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    assert_refused(path, "")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.png", b"", "empty"),
        ("a.jpg", b"<html>Not found</html>", "no image"),
        ("a.heic", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "pillow-heif"),
        ("a.eps", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not supported"),
        ("a", bytes(128) + b"DICM" + bytes(64), r"DICOM.*pydicom\.dcmread"),
        ("old.dcm", b"\x08\0\0\0UL\x04\0" + bytes(64), "DICOM"),
        ("a.nii", NIFTI, r"NIfTI.*nibabel\.load"),
        ("a.nii.gz", gzip.compress(NIFTI + DEEP.tobytes(), mtime=0), "NIfTI"),
        ("2.nii", b"\x1c\x02\0\0n+2\0\r\n\x1a\n" + bytes(528), "NIfTI"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_undecodable(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert_refused(tmp_path / name, cause)


@pytest.mark.skipif("avif" not in features.get_supported_modules(), reason="Pillow lacks AVIF")
def test_avif(tmp_path):
    path = save(tmp_path / "a.avif", GRAY, quality=100, exif=oriented(6))
    assert_allclose(read_image(path).astype(int), np.rot90(GRAY, -1), atol=2)


def test_a_registered_plug_in_is_used(tmp_path, monkeypatch):
    class Toy(ImageFile.ImageFile):
        format = "TOY"

        def _open(self):
            self._mode, self._size = "L", (40, 24)
            self.tile = Image.open(io.BytesIO(b"P5 40 24 255 ")).tile

    monkeypatch.setitem(Image.OPEN, "TOY", (Toy, lambda start: start.startswith(b"toy")))
    (tmp_path / "a.heic").write_bytes(b"toy".ljust(13) + GRAY.tobytes())
    assert_array_equal(read_image(tmp_path / "a.heic"), GRAY)


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        read_image(tmp_path / "gone.png")
    with pytest.raises((IsADirectoryError, PermissionError)):
        read_image(tmp_path)
    with pytest.raises(TypeError, match="path must be"):
        read_image(3)


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "gif"])
@pytest.mark.parametrize("limit", [GRAY.size - 1, 10])
def test_pixel_limit(tmp_path, monkeypatch, suffix, limit):
    path = save(tmp_path / f"a.{suffix}", GRAY)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", limit)
        assert_refused(path, "memory map")
        for enough in GRAY.size, None:
            monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", enough)
            assert read_image(path).shape == GRAY.shape
    assert not caught


@pytest.mark.parametrize("suffix", ["png", "bmp", "tif"])
def test_threads(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", GRAY)
    with ThreadPoolExecutor(4) as pool, Image.open(path) as picture:
        results = [*pool.map(read_image, [path] * 50), *pool.map(pixels_of, [picture] * 50)]
    assert_array_equal(results, [GRAY] * 100)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_bands_change_nothing(tmp_path, monkeypatch, suffix, orientation):
    alpha = np.where(np.arange(24)[:, None] < 10, 0, GRAY)  # the first bands are wholly clear
    path = save(tmp_path / f"a.{suffix}", np.dstack([RGB, alpha]), exif=oriented(orientation))
    expected = read_image(path), read_image(path, color=True)
    monkeypatch.setattr("lbpkit.files.colors._PIXELS_PER_BAND", 200)
    assert_reads(path, expected[0])
    assert_reads(path, expected[1], color=True)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer keeps freed memory")
def test_transparency_needs_little_beyond_the_pixels(tmp_path):
    Image.new("RGBA", (5000, 5000), (9, 99, 199, 128)).save(tmp_path / "a.png", compress_level=1)
    code = """if True:
        import re, sys
        from lbpkit import read_image
        peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        before = peak()
        read_image(sys.argv[1])
        print(1024 * (peak() - before))
    """
    grown = int(subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.png"]))
    assert grown < 1.8 * 4 * 5000**2


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_binary_files_are_images(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", GRAY)
    written = io.BytesIO()
    written.write(path.read_bytes())
    expected = Histograms().transform([GRAY] * 9)
    assert_array_equal(Histograms(n_jobs=2).fit_transform([written] * 9), expected)
    assert written.tell() == path.stat().st_size

    with tempfile.NamedTemporaryFile() as file:
        file.write(path.read_bytes())
        assert_array_equal(read_image(file), GRAY)

    def files():
        for _ in range(9):
            with path.open("rb") as file:
                yield file

    assert_array_equal(Histograms().fit_transform(files()), expected)
    assert ConvertColor("ycbcr").transform(files()).shape == (9, 24, 40, 3)
    with pytest.raises(ValueError, match="in a list"):
        Histograms().transform(written)
    with path.open() as text, pytest.raises(TypeError, match="'rb'"):
        read_image(text)


def test_a_stream_that_cannot_seek(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, save(tmp_path / "a.png", GRAY).read_bytes())
    os.close(writing)
    with os.fdopen(reading, "rb") as stream:
        assert_array_equal(read_image(stream), GRAY)
        with pytest.raises(OSError, match="used up"):
            read_image(stream)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_named_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    assert_refused(tmp_path / "a.png", "pipe")


@pytest.mark.parametrize("pixels", [GRAY / 7, np.asfortranarray(DEEP[..., 0]).astype(">u2"), RGB])
def test_a_picture_in_a_npy_file(tmp_path, pixels):
    np.save(tmp_path / "a.npy", pixels)
    read = read_image(tmp_path / "a.npy", color=pixels.ndim == 3)
    assert_array_equal(read, pixels)
    assert (type(read), read.flags.carray, read.dtype.isnative) == (np.ndarray, True, True)


@pytest.mark.parametrize("values", [np.zeros((5, 6, 7)), np.zeros(5), DEEP, np.eye(3) * 1j])
def test_a_npy_file_that_is_no_picture(tmp_path, values):
    np.save(tmp_path / "a.npy", values)
    assert_refused(tmp_path / "a.npy", "read_array")
