"""The trainable object detector."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import NotFittedError

from .._core.batches import Images
from .._core.estimator import Learner
from .._core.parallel import progress
from .._core.parameters import check_integer, check_integers, check_number, check_seed
from .._core.pixels import check_unmasked_image
from .._core.state import State
from .._core.threads import one_blas_thread
from .._core.transformers import ImageEstimator
from .._core.types import Array, ImagesLike, Self, Shape
from ..filters.scaling import spread_over_bytes
from .boxes import upright
from .examples import Examples
from .faces import shipped
from .finder import Finder
from .search import Search
from .training import learn, n_steps


@dataclass(eq=False, repr=False)
class CascadeDetector(ImageEstimator, Learner):
    """Find objects of one kind in gray images, at any size. `face_detector` gives a fitted one.

    Boosted cascades of LBP codes judge every window. Two small networks on LBP histograms then look
    closer at the few that pass, and correct their place, size and angle. It suits rigid objects
    that are seen from one side.

    Parameters
    ----------
    window : (int, int), default=(24, 24)
        The ``(height, width)`` at which an object is looked at, each from 16 to 64. It gives the
        boxes their proportions.
    max_angle : float, default=15
        Objects may be tilted by so many degrees either way, up to 180. Each 30 more cost a cascade.
    margin : float, default=0
        How much the training crops show around the object's box on each side, as a share of the
        box, from 0 to 1. With 0.125 or more, the outline counts fully.
    n_examples : int, default=50000
        How many varied copies of the crops to learn from. Time and memory grow with it.
    random_state : int, default=0
        Seeds the training.
    threshold : float, default=0
        The score that an object must exceed. Changing this, or the next two, needs no fit.
    min_size : int, optional
        The shorter side of the smallest object, in pixels. By default it is about a fortieth of the
        image's, and at least the window's. Below half the window, nothing is found.
    sideways : bool, default=False
        Whether to try the three other quarter turns too, for objects that are larger than any
        certain upright one. By default they begin at twice the window's size.
    $n_jobs $verbose

    Attributes
    ----------
    finder_ : Finder
        The cascades and the networks.
    """

    _learned: ClassVar[tuple[str, ...]] = ("finder_",)
    _learned_from: ClassVar[tuple[str, ...]] = (
        *("window", "max_angle", "margin", "n_examples", "random_state"),
    )

    window: Shape = (24, 24)
    _: KW_ONLY
    max_angle: float = 15
    margin: float = 0
    n_examples: int = 50_000
    random_state: int = 0
    threshold: float = 0
    min_size: int | None = None
    sideways: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> Shape:
        self._search()
        check_number("max_angle", self.max_angle, 0, 180)
        check_number("margin", self.margin, 0, 1)
        check_integer("n_examples", self.n_examples, 100, 10**6)
        check_seed(self.random_state)
        height, width = check_integers("window", self.window, 2, 16, 64)
        return height, width

    def _search(self) -> Search:
        return Search.of(self.threshold, self.min_size, self.sideways)

    def fit(self, crops: ImagesLike, backgrounds: ImagesLike) -> Self:
        """Learn the objects, and what else there is to see.

        Parameters
        ----------
        crops : list of images
            Upright objects that are all framed alike, of any size. A few hundred do. They are not
            mirrored, so add mirror images if those count too.
        backgrounds : list of images
            Scenes like those to be searched, with none of the objects. Every eighth is held out, to
            put the score of 0 where ten megapixels give one false box, or higher.

        Returns
        -------
        $self
        """
        self.check_parameters()
        window, random = self._settings(), np.random.default_rng(check_seed(self.random_state))
        objects, scenes = self._bytes("crops", crops), self._bytes("backgrounds", backgrounds)
        examples = Examples.of(objects, window, self.margin, self.n_examples, random)
        bar = progress(self.verbose, n_steps(self.max_angle), "Learning", "stage")
        with one_blas_thread(), bar as advance:
            self.finder_ = learn(examples, scenes, self.max_angle, random, self.n_jobs, advance)
        return self

    def detect(self, image: Any, *, return_angles: bool = False) -> tuple[Array, ...]:
        """Find the objects in one image, the largest first.

        Parameters
        ----------
        $image
        return_angles : bool, default=False
            Whether to give the angles too.

        Returns
        -------
        boxes : int64 array of shape (n, 4)
            Rows ``(top, left, height, width)``, within the image. A box has its object's own size,
            whatever its tilt.
        scores : float64 array of shape (n,)
            Logarithms of odds. Below 6, a box is doubtful.
        angles : float64 array of shape (n,)
            How far each is turned anticlockwise, in degrees.
        """
        found = self._search()(self._fitted(), check_unmasked_image(image, "Detection"))
        return found if return_angles else found[:2]

    def crop(self, image: Any) -> tuple[list[Array], Array, Array]:
        """Cut out the objects in one image, the largest first.

        Parameters
        ----------
        $image

        Returns
        -------
        crops : list of 2-D arrays
            A copy of each, turned upright if it is tilted by 7° or more.
        boxes, scores : arrays
            As from `detect`.
        """
        pixels = check_unmasked_image(image, "Detection")
        boxes, scores, angles = self._search()(self._fitted(), pixels)
        return [upright(pixels, *each) for each in zip(boxes, angles, strict=True)], boxes, scores

    def get_state(self) -> State:
        return {"finder_": self.finder_.state()} if "finder_" in vars(self) else {}

    def set_state(self, state: State) -> None:
        if state:
            self.finder_ = Finder.from_state(state["finder_"], self._settings())

    def _fitted(self) -> Finder:
        if "finder_" not in vars(self):
            raise NotFittedError(
                "This CascadeDetector is not fitted yet. Call fit first, or use face_detector()."
            )
        return self.finder_

    def _bytes(self, name: str, images: ImagesLike) -> list[Array]:
        try:
            batch = Images.of(images, self.accepts)
            stacks = batch.stacks(slice(0, len(batch)))
            return [spread_over_bytes(each).copy() for stack in stacks for each in stack.pixels]
        except ValueError as error:
            raise ValueError(f"In {name}: {error}".replace(": X ", ": The batch ", 1)) from None


def face_detector() -> CascadeDetector:
    """Give the fitted detector behind `detect_faces`, for its scores, angles and settings.

    Returns
    -------
    CascadeDetector
        A copy, whose ``threshold``, ``min_size`` and ``sideways`` are yours to change.
    """
    parameters, finder = shipped()
    detector = CascadeDetector(**parameters)
    detector.finder_ = finder
    return detector
