"""From scores on rows that were held out, to probabilities."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from .._core.types import Array

_N_FOLDS = 3
#: With nothing to hold out. It is typical of ridge scores, which run from about 0 to 1.
_USUAL_SHARPNESS = 8.0


def held_out_folds(labels: Array, groups: Array, random: np.random.Generator) -> Iterator[Array]:
    """For each fold, which rows it holds out: whole groups, and never all of a class."""
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    classes = labels[firsts]
    order = np.lexsort((random.random(len(classes)), classes))
    folds = np.empty(len(classes), int)
    folds[order] = np.arange(len(classes)) % _N_FOLDS
    folds[np.bincount(classes)[classes] == 1] = -1
    for fold in range(_N_FOLDS):
        if (held := folds[places] == fold).any() and not held.all():
            yield held


def sharpness_for(scores: list[Array], labels: list[Array], n_groups: int) -> float:
    """The factor for which a softmax of the scores predicts the labels best."""
    if not scores:
        return _USUAL_SHARPNESS
    values, truth = np.vstack(scores).astype(np.float64), np.concatenate(labels)
    # As in Platt's scaling, so few samples without a mistake do not prove that there will be none.
    doubt = 1 / (n_groups + 2)

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(values * np.exp(log_sharpness), axis=1)
        return -float((1 - doubt) * logs[np.arange(len(truth)), truth].mean() + doubt * logs.mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 5), method="bounded").x))
