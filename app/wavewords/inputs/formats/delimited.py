"""CSV and its kin, as a typed table. pyarrow parses the plain blocks, and the csv module the others."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from wavewords.engine.arrays import Array, Floats
from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.cells import MISSING, kind_of, number, problem, typed_column
from wavewords.inputs.formats.dialect import Dialect, is_comment, sniff, usual_widths
from wavewords.inputs.formats.head import Head, Row, filled
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Cells, Column, Table
from wavewords.inputs.formats.text import BLOCK, Text
from wavewords.inputs.layout import MAX_COLUMNS

_BULK = 20_000  # bytes; below this, pyarrow is not worth loading
_NARROW, _WIDEST = 32, 4096  # columns. pyarrow's cost for each would outweigh its speed on more
_SPELLINGS = 1000  # of numbers that may be labels; past them, a column is read as numbers
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?P<zone>Z|[-+][\d:]+)?)?")
_CANONICAL = re.compile(r"0|-?[1-9]\d{0,14}")
_AS_NAN = dict.fromkeys(MISSING, "nan")


def read_delimited(text: Text, options: Options, budget: Budget, delimiter: str | None = None) -> Table:
    dialect, head, mark = sniff(text, options, delimiter)
    builder = TableBuilder(text.name, head, text.lines - head.rows[0][0] + 1, mark, budget)
    size = min(max(BLOCK, 4096 * builder.width), 16 * BLOCK)
    for line, block in text.blocks(size, head.rows[0][0]):
        block = dialect.plain(block)
        if len(block) < _BULK or not builder.add_block(line, block, dialect, options.either("missing") or ()):
            builder.add_rows(
                [row for row in dialect.rows(line, block) if not is_comment(row[1], head.header)]
            )
    table = builder.table()
    table.notes += text.notes
    return table


class TableBuilder:
    """Collects rows in memory that is taken once."""

    def __init__(self, name: str, head: Head, capacity: int, mark: str | None, budget: Budget) -> None:
        self.name, self.head, self.capacity, self.mark, self.budget = name, head, capacity, mark, budget
        self.least, self.width = usual_widths(head)
        self.length, self.cells = 0, 0
        self.lines: list[tuple[int, int]] = []
        self.uneven: dict[int, int] = {}
        self.found: dict[int, dict[str, int]] = {}  # by column, each text's code
        self.codes: dict[int, Array] = {}
        self.zones: dict[int, str] = {}  # of the columns of dates that pyarrow parsed
        sample = [row for _, row in head.rows[:: max(1, len(head.rows) // 16)]]
        probed = range(self.width) if self.width <= _WIDEST // 16 else {*range(_NARROW), *range(-8, 0)}
        types = {at % self.width: _type([row[at % self.width :][:1] for row in sample]) for at in probed}
        self.types = {
            at: kind for at, kind in types.items() if kind
        }  # the columns that are not plain numbers
        self.grid = self._empty(self.width)

    def _empty(self, width: int) -> Floats:
        """Wide tables mostly hold a series in each row, so there a row lies together in memory."""
        roles = min(4, len(self.types))  # labels and times are no samples
        self.budget.spend(max(0, width - roles - self.cells) * self.capacity)
        self.cells = width - roles
        return np.empty((width, self.capacity), order="C" if width <= _NARROW else "F")

    def add_block(self, line: int, block: bytes, dialect: Dialect, missing: Sequence[str]) -> bool:
        """Adds a block if every line of it is a row like the first ones."""
        import pyarrow as pa
        from pyarrow import csv

        width = len(self.head.rows[-1][1])
        if not self.least <= width <= min(self.width + 1, _WIDEST):
            return False
        known = {
            "int": pa.int64(),
            "": pa.timestamp("ns"),
            "Z": pa.timestamp("ns", "UTC"),
            None: pa.float64(),
        }
        types = [known.get(self.types.get(at), pa.dictionary(pa.int32(), pa.string())) for at in range(width)]
        names = list(map(str, range(width)))
        try:
            (batch,) = csv.read_csv(
                pa.BufferReader(block),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
                csv.ParseOptions(delimiter=dialect.delimiter, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=dict(zip(names, types, strict=True)),
                    null_values=[*MISSING, *missing],
                    decimal_point=self.mark or ".",
                    check_utf8=False,
                ),
                memory_pool=pa.system_memory_pool(),  # the default pool reserves a gigabyte of address space
            ).to_batches()
        except ValueError:
            return False
        plain = [at for at in range(min(width, self.width)) if at not in self.types]
        typed = {at: batch.column(at) for at in self.types if at < width}
        texts = {
            at: one.dictionary.to_pylist() for at, one in typed.items() if pa.types.is_dictionary(one.type)
        }
        if (
            any(one.null_count for one in typed.values())
            or any('"' in cell or "\n" in cell for cells in texts.values() for cell in cells)
            or (width > self.width and batch.column(width - 1).null_count < len(batch))
            or (
                (not plain or batch.column(plain[0]).null_count)
                and _has_other_lines(block, dialect.delimiter)
            )
        ):
            return False
        rows = self._take([line], len(batch))
        if plain:
            tensor = batch.select(plain).to_tensor(True, len(self.grid) > _NARROW, pa.system_memory_pool())
            together = plain[-1] - plain[0] + 1 == len(plain)
            self.grid[slice(plain[0], plain[-1] + 1) if together else plain, rows] = tensor.to_numpy().T
        self.grid[min(width, self.width) :, rows] = np.nan
        for at, column in typed.items():  # from the buffers, as pyarrow's own conversion imports pandas
            if at in texts:
                self._code(at, rows, texts[at], np.frombuffer(column.buffers()[1], np.int32, len(column)))
            else:
                self.grid[at, rows].view(np.int64)[:] = np.frombuffer(
                    column.buffers()[1], np.int64, len(column)
                )
                self.zones[at] = self.types[at]
        for at in self.types.keys() - typed.keys():
            self._code(at, rows, [""], 0)
        return True

    def add_rows(self, numbered: list[Row]) -> None:
        if not numbered:
            return
        lines, rows = zip(*numbered, strict=True)
        for at, row in enumerate(rows):
            if not self.least <= len(row) <= self.width and (
                len(row) < self.least or filled(row) > self.width
            ):
                self.uneven[self.length + at] = filled(row) if len(row) > self.width else len(row)
                if filled(row) > len(self.grid):
                    self._widen(max(map(filled, rows)), lines[at])
        width = len(self.grid)
        flat = list(chain(*(row if len(row) == width else (row + [""] * width)[:width] for row in rows)))
        span = self._take(lines, len(rows))
        for at in list(self.types):
            cells = Cells.of(flat[at::width])
            self._code(at, span, cells.values, cells.codes)
            flat[at::width] = ["nan"] * len(rows)
        self.grid[:, span] = self._numbers(flat, lines, span.start).reshape(-1, width).T

    def _numbers(self, cells: list[str], lines: Sequence[int], start: int) -> Floats:
        try:
            if self.mark != "," and "_" not in "".join(cells):
                return np.array(list(map(_AS_NAN.get, cells, cells)), np.float64)
        except ValueError:
            pass
        values = [number(cell, self.mark) for cell in cells]
        for index in (index for index, value in enumerate(values) if value is None):
            row, at = divmod(index, len(self.grid))
            if len(self.codes) > MAX_COLUMNS:
                raise InvalidInput(
                    f"{self.name}, line {lines[row]}, column {at + 1}: {problem(cells[index])}."
                )
            self._code(at, slice(start + row, start + row + 1), [cells[index]], 0)
        return np.array(values, np.float64)

    def _take(self, lines: Sequence[int], size: int) -> slice:
        """The next `size` rows, which begin with these lines."""
        for row, line in enumerate(lines, self.length):
            if not self.lines or line - row != self.lines[-1][1] - self.lines[-1][0]:
                self.lines.append((row, line))
        self.length += size
        return slice(self.length - size, self.length)

    def _widen(self, width: int, line: int) -> None:
        if width * self.capacity > max(32 * self.width * self.capacity, 1 << 24):
            raise InvalidInput(
                f"{self.name}, line {line}: has up to {width:,} cells, while most rows have {self.width:,}. "
                "Check for missing line breaks, or send the long series in a file of their own."
            )
        earlier, self.grid = self.grid, self._empty(width)
        self.grid[: len(earlier), : self.length] = earlier[:, : self.length]
        self.grid[len(earlier) :, : self.length] = np.nan

    def _code(self, at: int, rows: slice, cells: list[str], codes: Array | int) -> None:
        if at not in self.codes:
            self.found[at], self.codes[at] = {}, np.full(self.capacity, -1, np.int32)
        found, before = self.found[at], len(self.found[at])
        self.codes[at][rows] = np.array([found.setdefault(cell, len(found)) for cell in cells], np.int32)[
            codes
        ]
        self.budget.spend(4 * (len(found) - before) if len(found) > 1 << 16 else 0)  # text takes more memory
        if self.types.get(at) == "spelled" and len(found) > _SPELLINGS:
            del self.types[at]

    def _column(self, at: int) -> Column:
        numbers, stated = self.grid[at, : self.length], self.zones.get(at)
        cells = Cells(self.codes[at][: self.length], list(self.found[at])) if at in self.codes else None
        if stated in ("", "Z"):
            return Column("date", numbers.view(np.int64), cells, zone=stated)
        if self.types.get(at) == "int":
            if not cells or all(re.fullmatch(r"\s*-?[1-3]?\d{1,18}\s*", cell) for cell in cells.values):
                if cells:
                    exact = np.array([*map(int, cells.values), 0])[cells.codes]
                    np.copyto(numbers.view(np.int64), exact, where=cells.codes >= 0)
                return Column("number", numbers.view(np.int64))
            numbers[:] = numbers.view(np.int64)
        assert cells
        return typed_column(cells, self.mark, numbers if cells.codes.min() < 0 else None)

    def table(self) -> Table:
        head = self.head
        return Table(
            self.name,
            self.grid[:, : self.length],
            head.names,
            {at: self._column(at) for at in {*self.codes, *self.zones}},
            head.units,
            list(head.notes),
            origin="text",
            mark=self.mark,
            stated_rate=head.rate,
            lines=self.lines or [(0, 1)],
            blanks=[row for row, _ in self.lines[1:]],
            uneven=self.uneven,
            usual_width=self.width,
        )


def _type(sample: list[list[str]]) -> str | None:
    """How a column is kept, by some of its cells: None for plain numbers, or for dates their zone."""
    cells = [cell.strip() for one in sample for cell in one if cell.strip()]
    if cells and all(cell.isdecimal() and len(cell) > 15 for cell in cells):
        return "int"  # a float would round a time in nanoseconds
    values = [number(cell) for cell in cells]
    if None in values:
        dates = Counter(match and ("Z" if match["zone"] else "") for match in map(_ISO.fullmatch, cells))
        zone = next(iter(dates)) if len(dates) == 1 and kind_of(cells[0]) == "date" else None
        return "text" if zone is None else zone
    # Numbers that may be labels keep their spelling, as in 007 and 1.0.
    labels = all(value is not None and not value % 1 > 0 for value in values) or 3 * len(set(cells)) <= len(
        cells
    )
    return "spelled" if labels and not all(map(_CANONICAL.fullmatch, cells)) else None


def _has_other_lines(block: bytes, delimiter: str) -> bool:
    """Whether it holds empty lines or comments, which pyarrow reads as rows of missing samples."""
    return bool(re.search(rf'(?m)^([{re.escape(delimiter)} "\r]*\n|#)'.encode(), block))
