"""Color conversion."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from .. import _kernels
from .._core.batches import Images, is_decoded
from .._core.memory import allocate, contiguous
from .._core.parallel import in_chunks
from .._core.parameters import check_choice
from .._core.stacks import Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape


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

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array | list[Array]:
        self._settings()
        pixels = stack.pixels.reshape(*stack.pixels.shape[:3], -1)
        sources = images.items[stack.start : stack.start + len(pixels)]
        orders = ["rgb" if is_decoded(each) else self.order for each in sources]
        if len(set(orders)) == 1:
            results = self._convert(pixels, orders[0], n_jobs)
        else:
            results = np.array(
                [self._convert(*each, 1) for each in zip(pixels, orders, strict=True)]
            )
        if stack.mask is None:
            return results
        mask = stack.mask.reshape(pixels.shape)[..., :3].any(axis=-1)
        masks: Any = np.stack([mask] * 3, axis=-1) if results.ndim == 4 else mask
        return [*map(np.ma.MaskedArray, results, masks)]

    def _convert(self, image: Array, order: str | None, n_jobs: int | None) -> Array:
        image = image.astype(image.dtype.newbyteorder("="), copy=False)
        if image.shape[-1] == 1:
            if self.to == "gray":
                return image[..., 0]
            image = image.repeat(3, axis=-1)
        elif image.shape[-1] not in (3, 4):
            raise ValueError(f"A color image has 3 or 4 channels, not {image.shape[-1]}.")
        elif order is None:
            raise ValueError(
                "An array could be RGB or BGR. Say which: ConvertColor(order='rgb'), or "
                "order='bgr' for OpenCV's frames."
            )
        return from_rgb(image, self.to, bgr=order == "bgr", n_jobs=n_jobs)


def from_rgb(image: Array, to: str, *, bgr: bool = False, n_jobs: int | None = 1) -> Array:
    """The last axis has three channels, or a fourth that is ignored."""
    whole = image.dtype in (np.uint8, np.uint16)
    real = np.dtype(np.float32 if np.can_cast(image.dtype, np.float32) else np.float64)
    rgb = image[..., 2::-1] if bgr else image[..., :3]
    if to == "rgb":
        return rgb
    if to == "opponent":
        full = np.iinfo(image.dtype).max if whole else 1
        values = rgb.astype(real, order="C")
        red, green, blue = np.moveaxis(values, -1, 0).copy()
        total = np.abs(red + green + blue) + 0.05 * full
        chroma = (red - green) / total, (red + green - 2 * blue) / (2 * total)
        return np.stack([from_rgb(values, "gray") / full, *chroma], axis=-1)
    pixels = contiguous(image, image.dtype if whole else real).reshape(-1, image.shape[-1])
    shape = image.shape[:-1] if to == "gray" else rgb.shape
    out = allocate(shape, pixels.dtype, "The colors")
    in_chunks(_kernels.active.convert_colors, (pixels, bgr, to, out), len(pixels), 2**22, n_jobs)
    return out
