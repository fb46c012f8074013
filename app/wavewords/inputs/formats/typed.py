"""Columns that come with a type, as the table that their text would give."""

from collections.abc import Sequence

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.cells import typed_column
from wavewords.inputs.formats.table import Cells, Column, Table
from wavewords.inputs.layout import MAX_COLUMNS
from wavewords.inputs.names import tidy


def table_of(
    name: str, columns: Sequence[Array] | Array, names: Sequence[str] | None, budget: Budget
) -> Table:
    if len(columns) > MAX_COLUMNS or not len(columns[0]) or any(one.ndim != 1 for one in columns):
        raise InvalidInput(f"{name}: expected rows, with one value in each of 1 to {MAX_COLUMNS:,} columns.")
    budget.spend(len(columns) * len(columns[0]))
    alone = len(columns) == 1 and columns[0].dtype == np.float64 and columns[0].flags.writeable
    grid = columns[0][None] if alone else np.empty((len(columns), len(columns[0])))
    table = Table(name, grid, list(map(tidy, names)) if names else None)
    for at, values in enumerate(() if alone else columns):
        put(table, at, values)
    return table


def put(table: Table, at: int, values: Array, zone: str = "") -> None:
    """Sets a column from numbers, booleans, dates, durations or text."""
    kind = values.dtype.kind
    if kind == "M":
        ticks = values.astype("M8[ns]")
        bad = np.flatnonzero((ticks.astype(values.dtype) != values) | np.isnat(values))[:1]
        fault = (
            (int(bad[0]), f"expected a date from 1678 to 2261, got {values[bad[0]]}") if len(bad) else None
        )
        table.typed[at] = Column("date", ticks.view(np.int64), fault=fault, zone=zone)
    elif kind == "m":
        table.typed[at] = Column("number", values / np.timedelta64(1, "s"), unit="s")
    elif kind in "iu" and values.itemsize == 8 and 2**53 < max(int(values.max()), -int(values.min())) < 2**63:
        table.typed[at] = Column("number", values.astype(np.int64))
    elif kind in "iuf":
        table.grid[at] = values
    elif kind in "bUS":
        table.typed[at] = typed_column(cells_of(values))
    else:
        raise InvalidInput(f"{table.name}: expected real numbers, dates or text, got {values.dtype.name}.")


def cells_of(values: Array) -> Cells:
    distinct, codes = np.unique(values, return_inverse=True)
    return Cells(codes.astype(np.int32), list(map(_text, distinct.tolist())))


def _text(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return (
        value.decode(errors="replace")
        if isinstance(value, bytes)
        else str(value).encode(errors="replace").decode()
    )
