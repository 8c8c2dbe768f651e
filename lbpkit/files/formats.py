"""Which files count as images, and which reader opens one."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from PIL import Image
from PIL.ImageFile import ImageFile

# Pillow's other readers cut depth without a sign (SGI, PSD) or run a program (EPS).
# TGA is last because it has no signature.
_PILLOW_FORMATS = (
    *("JPEG", "PNG", "PPM", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000"),
    *("DIB", "QOI", "SUN", "PCX", "TGA"),
)

CAMERA_RAW_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".iiq", ".kdc", ".mef"}
    | {".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2"}
    | {".srf", ".srw", ".x3f"}
)
IMAGE_SUFFIXES = CAMERA_RAW_SUFFIXES.union(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".tif", ".tiff", ".gif", ".webp"},
    {".pbm", ".pgm", ".ppm", ".pnm", ".pfm", ".bmp", ".dib", ".avif", ".qoi", ".ras", ".pcx"},
    {".jp2", ".j2k", ".j2c", ".jpc", ".jpf", ".jpx", ".tga"},
    {".btf", ".tf8", ".svs", ".ndpi", ".lsm", ".stk", ".qptiff"},  # all TIFF inside
    # These cannot be read here. They are listed so that reading them says so.
    {".heic", ".heif", ".hif", ".jxl", ".jxr", ".psd", ".exr", ".dcm", ".fit", ".fits", ".pam"},
    {".sgi", ".rgb", ".dicom", ".nii", ".nii.gz"},
)

USE_AN_ARRAY = "read it with another library, such as OpenCV, and pass the array"
TOO_LARGE = (
    "it has more pixels than Pillow's limit; pass an array or a memory map instead (read_array "
    "gives one for a TIFF), or raise PIL.Image.MAX_IMAGE_PIXELS"
)
TRUNCATED = "it is truncated or damaged"
CAMERA_RAW = "it is a camera raw file; export the picture as TIFF, PNG or JPEG"

#: How the formats that are not Pillow's begin. Some DICOM files are valid TIFFs too.
SIGNATURES = {
    "TIFF": rb"II[*+]\0|MM\0[*+]|II\0\*|MM\*\0",
    "NPY": rb"\x93NUMPY",
    "DICOM": rb".{128}DICM",
    "NIfTI": rb"(\x5c\x01\0\0|\0\0\x01\x5c).{340}n[+i]1\0|.{4}n[+i]2\0\r\n",
}
_SIGNATURE = re.compile(
    b"|".join(b"(?P<%b>%b)" % (kind.encode(), start) for kind, start in SIGNATURES.items()), re.S
)
HEADER_SIZE = 348
_HOW_TO_READ = {
    "DICOM": "pydicom.dcmread(path).pixel_array",
    "NIfTI": "numpy.asarray(nibabel.load(path).dataobj).T",
}


class NotOnePicture(OSError):
    """The file is sound, and `read_array` can give what it holds."""

    def __init__(self, holding: str) -> None:
        super().__init__(f"it holds {holding}; read_array gives them all, as one array")


def kind_of(stream: IO[bytes], name: str) -> str:
    """``"TIFF"``, ``"NPY"``, or ``""`` for Pillow to try. Some kinds are refused by name."""
    header, name = stream.read(4096), name.lower()
    stream.seek(0)
    if not header:
        raise OSError("the file is empty")
    if name[name.rfind(".") :] in CAMERA_RAW_SUFFIXES:
        raise OSError(CAMERA_RAW)
    kind = (known.lastgroup or "") if (known := _SIGNATURE.match(header)) else ""
    if header.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            inside = zlib.decompressobj(31).decompress(header, HEADER_SIZE)
            kind = "NIfTI" if re.match(SIGNATURES["NIfTI"], inside, re.S) else ""
    if not kind and name.endswith((".dcm", ".dicom")) and header[1:2] == b"\0":
        kind = "DICOM"  # old ones have no preamble, and start with a group's number
    if kind in _HOW_TO_READ:
        raise OSError(f"it is a {kind} file; pass the array that {_HOW_TO_READ[kind]} gives")
    return kind


def check_pixel_count(count: int) -> None:
    if Image.MAX_IMAGE_PIXELS is not None and count > Image.MAX_IMAGE_PIXELS:
        raise OSError(TOO_LARGE)


def open_picture(stream: IO[bytes]) -> ImageFile:
    """Parse the header of an image file.

    `Image.open` would warn about a large image, and only the process-wide warning filters could
    silence that. It also hides why a reader gave up.
    """
    stream.seek(0)
    signature = stream.read(16)
    cause = (
        "it is no image, or in a format that is not supported; convert it to PNG or JPEG "
        "(HEIC and JPEG XL can also be read through a Pillow plug-in, such as pillow-heif)"
    )
    for name in _format_names():
        reader, accepts = Image.OPEN[name]
        if accepts is not None and not _is_yes(accepts(signature)):
            continue
        stream.seek(0)
        try:
            picture = reader(stream, "")
        except SyntaxError as error:  # how a reader declines a file
            if accepts is not None:
                cause = f"Pillow cannot decode this {name} ({error}); {USE_AN_ARRAY}"
            continue
        check_pixel_count(picture.width * picture.height)
        return picture
    raise OSError(cause)


def _is_yes(answer: object) -> bool:
    # A string explains that Pillow was built without the codec.
    return bool(answer) and not isinstance(answer, str)


def _format_names() -> Iterator[str]:
    Image.init()
    yield from (name for name in _PILLOW_FORMATS if name in Image.OPEN)
    for name, (reader, _) in list(Image.OPEN.items()):
        if name not in _PILLOW_FORMATS and not reader.__module__.startswith("PIL."):
            yield name
