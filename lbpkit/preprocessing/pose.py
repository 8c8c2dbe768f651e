"""Undoes the shift, scale and rotation of crops."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.utils.validation import check_is_fitted

from .. import _kernels
from .._core.batches import Images
from .._core.estimator import Learner
from .._core.parallel import progress, run, spans
from .._core.parameters import check_integer, check_number, check_seed
from .._core.products import product
from .._core.stacks import Stack
from .._core.state import State, stored_array
from .._core.threads import one_blas_thread
from .._core.transformers import ImageToImage
from .._core.types import Array, ImagesLike, Shape
from ..filters.scaling import stretched_to_bytes
from ..filters.separable import gaussian
from ..filters.warping import pose_of, warp
from ..operators.neighborhood import neighborhood_of
from ..regions.fixed import grid_layout
from .geometry import resize
from .template import evenly_spaced

_SIDE = 96
_GLANCE = 48, 48
_CELLS = grid_layout((8, 8), _GLANCE).boxes
_N_FEATURES = len(_CELLS) * 59
#: What each step looks at. The last ones close in on the middle, where there is no background.
_VIEWS = [pose_of(0.4 * (1 - zoom), 0, math.log(zoom)) for zoom in (1.2, 1, 1, 1, 0.9, 0.8, 0.8)]
#: A smaller stretch is the object's own shape, or its tilt, and is left alone.
_NATURAL_STRETCH = 0.04


@dataclass(eq=False, repr=False)
class PoseAligner(ImageToImage, Learner):
    """Shift, scale and turn each crop so that its object is framed as those of training are.

    It learns from images that are aligned already, by cutting misplaced crops from them. Each of
    seven steps then predicts a correction from LBP histograms. It copes with shifts of an eighth of
    the crop, turns of 15°, and objects from 0.8 to 1.7 times the usual size, squeezed or not.
    Results keep their shape. Bytes stay bytes, and all else becomes float32. The edge is repeated
    into any gap. `FaceEmbedder.aligner` is one that is fitted to faces.

    Parameters
    ----------
    margin : float, default=0
        How much the training images show around the object's box on each side, as a share of the
        box, from 0 to 1. With less than 0.5, the rest is made up by reflection.
    n_examples : int, default=10000
        How many crops to cut. Training needs about 40 kB for each.
    random_state : int, default=0
        Seeds the crops.
    $image_shape $n_jobs $verbose

    Attributes
    ----------
    steps_ : array of shape (7, 6, 3777)
        For each step, the weights and the offset of each entry of its correction.

    References
    ----------
    X. Xiong and F. De la Torre, "Supervised descent method and its applications to face
    alignment", CVPR 2013.
    """

    _learned: ClassVar[tuple[str, ...]] = "steps_", "n_features_in_"
    _learned_from: ClassVar[tuple[str, ...]] = "margin", "n_examples", "random_state"

    _: KW_ONLY
    margin: float = 0
    n_examples: int = 10_000
    random_state: int = 0
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[float, int, int]:
        count = check_integer("n_examples", self.n_examples, 8, 200_000)
        return check_number("margin", self.margin, 0, 1), count, check_seed(self.random_state)

    def _learn(self, images: Images, y: object) -> None:
        margin, count, seed = self._settings()
        random, chosen = np.random.default_rng(seed), evenly_spaced(len(images), count)
        scenes = [_scene(images.stack_of(at).pixels[0], margin) for at in chosen]
        framings = np.array([_framing(random) for _ in range(count)])
        halving = pose_of(growth=-math.log(2))
        crops = [
            _thumbnail(warp(scenes[at % len(scenes)], halving @ framing, (_SIDE, _SIDE)))
            for at, framing in enumerate(framings)
        ]
        truth, poses = np.linalg.inv(framings), np.tile(np.eye(3), (count, 1, 1))
        steps: list[Array] = []
        rows = np.empty((count, _N_FEATURES + 1), np.float32)

        def look(some: slice) -> None:
            for at in range(some.start, some.stop):
                rows[at] = _features(crops[at], poses[at] @ _VIEWS[len(steps)])

        with one_blas_thread(), progress(self.verbose, len(_VIEWS), "Learning", "step") as advance:
            for _ in _VIEWS:
                run(look, spans(count, 256), self.n_jobs)
                errors = (np.linalg.solve(poses, truth) - np.eye(3))[:, :2].reshape(count, 6)
                # Those left out show the next step what errors there are on new crops.
                some = random.permutation(count)[: count * 4 // 5]
                steps.append(_regression(rows[some, :-1], errors[some], robust=len(steps) > 3))
                poses += poses[:, :, :2] @ (rows @ steps[-1].T).reshape(count, 2, 3)
                advance(1)
        self.steps_ = np.array(steps, np.float32)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            shape = len(_VIEWS), 6, _N_FEATURES + 1
            self.steps_ = stored_array(self.steps_, "steps_", shape, limit=100).astype(np.float32)

    def poses(self, X: ImagesLike) -> Array:
        """Find where the object lies in each image.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n, 3, 3)
            Matrices from ``(row, column, 1)`` in the aligned image to the same in the given one,
            in units that make each run from -1 to 1.
        """
        check_is_fitted(self)
        found = self._map(lambda stack, n_jobs: [*map(self.locate, stack.pixels)], self._images(X))
        return np.concatenate(found)

    def locate(self, pixels: Array) -> Array:
        """Find one of the `poses`, without the checks of a batch.

        Parameters
        ----------
        pixels : 2-D array
            Finite numbers. It is quickest for 96×96 bytes.

        Returns
        -------
        array of shape (3, 3)
            The pose.
        """
        thumbnail, pose = _thumbnail(pixels), np.eye(3)
        for view, step in zip(_VIEWS, self.steps_, strict=True):
            correction = product(step, _features(thumbnail, pose.dot(view)))
            pose += pose[:, :2].dot(correction.reshape(2, 3))
        return _without_distortion(pose)

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> list[Array]:
        check_is_fitted(self)
        stack.refuse_beyond(1e38)
        return [warp(image, self.locate(image), image.shape) for image in stack.pixels]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags


def _bytes(pixels: Array, side: int) -> Array:
    levels = stretched_to_bytes(pixels)
    return levels if levels.shape == (side, side) else resize(levels[np.newaxis], (side, side))[0]


def _thumbnail(pixels: Array) -> Array:
    """Smooth enough to be sampled at half its size."""
    smoothed: Array = gaussian(1.2).apply(_bytes(pixels, _SIDE))[0].astype(np.uint8)
    return smoothed


def _scene(pixels: Array, margin: float) -> Array:
    """Twice the size of a thumbnail, with the object's box in the middle."""
    border = round(_SIDE * margin)
    scene = np.pad(_bytes(pixels, _SIDE + 2 * border), max(_SIDE // 2 - border, 0), "reflect")
    start = len(scene) // 2 - _SIDE
    return np.ascontiguousarray(scene[start : start + 2 * _SIDE, start : start + 2 * _SIDE])


def _framing(random: np.random.Generator) -> Array:
    """A crop as a detector or a person might place it. Tight crops of faces lie low."""
    tightness = random.choice([0.55, -0.3, 0], p=[0.35, 0.3, 0.35]) * random.random()
    spreads = 0.14 * (1 - tightness), 0.12 * (1 - tightness), 0.06, 0.08, 0.12, 0.02
    return pose_of(*random.normal([0.45 * tightness, 0, -tightness, 0.05, 0, 0], spreads))


def _features(thumbnail: Array, pose: Array) -> Array:
    """With a 1 at the end, for the offset."""
    labels, row = np.empty((1, *_GLANCE), np.uint8), np.empty(_N_FEATURES + 1, np.float32)
    ring = neighborhood_of(8, 2, "square", "reflect")
    ring.put_signs(warp(thumbnail, pose, _GLANCE), "u2", labels[0], 1)
    cells, row[-1] = row[:-1].reshape(1, len(_CELLS), -1), 1
    _kernels.active.count_boxes(labels, _CELLS, "hellinger", cells, 0, len(_CELLS))
    return row


def _regression(rows: Array, errors: Array, robust: bool) -> Array:
    """The later steps are for precision, so crops that are lost by then count for little."""
    squares = np.square(errors).sum(axis=1)
    weights = 1 / (1 + robust * squares / (5 * np.median(squares) + 1e-12))
    # Half of a row's squared length is its mean. At least as much as the rest is added as a ridge.
    penalty = max(weights.sum() * len(_CELLS) / 2 / _N_FEATURES, 10)
    model = Ridge(penalty, copy_X=False, solver="cholesky").fit(rows, errors, weights)
    return np.column_stack([model.coef_, model.intercept_]).astype(np.float32)


def _without_distortion(pose: Array) -> Array:
    """No shear, and only the stretch of a squeezed picture. It is bounded, whatever was shown."""
    (a, b, down), (c, d, right), _ = pose.tolist()
    tall, wide = (math.log(min(max(math.hypot(*row), 0.3), 3)) for row in ((a, b), (c, d)))
    stretch = (tall - wide) / 2
    stretch -= min(max(stretch, -_NATURAL_STRETCH), _NATURAL_STRETCH)
    turn = (math.atan2(-b, a) + math.atan2(c, d)) / 2
    down, right = (min(max(each, -1), 1) for each in (down, right))
    return pose_of(down, right, (tall + wide) / 2, stretch, turn)
