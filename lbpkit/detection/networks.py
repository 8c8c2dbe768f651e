"""Learns a sparse stage: one network that judges windows, and one that corrects them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from .. import _kernels
from .._core.parallel import checkpoint, run
from .._core.types import Array
from ..regions.fixed import grid_layout
from .examples import Examples, Spreads, shaken
from .glances import CELL, N_LABELS, Glance, Network, Stage
from .places import Octaves, moves_between

_BATCH = 2048
#: Moves are learned in these units, which makes them about 1.
_MOVE_UNIT = 0.1
#: A hard negative is moved a little each time, or the judge would learn it by heart.
_SHAKE = 0.02, 0.03, 0.04

Batch = Callable[[np.random.Generator], tuple[Array, Array]]


class Design(NamedTuple):
    fineness: int
    n_radii: int
    n_units: int
    #: How far off the windows are that reach the stage.
    spreads: Spreads
    #: The share of them that it passes.
    recall: float


def histograms(glance: Glance, labels: Array) -> Array:
    """A row of counts for each patch."""
    stack = glance.planes(labels)
    boxes = grid_layout(glance.cells, stack.shape[1:]).boxes
    counts = np.empty((len(stack), len(boxes), N_LABELS), np.float32)
    _kernels.active.count_boxes(stack, boxes, None, counts, 0, len(boxes))
    return counts.reshape(-1, glance.n_bins)


def _trained(model: Any, batch: Batch, n_batches: int, seed: int, unit: float = 1) -> Network:
    """The mean weights of the last third of training, which are steadier than the very last."""
    random = np.random.default_rng(seed)
    model.set_params(batch_size=256, alpha=1e-2, random_state=seed)
    mean = batch(random)[0].mean(axis=0)
    options = {"classes": [False, True]} if isinstance(model, MLPClassifier) else {}
    means: list[Any] = [0] * 4
    for at in range(n_batches):
        checkpoint()
        rows, targets = batch(random)
        rows -= mean
        rows /= CELL
        model.partial_fit(rows, targets, **options)
        share = 1 / max(at - n_batches * 2 // 3, 1)
        parts = zip(means, [*model.coefs_, *model.intercepts_], strict=True)
        means = [old + share * (new - old) for old, new in parts]
    first, second, biases, offsets = means
    return Network.of(first / CELL, biases - mean @ first / CELL, second * unit, offsets * unit)


def learn_stage(
    design: Design,
    examples: Examples,
    negatives: tuple[Octaves, Array],
    random: np.random.Generator,
    n_jobs: int | None,
) -> Stage:
    window, (backgrounds, hard) = examples.window, negatives
    glance, half = Glance(window, design.fineness, design.n_radii), _BATCH // 2

    def rows(octaves: Octaves, places: Array) -> Array:
        return histograms(glance, glance.labels(octaves, places))

    def to_judge(random: np.random.Generator) -> tuple[Array, Array]:
        own = shaken(random.choice(examples.places, half), window, design.spreads, random)
        others = shaken(random.choice(hard, half), window, _SHAKE, random)
        both = np.concatenate([rows(examples.octaves, own), rows(backgrounds, others)])
        return both, np.arange(_BATCH) < half

    def to_guide(random: np.random.Generator) -> tuple[Array, Array]:
        goals = random.choice(examples.places, _BATCH)
        own = shaken(goals, window, np.multiply(design.spreads, 1.5), random)
        moves = moves_between(own, goals, window).view(np.float64) / _MOVE_UNIT
        return rows(examples.octaves, own), moves.astype(np.float32)

    count, seed = max(len(examples.places) // 400, 3), int(random.integers(2**31))
    jobs = [
        lambda: _trained(MLPClassifier((design.n_units,)), to_judge, count, seed),
        lambda: _trained(MLPRegressor(hidden_layer_sizes=(32,)), to_guide, count, seed, _MOVE_UNIT),
    ]
    judge, guide = run(lambda job: job(), jobs, n_jobs)
    own = shaken(random.choice(examples.places, 8000), window, design.spreads, random)
    scores = Stage(glance, judge, 0, guide).scores(examples.octaves, own)
    return Stage(glance, judge, float(np.quantile(scores, 1 - design.recall)), guide)
