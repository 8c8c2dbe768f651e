"""Face accuracy, strangers and gender, beside OpenCV's LBPH: ``python -m benchmarks.faces``."""

import argparse
import copy
import time
import warnings
from collections.abc import Callable, Iterable

import numpy as np

import lbpkit as lk
from examples import gender as gender_example
from lbpkit._core.types import Array

from . import datasets, peers

#: How many galleries of each size are drawn.
DRAWS = {1: 60, 3: 30, 10: 15, 150: 3}


def report(name: str, *shares: float) -> None:
    print(f"  {name:38}" + "".join(f"{100 * share:10.1f}" for share in shares), flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"{title:40}" + "".join(f"{column:>10}" for column in columns))


def compare(name: str, trials: Iterable[tuple[Array, Array, Array, Array]]) -> None:
    """Each trial is a gallery, its people, probes and theirs."""
    accuracies = [
        (
            lk.FaceRecognizer().fit(gallery, people).score(probes, truth),
            np.mean(peers.lbph_predictions(gallery, people, probes) == truth),
        )
        for gallery, people, probes, truth in trials
    ]
    report(name, *np.mean(accuracies, axis=0))


def trials(faces: Array, people: Array, splits: Iterable[datasets.Split]) -> Iterable[tuple]:
    return ((faces[a], people[a], faces[b], people[b]) for a, b in splits)


def unenrolled_faces() -> tuple[Array, Array]:
    """One photo each of people who are neither enrolled nor trained on, and their genders."""
    table = datasets.lfw_table("gender")
    used = [datasets.lfw_table(name)["person"] for name in ("identity", "background")]
    others = ~np.isin(table["person"], np.concatenate(used))
    crops = datasets.lfw_crops({name: column[others] for name, column in table.items()})
    return np.asarray(lk.Resize((128, 128)).transform(crops)), table["gender"][others]


def identity() -> None:
    heading("Named rightly, %", "lbpkit", "LBPH")
    compare("LFW", trials(*datasets.lfw_identity()))
    compare("LFW, displaced", trials(*datasets.lfw_identity(displaced=True)))
    for count in (9, 1):
        splits = datasets.att_splits(count)
        compare(f"AT&T, {count} a person", trials(*datasets.att_faces(), splits))
    faces, people, frontal, trained_on = datasets.yale_b()
    compare("Yale B, one frontal photo", trials(faces, people, [(frontal, ~frontal & ~trained_on)]))


def named(model: lk.FaceRecognizer, faces: Array) -> float:
    return 1 - model.identify(faces).count(None) / len(faces)


def open_set(model: lk.FaceRecognizer, probes: Array, truth: Array, others: Array) -> list[float]:
    return [named(model, others), np.mean(np.array(model.identify(probes), object) == truth)]


def report_draws(name: str, results: list[list[float]]) -> None:
    passed, right = np.transpose(results)
    report(name, right.mean(), passed.mean(), passed.max())


def strangers() -> None:
    heading("Open set, %", "named", "strangers", "at worst")
    faces, people, splits = datasets.lfw_identity()
    random = np.random.default_rng(2024)
    for size, draws, single in [*((*each, False) for each in DRAWS.items()), (10, 15, True)]:
        results = []
        for draw in range(draws):
            enrolled = np.isin(people, random.choice(np.unique(people), size, replace=False))
            gallery, probes = splits[draw % 3]
            known, gallery = probes[enrolled[probes]], gallery[enrolled[gallery]]
            if single:
                gallery = gallery[np.unique(people[gallery], return_index=True)[1]]
            others = probes[~enrolled[probes]] if size < 150 else ~enrolled
            model = lk.FaceRecognizer().fit(faces[gallery], people[gallery])
            results.append(open_set(model, faces[known], people[known], faces[others]))
        report_draws(f"LFW, {size} people{', one photo each' * single}", results)


def cameras() -> None:
    """All of AT&T's people sat before one camera."""
    heading("Strangers at the same camera, %", "named", "strangers", "at worst")
    lfw, names, _ = datasets.lfw_identity()
    twenty = np.isin(names, list(dict.fromkeys(names))[:20])
    beside = lk.FaceRecognizer().fit(lfw[twenty], names[twenty])
    faces, people = datasets.att_faces()
    person, photo = np.divmod(np.arange(400), 10)
    rows = [(1, 5, beside), (1, 1, beside), (1, 5, None), (1, 1, None)]
    rows += [(2, 2, None), (2, 3, None), (5, 5, None), (5, 1, None)]
    for size, count, start in rows:
        results = []
        for enrolled in (person // size == each for each in range(40 // size)):
            gallery, probes = enrolled & (photo < count), enrolled & (photo >= count)
            model = copy.copy(start or lk.FaceRecognizer())
            model.partial_fit(faces[gallery], people[gallery])
            others = faces[~enrolled & (photo % 3 == 0)]
            results.append(open_set(model, faces[probes], people[probes], others))
        report_draws(f"{size} with {count} photos{', beside 20 of LFW' * bool(start)}", results)


def by_gender() -> None:
    heading("Strangers named, %", "women", "men")
    others, genders = unenrolled_faces()
    faces, people, _ = datasets.lfw_identity()
    table = datasets.lfw_table("gender")
    women, men = (
        np.intersect1d(table["person"][table["gender"] == each], people)
        for each in ("female", "male")
    )
    random = np.random.default_rng(0)
    for n_women, n_men in (5, 5), (1, 9), (10, 0), (0, 10):
        rates = []
        for _ in range(10):
            drawn = [*random.choice(women, n_women, False), *random.choice(men, n_men, False)]
            chosen = np.isin(people, drawn)
            model = lk.FaceRecognizer().fit(faces[chosen], people[chosen])
            rates.append([named(model, others[genders == each]) for each in ("female", "male")])
        report(f"{n_women} women and {n_men} men enrolled", *np.mean(rates, axis=0))


def pairs() -> None:
    heading("same_person says yes, %", "same", "different")
    faces, _, splits = datasets.lfw_identity()
    first, *others = (faces[probes] for _, probes in splits)
    att = datasets.att_faces()[0]
    sets = {
        "LFW": [(first, others[0]), (first, others[1]), tuple(others)],
        "AT&T, all at one camera": [(att[at::10], att[at + 1 :: 10]) for at in range(9)],
    }
    for name, sides in sets.items():
        same = [lk.same_person(*each) for each in sides]
        shifts = range(1, 11)
        different = [lk.same_person(a, np.roll(b, at, 0)) for a, b in sides for at in shifts]
        report(name, np.mean(same), np.mean(different))


def gender() -> None:
    heading("Gender from the top half, %", "lbpkit", "LBPH")
    table = datasets.lfw_table("gender")
    y, train = table["gender"], table["split"] == "train"
    for name, displaced in (("LFW", False), ("LFW, displaced", True)):
        crops = datasets.lfw_crops(table, displaced=displaced)
        halves = lk.Resize((64, 128)).transform(lk.Crop(rows=(0, 0.5)).transform(crops))
        peer = peers.lbph_predictions(halves[train], y[train], halves[~train]) == y[~train]
        report(name, gender_example.accuracy(crops, y, train), peer.mean())


def speed() -> None:
    faces, people, splits = datasets.lfw_identity()
    gallery, probes = splits[0]
    ours = lk.FaceRecognizer().fit(faces[gallery], people[gallery])
    theirs = peers.lbph(faces[gallery], np.unique(people[gallery], return_inverse=True)[1])

    def milliseconds(predict: Callable[[Array], object]) -> float:
        spans = []
        for face in faces[probes[:50]]:
            start = time.perf_counter()
            predict(face)
            spans.append(time.perf_counter() - start)
        return 1e3 * float(np.median(spans))

    rounds = [
        (milliseconds(lambda face: ours.predict([face])), milliseconds(theirs.predict))
        for _ in range(5)
    ]
    fast, slow = np.min(rounds, axis=0)
    print(f"One crop against 300 people: {fast:.2f} ms, LBPH {slow:.1f} ms, {slow / fast:.1f}×")

    crowd = unenrolled_faces()[0]
    ours.partial_fit(crowd[:700], [f"other {at}" for at in range(700)])
    answer = milliseconds(lambda face: ours.predict([face]))
    newcomers = iter(range(700, 750))

    def enroll_and_answer(face: Array) -> None:
        at = next(newcomers)
        ours.partial_fit([crowd[at]], [f"other {at}"]).identify([face])

    both = milliseconds(enroll_and_answer)
    print(f"Among 1,000: an answer {answer:.2f} ms; enrolling and answering {both:.1f} ms")


def run_parts(description: str | None, *measures: Callable[[], None]) -> None:
    """All of them, or the one that ``--only`` names."""
    parts = {part.__name__: part for part in measures}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", choices=parts, help="measure one part")
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()


def main() -> None:
    warnings.filterwarnings("ignore", "These names look like")
    run_parts(__doc__, identity, strangers, cameras, by_gender, pairs, gender, speed)


if __name__ == "__main__":
    main()
