"""From scores of normal samples that were held out, to a threshold for alarms."""

import math

import numpy as np

from .._core.types import Array


def samples_needed(rate: float) -> int:
    """A new sample tops n others once in n + 1 times, so fewer cannot show a rate this low."""
    return math.ceil(1 / rate - 1 - 1e-9)


def threshold_for(scores: Array, rate: float) -> float:
    """The score that a share ``rate`` of new samples exceed.

    With fewer than `samples_needed`, it is a guess: an exponential tail, as steep as the upper
    half of the scores, is drawn on from the highest.
    """
    if len(scores) >= samples_needed(rate):
        return float(np.quantile(scores, 1 - rate, method="weibull"))
    upper = np.sort(scores)[(len(scores) - 1) // 2 :]
    scale = float(np.mean(upper[1:] - upper[0]))
    return float(upper[-1]) - scale * math.log((len(scores) + 1) * rate)
