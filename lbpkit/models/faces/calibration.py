"""What the scores of a user's own strangers do to the threshold."""

from dataclasses import dataclass, replace

import numpy as np

from ..._core.products import ByteRows
from ..._core.types import Array
from ...learning.thresholds import samples_needed, threshold_for

#: Fewer strangers say nothing about how scores spread.
FEWEST_STRANGERS = 3
#: Different people hardly ever reach it, even before one camera.
_LIKENESS_OF_COPIES = 0.45
_MOST_COMPARED = 1024


@dataclass(frozen=True, eq=False)
class Calibration:
    #: Each stranger's best score, less what the gallery then added for a shared camera.
    scores: Array
    #: How many people were enrolled.
    n_people: int
    #: Whether the gallery has changed since.
    is_outdated: bool = False

    def outdated(self) -> "Calibration":
        return replace(self, is_outdated=True)

    def excess(self, rate: float, expected: float) -> float:
        """How far its threshold lies above the one that was expected of its gallery."""
        excess = threshold_for(self.scores, rate) - expected
        # Lowering is safe only on evidence enough, and about these very people.
        is_certain = not self.is_outdated and len(self.scores) >= samples_needed(rate)
        return excess if is_certain else max(excess, 0)


def one_a_person(scores: Array, vectors: ByteRows) -> Array:
    """The highest score of each group of near copies: frames of one visit are one stranger."""
    firsts, highest = np.empty((_MOST_COMPARED, vectors.codes.shape[1]), np.int8), list[float]()
    steps = np.empty(_MOST_COMPARED, np.float32)
    for at, score in enumerate(scores.tolist()):
        known = min(len(highest), _MOST_COMPARED)
        own = vectors.codes[at : at + 1] * vectors.steps[at]
        likeness = ByteRows(firsts[:known], steps[:known]).dot(own)[0] if known else np.zeros(1)
        if likeness[group := int(likeness.argmax())] > _LIKENESS_OF_COPIES:
            highest[group] = max(highest[group], score)
        else:
            if known < _MOST_COMPARED:
                firsts[known], steps[known] = vectors.codes[at], vectors.steps[at]
            highest.append(score)
    return np.array(highest)


def outliers(scores: Array) -> Array:
    """Those that lie far above the rest."""
    median = np.median(scores)
    spread = max(1.48 * float(np.median(np.abs(scores - median))), 0.02)
    far: Array = scores > median + 7 * spread
    return far
