"""Rows as a table, CSV or JSON. Whatever a name holds, it stays one cell of plain text."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from .console import encodable, visible

Row = Sequence[Any]


class Column(NamedTuple):
    name: str
    #: How a table formats its numbers. A column of text has none.
    numbers: str = ""
    #: What a table shows for ``None``.
    missing: str = "-"


def print_rows(columns: Sequence[Column], rows: Iterable[Row], form: str | None) -> None:
    names = [column.name for column in columns]
    if form == "csv":
        for row in chain([names], rows):
            print(",".join(map(csv_cell, row)))
    elif form == "json":
        cells = ([encodable(c) if isinstance(c, str) else c for c in row] for row in rows)
        print(json.dumps([dict(zip(names, row, strict=True)) for row in cells], indent=2))
    else:
        _print_table(columns, rows)


def csv_cell(value: Any) -> str:
    # Quotes keep text whole in spreadsheets that also split at semicolons.
    if isinstance(value, str) or value is None:
        return '"' + _inert(value or "").replace('"', '""') + '"'
    return str(value)


def _inert(text: str) -> str:
    """An apostrophe stops a spreadsheet from running the text as a formula."""
    text = visible(text)
    formula = unicodedata.normalize("NFKC", text).lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if formula else text


def _print_table(columns: Sequence[Column], rows: Iterable[Row]) -> None:
    lines = [[column.name.replace("_", " ") for column in columns]]
    lines += [list(map(_cell, columns, row)) for row in rows]
    if len(lines) == 1:
        return
    widths = [max(map(_width, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(_padded, columns, line, widths)).rstrip())


def _cell(column: Column, value: Any) -> str:
    return column.missing if value is None else visible(format(value, column.numbers))


def _padded(column: Column, text: str, width: int) -> str:
    padding = " " * (width - _width(text))
    return padding + text if column.numbers else text + padding


def _width(text: str) -> int:
    """On a terminal, a combining accent takes no column and an East Asian character two."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
