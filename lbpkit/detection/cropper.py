"""Face cropping as a step of a pipeline."""

import hashlib
from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._core.batches import Images
from .._core.parameters import check_choice, check_number, check_seed
from .._core.stacks import Stack
from .._core.transformers import ImageToImage
from .._core.types import Array, Shape
from .boxes import upright
from .faces import FaceSearch, face_search


@dataclass(eq=False, repr=False)
class FaceCropper(ImageToImage):
    """Cut the largest face out of each gray image, and turn it upright.

    Parameters
    ----------
    jitter : float, default=0
        Moves each box at random by up to this fraction of its size along each axis, but not out of
        the image. The move depends on the image's own pixels, not on its place in the batch.
    on_missing : {"raise", "whole"}, default="raise"
        Whether an image with no face is an error, or is kept whole.
    random_state : int, default=0
        Seeds the jitter.
    $detection
    $image_shape $n_jobs $verbose
    """

    max_batch_size = 1

    _: KW_ONLY
    jitter: float = 0
    on_missing: str = "raise"
    random_state: int = 0
    min_size: int | None = None
    min_neighbors: int = 5
    detector: str = "lbp"
    image_shape: Shape | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def _settings(self) -> tuple[float, int, FaceSearch]:
        check_choice("on_missing", self.on_missing, ("raise", "whole"))
        search = face_search(self.min_size, self.min_neighbors, self.detector)
        return check_number("jitter", self.jitter, 0, 1), check_seed(self.random_state), search

    def _apply(self, stack: Stack, images: Images, n_jobs: int | None) -> list[Array]:
        return [self._crop(image) for image in stack.pixels]

    def _crop(self, image: Array) -> Array:
        jitter, seed, search = self._settings()
        boxes, angles = search(image)
        if not len(boxes):
            if self.on_missing == "raise":
                raise ValueError("No face was found. With on_missing='whole' the image is kept.")
            return image
        box = boxes[0]
        if jitter:
            digest = hashlib.sha256(upright(image, box, 0).astype("<f8").tobytes()).digest()
            random = np.random.RandomState([seed, *np.frombuffer(digest, "<u4")])
            move = np.trunc(random.uniform(-jitter, jitter, 2) * box[2:])
            box[:2] = np.clip(box[:2] + move, 0, image.shape - box[2:])
        return upright(image, box, angles[0])
