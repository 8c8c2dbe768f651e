"""Undoes the displacement of crops."""

import math
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._core.batches import Images
from .._core.estimator import Learner
from .._core.parameters import check_flag, check_integer, check_number
from .._core.stacks import Stack
from .._core.state import State, stored_array
from .._core.transformers import ImageToImage
from .._core.types import Array, ImagesLike, Shape
from ..filters.scaling import scaled_to_one
from .geometry import resize
from .template import MOST_IMAGES, Template, evenly_spaced, shifted

_TEMPLATE_AREA = 48 * 48


@dataclass(eq=False, repr=False)
class TemplateAligner(ImageToImage, Learner):
    """Shift each crop onto a mean template that is learned from the training crops.

    A detector's box is rarely in the same place on two faces, and histograms on a grid suffer
    from that. The template is the mean of the LBP bit planes of small copies of the crops, refined
    in five rounds. Images move by whole pixels and keep their size and dtype; the edge is repeated
    into the gap. Their sizes may differ.

    Parameters
    ----------
    max_shift : float, default=0.12
        The longest shift, as a share of the height or the width, from 0 to 0.5.
    mirror : bool, default=False
        Learn from the mirror images too, which puts a face's midline in the middle.
    $image_shape $n_jobs $verbose

    Attributes
    ----------
    template_ : array of shape (4, height, width)
        How consistently the aligned crops get brighter toward the east, northeast, north and
        northwest. It is learned from at most 500 crops, evenly spread over ``X``.
    """

    _learned: ClassVar[tuple[str, ...]] = "template_", "n_features_in_"
    _learned_from: ClassVar[tuple[str, ...]] = "max_shift", "mirror"

    max_shift: float = 0.12
    _: KW_ONLY
    mirror: bool = False
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[float, bool]:
        return check_number("max_shift", self.max_shift, 0, 0.5), check_flag("mirror", self.mirror)

    def _learn(self, images: Images, y: object) -> None:
        shape = _template_shape(images[0].shape)
        chosen = map(images.stack_of, evenly_spaced(len(images), MOST_IMAGES))
        thumbnails = np.concatenate([_thumbnails(each, shape) for each in chosen])
        self.template_ = Template.learn(thumbnails, *self._settings()).planes

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            for side in stored_array(self.template_, "template_", (4, None, None), limit=4).shape[
                1:
            ]:
                check_integer("A side of template_", side, 4, 256)

    def shifts(self, X: ImagesLike) -> Array:
        """Find how far `transform` moves each image.

        Parameters
        ----------
        $X

        Returns
        -------
        integer array of shape (n, 2)
            ``(down, right)``, in each image's own pixels.
        """
        return np.concatenate(self._map(self._shifts, self._images(X)))

    def _shifts(self, stack: Stack, n_jobs: int | None) -> Array:
        check_is_fitted(self)
        planes = self.template_
        template = _template(planes.astype(np.float32).tobytes(), planes.shape, self._settings()[0])
        return template.shifts(_thumbnails(stack, template.shape), stack.shape)

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> Array:
        moves = zip(stack.pixels, self._shifts(stack, n_jobs), strict=True)
        return np.array([shifted(image, *shift) for image, shift in moves])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags


@lru_cache(maxsize=8)
def _template(planes: bytes, shape: tuple[int, ...], max_shift: float) -> Template:
    return Template(np.frombuffer(planes, np.float32).reshape(shape), max_shift)


def _template_shape(crop_shape: tuple[int, ...]) -> Shape:
    stretch = math.sqrt(min(max(crop_shape[0] / crop_shape[1], 1 / 16), 16))
    side = math.sqrt(_TEMPLATE_AREA)
    return round(side * stretch), round(side / stretch)


def _thumbnails(stack: Stack, shape: tuple[int, ...]) -> Array:
    return resize(scaled_to_one(stack.pixels), shape)
