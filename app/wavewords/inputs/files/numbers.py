"""Numbers in text files. pyarrow reads the plain ones; Python reads the rest, and says what is wrong."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array, Floats
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.samples import LARGEST

MISSING = ("", "?", "-", "nan", "NaN", "NAN", "na", "NA", "n/a", "N/A", "#N/A", "null", "NULL", "None")
BULK = 20_000  # characters; below this, pyarrow is not worth loading

_MISSING = {text.lower() for text in MISSING}
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": "", "\u202f": "", "\u2019": ""})
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def number(text: str, mark: str | None = ".") -> float:
    """NaN for a missing one. `mark` is the file's decimal mark; it only matters for the likes of 1,234."""
    text = text.strip().translate(_TYPOGRAPHY)
    if text.lower() in _MISSING:
        return np.nan
    plain = text
    if _EITHER_WAY.fullmatch(text):
        if mark is None and "," in text:
            raise ValueError(
                f"{shown(text)} could have a decimal or a thousands comma. Set `decimal` to comma or point"
            )
        plain = text.replace("." if mark == "," else ",", "")
    elif match := _GROUPED.fullmatch(text):
        plain = text.replace(match[1], "")
    try:
        value = float(plain.replace(",", ".").replace("_", "x"))
    except ValueError:
        raise ValueError(f"expected a number, got {shown(text)}") from None
    if abs(value) > LARGEST:
        raise ValueError(f"expected a finite number within ±{LARGEST:g}, got {shown(text)}")
    return value


def is_number(text: str) -> bool:
    """Whether a cell holds a number, in range or not."""
    try:
        return not np.isnan(number(text))
    except ValueError as error:
        return "finite" in str(error)[:20]


def decimal_mark(cells: Iterable[str], context: Context) -> str | None:
    """The mark that these cells leave no doubt about."""
    if context.layout.decimal:
        return "," if context.layout.decimal == "comma" else "."
    marks = {
        match[1]
        for cell in cells
        if (match := re.search(r"([.,])\d+(?:[eE][-+]?\d+)?\s*$", cell[-40:]))
        and is_number(cell)
        and not _EITHER_WAY.fullmatch(cell.strip())
        and cell.count(match[1]) == 1
    }
    if not marks and context.remembered.decimal:
        return "," if context.remembered.decimal == "comma" else "."
    return "." if "." in marks else "," if marks else None


def numbers(cells: Sequence[str], mark: str | None) -> Floats:
    """Raises `BadCell` for the first cell that is not a number."""
    if mark != "," and "_" not in "".join(cells):
        try:
            values = np.array(cells, np.float64)
            if not (np.abs(values) > LARGEST).any():
                return values
        except ValueError:
            pass
    values = np.empty(len(cells))
    for at, cell in enumerate(cells):
        try:
            values[at] = number(cell, mark)
        except ValueError as error:
            raise BadCell(at, str(error)) from None
    return values


class BadCell(Exception):
    def __init__(self, at: int, problem: str) -> None:
        self.at, self.problem = at, problem

    def placed(self, where: str, advice: str) -> InvalidInput:
        return InvalidInput(f"{where}: {self.problem}. {advice}")


def arrow_columns(
    data: bytes | memoryview,
    width: int,
    types: dict[int, Any],
    *,
    delimiter: str,
    mark: str | None,
    quoted: bool = True,
) -> list[Any] | None:
    """The typed columns of UTF-8 text, a row for each line, or None if anything in it is not plain."""
    import pyarrow as pa
    from pyarrow import csv

    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=False, block_size=len(data) + 1
            ),
            csv.ParseOptions(
                delimiter=delimiter, quote_char='"' if quoted else False, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types={str(at): kind for at, kind in types.items()},
                include_columns=list(map(str, types)),
                null_values=MISSING,
                decimal_point=mark or ".",
                check_utf8=False,
            ),
            memory_pool=pa.system_memory_pool(),  # the default pool reserves a gigabyte of address space
        )
    except pa.ArrowInvalid:
        return None
    return [column.chunk(0) for column in table.columns] if table.column(0).num_chunks == 1 else None


def from_arrow(column: Any, dtype: type) -> Array:
    """Read from the buffers, since pyarrow's own conversion imports pandas wherever that is installed."""
    valid, data = column.buffers()[:2]
    values: Array = np.frombuffer(data, dtype, len(column))
    if not column.null_count:
        return values
    return np.where(
        np.unpackbits(np.frombuffer(valid, np.uint8), count=len(column), bitorder="little"), values, np.nan
    )


def in_range(values: Floats) -> bool:
    return not (np.fmax.reduce(values) > LARGEST or np.fmin.reduce(values) < -LARGEST)
