"""Picks the compiled kernels for this CPU. Callers use ``_kernels.active``."""

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

LEVELS = ("baseline", "avx2", "avx512")


def load(level: str) -> ModuleType:
    try:
        return import_module(f"{__name__}.{level}")
    except ModuleNotFoundError as error:
        raise ImportError(
            f"lbpkit was imported from {Path(__file__).parents[1]}, which has no compiled kernels. "
            "If that is a source checkout, it shadows the installed package: run Python from "
            "another folder, or install with `pip install -e .`."
        ) from error


def available_levels() -> tuple[str, ...]:
    """The levels that this build and this CPU can run, slowest first."""
    return LEVELS[: load("baseline").best_level() + 1]


def _chosen_level() -> str:
    available = available_levels()
    level = os.environ.get("LBPKIT_SIMD") or available[-1]
    if level not in available:
        cause = "this CPU or build lacks it" if level in LEVELS else "there is no such level"
        raise ImportError(
            f"LBPKIT_SIMD is {level!r}, but {cause}. Unset it or use one of {', '.join(available)}."
        )
    return level


if TYPE_CHECKING:
    from . import baseline

    active = baseline
else:
    active = load(_chosen_level())

CONSTANTS, MAPPINGS, METRICS, NORMS, VIEWS = (
    active.CONSTANTS,
    active.MAPPINGS,
    active.METRICS,
    active.NORMS,
    active.VIEWS,
)


def simd_level() -> str:
    """Name the instruction level in use: ``"baseline"``, ``"avx2"`` or ``"avx512"``.

    The best one that the CPU has is picked at import, unless ``LBPKIT_SIMD`` names another.

    Returns
    -------
    str
        The level.
    """
    return active.__name__.rpartition(".")[2]
