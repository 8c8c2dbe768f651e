"""From faces to unit vectors, and how strangers score among those."""

import hashlib
import math
from dataclasses import dataclass
from functools import cache
from importlib.resources import as_file, files
from typing import NamedTuple

import numpy as np

from ..._core.immutable import derived
from ..._core.parameters import check_number
from ..._core.products import ByteRows
from ..._core.saving import load
from ..._core.state import State, stored_array, stored_part
from ..._core.types import Array
from ...filters.warping import pose_of, warp
from ...learning.whitening import Whitening, unit_length
from ...preprocessing.pose import PoseAligner
from .crops import SHAPE
from .features import N_BINS, N_CELLS, cell_weights, describe

#: How many numbers describe a cell once its histograms are compressed.
N_COMPONENTS = 128
N_FEATURES = N_CELLS * N_COMPONENTS
#: The rates for which thresholds are stored, ascending.
RATES = np.append(np.logspace(-14, -0.5, 55), [0.5, 0.7, 0.9, 0.99])

#: A little closer than a detector's box, so that less of it is lost when the box is misplaced.
_FRAME = pose_of(0.02, 0, math.log(0.95))
_CELL_WEIGHTS = cell_weights()
#: On people who were held out, scores spread by this power of what the whitening predicts.
_SPREAD_POWER = 1.3


def check_rate(value: object) -> float:
    rate = check_number("false_accept_rate", value, 0, 1, strict=True)
    if rate == 1:
        raise ValueError("false_accept_rate must be below 1. To name every crop, use predict.")
    return rate


def aligned(face: Array, aligner: PoseAligner) -> Array:
    return warp(face, aligner.locate(face).dot(_FRAME), SHAPE)


def distinctness(spreads: Array, usual: float) -> Array:
    """The factor that gives strangers the same spread of scores for a common face as for a rare."""
    factors: Array = (usual / np.clip(spreads, usual / 1.5, usual * 3)) ** _SPREAD_POWER
    return factors


def _unless_blank(rows: Array, faces: Array) -> Array:
    """A blank picture is like nobody, and like no other blank one."""
    rows[np.ptp(faces, axis=(1, 2)) == 0] = 0
    return rows


class Compression(NamedTuple):
    """Principal components that all cells share, and the average face in them."""

    basis: ByteRows
    center: Array

    def __call__(self, face: Array) -> Array:
        """Each cell gets a fixed length, so that a hand or a shadow cannot outvote the rest."""
        cells = unit_length(self.basis.dot(describe(face)) - self.center)
        cells *= _CELL_WEIGHTS
        return cells.ravel()


@dataclass(frozen=True, eq=False)
class Embedding:
    aligner: PoseAligner
    compression: Compression
    whitening: Whitening
    #: The median spread of photos that were held out.
    usual_spread: float
    #: The score that strangers exceed at each of `RATES`: against a person, and against a photo.
    thresholds: Array

    def __call__(self, faces: Array) -> Array:
        """Unit vectors, or zeros for a blank picture."""
        return _unless_blank(self.whitening.damping_(self._rows(faces))[0], faces)

    def probes(self, faces: Array) -> Array:
        """Rows whose product with a `matcher` is the score."""
        rows, spreads = self.whitening.damping_.halfway(self._rows(faces))
        rows *= distinctness(spreads, self.usual_spread)[:, np.newaxis]
        return _unless_blank(rows, faces)

    def matcher(self, vectors: Array) -> Array:
        return self.whitening.damping_.matcher(vectors)

    def _rows(self, faces: Array) -> Array:
        return np.array([self.compression(aligned(face, self.aligner)) for face in faces])

    def distinctness(self, vectors: Array) -> Array:
        return distinctness(self.whitening.damping_.spreads(vectors), self.usual_spread)

    def threshold(self, rate: float, *, pair: bool = False) -> float:
        """For the dot product of two vectors, times the distinctness of each."""
        place = math.log(max(rate, RATES[0]))
        return float(np.interp(place, np.log(RATES), self.thresholds[int(pair)]))

    @derived
    def fingerprint(self) -> str:
        """It tells whether stored vectors came from this embedding."""
        damping = self.whitening.damping_
        parts = self.aligner.steps_, self.compression.center, damping.mean, damping.gains
        return hashlib.sha256(b"".join(each.astype("<f4").tobytes() for each in parts)).hexdigest()

    def state(self) -> State:
        (basis, steps), center = self.compression
        arrays = {"basis": basis, "steps": steps, "center": center, "thresholds": self.thresholds}
        parts = {"aligner": self.aligner, "whitening": self.whitening}
        return parts | arrays | {"usual_spread": self.usual_spread}

    @classmethod
    def from_state(cls, state: State) -> "Embedding":
        aligner = stored_part(state["aligner"], "aligner", PoseAligner)
        whitening = stored_part(state["whitening"], "whitening", Whitening)
        if not hasattr(aligner, "steps_") or whitening.n_features_in_ != N_FEATURES:
            raise ValueError("Its aligner or its whitening is not fitted to faces.")
        codes = stored_array(state["basis"], "basis", (N_COMPONENTS, N_BINS), "i", 127)
        shapes = (N_COMPONENTS,), (N_CELLS, N_COMPONENTS), (2, len(RATES))
        steps, center, thresholds = (
            stored_array(state[name], name, shape, limit=1e3).astype(np.float32)
            for name, shape in zip(("steps", "center", "thresholds"), shapes, strict=True)
        )
        compression = Compression(ByteRows(codes.astype(np.int8), steps), center)
        usual = check_number("usual_spread", state["usual_spread"], 1e-9, 2)
        return cls(aligner, compression, whitening, usual, thresholds)


@cache
def shipped() -> Embedding:
    """The one that ``tools/fit_face_embedder.py`` made."""
    with as_file(files(__package__) / "embedder.lbpkit") as path:
        embedding: Embedding = load(path).embedding_
    return embedding
