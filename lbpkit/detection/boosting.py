"""Learns the dense stages by real AdaBoost, with fresh hard negatives for each."""

import math

import numpy as np

from .. import _kernels
from .._core.parallel import checkpoint, chunks, run
from .._core.types import Array, Shape
from .atlas import STEP, ZOOM, lay_out, reach_of
from .cascade import MOST_PENALTY, RINGS, STAGE_SIZE, Cascade, code_planes, scan
from .examples import Backgrounds, Examples, shaken
from .places import Octaves

_MOST_STAGES = 10
#: The share of its objects that each stage passes.
_RECALL = 0.995
#: Stages are added until fewer windows than this pass, for each pixel of background.
_FEW_ENOUGH = 1e-5
#: What a unit of penalty is worth, in half the logarithm of the odds.
_UNIT = 0.03
_SHRINKAGE = 0.6
_MOST_EXAMPLES = 50_000
_FEATURES_A_ROUND = 300


def _usable_features(window: Shape, margin: float, angle: float) -> Array:
    """Those that read nothing beyond the crops, once the object is turned."""
    reach = reach_of(window)
    features = np.argwhere(np.ones((len(RINGS), 2 * reach + 1, 2 * reach + 1))) - (0, reach, reach)
    radii = np.array([ring.reach for ring in RINGS])[features[:, 0]]
    upright = (features[:, 2] + 1j * features[:, 1]) * np.exp(-1j * angle)
    height, width = np.multiply(window, (0.5 + min(margin, 0.125)) / ZOOM)
    inside = (abs(upright.imag) + radii <= height) & (abs(upright.real) + radii <= width)
    usable: Array = features[inside & (abs(features[:, 1:]).max(axis=1) + radii <= reach)]
    return usable


def _codes(octaves: Octaves, places: Array, features: Array, window: Shape) -> Array:
    """``(features, places)``."""
    reach, (planes, rows, columns) = reach_of(window), features.T
    side, codes = 2 * reach + 1, np.empty((len(features), len(places)), np.uint8)
    for some in chunks(len(places), 1000):
        patches = code_planes(octaves.cut(places[some], ZOOM, (side, side)))
        codes[:, some] = patches.reshape(len(RINGS), side, -1, side)[
            planes, rows + reach, :, columns + reach
        ]
    return codes


def _best_table(
    sides: list[Array], penalties: list[Array], tried: Array, n_jobs: int | None
) -> tuple[int, Array]:
    """The feature that best parts objects from background, and its penalties."""
    shares = np.empty((2, len(tried), 16), np.float32)

    def weigh(side: int) -> None:
        exponents = (_UNIT, -_UNIT)[side] * penalties[side]
        weights = np.exp(exponents - exponents.max(), dtype=np.float32)
        _kernels.active.weigh_codes(sides[side], tried, weights / weights.sum(), shares[side])

    run(weigh, range(2), n_jobs)
    best = int(np.sqrt(shares.prod(axis=0)).sum(axis=1).argmin())
    objects, others = shares[:, best] + 2e-3
    table = np.rint(_SHRINKAGE * np.log(others / objects) / 2 / _UNIT)
    return int(tried[best]), (table + MOST_PENALTY // 2).clip(0, MOST_PENALTY).astype(np.uint8)


def learn_cascade(
    examples: Examples,
    backgrounds: Backgrounds,
    angle: float,
    slack: float,
    random: np.random.Generator,
    n_jobs: int | None,
) -> Cascade:
    """For objects that are turned by ``angle``, give or take ``slack``."""
    window = examples.window
    features = _usable_features(window, examples.margin, angle)
    # The nearest window is off by up to half a step, and a neighbor often does better.
    spreads = ZOOM / 2 / max(window), math.log(STEP) / 2, slack
    places = shaken(examples.places[:_MOST_EXAMPLES], window, spreads, random)
    places["along"] *= np.exp(-1j * angle)
    objects, count = _codes(examples.octaves, places, features, window), len(places)
    own_penalties = np.zeros(count, np.float32)
    chosen, tables, limits = list[int](), list[Array](), list[int]()

    def so_far() -> Cascade:
        stacked = np.array(tables, np.uint8).reshape(-1, 16)
        return Cascade(angle, features[chosen], stacked, np.array(limits, np.int16))

    def search(octaves: Octaves, image: int, scale: float) -> Array:
        atlas = lay_out(octaves.shapes[image], window, scale)
        return scan([cascade], atlas, octaves, image, only_best=False) if atlas else places[:0]

    for _ in range(_MOST_STAGES):
        cascade = so_far()
        found, rate = backgrounds.mine(search, count, random)
        if limits and (rate < _FEW_ENOUGH or len(found) < 100):
            break
        if not len(found):
            raise ValueError(f"The backgrounds are too small for a window of {window}.")
        found["along"] *= np.exp(-1j * angle)
        sides = [objects, _codes(backgrounds.octaves, found, features, window)]
        penalties = [own_penalties, -found["score"].astype(np.float32)]
        for _ in range(STAGE_SIZE):
            checkpoint()
            tried = random.permutation(len(features))[:_FEATURES_A_ROUND]
            best, table = _best_table(sides, penalties, tried, n_jobs)
            chosen.append(best)
            tables.append(table)
            for codes, sums in zip(sides, penalties, strict=True):
                sums += table[codes[best]]
        limits.append(int(np.quantile(own_penalties, _RECALL)))
        passed = own_penalties <= limits[-1]
        objects, own_penalties = objects.compress(passed, axis=1), own_penalties[passed]
    return so_far()
