"""What a cell holds: a number, a date, a word for a missing sample, or text."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import shown
from wavewords.inputs.formats.table import Cells, Column, Kind, Table
from wavewords.inputs.units import conversion

MISSING = (
    *("", "?", "-", "--", "nan", "NaN", "NAN", "na", "NA", "n/a", "N/A", "null", "NULL", "None"),
    *("unavailable", "unknown", "#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NULL!", "#NAME?"),
)
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
STAMP = re.compile(
    r"(?:(?P<days>\d{1,4}) days?,? )?"
    rf"(?P<day>(?:\d{{1,4}}|{_MONTH})[-/. ]{{1,2}}(?:\d\d?|{_MONTH})[-/., ]{{1,2}}\d{{1,4}}(?![\d:])"
    r"|\d{8}(?=[t _]\d))?"
    r"[t ,_]{0,2}(?:(?P<hour>\d{1,3}?)(?P<mark>(?(day)[-.:]?|:))(?P<minute>[0-5]\d)"
    r"(?:(?P=mark)(?P<second>[0-5]\d|60))?(?:(?:[.,]|::?)(?P<part>\d{1,24}))?"
    r"(?: ?(?P<half>[ap])m)? ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
WITH_UNIT = re.compile(r"([-+\u2212]?\d(?:[\d.,]{0,23}\d)?) ?([^\W\d][^\s\d]{0,7}\d?|[°%][^\s\d]{0,5})")

_MISSING = frozenset(text.lower() for text in MISSING)
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": "", "\u202f": "", "\u2019": "", "_": "x"})
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_SPOILT = re.compile(r"\W{0,3}\d+[.,]\d+\D{0,6}")  # (1.5), 1.5-


def number(cell: Any, mark: str | None = ".") -> float | None:
    """NaN for a missing sample, and None for text. The decimal `mark` only matters for the likes of 1,234."""
    if not isinstance(cell, str):
        if type(cell) is int and abs(cell) > 1e300:
            return math.inf
        return math.nan if cell is None else None if isinstance(cell, bool) else float(cell)
    text = cell.strip()
    if text.lower() in _MISSING:
        return math.nan
    text = text.translate(_TYPOGRAPHY)
    if _EITHER_WAY.fullmatch(text):
        if mark is None and "," in text:
            return None
        text = text.replace("." if mark == "," else ",", "")
    elif match := _GROUPED.fullmatch(text):
        text = text.replace(match[1], "")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None


def kind_of(cell: Any) -> Kind:
    if (value := number(cell)) is not None:
        return "empty" if math.isnan(value) else "number"
    match = isinstance(cell, str) and len(cell) < 80 and STAMP.fullmatch(cell.strip().lower())
    return "date" if match and (match["day"] or match["hour"]) else "text"


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that these cells leave no doubt about."""
    found = None
    for cell in cells:
        match = re.fullmatch(r"\s*(\S?\d[\d., ']*?([.,])\d+)([eE][-+]?\d+)?[^\d.,]{0,8}", cell[:60])
        if match and cell.count(match[2]) == 1 and (match[3] or not _EITHER_WAY.fullmatch(match[1])):
            found = match[2]
        if found == ".":
            break
    return found


def typed_column(
    cells: Cells, mark: str | None = ".", numbers: Array | None = None, missing: Collection[str] = ()
) -> Column:
    """The column of these cells. `numbers` has those of the rows without a code, and is filled in."""
    kinds = set(map(kind_of, cells.values[:: len(cells.values) // 100])) if len(cells.values) > 1000 else None
    if numbers is None and kinds == {"date"}:  # they are parsed later, and each only once
        return Column("date", np.broadcast_to(np.nan, len(cells.codes)), cells)
    values = [
        math.nan if str(cell).strip().lower() in missing else number(cell, mark) for cell in cells.values
    ]
    unit = _without_units(cells.values, values, mark)
    worded = [at for at, value in enumerate(values) if value is None]
    first = [cells.values[at] for at in worded[:40]]
    dated = 2 * sum(kind_of(cell) == "date" for cell in first) > len(first)
    if len(worded) == len(values) and numbers is None and (dated or not any(map(_is_spoilt, first))):
        return Column("date" if dated else "text", np.broadcast_to(np.nan, len(cells.codes)), cells)
    lookup = np.array([*values, None], np.float64)
    if numbers is None:
        numbers = lookup[cells.codes]
    else:
        np.copyto(numbers, lookup[cells.codes], where=cells.codes >= 0)
    wrong = np.isin(cells.codes, worded) if worded else np.zeros(0, bool)
    good, bad = int(np.count_nonzero(~np.isnan(numbers))), int(np.count_nonzero(wrong))
    if not bad:
        return Column("number" if good else "empty", numbers, cells, unit=unit)
    row = int(wrong.argmax())
    # A spoilt column of numbers must be refused, not passed over as text.
    numeric = 4 * good >= bad or (not dated and 2 * sum(map(_is_spoilt, first)) > len(first))
    fault = row, problem(cells.values[cells.codes[row]])
    return Column("number" if numeric else "date" if dated else "text", numbers, cells, fault, unit)


def problem(cell: Any) -> str:
    if isinstance(cell, str) and _EITHER_WAY.fullmatch(cell.strip()):
        return f"{shown(cell)} could have a decimal or a thousands comma"
    return f"expected a number, got {str(cell).lower() if isinstance(cell, bool) else shown(cell)}"


def _is_spoilt(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SPOILT.fullmatch(cell.strip()[:40]))


def _without_units(cells: Sequence[Any], values: list[float | None], mark: str | None) -> str:
    """Fills in `values` if the cells are like `19.6 °C`, all in the first one's unit, and returns that."""
    found, units = {}, set()
    for at, cell in enumerate(cells):
        if values[at] is None:
            if match := isinstance(cell, str) and WITH_UNIT.fullmatch(cell.strip()):
                found[at] = number(match[1], mark), match[2]
                units.add(match[2])
            elif at > 40 and not found:
                break
    if not found or len(units) > 8 or len(found) < 0.9 * sum(value == value for value in values):
        return ""
    unit: str = next(iter(found.values()))[1]
    lines = {other: conversion(other, unit) for other in units}  # dashboards write 900 W, then 1.2 kW
    if not all(lines.values()):
        return ""
    for at, (value, other) in found.items():
        factor, offset = lines[other] or (1, 0)
        values[at] = None if value is None else value * factor + offset
    return unit


def with_missing(table: Table, words: Sequence[str]) -> Table:
    """The table with these words and numbers as missing samples. Its numbers are changed in place."""
    missing, typed = {word.lower() for word in words}, dict(table.typed)
    for at, column in table.typed.items():
        if column.cells and column.kind != "date" and column.numbers.dtype.kind == "f":
            numbers = column.numbers if column.numbers.flags.writeable else None
            typed[at] = typed_column(column.cells, table.mark, numbers, missing)
    for value in (value for word in words if (value := number(word)) is not None):
        for numbers in (table.grid, *(column.numbers for column in typed.values())):
            if numbers.flags.writeable and numbers.dtype.kind == "f":
                numbers[numbers == value] = np.nan
    return replace(table, typed=typed)
