"""Learns a whole detector, stage by stage. Each meets the background that the earlier ones pass."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._core.parallel import run
from .._core.types import Array
from .boosting import learn_cascade
from .examples import Backgrounds, Examples, degraded, softened
from .finder import Finder
from .networks import Design, learn_stage
from .places import Octaves

#: One cascade finds objects that are turned by up to so many degrees from its own angle.
_SLACK = 15
_DESIGNS = Design(6, 2, 32, (0.06, 0.13, 0.36), 0.995), Design(8, 3, 64, (0.035, 0.07, 0.14), 0.998)
#: One in so many backgrounds is held out, to set the threshold.
HELD_OUT = 8
#: That threshold allows so many false boxes for each pixel.
_FALSE_BOXES = 1e-7
_FEWEST_NEGATIVES = 500


def angles_for(max_angle: float) -> Array:
    """Those of the cascades, in radians. One is upright."""
    each_way = math.ceil(max(max_angle - _SLACK, 0) / (2 * _SLACK))
    steps = np.arange(-each_way + (max_angle > 180 - _SLACK), each_way + 1)
    angles: Array = np.radians(2 * _SLACK * steps)
    return angles


def n_steps(max_angle: float) -> int:
    return len(angles_for(max_angle)) + len(_DESIGNS)


def learn(
    examples: Examples,
    images: Sequence[Array],
    max_angle: float,
    random: np.random.Generator,
    n_jobs: int | None,
    advance: Callable[[int], object],
) -> Finder:
    held_out = images[HELD_OUT - 1 :: HELD_OUT]
    kept = [image for at, image in enumerate(images, 1) if at % HELD_OUT]
    # Were only the objects degraded, grain or blur would pass for a sign of them.
    kept[2::3] = [degraded(image, random) for image in kept[2::3]]
    kept[1::4] = [softened(image, random) for image in kept[1::4]]
    backgrounds = Backgrounds(kept, n_jobs)
    slack, cascades = math.radians(min(max_angle, _SLACK)), []
    for angle in angles_for(max_angle).tolist():
        cascades.append(learn_cascade(examples, backgrounds, angle, slack, random, n_jobs))
        advance(1)
    finder, hard = Finder(examples.window, tuple(cascades)), examples.places[:0]
    for design in _DESIGNS:
        hard = _hard_negatives(finder, backgrounds, hard, len(examples.places), random)
        stage = learn_stage(design, examples, (backgrounds.octaves, hard), random, n_jobs)
        finder = replace(finder, stages=(*finder.stages, stage))
        advance(1)
    return replace(finder, level=_level(finder, held_out, n_jobs))


def _hard_negatives(
    finder: Finder,
    backgrounds: Backgrounds,
    earlier: Array,
    count: int,
    random: np.random.Generator,
) -> Array:
    """Where the finder is so good that it passes too few, it is made more lenient."""
    if finder.stages:
        *others, last = finder.stages
        scores = last.scores(backgrounds.octaves, earlier[:20_000])
        limit = min(last.limit, float(np.quantile(scores, 0.9)))
        finder = replace(finder, stages=(*others, replace(last, limit=limit)))
    while True:
        hard = backgrounds.mine(finder.candidates, count, random)[0]
        if len(hard) >= _FEWEST_NEGATIVES or not any(len(each.limits) for each in finder.cascades):
            return hard if len(hard) else earlier
        shorter = (replace(each, limits=each.limits[:-1]) for each in finder.cascades)
        finder = replace(finder, cascades=tuple(shorter))


def _level(finder: Finder, images: Sequence[Array], n_jobs: int | None) -> float:
    """The score that these backgrounds seldom reach, and at least even odds."""
    if not images:
        return 0.0
    octaves = Octaves(images)
    found = run(lambda at: finder(octaves, at, 1)["score"], range(len(images)), n_jobs)
    allowed = int(_FALSE_BOXES * sum(image.size for image in images))
    return float(np.sort(np.concatenate([*found, np.zeros(allowed + 1)]))[-allowed - 1])
