"""TextureClassifier on five sets, and on KTH-TIPS with probes that are changed."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.feature import local_binary_pattern
from sklearn.svm import SVC

import lbpkit as lk
from lbpkit._core.types import Array
from lbpkit.cli.workloads import best_time

from .. import datasets


def _as_bytes(pixels: Array) -> Array:
    return np.rint(pixels).clip(0, 255).astype(np.uint8)


def _compressed(image: Array) -> Array:
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=25)
    return np.asarray(Image.open(file))


def _zoomed(image: Array) -> Array:
    return _as_bytes(ndimage.zoom(image * 1.0, 1.3)[: len(image), : image.shape[1]])


CHANGES: dict[str, Callable[[Array], Array]] = {
    "unchanged": np.asarray,
    "blur, σ = 1": lambda image: ndimage.gaussian_filter(image, 1),
    "noise, σ = 10": lambda image: _as_bytes(np.random.default_rng(image.sum()).normal(image, 10)),
    "JPEG, quality 25": _compressed,
    "zoom by 1.3": _zoomed,
    "side light, ±50%": lambda image: _as_bytes(image * np.linspace(0.5, 1.5, image.shape[1])),
}


def _completed(images: list[Array]) -> Array:
    operators = [lk.CompletedLBP(8, radius) for radius in (1, 2, 4, 8)]
    gray = lk.ConvertColor(order="rgb").transform(images)
    return lk.Histograms(operators, norm="hellinger").transform(gray)


def _methods(networks: Any) -> dict[str, tuple[Callable, Callable]]:
    """For each, what it makes of images before it learns, and its classifier."""
    methods = {
        "TextureClassifier": (list, lk.TextureClassifier),
        "CompletedLBP and an SVM": (_completed, partial(SVC, C=100)),
    }
    for name in networks.NAMES if networks else ():
        methods[name] = partial(networks.pooled, name), networks.ridge
    return methods


def _some(samples: Any, indices: Array) -> list:
    return [samples[at] for at in indices]


def textures(networks: Any) -> Iterator[tuple[str, str, float]]:
    for name in datasets.TEXTURES:
        images, labels, splits = datasets.textures(name)
        for method, (prepare, make) in _methods(networks).items():
            samples, right, sureness = prepare(images), [], []
            for train, test in splits:
                model = make().fit(_some(samples, train), labels[train])
                right += list(model.predict(_some(samples, test)) == labels[test])
                if method == "TextureClassifier":
                    sureness += list(model.predict_proba(_some(samples, test)).max(axis=1))
            yield method, f"{name}, % right", 100 * np.mean(right)
            if sureness:
                sure = np.greater(sureness, 0.9)
                yield method, f"{name}, mean probability, %", 100 * np.mean(sureness)
                yield method, f"{name}, % with a probability over 0.9", 100 * sure.mean()
                yield method, f"{name}, % right of those", 100 * np.mean(right, where=sure)


def changes(networks: Any) -> Iterator[tuple[str, str, float]]:
    """Without the networks, which would take half an hour."""
    paths, labels, splits = datasets.kth_tips()
    images = [lk.read_image(path) for path in paths]
    for method, (prepare, make) in _methods(None).items():
        samples, splits = prepare(images), splits[:3]
        models = [make().fit(_some(samples, train), labels[train]) for train, _ in splits]
        for name, change in CHANGES.items():
            probes = prepare([*map(change, images)])
            pairs = zip(models, splits, strict=True)
            scores = [model.score(_some(probes, test), labels[test]) for model, (_, test) in pairs]
            yield method, f"KTH-TIPS, {name}, % right", 100 * np.mean(scores)


def speed(networks: Any) -> Iterator[tuple[str, str, float]]:
    """One call for each 200×200 image, with 400 training images."""
    paths, labels, ((train, test), *_) = datasets.kth_tips()
    probes = [each for each in map(lk.read_image, paths[test]) if each.shape == (200, 200)][::20]
    model = lk.TextureClassifier().fit(paths[train], labels[train])
    calls = {
        "TextureClassifier": lambda image: model.predict([image]),
        "scikit-image's LBP (8, 1) alone": lambda image: local_binary_pattern(image, 8, 1),
    }
    for name in networks.NAMES if networks else ():
        calls[name] = lambda image, name=name: networks.pooled(name, [image])
    for method, call in calls.items():
        seconds = best_time(lambda call=call: [*map(call, probes)], 2)
        yield method, "a 200×200 image, ms", 1000 * seconds / len(probes)
