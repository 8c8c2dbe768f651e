"""TIFFs whose pixels Pillow has loaded: what their tags say that it overlooks."""

from typing import IO, Any, TypeGuard, cast

from numpy.typing import NDArray
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

_MIN_IS_WHITE, _MIN_IS_BLACK, _YCBCR = 0, 1, 6
_SIGNED = 2
_UNCOMPRESSED = 1
_PLANAR = 2


def has_tags(picture: object) -> TypeGuard[TiffImageFile]:
    """Whether this is a TIFF with its tags, which pickling drops."""
    return isinstance(picture, TiffImageFile) and hasattr(picture, "tag_v2")


def _bits_per_sample(picture: TiffImageFile) -> int:
    return int(picture.tag_v2.get(Tag.BitsPerSample, (1,))[0])


def is_misread(picture: TiffImageFile) -> bool:
    """Whether Pillow decodes this kind of TIFF to wrong values."""
    tags, bits, n_bands = picture.tag_v2, _bits_per_sample(picture), len(picture.getbands())
    photometric = tags.get(Tag.PhotometricInterpretation, _MIN_IS_WHITE)
    uncompressed = tags.get(Tag.Compression, _UNCOMPRESSED) == _UNCOMPRESSED
    channels = tags.get(Tag.SamplesPerPixel, 1)
    if (photometric <= _MIN_IS_BLACK and channels > n_bands) or (bits > 8 and n_bands > 1):
        return True
    planar = tags.get(Tag.PlanarConfiguration) == _PLANAR and (uncompressed or channels > 1)
    if planar and (bits != 8 or photometric == _MIN_IS_WHITE or tags.get(Tag.FillOrder) == 2):
        return True
    if photometric == _YCBCR and uncompressed and channels > 1:
        return bool(tags.get(Tag.YCbCrSubSampling) != (1, 1) or picture.mode != "YCbCr")
    # It swaps bytes that libtiff has already put in native order.
    swapped_twice = not uncompressed and tags.prefix == b"MM" and picture.mode in ("I", "F")
    return swapped_twice or _is_scrambled(picture)


def true_values(picture: TiffImageFile, pixels: NDArray[Any]) -> NDArray[Any]:
    """Give gray pixels the sign, width and polarity that the tags declare."""
    if picture.mode in ("L", "I"):
        signed = picture.tag_v2.get(Tag.SampleFormat, (1,))[0] == _SIGNED
        size = max(_bits_per_sample(picture) // 8, 1)
        return pixels.astype(f"{'i' if signed else 'u'}{size}", copy=False)
    if picture.tag_v2.get(Tag.PhotometricInterpretation) == _MIN_IS_WHITE:
        # Pillow inverts only up to 8 bits.
        if picture.mode == "F":
            return -pixels
        if picture.mode.startswith("I;16"):
            return ~pixels
    return pixels


def _is_scrambled(picture: TiffImageFile) -> bool:
    # Pillow maps an uncompressed file into memory with the width that it will have once upright,
    # then deletes the orientation tag. The map still holds the tag.
    mapped = getattr(picture, "map", None)
    if mapped is None or picture.width == picture.height:
        return False
    mapped.seek(0)
    original = TiffImageFile(cast(IO[bytes], mapped))
    original.seek(picture.tell())
    tags = original.tag_v2
    stored_size = (tags[Tag.ImageWidth], tags[Tag.ImageLength])
    return tags.get(Tag.Orientation) in (5, 6, 7, 8) and picture.size == stored_size
