"""A table's columns as samples, timestamps and labels. A bad cell is refused with its place."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.data.dates import BAD, DAY, parse_dates
from wavewords.inputs.data.labels import from_cell
from wavewords.inputs.data.recording import Clock, RunLengthColumn
from wavewords.inputs.dataset import Label
from wavewords.inputs.formats.table import Cells, Column, Table
from wavewords.inputs.schema.schema import TimeFormat
from wavewords.limits import Limits

LARGEST = 1e100  # the engine squares and sums samples
LATEST = 2**62  # so that the difference of two timestamps fits in 64 bits


def is_clean(values: Floats) -> bool:
    """One pass that allocates nothing. True proves every sample present and in range."""
    # On more than a little, BLAS starts threads, which then spin on the cores that a batch is about to need.
    squares = np.vdot(values, values) if values.size < 4096 else np.einsum("ij,ij", values, values)
    return bool(squares <= LARGEST**2)


def samples(table: Table, chosen: Sequence[int], advice: str = "") -> Floats:
    """These columns, as (columns, rows). They stay in the table's own memory where they lie together."""
    typed = {index: table.typed[at] for index, at in enumerate(chosen) if at in table.typed}
    faults = [
        (_fault(column), chosen[index])
        for index, column in typed.items()
        if column.fault or column.kind in ("text", "date")
    ]
    if faults:
        (row, problem), at = min(faults)
        raise _bad_sample(table, row, at, problem, advice)
    together = list(chosen) == list(range(chosen[0], chosen[-1] + 1))
    values = table.grid[chosen[0] : chosen[-1] + 1] if together else table.grid[list(chosen)]
    for index, column in typed.items():
        values[index] = column.numbers
    if not is_clean(values) and max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > LARGEST:
        row, index = np.argwhere(np.abs(values.T) > LARGEST)[0].tolist()
        raise InvalidInput(
            f"{table.place(row, chosen[index])}: expected a finite number within ±{LARGEST:g}, got "
            f"{values[index, row]:g}. Correct it, or list it in `missing` if it stands for a missing sample.",
            setting="missing",
            choices=[f"{values[index, row]:.17g}"],
        )
    return values


def _fault(column: Column) -> tuple[int, str]:
    return column.fault or (
        0,
        f"expected a number, got {shown(column.cells.values[0]) if column.cells else 'a date'}",
    )


def _bad_sample(table: Table, row: int, at: int, problem: str, advice: str) -> InvalidInput:
    where, cells = table.place(row, at), table.column(at).cells
    if "thousands" in problem and table.origin == "text":
        said = f"{where}: {problem}. Set `decimal` to comma or point."
        return InvalidInput(said, setting="decimal", choices=["comma", "point"])
    cell = str(cells.values[cells.codes[row]]).strip() if cells else "0"
    word = table.column(at).kind == "number" and bool(re.fullmatch(r"(?!True|False)[^\d,]{1,40}", cell))
    said = f"{where}: {problem}. Correct the cell{', or list it in `missing`' * word}. {advice}".strip()
    return InvalidInput(said, setting="missing" if word else None, choices=[cell] * word)


def clock(table: Table, at: int, form: TimeFormat) -> Clock:
    found = _own_clock(table, at, form)
    for other, per_second in form.added:
        more = _ticks(table, other) * ((found.per_second or 1) / per_second)
        found = replace(
            found, ticks=found.ticks + (np.rint(more).astype(np.int64) if found.zone is not None else more)
        )
    return found


def _own_clock(table: Table, at: int, form: TimeFormat) -> Clock:
    if form.month is not None:
        years = _ticks(table, at)
        months = (
            12 * (np.where(years < 100, years + 2000, years).clip(1830, 2110) - 1970)
            + _ticks(table, form.month).clip(1, 12)
            - 1
        )
        return Clock(months.astype(np.int64).view("M8[M]").astype("M8[ns]").view(np.int64) - DAY, 10**9, "")
    if not form.dated:
        return Clock(_ticks(table, at), form.per_second)
    ticks, zone = _dates(table, at, form)
    if form.date is not None:
        days, zone = _dates(table, form.date, form)
        ticks = ticks + days
    if zone is not None:
        return Clock(ticks, 10**9, zone)
    # A time of day starts again at midnight: take the day that is nearest to the time before.
    period = DAY // 24 if form.minutes_first and ticks.max() < DAY // 24 else DAY
    return Clock(np.unwrap(ticks, period=period) / 10**9 if ticks.max() < DAY else ticks / 10**9, 1)


def _ticks(table: Table, at: int) -> Array:
    ticks = table.column(at).numbers
    if not -LATEST < ticks.min() <= ticks.max() < LATEST:
        raise _bad_time(table, int(np.argmin(np.abs(ticks) < LATEST)), at, "a timestamp")
    return ticks


def _dates(table: Table, at: int, form: TimeFormat) -> tuple[Ints, str | None]:
    column = table.column(at)
    cells = column.cells
    if form.digits:
        texts = (f"{value:06.0f}" for value in column.numbers.tolist())
        cells = Cells.of(
            f"{t[:2]}:{t[2:4]}:{t[4:]}" if form.digits == 6 else f"{t[:8]}t{t[8:]:0<6}" for t in texts
        )
    ticks, zones = column.numbers, {column.zone} - {None}
    if cells:
        parsed, zones_in_text = parse_dates(cells.values, form)
        known = column.numbers if column.zone is not None else BAD
        ticks, zones = np.where(cells.codes < 0, known, parsed[cells.codes]), zones | zones_in_text
    if not -LATEST < ticks.min() <= ticks.max() < LATEST:
        row = int(np.argmin((ticks > -LATEST) & (ticks < LATEST)))
        raise _bad_time(table, row, at, "a date from 1830 to 2110, such as 2024-01-31 10:00:00.5")
    if len(zones) > 1:
        raise InvalidInput(
            f"{table.place(0, at)}: expected a day and a time zone on every timestamp or on none."
        )
    return ticks, zones.pop()


def _bad_time(table: Table, row: int, at: int, expected: str) -> InvalidInput:
    column = table.column(at)
    code = column.cells.codes[row] if column.cells else -1
    cell = column.cells.values[code] if column.cells and code >= 0 else column.numbers[row].item()
    return InvalidInput(
        f"{table.place(row, at)}: expected {expected}, got {shown(cell).replace('nan', 'none')}. "
        "Give every row a time, or name the right column with time_column."
    )


def marks(column: Column | Cells, where: str, limits: Limits, typed: bool = True) -> RunLengthColumn:
    """A column of labels, sources or ids. Unless the format is `typed`, they are all text."""
    cells = column if isinstance(column, Cells) else column.cells
    numbers: Array | None = (
        None if isinstance(column, Cells) or (cells and cells.codes.min() >= 0) else column.numbers
    )
    changed = np.zeros(len(column.codes if isinstance(column, Cells) else column.numbers), bool)
    if cells:
        np.not_equal(cells.codes[1:], cells.codes[:-1], out=changed[1:])
    if numbers is not None:
        changed[1:] |= (numbers[1:] != numbers[:-1]) & ~(np.isnan(numbers[1:]) & np.isnan(numbers[:-1]))
    limits.enforce("max_changes", int(changed.sum()), f"{where}: the number of times that its value changes")
    changed[0] = True
    starts = np.flatnonzero(changed)
    codes, values = (cells.codes[starts], list(cells.values)) if cells else (np.full(len(starts), -1), [])
    if numbers is not None:
        distinct, first, inverse = np.unique(numbers[starts][codes < 0], True, True)
        codes[codes < 0] = first.argsort().argsort()[inverse] + len(values)  # in order of appearance
        values += distinct[first.argsort()][: limits.max_series + 1].tolist()
    limits.enforce("max_series", len(values), f"{where}: the number of different values")
    found: list[Label | None] = [from_cell(value, where, limits, typed) for value in values]
    return RunLengthColumn(starts, codes.astype(np.int64), found).renamed({})
