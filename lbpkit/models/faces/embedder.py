"""Face crops as unit vectors, and whether two show one person."""

import copy
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._core.batches import repeatable
from ..._core.docstrings import documented
from ..._core.labels import check_labels
from ..._core.sinks import Collector
from ..._core.stacks import Stack
from ..._core.state import State
from ..._core.threads import one_blas_thread
from ..._core.transformers import ImageTransformer
from ..._core.types import Array, ImagesLike, Self, Shape
from ...preprocessing.pose import PoseAligner
from .crops import to_faces
from .embedding import N_FEATURES, Embedding, check_rate, shipped
from .training import FEWEST_PEOPLE, choose, learn


@dataclass(eq=False, repr=False)
class FaceEmbedder(ImageTransformer):
    """Turn gray face crops into unit vectors whose dot product is likeness. It comes fitted.

    A crop of any size is aligned by a `PoseAligner`, described by LBP histograms on a `SoftGrid`,
    and passed through a `Whitening`. Strangers score about 0, and two photos of one person mostly
    from 0.05 to 0.5.

    Parameters
    ----------
    $image_shape $n_jobs $verbose

    Attributes
    ----------
    embedding_ : Embedding
        What `fit` learned. Without it, the one that ships with lbpkit is used.
    """

    max_batch_size = 16

    _: KW_ONLY
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def embedding(self) -> Embedding:
        """The model in use: `embedding_`, or else the one that ships with lbpkit."""
        return vars(self).get("embedding_") or shipped()

    @property
    def aligner(self) -> PoseAligner:
        """A copy of the fitted `PoseAligner`, to put before descriptors of your own."""
        return copy.deepcopy(self.embedding.aligner)

    def fit(self, X: ImagesLike, y: Any = None, aligner: PoseAligner | None = None) -> Self:
        """Learn the embedding anew from your own faces, if you say whose they are.

        That pays with hundreds of people who have several photos each. A pipeline passes ``y``
        too: to keep the shipped model there, wrap this in scikit-learn's ``FrozenEstimator``.

        Parameters
        ----------
        $X
        y : array of shape (n,), optional
            The people. Without them, or with fewer than ten, nothing is learned.
        aligner : PoseAligner, optional
            A fitted one; by default the one in use.

        Returns
        -------
        $self
        """
        images = self._images(X, fitting=True)
        images.stack_of(0)
        if aligner is not None:
            if not isinstance(aligner, PoseAligner):
                raise TypeError(f"aligner must be a fitted PoseAligner, got {aligner!r}.")
            check_is_fitted(aligner)
        if y is not None:
            people = np.unique(check_labels(y, len(images)), return_inverse=True)[1]
            if people.max() + 1 < FEWEST_PEOPLE:
                warnings.warn(
                    f"FaceEmbedder learns from at least {FEWEST_PEOPLE} people, and y has "
                    f"{people.max() + 1}. It stays as it was.",
                    stacklevel=2,
                )
            else:
                chosen = choose(people)
                faces = np.concatenate([to_faces(images.stack_of(at).pixels) for at in chosen])
                people = np.unique(people[chosen], return_inverse=True)[1]
                own = copy.copy(aligner or self.embedding.aligner)
                with one_blas_thread():
                    self.embedding_ = learn(faces, people, own, self.n_jobs, self.verbose)
        self._note_rows(images)
        return self

    def transform(self, X: ImagesLike) -> Any:
        """Embed crops.

        Parameters
        ----------
        $X

        Returns
        -------
        float32 array of shape (n, 9216)
            Unit rows, or a data frame of them if `set_output` asks for one. A blank crop has zeros.
        """
        images, embedding = self._images(X), self.embedding
        output = Collector(len(images))

        def fill(stack: Stack, n_jobs: int | None) -> None:
            output.put(stack.start, embedding(to_faces(stack.pixels)))

        self._map(fill, images)
        if self._container() == "default":
            return output.array
        return self._frame(output.array, self.get_feature_names_out(), X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name each column of `transform`.

        Parameters
        ----------
        $input_features

        Returns
        -------
        array of str
            From ``face0`` to ``face9215``.
        """
        return np.array([f"face{at}" for at in range(N_FEATURES)], object)

    def get_state(self) -> State:
        state = super().get_state()
        return state | {"embedding_": self.embedding_.state()} if "embedding_" in state else state

    def set_state(self, state: State) -> None:
        super().set_state(state)
        if "embedding_" in state:
            self.embedding_ = Embedding.from_state(state["embedding_"])

    def __sklearn_clone__(self) -> Self:
        """A clone that lost the fit would fall back on the shipped model, without a word."""
        twin: Self = super().__sklearn_clone__()
        if "embedding_" in vars(self):
            twin.embedding_ = self.embedding_
        return twin


def check_embedder(embedder: Any) -> FaceEmbedder:
    if embedder is not None and not isinstance(embedder, FaceEmbedder):
        raise TypeError(f"embedder must be a FaceEmbedder or None, got {embedder!r}.")
    return embedder or FaceEmbedder()


@documented
def same_person(
    crops: ImagesLike,
    others: ImagesLike,
    *,
    false_accept_rate: float = 0.01,
    embedder: FaceEmbedder | None = None,
) -> Array:
    """Tell for each pair of gray face crops whether they show one person.

    Parameters
    ----------
    crops, others : list of images
        Equally many, or just one in either, which is then paired with each of the rest.
    false_accept_rate : float, default=0.01
        The share of pairs of different people that may pass, if their photos were taken apart.
        Strangers before one camera pass far more often.
    embedder : FaceEmbedder, optional
        By default the one that ships with lbpkit.

    Returns
    -------
    bool array of shape (n,)
        The answers.
    """
    embedder = check_embedder(embedder)
    threshold = embedder.embedding.threshold(check_rate(false_accept_rate), pair=True)
    return pair_scores(crops, others, embedder) > threshold


def pair_scores(crops: ImagesLike, others: ImagesLike, embedder: FaceEmbedder) -> Array:
    """On the scale of `Embedding.threshold`."""
    embedding, plain = embedder.embedding, copy.copy(embedder).set_output(transform="default")
    first, second = (plain.transform(repeatable(each, plain.accepts)) for each in (crops, others))
    if len(first) != len(second) and min(len(first), len(second)) > 1:
        raise ValueError(f"crops has {len(first)} images and others {len(second)}; they are pairs.")
    factors = embedding.distinctness(first) * embedding.distinctness(second)
    scores: Array = np.clip(np.einsum("ij,ij->i", first, second) * factors, -1, 1)
    return scores
