"""How close each kernel comes to what one core of this machine can do."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info

from lbpkit.cli.workloads import best_time

#: For one item of a case's unit: bytes of memory traffic, and operations on 32-bit lanes (a byte
#: operation counts a quarter). Both are the least that the kernel's method needs.
COSTS = {
    # For four bytes: 20 for an interpolated neighbor, 3 for a whole one, and 13 to map the code.
    "LBP(8, 2), uint8, 1 Mpx": (1e6, 2, (4 * 20 + 4 * 3 + 13) / 4),
    # For two words: 11, or 17 with a bound on the error, and 3. Then 4 for each byte of the code.
    "LBP(24, 3), uint8, 1 Mpx": (1e6, 3, (12 * 11 + 8 * 17 + 4 * 3) / 2 + 12),
    # 11 to screen an interpolated neighbor. A whole one takes 3 in float64, which counts double.
    "LBP(8, 2), float64, 1 Mpx": (1e6, 9, 4 * 11 + 2 * 4 * 3 + 3),
    # LBP's signs, 4 for the slopes, the differences again in float32, and 3 to add each up.
    "local contrast, 1 Mpx": (1e6, 5, 28 + 4 + 4 * 7 + 4 + 8 * 3),
    # Six rows of 13 counts move down and one is new. Seven move across, and all are transposed.
    "7×7 ranking, 1 Mpx": (1e6, 50, (6 * 13 * 4 + 13 * 7 * 2 + 7 * 19 + 49 * 4) / 4),
    "fiducial scan, window 15": (1e6, 4, 7),
    # For each of the probe's non-zero bins, a fifth of all: 3.5 to screen it.
    "χ² prediction, a batch": (1e9, 0, 3.5 / 5),
    # Here they are a quarter, and two take 8.
    "matching keypoints, a batch": (1e9, 0, 8 / 2 / 4),
    # A look-up and an addition for each byte that is read before giving up: about 16.
    "Euclidean window vote": (1e9, 0, 16 * 2 / 4),
}


def measure_machine() -> dict[str, float]:
    """Bytes a second read plus written by a large copy, and the rate of a float32 product."""
    source, target = np.ones(2**28, np.uint8), np.ones(2**28, np.uint8)
    square = np.ones((1500, 1500), np.float32)
    return {
        "bytes": 2 * source.size / best_time(lambda: np.copyto(target, source)),
        "flops": 2 * len(square) ** 3 / best_time(lambda: square @ square),
    }


def comparable_level(levels: list[str]) -> str:
    """The best of these that is no wider than the product. OpenBLAS may forgo AVX-512."""
    is_avx2 = any(each.get("architecture") in ("Haswell", "Zen") for each in threadpool_info())
    return "avx2" if is_avx2 and "avx2" in levels else levels[-1]


def shares(rows: list[dict], machine: dict[str, float]) -> dict[str, tuple[float, str]]:
    """For each kernel, its share of whichever limit is nearer."""
    found = {}
    for row in rows:
        if row["case"] in COSTS:
            scale, traffic, operations = COSTS[row["case"]]
            rate = row["throughput"] * scale
            found[row["case"]] = max(
                (rate * traffic / machine["bytes"], "memory bandwidth"),
                (rate * operations / machine["flops"], "arithmetic rate"),
            )
    return found


def draw(rows: list[dict], found: dict[str, tuple[float, str]], shown: str, path: Path) -> None:
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    names = list(found)
    levels = list(dict.fromkeys(row["level"] for row in rows))
    height = 0.8 / len(levels)
    for index, level in enumerate(levels):
        ratios = {row["case"]: row["ratio"] for row in rows if row["level"] == level}
        places = np.arange(len(names)) - 0.4 + (index + 0.5) * height
        bars = left.barh(places, [ratios[name] for name in names], height, label=level)
        left.bar_label(bars, fmt="%.3g×", padding=2, fontsize=8)
    left.set(xscale="log", xlim=(1, 2000), title="Times the peer")
    left.set_yticks(range(len(names)), names)
    left.invert_yaxis()
    left.legend(loc="lower right")
    bars = right.barh(range(len(names)), [100 * share for share, _ in found.values()], color="gray")
    right.bar_label(
        bars, [f"{share:.0%} of {limit}" for share, limit in found.values()], padding=2, fontsize=8
    )
    right.set(xlim=(0, 115), title=f"Share of one core's limit ({shown})")
    figure.savefig(path, dpi=100)
