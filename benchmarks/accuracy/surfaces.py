"""TextureSegmenter on mosaics, and DefectDetector on real parts."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from skimage import feature, future
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import lbpkit as lk
from lbpkit._core.types import Array
from lbpkit.cli.workloads import best_time

from .. import datasets


def _trainable_segmentation(image: Array, scribbles: Array) -> Array:
    """With the features and the forest of scikit-image's own example."""
    features = feature.multiscale_basic_features(image, edges=False, sigma_min=1, sigma_max=16)
    forest = RandomForestClassifier(50, max_depth=10, random_state=0)
    return future.predict_segmenter(features, future.fit_segmenter(scribbles, features, forest))


def _segmented(image: Array, scribbles: Array) -> Array:
    return lk.TextureSegmenter().fit([image], [scribbles]).predict([image])[0]


def mosaics(networks: Any) -> Iterator[tuple[str, str, float]]:
    images, scribbles, truth = datasets.mosaics()
    methods = {"TextureSegmenter": _segmented, "scikit-image": _trainable_segmentation}
    for method, segment in methods.items():
        right, seconds = [], []
        for image in images:
            start = time.perf_counter()
            right.append(100 * (segment(image, scribbles) == truth).mean())
            seconds.append(time.perf_counter() - start)
        yield method, "mosaics, % of pixels right", np.mean(right)
        yield method, "mosaics kept out of tuning, % of pixels right", np.mean(right[::2])
        yield method, "fitting and labeling a mosaic, ms", 1000 * np.median(seconds)


def defects(networks: Any) -> Iterator[tuple[str, str, float]]:
    warnings.filterwarnings("ignore", ".*good images can show")
    methods = {"DefectDetector": lk.DefectDetector}
    methods |= {"PatchCore": networks.PatchCore} if networks else {}
    for name in datasets.DEFECTS:
        good, probes, flawed = datasets.defects(name)
        for method, make in methods.items():
            model = make().fit(good)
            scores, timed = model.score_samples(probes), probes[::10]
            yield method, f"{name}, AUC", 100 * roc_auc_score(flawed, -scores)
            yield (
                method,
                f"{name} kept out of tuning, AUC",
                100 * roc_auc_score(flawed[1::2], -scores[1::2]),
            )
            seconds = best_time(
                lambda score=model.score_samples, timed=timed: [score([at]) for at in timed], 2
            )
            yield method, f"{name}, ms an image", 1000 * seconds / len(timed)
            for rate in (0.01, 0.05) if method == "DefectDetector" else ():
                alarms = 100 * (scores < model.set_params(false_alarm_rate=rate).offset_)
                yield method, f"{name} at {rate:.0%}, % of good refused", alarms[~flawed].mean()
                yield method, f"{name} at {rate:.0%}, % of flawed refused", alarms[flawed].mean()
        yield from _shuffled_alarms(name, good + [probes[at] for at in np.flatnonzero(~flawed)])


def _shuffled_alarms(name: str, good: list[Array]) -> Iterator[tuple[str, str, float]]:
    """With the good parts dealt at random, so that those of training are like the others."""
    alarms: dict[float, list[float]] = {0.01: [], 0.05: []}
    for seed in range(10):
        dealt = [good[at] for at in np.random.default_rng(seed).permutation(len(good))]
        model = lk.DefectDetector().fit(dealt[:100])
        scores = model.score_samples(dealt[100:])
        for rate, shares in alarms.items():
            shares.append(100 * np.mean(scores < model.set_params(false_alarm_rate=rate).offset_))
    for rate, shares in alarms.items():
        yield (
            "DefectDetector",
            f"{name} shuffled, at {rate:.0%}, % of good refused",
            np.mean(shares),
        )
