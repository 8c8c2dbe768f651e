"""Classify textures: patches of three photographs, or a folder with a subfolder for each class."""

import argparse
import time

import numpy as np
from skimage import data
from sklearn.model_selection import train_test_split

from lbpkit import TextureClassifier, scan_folder, simd_level


def photograph_patches():
    """Training patches from the left half of each photograph, and test patches from the right."""
    photos = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}
    halves = [
        [
            photo[top : top + 64, left : left + 64]
            for photo in photos.values()
            for top in range(0, 512, 64)
            for left in range(start, start + 256, 64)
        ]
        for start in (0, 256)
    ]
    labels = np.repeat(list(photos), len(halves[0]) // len(photos))
    return *halves, labels, labels


def folder_images(folder):
    paths, labels = scan_folder(folder)
    classes, counts = np.unique(labels, return_counts=True)
    if len(classes) < 2 or counts.min() < 2:
        raise ValueError(f"{folder} needs at least two classes, each of at least two images.")
    held_out = max(len(paths) // 3, len(classes))
    return train_test_split(paths, labels, test_size=held_out, stratify=labels, random_state=0)


def main(folder):
    train, test, known, truth = folder_images(folder) if folder else photograph_patches()
    model = TextureClassifier(n_jobs=-1).fit(train, known).set_params(n_jobs=1)
    start = time.perf_counter()
    accuracy = model.score(test, truth)
    seconds = time.perf_counter() - start
    print(f"{len(set(known))} classes, {len(train)} training and {len(test)} test images")
    print(f"accuracy:          {accuracy:.1%}")
    print(f"throughput:        {len(test) / seconds:,.0f} images/s on one thread")
    print(f"instruction level: {simd_level()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    try:
        main(parser.parse_args().folder)
    except (OSError, ValueError) as error:
        raise SystemExit(error) from None
