"""One scale of brightness for images of any type."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from .._core.batches import Images
from .._core.stacks import Stack
from .._core.state import State, stored_array
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape
from .template import evenly_spaced

_MOST_IMAGES = 200
Range = tuple[float, float]


@dataclass(eq=False, repr=False)
class UnitScale(ImageToImage):
    """Give float32 pixels with black at 0 and white at 1, whatever their type and scale.

    Bytes are divided by 255. Without `fit`, other pixels must be on a usual scale: 0 to 1, to 255
    or to 65535, as each image's bright pixels tell. `fit` also learns any other, such as 12 bits,
    Hounsfield units or kelvins, for each dtype among up to 200 images. A few stray pixels do not
    move it, and are cut off at −2 and 8. No image is stretched on its own, so a dark one stays
    dark. One that is plainly on another scale than those of `fit` is refused.

    Parameters
    ----------
    $channel_axis $image_shape $n_jobs $verbose

    Attributes
    ----------
    ranges_ : dict
        For the name of each dtype in `fit`, the values that become 0 and 1.
    peaks_ : dict
        Likewise, the least and the median of its images' peaks.
    """

    _color: ClassVar[Literal["read"]] = "read"
    _masks: ClassVar[bool] = True

    _: KW_ONLY
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _learn(self, images: Images, y: object) -> None:
        found: dict[str, list[Range]] = {}
        for stack in map(images.stack_of, evenly_spaced(len(images), _MOST_IMAGES)):
            found.setdefault(stack.pixels.dtype.name, []).append(_ends(stack.masked()[0]))
        self.ranges_: dict[str, Range] = {}
        self.peaks_: dict[str, Range] = {}
        for name, ends in found.items():
            low, high = min(low for low, _ in ends), max(high for _, high in ends)
            # Values far from zero that hardly differ, as kelvins do, fill none of their scale.
            narrow = low > 0.75 * high and low < high > 255
            usual = None if narrow else _usual(np.dtype(name), low, high)
            low, high = usual or (low if low < -high / 10 or low > high / 2 else 0, high)
            self.ranges_[name] = float(low), float(high)
            least, typical = np.quantile([*map(_size, ends)], [0, 0.5]).tolist()
            self.peaks_[name] = least, typical

    def scale_stack(self, stack: Stack) -> Stack:
        """Scale checked images.

        Parameters
        ----------
        $stack

        Returns
        -------
        Stack
            The same images, as float32.
        """
        if stack.pixels.dtype == np.uint8:
            pixels = np.multiply(stack.pixels, np.float32(1 / 255), dtype=np.float32)
            return stack._replace(pixels=pixels, bound=1)
        pixels = np.empty(stack.pixels.shape, np.float32)
        for index, image in enumerate(stack.masked()):
            low, high = self._range(image)
            levels = (stack.pixels[index] - np.float64(low)) / max(high - low, 1e-300)
            np.clip(levels, -2, 8, out=pixels[index], casting="same_kind")
        return stack._replace(
            pixels=pixels if stack.mask is None else pixels * ~stack.mask, bound=8
        )

    def _range(self, image: Array) -> Range:
        learned: dict[str, Range] = vars(self).get("ranges_", {})
        own = learned.get(image.dtype.name)
        low, high = _ends(image)
        if own and image.dtype.kind != "f":
            least, typical = self.peaks_[image.dtype.name]
            # 12 bits beside 16 are a sixteenth as bright. A failed exposure is darker still.
            dimmer = typical / 64 < _size((low, high)) < min(least / 4, typical / 8)
            if dimmer or _size((low, high)) > 6 * _size(own):
                raise ValueError(
                    f"Its pixels run from {low:g} to {high:g}, but those of fit typically reached "
                    f"{typical:g}. If it has another bit depth, bring it to theirs."
                )
            return own
        # Floats may be on any scale. A change of scale moves the peak a hundredfold.
        peak, unit = max(-low, high), high <= 2 and bool((image % 1).any())
        if own and peak <= 64 * _size(own) and not (unit and own[1] in (255, 65535)):
            return own
        for other in learned.values():
            if _size(other) / 64 < peak <= 2 * _size(other) and not (unit and other[1] > 16):
                return other
        if usual := _usual(image.dtype, low, high):
            return usual
        raise ValueError(
            f"Its pixels run from {low:g} to {high:g}, which is no usual scale"
            + (f" and not that of fit, {learned}." if learned else ".")
            + " Divide it by the value of its white, or fit on such images."
        )

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        return self.scale_stack(stack).masked()

    def set_state(self, state: State) -> None:
        super().set_state(state)
        for name in ("ranges_", "peaks_") if state else ():
            pairs = {kind: np.array(state[name][kind], float) for kind in state["ranges_"]}
            checked = (stored_array(pair, name, (2,), limit=1e301) for pair in pairs.values())
            setattr(
                self, name, dict(zip(pairs, (tuple(at.tolist()) for at in checked), strict=True))
            )


def _ends(image: Array) -> Range:
    """The least and the greatest pixel, but for hot ones and for a mark such as −9999."""
    step = max(int((image.size / 4096) ** 0.5), 1) | 1
    values = np.ma.compressed(image[::step, ::step])
    if not len(values := np.sort(values if len(values) else np.ma.compressed(image))):
        return 0, 0
    values, stray = values.astype(np.float64), len(values) // 1000
    low, tenth, high = values[stray], values[len(values) // 10], values[-1 - stray]
    if low < 0 <= tenth and tenth - low > 20 * (high - tenth) > 0:
        low = tenth
    span = high - low or np.inf
    kept = values[(values >= low - span) & (values <= high + span)]
    return float(kept[0]), float(kept[-1])


def _size(ends: Range) -> float:
    return max(map(abs, ends))


def _usual(dtype: np.dtype[Any], low: float, high: float) -> Range | None:
    """Resizing can overshoot a scale a little."""
    if dtype == np.uint8:
        return 0, 255
    if low < -max(high / 4, 0.01):
        return None
    if high <= (2 if dtype.kind == "f" else 1) and (high > 1 / 16 or not high):
        return 0, 1
    if high <= 320 and (high > 16 or dtype.kind != "f"):
        return 0, 255
    return (0, 65535) if 2**14 <= high <= 65535 * 1.25 else None  # 12 bits are not 16
