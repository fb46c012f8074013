"""Readers for the three kinds of column in a table of time steps.

Each takes a block's cells as pyarrow parsed them if it finds them plain (`fits`), and otherwise as text.
"""

import re
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.errors import shown
from wavewords.inputs.dataset import Label
from wavewords.inputs.files.numbers import BadCell, from_arrow, in_range, numbers
from wavewords.inputs.files.table import Table
from wavewords.inputs.labels import from_text
from wavewords.inputs.traces.clock import LATEST, Clock
from wavewords.inputs.traces.dates import Dates, is_day_first_unclear
from wavewords.inputs.traces.roles import Column
from wavewords.inputs.traces.trace import Marks

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?P<zone>Z|[-+][\d:]+)?)?")


class SampleReader:
    advice = "Correct the cell, or leave it empty if the sample is missing. `channels` chooses other columns."

    def __init__(self, table: Table, at: int, out: Floats) -> None:
        self.at, self._out, self._mark = at, out, table.mark

    def arrow_type(self) -> Any:
        return "float64"

    def fits(self, column: Any) -> bool:
        return in_range(from_arrow(column, np.float64))

    def add_arrow(self, column: Any, start: int) -> None:
        self._out[start : start + len(column)] = from_arrow(column, np.float64)

    def add(self, rows: list[list[str]], start: int) -> None:
        self._out[start : start + len(rows)] = numbers([row[self.at] for row in rows], self._mark)


class TimeReader:
    advice = "Give every row a time, or name the right column with time_column."

    def __init__(self, table: Table, at: int, column: Column, date: int | None) -> None:
        self.at, self._table, self._name = at, table, column.name
        cells = [row[at].strip() for _, row in table.head if at < len(row)] or [""]
        self._date = date if column.kind == "date" and re.match(r"\d\d?:", cells[0]) else None
        self._iso = _ISO.fullmatch(cells[0])
        self.dates = None
        if column.kind == "date":
            unclear = any(map(is_day_first_unclear, table.head[0][1]))
            texts = (block for _, block in table.blocks()) if unclear else ()
            self.dates = Dates(texts, f"{table.text.name}, line {table.head[0][0]}", table.text.context)
        whole = self.dates or all(cell.lstrip("-").isdecimal() for cell in cells)
        self._ticks: Array = np.empty(table.text.lines, np.int64 if whole else np.float64)

    def arrow_type(self) -> Any:
        import pyarrow as pa

        if not self.dates:
            return self._ticks.dtype.name
        return self._iso and pa.timestamp("ns", "UTC" if self._iso["zone"] else None)

    def fits(self, column: Any) -> bool:
        ticks = from_arrow(column, self._ticks.dtype.type)
        return not column.null_count and bool(ticks.min() > -LATEST and ticks.max() < LATEST)

    def add_arrow(self, column: Any, start: int) -> None:
        self._ticks[start : start + len(column)] = from_arrow(column, self._ticks.dtype.type)
        if self.dates and self._iso:
            self.dates.zone = "Z" if self._iso["zone"] else ""

    def add(self, rows: list[list[str]], start: int) -> None:
        cells = [row[self.at] if self._date is None else f"{row[self._date]} {row[self.at]}" for row in rows]
        ticks = self._parse(cells)
        if ticks.dtype.kind == "f" and self._ticks.dtype.kind == "i":
            earlier, self._ticks = self._ticks[:start], np.empty(len(self._ticks))
            self._ticks[:start] = earlier
        self._ticks[start : start + len(rows)] = ticks

    def clock(self, length: int) -> Clock:
        if self.dates:
            return Clock.dated(self._ticks[:length], self.dates)
        return Clock.of(self._ticks[:length], self._name, self._table.text.context)

    def _parse(self, cells: list[str]) -> Array:
        if self.dates:
            ticks: Array = np.empty(len(cells), np.int64)
            for at, cell in enumerate(cells):
                try:
                    ticks[at] = self.dates.parse(cell)
                except ValueError as error:
                    raise BadCell(at, str(error)) from None
            return ticks
        ticks = numbers(cells, self._table.mark)
        if not (valid := np.abs(ticks) < LATEST).all():
            at = int(np.argmin(valid))
            raise BadCell(at, f"expected a timestamp, got {shown(cells[at])}")
        whole = all(cell.strip().removeprefix("-").isdecimal() and len(cell) < 30 for cell in cells)
        return np.array([int(cell.strip()) for cell in cells], np.int64) if whole else ticks


class MarkReader:
    """For labels, sources and ids."""

    advice = ""

    def __init__(self, table: Table, at: int) -> None:
        self.at, self._text = at, table.text
        self._codes: dict[Label | None, int] = {}
        self._changes: list[Ints] = []  # the step of each, and the code from there on
        self._count = 0

    def arrow_type(self) -> Any:
        import pyarrow as pa

        return pa.dictionary(pa.int32(), pa.string())

    def fits(self, column: Any) -> bool:
        # pyarrow takes a quote after a space as text.
        return all('"' not in cell for cell in column.dictionary.to_pylist())

    def add_arrow(self, column: Any, start: int) -> None:
        self._add(column.dictionary.to_pylist(), from_arrow(column.indices, np.int32), start)

    def add(self, rows: list[list[str]], start: int) -> None:
        cells: dict[str, int] = {}
        steps = np.array([cells.setdefault(row[self.at], len(cells)) for row in rows])
        self._add(list(cells), steps, start)

    def marks(self) -> Marks:
        starts, codes = np.concatenate(self._changes, axis=1)
        changed = np.diff(codes, prepend=-1) != 0
        return Marks(starts[changed], codes[changed], list(self._codes))

    def _add(self, cells: list[str], steps: Array, start: int) -> None:
        where, limits = f"{self._text.name}, column {self.at + 1}", self._text.context.limits
        codes = [self._codes.setdefault(from_text(cell, where, limits), len(self._codes)) for cell in cells]
        limits.enforce("max_series", len(self._codes), f"{where}: the number of different values so far")
        block = Marks.of(steps, [])
        self._count += len(block.starts)
        limits.enforce("max_changes", self._count, f"{where}: the number of times its value changes, so far,")
        self._changes.append(np.stack([block.starts + start, np.array(codes)[block.codes]]))


ColumnReader = SampleReader | TimeReader | MarkReader
