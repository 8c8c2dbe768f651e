"""Color conversion."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np
from PIL import Image

from .._core.batches import Images, is_decoded
from .._core.parameters import check_choice
from .._core.stacks import Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape

_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, as in Pillow and JPEG


@dataclass(eq=False, repr=False)
class ConvertColor(ImageToImage):
    """Convert color images to gray or to another color space. Files are read in color.

    uint8 and uint16 keep their type, with hue and chroma spread over its range. Other types give
    floats, with hue and saturation from 0 to 1 and chroma around 0. Gray input counts as three
    equal channels. A pixel with any channel masked is masked.

    ``"opponent"`` gives floats: gray, (R − G) / S and (R + G − 2B) / 2S, with white at 1. S is
    R + G + B + 0.05, so the last two hardly change with the strength of the light.

    Parameters
    ----------
    to : {"gray", "rgb", "hsv", "ycbcr", "opponent"}, default="gray"
        The color space of the result.
    order : {"rgb", "bgr"}, optional
        The order of the channels in arrays, which cannot be guessed; OpenCV's is ``"bgr"``. A
        fourth channel is ignored. Files and PIL images do not need it.
    $channel_axis $image_shape $n_jobs $verbose
    """

    _color: ClassVar[Literal["read"]] = "read"
    _masks: ClassVar[bool] = True

    to: str = "gray"
    _: KW_ONLY
    order: str | None = None
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> None:
        check_choice("to", self.to, ("gray", "rgb", "hsv", "ycbcr", "opponent"))
        check_choice("order", self.order, (None, "rgb", "bgr"))

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> list[Array]:
        self._settings()
        results = []
        for offset, image in enumerate(stack.pixels):
            decoded = is_decoded(images.items[stack.start + offset])
            result = self._convert(image, "rgb" if decoded else self.order)
            if stack.mask is not None:
                mask = np.atleast_3d(stack.mask[offset])[..., :3].any(axis=2)
                result = np.ma.MaskedArray(
                    result, np.dstack([mask] * 3) if result.ndim == 3 else mask
                )
            results.append(result)
        return results

    def _convert(self, image: Array, order: str | None) -> Array:
        image = np.atleast_3d(image).astype(image.dtype.newbyteorder("="), copy=False)
        if image.shape[2] == 1:
            if self.to == "gray":
                return image[..., 0]
            image = image.repeat(3, axis=2)
        elif image.shape[2] not in (3, 4):
            raise ValueError(f"A color image has 3 or 4 channels, not {image.shape[2]}.")
        elif order is None:
            raise ValueError(
                "An array could be RGB or BGR. Say which: ConvertColor(order='rgb'), or "
                "order='bgr' for OpenCV's frames."
            )
        rgb = image[..., 2::-1] if order == "bgr" else image[..., :3]
        return rgb if self.to == "rgb" else from_rgb(rgb, self.to)


def from_rgb(rgb: Array, to: str) -> Array:
    if rgb.dtype == np.uint8 and to == "gray":  # the very gray that reading the file gives
        return np.asarray(Image.fromarray(np.ascontiguousarray(rgb)).convert("L"))
    whole = rgb.dtype in (np.uint8, np.uint16)
    full = np.iinfo(rgb.dtype).max if whole else 1
    red, green, blue = np.moveaxis(rgb, 2, 0).astype(np.promote_types(rgb.dtype, np.float32))
    # Measured from green, a gray pixel keeps its value exactly.
    result = green + _LUMA[0] * (red - green) + _LUMA[2] * (blue - green)
    if to == "opponent":
        total = np.abs(red + green + blue) + 0.05 * full
        return np.dstack(
            [result / full, (red - green) / total, (red + green - 2 * blue) / (2 * total)]
        )
    if to == "ycbcr":
        middle = (full + 1) // 2 if whole else 0
        chroma = (blue - result) / (2 - 2 * _LUMA[2]), (red - result) / (2 - 2 * _LUMA[0])
        result = np.dstack([result, chroma[0] + middle, chroma[1] + middle])
    elif to == "hsv":
        value = np.maximum(np.maximum(red, green), blue)
        span = value - np.minimum(np.minimum(red, green), blue)
        turns = [green - blue, blue - red + 2 * span]
        sixths = np.select([value == red, value == green], turns, red - green + 4 * span)
        hue = sixths / np.where(span, 6 * span, 1) % 1
        result = np.dstack([hue * full, span / np.where(value, value, 1) * full, value])
    converted: Array = np.rint(result).clip(0, full).astype(rgb.dtype) if whole else result
    return converted
