"""From scores of normal samples that were held out, to a threshold for alarms."""

import math
from typing import Any

import numpy as np

from .._core.parameters import check_integer, check_number


def samples_needed(rate: float) -> int:
    """A new sample tops n others once in n + 1 times, so fewer cannot show a rate this low."""
    return math.ceil(1 / max(rate, 1e-300) - 1 - 1e-9)


def threshold_for(scores: Any, rate: float, *, least_above: int = 1) -> float:
    """Find the score that a given share of new samples will exceed.

    Where the scores are too few to show so low a rate, it is a guess: an exponential tail is drawn
    on from the lowest rate that they do show.

    Parameters
    ----------
    scores : array of shape (n,)
        Those of at least two normal samples, such as good parts or strangers, that the model has
        not learned from.
    rate : float
        The share, between 0 and 1.
    least_above : int, default=1
        How many scores must lie above a threshold to show its rate. With many scores, a higher
        number keeps a few odd ones from deciding.

    Returns
    -------
    float
        The threshold.

    Examples
    --------
    >>> from lbpkit import threshold_for
    >>> threshold_for(range(1, 100), 0.25)
    75.0
    """
    rate, above = check_number("rate", rate, 0, 1, strict=True), least_above
    ordered = np.sort(np.asarray(scores, np.float64), axis=None)
    if len(ordered) < 2 or not np.isfinite(ordered).all():
        raise ValueError("scores must be at least two numbers, and none NaN or infinite.")
    above = min(check_integer("least_above", above), len(ordered) // 2)
    if len(ordered) >= samples_needed(rate / above):
        return float(np.quantile(ordered, 1 - rate, method="weibull"))
    # The tail is as steep as the upper half of the scores or, among many, as the top of it.
    upper = ordered[max((len(ordered) - 1) // 2, len(ordered) - max(10 * above, 100)) :]
    scale = float(np.mean(upper[1:] - upper[0]))
    return float(ordered[-above]) - scale * math.log((len(ordered) + 1) * rate / above)
