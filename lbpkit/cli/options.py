"""Options that several commands take, and the values that they accept."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

#: The class behind each ``--operator``. Those that learn bins are left out, since features from
#: two runs could not be compared.
OPERATORS = {
    "lbp": "LBP",
    "completed": "CompletedLBP",
    "ltp": "LTP",
    "center-symmetric": "CenterSymmetricLBP",
    "multi-block": "MultiBlockLBP",
    "ldp": "LDP",
    "gabor": "GaborLBP",
    "graded": "GradedLBP",
    "median-robust": "MedianRobustLBP",
    "lpq": "LPQ",
}
VOLUME_OPERATORS = {"spherical": "SphericalLBP", "top": "LBPTOP"}
#: Of a path below a class's folder.
SUBFOLDER = re.compile("^[^/]+(?=/)")
METHODS = ("texture", "grid", "keypoints", "windows", "recognizer")


def path(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the current folder
        raise ArgumentTypeError("the path is empty")
    return Path(text)


def path_ending(*suffixes: str) -> Callable[[str], Path]:
    def parse(text: str) -> Path:
        if path(text).suffix.lower() not in suffixes:
            raise ArgumentTypeError(f"{text!r} must end in one of {', '.join(suffixes)}")
        return Path(text)

    return parse


picture_path = path_ending(".png", ".jpg", ".jpeg", ".svg", ".pdf")


def at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"expected a whole number of at least {least}, got {text!r}")
        return int(text)

    return parse


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d{0,9}\.?\d{1,6}", text):
        raise ArgumentTypeError(f"expected a number of seconds such as 0.5, got {text!r}")
    return float(text)


def pair(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d{0,5})(?:[xX×]([1-9]\d{0,5}))?", text)
    if not match:
        raise ArgumentTypeError(f"expected positive whole numbers such as 8x6, got {text!r}")
    return int(match[1]), int(match[2] or match[1])


def radii(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"expected numbers such as 2 or 1,2,4, got {text!r}") from None


def spacing(text: str) -> tuple[float, ...]:
    if text.count(",") != 2:
        raise ArgumentTypeError(f"expected three numbers such as 2,0.7,0.7, got {text!r}")
    return tuple(radii(text))


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def methods(text: str) -> list[str]:
    names = list(dict.fromkeys(text.split(",")))
    if not set(names) <= set(METHODS):
        raise ArgumentTypeError(f"expected some of {','.join(METHODS)}, got {text!r}")
    return names


def add_jobs(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-j",
        "--jobs",
        type=lambda text: -1 if text == "-1" else at_least(1)(text),
        default=-1,
        metavar="N",
        help="how many threads to use (default: one a core)",
    )


def add_format(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    for name in ("json", "csv"):
        text = f"print {name.upper()} instead of a table"
        group.add_argument(f"--{name}", dest="format", action="store_const", const=name, help=text)


def add_operator(parser: ArgumentParser, *, volumes: bool = False) -> None:
    add = parser.add_argument_group("operator").add_argument
    choices = OPERATORS | VOLUME_OPERATORS if volumes else OPERATORS
    names = f"{', '.join(OPERATORS)} (default: lbp)" + "; for volumes, spherical or top" * volumes
    add("--operator", choices=choices, default="lbp", metavar="NAME", help=names)
    add("--points", type=at_least(1), metavar="P", help="neighbors of a pixel (default: 8)")
    add("--radius", type=radii, metavar="R", help="their distance, or several: 1,2,4 (default: 1)")
    add(
        "--mapping",
        choices=("u2", "riu2", "ri", "none"),
        help="uniform patterns, those whatever their rotation, all whatever their rotation, or "
        "plain codes (default: u2; riu2 for completed and graded; ri for spherical)",
    )
    add(
        "--threshold",
        type=float,
        metavar="T",
        help="the least difference, for ltp (default: 5 gray levels) and center-symmetric (0)",
    )
    add("--block-size", type=at_least(1), metavar="N", help="for multi-block (default: 3)")
    parser.set_defaults(spacing=None)
    if volumes:
        add("--spacing", type=spacing, metavar="Z,Y,X", help="a voxel's size, in the radius's unit")


def add_detection(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--cropped", action="store_true", help="each image is one face already: detect nothing"
    )
    group.add_argument(
        "--min-size",
        type=at_least(1),
        metavar="PIXELS",
        help="the smallest face to detect (default: a fortieth of the photo's shorter side)",
    )
