"""Tables with a time step in each row, read a block at a time into memory that is taken once."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.files.columns import ColumnReader, MarkReader, SampleReader, TimeReader
from wavewords.inputs.files.numbers import BULK, BadCell, arrow_columns
from wavewords.inputs.files.table import Row, Table
from wavewords.inputs.names import counted, listed
from wavewords.inputs.samples import empty
from wavewords.inputs.traces.roles import Column, Roles, assign, channels, names_of
from wavewords.inputs.traces.trace import Trace, pieces


def read_step_rows(table: Table, names: list[str] | None, context: Context) -> Trace:
    where = table.text.name
    columns = table.columns(names or [""] * table.width)
    roles = _roles(table, columns, context)
    chosen, notes = channels(columns, roles, where, context)
    channel_names = names_of(columns, chosen, where, context)
    capacity = table.text.lines
    context.spend(capacity * len(chosen))
    values = np.empty((len(chosen), capacity))
    readers: dict[str, TimeReader | MarkReader] = {
        role: TimeReader(table, at, columns[at], roles.date) if role == "time" else MarkReader(table, at)
        for role, at in roles.to_read(context)
    }
    samples = [SampleReader(table, at, channel) for at, channel in zip(chosen, values, strict=True)]
    length = _fill(table, columns, [*samples, *readers.values()])
    if not length:
        raise empty(where)
    trace = Trace(where, _shrunk(values, length), channel_names, uncut=True, notes=table.text.notes + notes)
    trace.units = [table.units[at] if at < len(table.units) else "" for at in chosen]
    for role, reader in readers.items():
        if isinstance(reader, TimeReader):
            trace.clock = reader.clock(length)
            trace.notes += reader.dates.notes if reader.dates else []
        else:
            setattr(trace, f"{role}s", reader.marks())
    if not context.signature and not context.layout.channels:
        _drop_empty_columns(trace)
    return trace


def _roles(table: Table, columns: list[Column], context: Context) -> Roles:
    roles, names = assign(columns, table.text.name, context), [column.name for column in columns]
    if "id" in roles.found and not context.layout.id_column:
        # A database numbers its rows under `id`. Series that take turns share their times instead.
        ids, times = (
            {tuple(row[at : at + 1]) for _, row in table.head}
            if (at := roles.found.get(role)) is not None
            else None
            for role in ("id", "time")
        )
        if all(found is None or len(found) == len(table.head) for found in (ids, times)):
            del roles.found["id"]
    if context.labelled and "label" not in roles.found and (context.layout.window or "id" in roles.found):
        there = listed(names) if any(names) else "no header; name its columns with `columns`"
        raise InvalidInput(
            f"{table.text.name}: found no column of labels (there is {there}). "
            "Say which it is with label_column, or give `labels`, one for each file."
        )
    context.learn(roles.found, names)
    return roles


def _fill(table: Table, columns: list[Column], readers: Sequence[ColumnReader]) -> int:
    """Gives each reader its column of every block, and returns the number of rows."""
    length = 0
    for line, block in table.blocks():
        if found := _in_bulk(block, table, readers):
            for reader, column in zip(readers, found, strict=True):
                reader.add_arrow(column, length)
            length += len(found[0])
            continue
        rows = [_checked(row, len(columns), table) for row in table.rows(line, block)]
        for reader in readers if rows else ():
            try:
                reader.add([row for _, row in rows], length)
            except BadCell as bad:
                name = f" ({shown(columns[reader.at].name)})" if columns[reader.at].name else ""
                where = f"{table.text.name}, line {rows[bad.at][0]}, column {reader.at + 1}{name}"
                raise bad.placed(where, reader.advice) from None
        length += len(rows)
    return length


def _in_bulk(block: str, table: Table, readers: Sequence[ColumnReader]) -> list[Any] | None:
    if len(block) < BULK:
        return None
    width = len(table.head[-1][1])
    types = {reader.at: reader.arrow_type() for reader in readers}
    if not all(types.values()) or len(types) < len(readers) or max(types) >= width:
        return None
    found = arrow_columns(block.encode(), width, types, delimiter=table.delimiter, mark=table.mark)
    if not found or not all(reader.fits(column) for reader, column in zip(readers, found, strict=True)):
        return None
    # pyarrow reads an empty row as missing samples. Only a block with some missing can hold one.
    empty = rf"(?m)^[{re.escape(table.delimiter)} \"]*\n"
    return None if found[0].null_count and re.search(empty, block) else found


def _checked(row: Row, width: int, table: Table) -> Row:
    line, cells = row
    if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
        raise InvalidInput(
            f"{table.text.name}, line {line}: expected {counted(width, 'cell')}, got {len(cells):,}. "
            "Check its separators and quotes, or delete the line if it was cut short."
        )
    return row


def _shrunk(values: Floats, length: int) -> Floats:
    """The first `length` steps as a contiguous array, moved up within the same memory."""
    flat = values.reshape(-1)
    for at in range(1, len(values)):
        for piece in pieces(length):
            flat[at * length + piece.start : at * length + piece.stop] = values[at, piece]
    return flat[: len(values) * length].reshape(len(values), length)


def _drop_empty_columns(trace: Trace) -> None:
    kept = [at for at, channel in enumerate(trace.values) if not np.isnan(np.fmax.reduce(channel))]
    if trace.names and 0 < len(kept) < len(trace.names):
        trace.notes.append(
            f"Ignored {listed([n for at, n in enumerate(trace.names) if at not in kept])}: empty."
        )
        trace.keep_channels(kept)
