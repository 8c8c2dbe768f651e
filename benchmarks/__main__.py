"""Times lbpkit beside its peers, in one run, on one thread, at each instruction level."""

import argparse
import json
import platform
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from lbpkit import _kernels
from lbpkit.cli.workloads import best_time

from .speed import cases, limits

#: A ratio that falls by more than this is a regression. Ratios carry between machines and loads
#: far better than times do.
TOLERANCE = 0.15


def measure(case: cases.Case, levels: list[str], budget: float) -> Iterator[dict]:
    peer_seconds = None
    for level in levels:
        _kernels.active = _kernels.load(level)
        if case.own or peer_seconds is None:
            peer_seconds = best_time(case.run_peer, budget) / case.peer_share
        seconds = best_time(case.work.run, budget)
        yield {
            "case": case.name,
            "level": level,
            "throughput": case.work.amount / seconds,
            "unit": case.work.unit,
            "peer": case.peer,
            "ratio": peer_seconds / seconds,
        }


def regressions(rows: list[dict], earlier: list[dict]) -> list[str]:
    before = {(row["case"], row["level"]): row["ratio"] for row in earlier}
    return [
        f"{row['case']} ({row['level']}): {was:.1f}× fell to {row['ratio']:.1f}×"
        for row in rows
        if row["ratio"] < (1 - TOLERANCE) * (was := before.get((row["case"], row["level"]), 0))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=cases.GROUPS, default=list(cases.GROUPS))
    available = _kernels.available_levels()
    parser.add_argument("--levels", nargs="+", choices=available, default=list(available))
    parser.add_argument("--seconds", type=float, default=0.5, help="least time for each timing")
    parser.add_argument("--json", type=Path, default=Path("build/speed.json"))
    parser.add_argument("--compare", type=Path, help="an earlier JSON; exit 1 on a regression")
    parser.add_argument("--plot", type=Path, help="draw the ratios and the shares of the limits")
    options = parser.parse_args()
    earlier = json.loads(options.compare.read_bytes())["rows"] if options.compare else []

    cv2.setNumThreads(1)
    warnings.filterwarnings("ignore", "Applying `local_binary_pattern` to floating-point")
    images = "LFW and AT&T" if cases.has_data() else "patches of photographs (no LBPKIT_DATA)"
    print(f"Faces: {images}")
    rows = []
    with threadpool_limits(1):
        for group in options.groups:
            for case in cases.GROUPS[group]():
                for row in measure(case, options.levels, options.seconds):
                    rows.append(row)
                    print(
                        f"{row['case']:48}{row['level']:9}{row['throughput']:10,.1f} "
                        f"{row['unit']:11}{row['ratio']:7.2f}× {row['peer']}",
                        flush=True,
                    )
        machine = limits.measure_machine()
    level = limits.comparable_level(options.levels)
    shares = limits.shares([row for row in rows if row["level"] == level], machine)
    print(f"Copying {machine['bytes'] / 1e9:.1f} GB/s; sgemm {machine['flops'] / 1e9:.1f} GFLOP/s")
    for name, (share, limit) in shares.items():
        print(f"{name:48}{share:4.0%} of the {limit}")

    names = "numpy", "scikit-image", "scikit-learn"
    versions = {name: version(name) for name in names} | {"opencv": cv2.__version__}
    report = {"platform": platform.platform(), "versions": versions, "faces": images}
    report |= {"machine": machine, "shares": shares, "rows": rows}
    options.json.parent.mkdir(parents=True, exist_ok=True)
    options.json.write_text(json.dumps(report, indent=1))
    if options.plot:
        limits.draw(rows, shares, level, options.plot)
    if slower := regressions(rows, earlier):
        raise SystemExit("Regressions:\n" + "\n".join(slower))


if __name__ == "__main__":
    main()
