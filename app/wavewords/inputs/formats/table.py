"""What every format is read into: a typed table, or arrays. Neither says yet what anything means."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.errors import shown

Kind = Literal["number", "date", "text", "empty"]


@dataclass(frozen=True, slots=True)
class Cells:
    """A cell for each row, as a position in `values`: text as it was spelled, or another JSON value."""

    codes: Array
    values: list[Any]

    @classmethod
    def of(cls, cells: Iterable[Hashable]) -> Self:
        found: dict[tuple[bool, Hashable], int] = {}  # True is not 1
        codes = [found.setdefault((cell is True or cell is False, cell), len(found)) for cell in cells]
        return cls(np.array(codes, np.int32), [cell for _, cell in found])


@dataclass(frozen=True, slots=True)
class Column:
    kind: Kind
    numbers: Array  # NaN where a cell holds none; int64 for dates in nanoseconds, and for very large numbers
    cells: Cells | None = None  # what `numbers` does not tell. The code -1 stands for the row's number
    fault: tuple[int, str] | None = None  # the first row that should hold a number and does not, and why
    unit: str = ""  # if the cells hold one
    zone: str | None = None  # for dates that `numbers` holds: "Z" for UTC, "" if they name no zone


@dataclass(slots=True)
class Table:
    name: str
    grid: Floats  # (columns, rows). It holds the numbers of every column that is not in `typed`
    names: list[str] | None = None
    typed: dict[int, Column] = field(default_factory=dict)
    units: Sequence[str] = ()  # by column, where they are stated apart from the names
    notes: list[str] = field(default_factory=list)
    # What the format states:
    rows: Literal["series", "steps"] | None = None
    signals: bool = False  # that the columns are measurements, however much they look like a counter or an id
    sparse: bool = False  # that each column has its own timestamps, so an absent sample is not a missing one
    picked: bool = False  # that `channels` named its variables, and so does not name its columns
    rate: float | None = None
    source: str | None = None
    labels: Cells | None = None  # for each row, from outside the columns
    sources: Cells | None = None
    origin: Literal["text", "json", "binary"] = "binary"  # how messages count its rows
    # Only in text:
    mark: str | None = "."  # the decimal mark
    stated_rate: float | None = None  # by a line above the header, which the timestamps outrank
    lines: Sequence[tuple[int, int]] = ((0, 1),)  # a row and its line, wherever lines were passed over
    blanks: Sequence[int] = ()  # the rows that follow an empty line
    uneven: Mapping[int, int] = field(default_factory=dict)  # rows with too few or many cells, and how many
    usual_width: int = 0  # if that is not the grid's

    def __len__(self) -> int:
        return int(self.grid.shape[1])

    @property
    def width(self) -> int:
        return self.usual_width or len(self.grid)

    @property
    def headers(self) -> list[str]:
        """A name for each column, which may be empty."""
        return [*(self.names or ()), *[""] * self.width][: self.width]

    def column(self, at: int) -> Column:
        if at in self.typed:
            return self.typed[at]
        numbers = self.grid[at]
        empty = not len(numbers) or (np.isnan(numbers[0]) and np.isnan(np.fmax.reduce(numbers)))
        return Column("empty" if empty else "number", numbers)

    def head(self, rows: int) -> Self:
        def cut(cells: Cells | None) -> Cells | None:
            return cells and Cells(cells.codes[:rows], cells.values)

        typed = {
            at: replace(
                one,
                numbers=one.numbers[:rows],
                cells=cut(one.cells),
                fault=None if one.fault and one.fault[0] >= rows else one.fault,
            )
            for at, one in self.typed.items()
        }
        return replace(
            self, grid=self.grid[:, :rows], typed=typed, labels=cut(self.labels), sources=cut(self.sources)
        )

    def line_numbers(self, rows: Ints) -> Ints:
        firsts, lines = np.array(self.lines).T
        found: Ints = rows + (lines - firsts)[firsts.searchsorted(rows, side="right") - 1]
        return found

    def place(self, row: int, at: int | None = None) -> str:
        """Where a user finds a row, or a cell."""
        name = self.names[at] if self.names and at is not None and at < len(self.names) else ""
        if self.origin == "json":
            return f"{self.name}, {f'field {shown(name)}, ' if name else ''}step {row}"
        first, line = self.lines[bisect_right(self.lines, (row + 1,)) - 1]
        where = f"{self.name}, {'line' if self.origin == 'text' else 'row'} {line + row - first}"
        return where if at is None else f"{where}, column {at + 1}{f' ({shown(name)})' if name else ''}"


@dataclass(slots=True)
class Arrays:
    """Series that need no columns to be told apart."""

    name: str
    series: Sequence[Floats] | Floats  # each (channels, samples); or one 3-D array, whose axes `axes` settles
    labels: Cells | None = None  # for each series
    sources: Cells | None = None
    lines: Sequence[int] = ()  # for each series, in text
    notes: list[str] = field(default_factory=list)
    rate: float | None = None
    single: bool = False  # whether it is one series by its form, and so needs no number in messages

    def __len__(self) -> int:
        return len(self.series)


Part = Table | Arrays
