"""Measures the texture models beside their peers, on one thread."""

import argparse
import csv
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

import lbpkit as lk

from .classifying import changes, speed, textures
from .surfaces import defects, mosaics

PARTS = {each.__name__: each for each in (textures, changes, speed, mosaics, defects)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--networks", action="store_true", help="add ResNet, DINOv2 and PatchCore")
    parser.add_argument("--csv", type=Path, default=Path("results/texture.csv"))
    options = parser.parse_args()
    networks = import_module(".networks", __package__) if options.networks else None

    print(f"Instruction level: {lk.simd_level()}")
    options.csv.parent.mkdir(parents=True, exist_ok=True)
    with options.csv.open("w", newline="", encoding="utf-8") as file, threadpool_limits(1):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["method", "measure", "value"])
        for part in options.parts:
            for method, measure, value in PARTS[part](networks):
                print(f"{measure:52}{method:34}{value:8.2f}", flush=True)
                table.writerow([method, measure, f"{value:.2f}"])


if __name__ == "__main__":
    main()
