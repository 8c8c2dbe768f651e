"""Descriptors at several scales, and on views derived from the image."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.ndimage import maximum_filter
from sklearn.utils import get_tags

from .. import _kernels
from .._core.memory import allocate, contiguous
from .._core.parallel import checkpoint
from .._core.parameters import ParameterError, check_choice, check_integer
from .._core.stacks import Stack
from .._core.types import Array, Shape
from ..regions.base import Regions, as_regions
from ..regions.layouts import Layout
from .base import Descriptor, Place, check_descriptor
from .histograms import Histograms

_MOST_LEVELS = 16
#: How far the views read, and how far the next level does.
_VIEW_REACH, _HALVING_REACH = 4, 2


@dataclass(eq=False, repr=False)
class Pyramid(Descriptor):
    """Describe views of an image at full size, half size, a quarter and so on.

    With B for a blur by 1, 2, 1 in both directions, the next level is the even rows and columns of
    B². The views are ``"image"``, the level itself; ``"smooth"``, B; ``"gradient"``, the length of
    B's gradient by central differences; and ``"band"``, B − B⁴, a difference of Gaussians. They are
    float32, in the image's own units.

    A region's vector holds the levels in turn; within a level the descriptors; and within those
    the channels, each with its views.

    Parameters
    ----------
    descriptors : Descriptor or list of them, optional
        By default ``Histograms()``. They have the same `Grid`, whose cells shrink with the image,
        and nothing to learn.
    levels : int or sequence of int, default=3
        How many levels, or which ones. Level 0 has the full size.
    views : sequence of str, default=("image",)
        Any of ``"image"``, ``"smooth"``, ``"gradient"`` and ``"band"``.
    $channel_axis $image_shape $n_jobs $verbose

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import Pyramid
    >>> Pyramid(levels=2, views=["smooth", "gradient"]).transform([np.eye(40)]).shape
    (1, 236)
    """

    _color: ClassVar[Literal["keep"]] = "keep"
    _masks: ClassVar[bool] = True
    _defaults: ClassVar[dict[str, Callable[[], Any]]] = {"descriptors": Histograms}

    descriptors: Any = None
    levels: int | Sequence[int] = 3
    views: Sequence[str] = ("image",)
    _: KW_ONLY
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _descriptors(self) -> list[Descriptor]:
        given = self._part("descriptors")
        listed = given if isinstance(given, list | tuple) and given else [given]
        return [*map(check_descriptor, listed)]

    def _settings(self) -> tuple[list[int], list[str]]:
        levels: Any = self.levels
        if not isinstance(levels, list | tuple | range):
            levels = range(check_integer("levels", levels, 1, _MOST_LEVELS))
        levels = [check_integer("levels", level, 0, _MOST_LEVELS) for level in levels]
        views = [self.views] if isinstance(self.views, str) else list(self.views)
        views = [check_choice("views", view, _kernels.VIEWS) for view in views]
        if not (levels and views) or levels != sorted(set(levels)) or len(set(views)) < len(views):
            raise ParameterError("levels must rise, views must differ, and neither may be empty.")
        return levels, views

    def check_parameters(self) -> None:
        super().check_parameters()
        for descriptor in self._descriptors():
            descriptor.check_parameters()
            if get_tags(descriptor).requires_fit:
                raise ValueError(
                    "The descriptors of a Pyramid cannot learn, since each view has a range of its "
                    "own. Give the edges as bins=[...]."
                )

    def get_regions(self) -> Regions:
        regions = as_regions(self._descriptors()[0].get_regions())
        if regions.n_regions is None:
            raise ValueError(f"The descriptors of a Pyramid need a Grid; got {regions!r}.")
        return regions

    def describe_stack(
        self, stack: Stack, layout: Layout, place: Place, n_jobs: int | None
    ) -> Array:
        count, parts = len(stack.pixels), []
        descriptors = [(each, each.get_regions()) for each in self._descriptors()]
        for views in self.derive(stack):
            for descriptor, regions in descriptors:
                own = regions.fixed_layout(views.shape)
                if (
                    own is None
                    or own.arrangement != layout.arrangement
                    or descriptor.spatial_ndim > 2
                ):
                    raise ValueError("The descriptors of a Pyramid need one Grid, and take images.")
                vectors = descriptor.describe_stack(views, own, None, n_jobs)
                by_region = vectors.reshape(count, -1, *vectors.shape[1:]).swapaxes(1, 2)
                parts.append(by_region.reshape(count, vectors.shape[1], -1))
        return np.concatenate(parts, axis=2, dtype=np.float32)

    def derive(self, stack: Stack) -> Iterator[Stack]:
        """Give the views themselves, level by level.

        Parameters
        ----------
        $stack

        Yields
        ------
        Stack
            Gray images: the views of each channel of each image.
        """
        levels, names = self._settings()
        stack.refuse_beyond(1e18)
        images = contiguous(_planes(stack.pixels), np.float32)
        mask = None if stack.mask is None else _planes(stack.mask)
        for level in range(levels[-1] + 1):
            checkpoint()
            count, height, width = images.shape
            wanted = names if level in levels else []
            views = allocate((count, len(wanted), height, width), np.float32, "The views")
            halves = allocate((count, -(-height // 2), -(-width // 2)), np.float32, "The views")
            _kernels.active.derive_views(
                images, wanted, views, halves if level < levels[-1] else None
            )
            if wanted:
                hidden = None if mask is None else _spread(mask, _VIEW_REACH).repeat(len(names), 0)
                pixels = views.reshape(-1, height, width)
                yield Stack(pixels if hidden is None else pixels * ~hidden, hidden, bound=2e18)
            images = halves
            mask = None if mask is None else _spread(mask, _HALVING_REACH)[:, ::2, ::2]

    def value_names(self, n_channels: int | None) -> list[str]:
        levels, views = self._settings()
        return [
            f"level{level}_{channel}{view}_{name}"
            for level in levels
            for names in [each.value_names(None) for each in self._descriptors()]
            for channel in [f"channel{at}_" for at in range(n_channels or 0)] or [""]
            for view in views
            for name in names
        ]


def _planes(images: Array) -> Array:
    return images if images.ndim == 3 else np.moveaxis(images, 3, 1).reshape(-1, *images.shape[1:3])


def _spread(mask: Array, reach: int) -> Array:
    spread: Array = maximum_filter(mask, (1, 2 * reach + 1, 2 * reach + 1), mode="constant")
    return spread
