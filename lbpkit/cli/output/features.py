"""Rows of features, to a ``.npz`` or ``.csv`` file."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._core.parallel import spans
from ..._core.types import Array
from ...files.writing import replacing
from .tables import csv_cell

_VALUES_AT_ONCE = 2**18


class Key(NamedTuple):
    """A column that says what each row is about."""

    header: str
    #: Its name in a ``.npz`` file.
    plural: str
    values: Sequence[Any] | Array


def write_features(
    path: Path, keys: list[Key], features: Array, names: list[str], settings: dict[str, Any]
) -> None:
    text = json.dumps(settings, indent=2) + "\n"
    if path.suffix.lower() == ".npz":
        arrays: dict[str, Any] = {key.plural: key.values for key in keys}
        with replacing(path) as draft:
            np.savez(draft, features=features, feature_names=names, settings=text, **arrays)
        return
    # A line of settings in the table itself would trip the programs that read it.
    with (
        replacing(path.with_name(f"{path.name}.settings.json")) as record,
        replacing(path) as draft,
    ):
        record.write(text.encode())
        stream = io.TextIOWrapper(draft, "utf-8", newline="", write_through=True)
        stream.write(",".join(map(csv_cell, [*(key.header for key in keys), *names])) + "\n")
        for rows in spans(len(features), _VALUES_AT_ONCE // len(names)):
            columns = [map(csv_cell, np.asarray(key.values[rows], object).tolist()) for key in keys]
            lines = zip(*columns, map(",".join, _as_text(features[rows])), strict=True)
            stream.write("".join(",".join(line) + "\n" for line in lines))
        stream.detach()


def _as_text(features: Array) -> Any:
    """Histograms repeat few values, and formatting each once is most of the work saved."""
    values, places = np.unique(features, return_inverse=True)
    texts = np.array(["" if value != value else str(value) for value in values], object)
    return texts[places.reshape(features.shape)].tolist()
