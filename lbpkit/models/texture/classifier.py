"""The texture classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from ..._core.batches import Images
from ..._core.labels import check_labels
from ..._core.memory import allocate
from ..._core.parallel import checkpoint
from ..._core.parameters import check_flag, check_integer, check_seed
from ..._core.stacks import Stack
from ..._core.state import State, stored_classes, stored_part
from ..._core.transformers import ImageTransformer
from ..._core.types import Array, ImagesLike, Self, Shape
from ...learning.discriminant import KernelDiscriminant
from .base import TextureModel, gray_or_rgb, has_color, survey
from .copies import N_COPIES, altered
from .features import COLOR_BLOCKS, GRAY_BLOCKS, texture_rows

#: A large training set varies enough by itself. It gets this many copies, or one for two images.
_ENOUGH_COPIES = 12_000
_LEAST_SIDE = 9
_N_GRAY = sum(GRAY_BLOCKS)


@dataclass(eq=False, repr=False)
class TextureClassifier(
    ClassifierMixin,  # type: ignore[misc]
    TextureModel,
    ImageTransformer,
    auto_wrap_output_keys=None,
):
    """Name the texture or material that an image shows, from a few examples of each.

    Images are gray or RGB, of any sizes and dtypes, and may be masked. Rotation does not matter.
    Color counts if the training images have it, and a gray image is then judged by its gray alone.
    The features are `FourierHistograms` of `GradedLBP` on three levels of a `Pyramid`, and
    `IntensityHistograms` of tones, colors and `Coherence`. A `KernelDiscriminant` learns from them.

    Parameters
    ----------
    augment : bool, default=True
        Also learn from up to 14 copies of each image: cropped, zoomed from a half to twice, tilted,
        blurred, noisy, compressed or lit from one side. Turn it off if classes differ in just such
        a way, as coarse and fine sand do.
    random_state : int, default=0
        The seed for the copies and the discriminant.
    $channel_axis $image_shape $n_jobs $verbose

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, sorted.
    $texture_state
    least_side_ : int
        Narrower images are refused. It is 9 pixels, unless training had such images too.
    discriminants_ : list of KernelDiscriminant
        One for gray images and, with color, one for the others.

    Examples
    --------
    >>> import numpy as np
    >>> from lbpkit import TextureClassifier
    >>> noise = np.random.default_rng(0).random((4, 40, 40))
    >>> stripes = noise / 2 + np.arange(40) % 8 / 16
    >>> model = TextureClassifier().fit([*noise[:3], *stripes[:3]], ["noise"] * 3 + ["stripes"] * 3)
    >>> model.predict([stripes[3].T]).tolist()
    ['stripes']
    """

    max_batch_size = 16

    _: KW_ONLY
    augment: bool = True
    random_state: int = 0
    channel_axis: int | None = None
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[bool, int]:
        return check_flag("augment", self.augment), check_seed(self.random_state)

    def fit(self, X: ImagesLike, y: Any = None) -> Self:
        """Learn the classes of some images.

        Parameters
        ----------
        $X $y

        Returns
        -------
        $self
        """
        return super().fit(X, y)

    def _learn(self, images: Images, y: object) -> None:
        labels, (augment, seed) = check_labels(y, len(images)), self._settings()
        scale, color = survey(images)
        starts = np.r_[0, np.cumsum(1 + augment * _copies_for(labels))]
        blocks = GRAY_BLOCKS + COLOR_BLOCKS * color
        rows = allocate((int(starts[-1]), sum(blocks)), np.float32, "The features")

        sides = {_LEAST_SIDE}

        def describe(stack: Stack, n_jobs: int | None) -> None:
            stack = gray_or_rgb(stack, scale)
            sides.add(min(stack.shape))
            rows[starts[stack.start :][: len(stack.pixels)]] = _checked(texture_rows(stack, color))
            for image in map(stack.image, range(len(stack.pixels))):
                first, stop = starts[image.start : image.start + 2]
                random = np.random.default_rng([seed, image.start])
                for row in range(first + 1, stop):
                    checkpoint()
                    # With fewer copies than kinds, the images take turns.
                    copy = altered(image, (row - image.start - 1) % N_COPIES, random)
                    rows[row] = texture_rows(copy, color)[0]
                    if not rows[row, : GRAY_BLOCKS[0]].any():  # a mask left nothing of it
                        rows[row] = rows[first]

        self._map(describe, images)
        groups = np.repeat(np.arange(len(images)), np.diff(starts))
        n_components = int(np.clip(2 * len(np.unique(labels)), 160, 512))
        self.discriminants_ = [
            KernelDiscriminant(n_components, blocks=each, random_state=seed).fit(
                rows[:, : sum(each)], labels[groups], groups
            )
            for each in [GRAY_BLOCKS, blocks][: 1 + color]
        ]
        self.classes_, self.scale_, self.color_ = self.discriminants_[0].classes_, scale, color
        self.least_side_ = min(sides)

    def _answers(self, X: ImagesLike, method: str) -> Array:
        self._check_fitted()
        gray, full = self.discriminants_[0], self.discriminants_[-1]

        def answer(stack: Stack, n_jobs: int | None) -> Array:
            if min(stack.shape) < self.least_side_:
                raise ValueError(
                    f"It shows no texture: it is under {self.least_side_} pixels across."
                )
            # Points must all lie in one space, whether an image has color or not.
            colored = has_color(stack) | (method == "transform") if self.color_ else False
            rows = _checked(texture_rows(gray_or_rgb(stack, self.scale_), bool(np.any(colored))))
            if rows.shape[1] == _N_GRAY:
                return np.asarray(getattr(gray, method)(rows))
            answers = np.asarray(getattr(full, method)(rows))
            if not np.all(colored):
                answers[~colored] = getattr(gray, method)(rows[~colored, :_N_GRAY])
            return answers

        return np.concatenate(self._map(answer, self._images(X)))

    def predict(self, X: ImagesLike) -> Array:
        """Find the likeliest class of each image.

        Parameters
        ----------
        $X

        Returns
        -------
        array of shape (n,)
            The labels.
        """
        return self._answers(X, "predict")

    def predict_proba(self, X: ImagesLike) -> Array:
        """Estimate how likely each class is, as calibrated on training images that were held out.

        Parameters
        ----------
        $X

        Returns
        -------
        $shares
        """
        return self._answers(X, "predict_proba")

    def transform(self, X: ImagesLike) -> Any:
        """Give the features that the classes are told apart by, for search and clustering.

        Parameters
        ----------
        $X

        Returns
        -------
        float32 array of shape (n, n_features)
            Rows of unit length, whose dot product is likeness. They have up to 161 values, or more
            with over 80 classes.
        """
        points = self._answers(X, "transform")
        plain = self._container() == "default"
        return points if plain else self._frame(points, self.get_feature_names_out(), X)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name each column of `transform`.

        Parameters
        ----------
        $input_features

        Returns
        -------
        array of str
            Names such as ``texture0``.
        """
        self._check_fitted()
        count = len(self.discriminants_[-1].landmarks_)
        return np.array([f"texture{at}" for at in range(count)], object)

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if state:
            self.classes_ = stored_classes(self.classes_)
            check_integer("least_side_", self.least_side_)
            widths = [_N_GRAY, _N_GRAY + sum(COLOR_BLOCKS)][: 1 + self.color_]
            for part, width in zip(self.discriminants_, widths, strict=True):
                part = stored_part(part, "discriminants_", KernelDiscriminant)
                if len(part.center_) != width or not np.array_equal(part.classes_, self.classes_):
                    raise ValueError("Its discriminants do not fit its features and classes.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no images
        return tags


def _copies_for(labels: Array) -> Array:
    """How many copies each image gets. Each class has an equal share of them."""
    _, places, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    each = np.minimum(max(_ENOUGH_COPIES, len(labels) / 2) / (len(sizes) * sizes), N_COPIES)
    order = np.argsort(places, kind="stable")
    copies = np.empty(len(labels), int)
    copies[order] = np.diff(np.cumsum(each[places[order]]).round().astype(int), prepend=0)
    return copies


def _checked(rows: Array) -> Array:
    if not rows[:, : GRAY_BLOCKS[0]].any(axis=1).all():
        raise ValueError("Its mask leaves no texture: an unmasked part must be 9 pixels across.")
    return rows
