"""What the scores of a user's own strangers do to the threshold."""

from dataclasses import dataclass, replace

import numpy as np

from ..._core.types import Array
from ...learning.thresholds import samples_needed, threshold_for

#: Fewer strangers say nothing about how scores spread.
FEWEST_STRANGERS = 3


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


def outliers(scores: Array) -> Array:
    """Those that lie far above the rest."""
    median = np.median(scores)
    spread = max(1.48 * float(np.median(np.abs(scores - median))), 0.02)
    far: Array = scores > median + 7 * spread
    return far
