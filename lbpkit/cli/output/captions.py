"""Draws answers on a photo."""

import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..._core.palette import PALETTE
from ..._core.types import Array
from ...files import read_image
from ...filters.scaling import stretched_to_bytes
from .console import visible

UNKNOWN = "(unknown)"

# Pillow looks for these among the system's fonts. Its own font has no accents.
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf", "NotoSans-Regular.ttf")
_KNOWN_COLOR, _UNKNOWN_COLOR = "#00754a", "#b3261e"
_LEAST_TEXT_SIZE = 11


def with_names(photo: Path, boxes: Array, names: list[Any]) -> Image.Image:
    """The photo, upright and in color, with a frame and a name for each box."""
    picture = _picture(photo)
    draw = ImageDraw.Draw(picture)
    colors = [_UNKNOWN_COLOR if name is None else _KNOWN_COLOR for name in names]
    for (top, left, height, width), color in zip(boxes.tolist(), colors, strict=True):
        corners = left, top, left + width - 1, top + height - 1
        draw.rectangle(corners, outline=color, width=max(width // 50, 2))
    # Names come last, so that no frame crosses one.
    for (top, left, height, width), name, color in zip(boxes.tolist(), names, colors, strict=True):
        size = max(width // 7, min(picture.size) // 50, _LEAST_TEXT_SIZE)
        tag = _tag(UNKNOWN if name is None else visible(name), size, color, picture.width)
        corner = (
            min(left, picture.width - tag.width),
            min(top + height, picture.height - tag.height),
        )
        picture.paste(tag, corner)
    return picture


def with_label(photo: Path, text: str) -> Image.Image:
    return _with_tags(_picture(photo), [(visible(text), _KNOWN_COLOR)])


def with_flaws(photo: Path, boxes: Array) -> Image.Image:
    picture = _picture(photo)
    draw, line = ImageDraw.Draw(picture), max(min(picture.size) // 200, 2)
    for top, left, height, width in boxes.tolist():
        corners = left - line, top - line, left + width + line - 1, top + height + line - 1
        draw.rectangle(corners, outline=_UNKNOWN_COLOR, width=line)
    verdict = ("flawed", _UNKNOWN_COLOR) if len(boxes) else ("good", _KNOWN_COLOR)
    return _with_tags(picture, [verdict])


def with_regions(photo: Path, labels: Array, classes: list[int]) -> Image.Image:
    picture = _picture(photo)
    colors = [*PALETTE, *(f"hsv({137 * at % 360},80%,70%)" for at in range(len(classes)))]
    for label, color in zip(classes, colors, strict=False):
        picture.paste(color, mask=Image.fromarray((labels == label) * np.uint8(110)))
    return _with_tags(picture, [*zip(map(str, classes), colors, strict=False)])


def _with_tags(picture: Image.Image, tags: list[tuple[str, str]]) -> Image.Image:
    """In a strip below the picture, where they hide nothing and move no pixel."""
    size = max(picture.width // 25, _LEAST_TEXT_SIZE)
    drawn = [_tag(text, size, color, picture.width // len(tags) or 1) for text, color in tags]
    sheet = Image.new(
        "RGB", (picture.width, picture.height + max(at.height for at in drawn)), "white"
    )
    sheet.paste(picture)
    sheet.info, left = picture.info, 0
    for tag in drawn:
        sheet.paste(tag, (left, picture.height))
        left += tag.width
    return sheet


def _picture(photo: Path) -> Image.Image:
    picture = Image.fromarray(stretched_to_bytes(np.ma.filled(read_image(photo, color=True), 0)))
    with suppress(OSError), Image.open(photo) as original:  # Pillow does not open all that is read
        if original.mode in ("RGB", "RGBA"):  # a gray or CMYK profile would not fit the copy
            picture.info["icc_profile"] = original.info.get("icc_profile")
    return picture


def _tag(text: str, size: int, color: str, widest: int) -> Image.Image:
    font, text = _font_for(text, size)
    left, top, right, bottom = map(int, font.getbbox(text))
    margin = size // 4
    tag = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), color)
    ImageDraw.Draw(tag).text((margin - left, margin - top), text, "white", font)
    tag.thumbnail((widest, tag.height))
    return tag


def _font_for(text: str, size: int) -> tuple[Any, str]:
    """A font, and the text as that font can draw it."""
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size), unicodedata.normalize("NFC", text)
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return ImageFont.load_default(size), "".join(letters)
