"""Reproduces Tables 1 to 3 of Lenc & Král (2014), with LFW standing in for their news archive."""

import argparse
import resource
import sys
import time

import numpy as np
from sklearn.pipeline import make_pipeline

import lbpkit as lk
from lbpkit._core.types import Array

from . import datasets, peers

OPERATORS = {
    "original": lk.LBP(neighborhood="square"),
    "LBP(8, 1)": lk.LBP(8, 1),
    "LBP(8, 2)": lk.LBP(8, 2),
}
#: (training images, clusters): the paper's figure for each operator.
TABLE_1 = {(9, 50): (98.0, 97.5, 99.5), (9, None): (97.8, 97.8, 99.8), (1, 50): (66.8, 66.4, 68.8)}
TABLE_2 = {100: (56.4, 6905), None: (55.3, 17476)}
TABLE_3 = {50: (45.6, 45.1, 56.4), 75: (47.8, 46.9, 58.6), 100: (47.5, 46.1, 59.1)}


def describe(images: Array, operator: lk.LBP, clusters: int | None, jobs: int) -> list:
    return lk.Histograms(operator, lk.GaborKeypoints(clusters), n_jobs=jobs).describe(images)


def accuracy(model: object, samples: list | Array, labels: Array, splits: list) -> float:
    scores = [
        model.fit([samples[i] for i in train], labels[train]).score(
            [samples[i] for i in test], labels[test]
        )
        for train, test in splits
    ]
    return 100 * float(np.mean(scores))


def ahonen(jobs: int) -> object:
    grid = lk.Histograms(lk.LBP(8, 2, mapping="u2"), lk.Grid(8, 8), n_jobs=jobs)
    return make_pipeline(grid, lk.NearestNeighborClassifier(n_jobs=jobs))


def table_1(jobs: int) -> None:
    images, people = datasets.att_faces()
    print("Table 1, AT&T: ours (the paper's)")
    for count, published in ((9, 97.0), (1, 60.8)):
        ours = accuracy(ahonen(jobs), images, people, list(datasets.att_splits(count)))
        print(f"  {count} training, Ahonen's grid: {ours:.1f} ({published})")
    for (count, clusters), row in TABLE_1.items():
        splits, model = (
            list(datasets.att_splits(count)),
            lk.KeypointClassifier(pool="class", n_jobs=jobs),
        )
        cells = [
            f"{name} {accuracy(model, features, people, splits):.1f} ({published})"
            for (name, operator), published in zip(OPERATORS.items(), row, strict=True)
            for features in [describe(images, operator, clusters, jobs)]
        ]
        print(f"  {count} training, {clusters or 'no'} clusters: {', '.join(cells)}", flush=True)


def tables_2_and_3(jobs: int) -> None:
    images, people, splits = datasets.lfw_identity()
    lbph = [peers.lbph_predictions(images[a], people[a], images[b]) == people[b] for a, b in splits]
    print("LFW identity: pooled by class / by image (the paper's, pooled, on its own archive)")
    print(f"  Ahonen's grid {accuracy(ahonen(jobs), images, people, splits):.1f} (38.1)")
    print(f"  OpenCV's LBPH {100 * np.mean(lbph):.1f}")

    def scores(operator: lk.LBP, clusters: int, weighting: str | None = None) -> str:
        features = describe(images, operator, clusters, jobs)
        models = [
            lk.KeypointClassifier(pool=pool, weighting=weighting, n_jobs=jobs)
            for pool in ("class", "image")
        ]
        return " / ".join(f"{accuracy(model, features, people, splits):.1f}" for model in models)

    print("Table 3")
    for clusters, row in TABLE_3.items():
        cells = [
            f"{name} {scores(operator, clusters)} ({published})"
            for (name, operator), published in zip(OPERATORS.items(), row, strict=True)
        ]
        print(f"  {clusters} clusters: {', '.join(cells)}", flush=True)
    print(f"  100 clusters, weighted: LBP(8, 2) {scores(OPERATORS['LBP(8, 2)'], 100, 'spread')}")

    print("Table 2: the original operator, pooled, on the first split")
    for clusters, (published, theirs) in TABLE_2.items():
        start = time.perf_counter()
        features = describe(images, OPERATORS["original"], clusters, jobs)
        ours = accuracy(
            lk.KeypointClassifier(pool="class", n_jobs=jobs), features, people, splits[:1]
        )
        seconds = time.perf_counter() - start
        print(
            f"  {clusters or 'no'} clusters: {ours:.1f} ({published}) {seconds:.0f} s ({theirs} s)",
            flush=True,
        )


def displaced(jobs: int) -> None:
    images, people, splits = datasets.lfw_identity(displaced=True)
    print("LFW identity, with every box displaced")
    print(f"  Ahonen's grid {accuracy(ahonen(jobs), images, people, splits):.1f}")
    for clusters in TABLE_3:
        features = describe(images, OPERATORS["LBP(8, 2)"], clusters, jobs)
        ours = accuracy(lk.KeypointClassifier(n_jobs=jobs), features, people, splits)
        print(f"  LBP(8, 2), {clusters} clusters: {ours:.1f}", flush=True)


def archive(jobs: int) -> None:
    """Time and memory at the size of the paper's archive, from shifted and flipped AT&T faces."""
    faces, _ = datasets.att_faces()
    variants = [
        np.roll(faces[..., ::flip], shift, axis=1) for flip in (1, -1) for shift in range(8)
    ]
    images, people = np.concatenate(variants)[:6380], np.arange(6380) // 10
    del variants
    probes = np.arange(6380) % 10 == 0
    model = lk.KeypointClassifier(pool="class", n_jobs=jobs).set_params(
        descriptor__regions__n_points=100
    )
    start = time.perf_counter()
    model.fit([images[index] for index in np.flatnonzero(~probes)], people[~probes])
    fitted = time.perf_counter()
    model.predict(images[probes])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(
        f"638 people, 9 gallery images and 1 probe each, 100 points: fit {fitted - start:.1f} s, "
        f"predict {time.perf_counter() - fitted:.1f} s, peak memory {peak / 2**20:.0f} MiB"
    )


def main() -> None:
    # The archive comes first, before another part has raised the process's peak memory.
    parts = {"archive": archive, "att": table_1, "lfw": tables_2_and_3, "displaced": displaced}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.lenc", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    for name, part in parts.items():
        if name in options.parts:
            part(options.jobs)


if __name__ == "__main__":
    main()
