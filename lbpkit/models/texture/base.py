"""What the texture models share: one scale of brightness, and color where training has it."""

from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.exceptions import NotFittedError

from ..._core.batches import Images
from ..._core.stacks import Accepts, Stack
from ..._core.state import State, stored_part
from ..._core.transformers import ImageEstimator
from ..._core.types import Array
from ...files.colors import looks_like_alpha
from ...preprocessing.color import from_rgb
from ...preprocessing.template import evenly_spaced
from ...preprocessing.unit_scale import UnitScale

_MOST_IMAGES = 200


class TextureModel(ImageEstimator):
    """Takes gray or RGB images of any size and dtype."""

    _color: ClassVar[Literal["read"]] = "read"
    _masks: ClassVar[bool] = True

    scale_: UnitScale
    color_: bool

    @property
    def accepts(self) -> Accepts:
        return super().accepts._replace(cutouts=True)

    def _check_fitted(self) -> None:
        if "scale_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            stored_part(self.scale_, "scale_", UnitScale)
            stored_part(self.color_, "color_", bool)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags


def survey(images: Images) -> tuple[UnitScale, bool]:
    """The scale of training images, and whether they have color."""
    images = replace(images, adjust=without_alpha)
    sample = (images.stack_of(at) for at in evenly_spaced(len(images), _MOST_IMAGES))
    return UnitScale().fit(images), any(has_color(stack).any() for stack in sample)


def has_color(stack: Stack) -> Array:
    """For each image. Gray is often saved as three equal channels."""
    if (stack.n_channels or 1) < 3:
        return np.zeros(len(stack.pixels), bool)
    colors = stack.pixels[:, ::3, ::3, :3]
    return np.asarray((colors != colors[..., :1]).any(axis=(1, 2, 3)))


def gray_or_rgb(stack: Stack, scale: UnitScale) -> Stack:
    """Float32 with white at 1, and no channels or three."""
    return scale.scale_stack(without_alpha(stack))


def without_alpha(stack: Stack) -> Stack:
    """Transparent pixels are masked."""
    if stack.n_channels not in (None, 1, 3, 4):
        raise ValueError(f"An image is gray or RGB, but this one has {stack.n_channels} channels.")
    if stack.n_channels != 4:
        return stack.part(..., 0) if stack.n_channels == 1 else stack
    alpha, stack = stack.pixels[..., 3:], stack.part(..., slice(3))
    top = alpha.max(axis=(1, 2), keepdims=True)
    if not all(looks_like_alpha(at[..., 0], at.max()) for at in alpha):
        raise ValueError(
            "Its fourth channel holds data, not transparency. Choose three: image[..., [0, 1, 3]]."
        )
    if not (hidden := alpha < top / 2).any():
        return stack
    mask = hidden.repeat(3, axis=3) if stack.mask is None else hidden | stack.mask
    return stack._replace(pixels=stack.pixels * ~mask, mask=mask)


def hidden_in(image: Stack) -> Array | None:
    """The pixels of one image that have no data."""
    mask = without_alpha(image).mask
    return None if mask is None else np.asarray(np.atleast_3d(mask[0]).any(axis=2))


def split_colors(stack: Stack, color: bool) -> tuple[Stack, Stack | None]:
    """The gray of `gray_or_rgb` images and, with ``color``, their two opponent channels."""
    if not stack.n_channels:
        if not color:
            return stack, None
        stack = stack.part(..., np.newaxis).part(..., [0, 0, 0])
    mask = None if stack.mask is None else np.asarray(stack.mask.any(axis=3))
    rows = stack.pixels.reshape(-1, *stack.pixels.shape[2:])
    if not color:
        return stack._replace(
            pixels=from_rgb(rows, "gray").reshape(-1, *stack.shape), mask=mask
        ), None
    planes = from_rgb(rows, "opponent").reshape(stack.pixels.shape)
    both = None if mask is None else np.stack([mask] * 2, axis=3)
    return Stack(planes[..., 0], mask, bound=stack.bound), Stack(planes[..., 1:], both, bound=1e4)
