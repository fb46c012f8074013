"""Files with a series in each row: tables, and the body of .ts and .arff files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.labels import from_text
from wavewords.inputs.names import counted, listed
from wavewords.inputs.numbers import BULK, BadCell, arrow_columns, from_arrow, in_range, is_number, numbers
from wavewords.inputs.roles import Column, assign, meaning
from wavewords.inputs.table import Table
from wavewords.inputs.text import BLOCK, Text, count
from wavewords.inputs.trace import Trace

_DIGITS = re.compile(r"[-+]?\d[\d.,:/-]*")
_SUMS = {"total", "totals", "sum", "mean", "average"}


@dataclass(slots=True)
class Line:
    """A series whose samples are still text, so that many can be parsed in one call."""

    number: int
    samples: str  # one on each line
    channels: int = 1
    label: str = ""
    source: str = ""


def stem(name: str) -> str:
    """What numbered headers have in common: `t#` for t0, t1, ..."""
    return _DIGITS.sub("#", name.casefold())


def traces(
    lines: Iterable[Line], text: Text, mark: str | None = ".", skipped: list[int] | None = None
) -> Iterator[Trace]:
    """`skipped` lists a table's columns that hold no samples, so that messages can name a column."""
    context, notes, total = text.context, text.notes, 0
    for group in _groups(lines):
        sizes = [count(line.samples, "\n") + 1 for line in group]
        total += len(group)
        context.limits.enforce("max_series", total, f"{text.name}: the number of series so far")
        context.spend(sum(sizes))
        values, at = _in_bulk(group, sum(sizes), mark), 0
        for line, size in zip(group, sizes, strict=True):
            where = f"{text.name}, line {line.number}"
            context.limits.enforce("max_length", size // line.channels, f"{where}: the length")
            samples = _one_by_one(line, where, mark, skipped) if values is None else values[at : at + size]
            label, source = (from_text(cell, where, context.limits) for cell in (line.label, line.source))
            yield Trace(where, samples.reshape(line.channels, -1), label=label, source=source, notes=[*notes])
            at += size
    if not total:
        raise InvalidInput(f"{text.name}: expected a series on each line, found none.")


def _groups(lines: Iterable[Line]) -> Iterator[list[Line]]:
    group, size = [], 0
    for line in lines:
        group.append(line)
        size += len(line.samples) + 16
        if size > BLOCK:
            yield group
            group, size = [], 0
    if group:
        yield group


def _in_bulk(group: list[Line], size: int, mark: str | None) -> Floats | None:
    joined = "\n".join([*(line.samples for line in group), ""])
    if len(joined) < BULK:
        return None
    columns = arrow_columns(joined, 1, {0: "float64"}, delimiter="\x01", mark=mark, quoted=False)
    if columns is None or len(columns[0]) != size:
        return None
    values = np.array(from_arrow(columns[0], np.float64))
    return values if in_range(values) else None


def _one_by_one(line: Line, where: str, mark: str | None, skipped: list[int] | None) -> Floats:
    cells = line.samples.split("\n")
    try:
        return numbers(cells, mark)
    except BadCell as bad:
        if skipped is None:
            channel, sample = divmod(bad.at, len(cells) // line.channels)
            raise bad.placed(
                f"{where}, channel {channel}, sample {sample}", "Write ? for a missing one."
            ) from None
        column = bad.at
        for other in skipped:
            column += other <= column
        raise bad.placed(
            f"{where}, column {column + 1}",
            "Correct the cell or, if the column holds no samples, name it as label_column, id_column or "
            "source_column. If each row is a time step, give `columns` and `window`.",
        ) from None


def read_series_rows(table: Table, names: list[str] | None, context: Context) -> Iterator[Trace]:
    table.text.reserve(table.delimiter)
    found, others, notes = _roles(table, names, context)
    skipped = sorted({*found.values(), *others})
    for trace in traces(_lines(table, found, skipped, len(names or ())), table.text, table.mark, skipped):
        trace.notes += notes
        yield trace


def _roles(
    table: Table, names: list[str] | None, context: Context
) -> tuple[dict[str, int], list[int], list[str]]:
    """The columns with a role, the other columns that hold no samples, and a note on those."""
    if names:
        common = Counter(map(stem, names)).most_common(1)[0][0]
        numbered = [stem(name) == common and "#" in common and not meaning(name) for name in names]
        columns = [
            Column(name, "number", ()) if sample else table.column(at, name)
            for at, (name, sample) in enumerate(zip(names, numbered, strict=True))
        ]
        roles = assign(columns, table.text.name, context)
        kept = (
            {at for at in roles.free if numbered[at]}
            if 2 * sum(numbered) > len(roles.free)
            else {at for at in roles.free if names[at] and columns[at].kind in ("number", "empty")}
        )
        left = [names[at] for at in roles.free if at not in kept and names[at]]
        others = [at for at in range(len(names)) if at not in kept]
        context.learn(roles.found, names)
        return roles.found, others, [f"Ignored {listed(left)}: not among the samples."] if left else []
    found = assign([Column("", "number", ())] * table.width, table.text.name, context).found
    notes = []
    if not context.layout.label_column and not context.labelled:
        # Whether labels are there depends on this file, not on the one that the model was trained on.
        at = found.pop("label", min(set(range(len(found) + 2)) - set(found.values())))
        if _holds_labels(table, at, len(found), context):
            found["label"] = at
            notes = [f"Took column {at + 1} for labels, not samples."] * (
                table.column(at, "").kind == "number"
            )
    elif "label" not in found:
        found["label"] = min(set(range(len(found) + 1)) - set(found.values()))
    context.learn(found, None)
    return found, [], notes


def _holds_labels(table: Table, at: int, others: int, context: Context) -> bool:
    column, model = table.column(at, ""), context.signature
    if column.kind != "number":
        return column.kind != "empty"
    samples = table.width - others
    if model and model.shortest == model.longest and samples - model.longest in (0, 1):
        return samples > model.longest
    if any(value % 1 for value in column.numbers):
        return False
    rest = [table.column(other, "").numbers for other in range(at + 1, min(at + 9, table.width))]
    return any(value % 1 for values in rest for value in values) or bool(context.remembered.label_column)


def _lines(table: Table, found: dict[str, int], skipped: list[int], width: int) -> Iterator[Line]:
    label, source = found.get("label", -1), found.get("source", -1)
    lead = next((at for at, column in enumerate(skipped) if at != column), len(skipped))
    trail = len(skipped) - lead
    at_edges = not trail or skipped[lead:] == list(range(width - trail, width))
    line = None
    for first, block in table.blocks():
        if at_edges and '"' not in block:
            rows = _split_edges(table, first, block, lead, trail, width)
        else:
            rows = _split_all(table, table.rows(first, block), skipped, width)
        for number, cells, samples in rows:
            roles = dict(zip(skipped, cells, strict=False))
            line = Line(number, samples, 1, roles.get(label, ""), roles.get(source, ""))
            yield line
    if (
        line
        and line.label.strip().casefold() in _SUMS
        and all(line.label not in row for _, row in table.head[:-1])
    ):
        raise InvalidInput(
            f"{table.text.name}, line {line.number}: {shown(line.label)} looks like a row of totals, not a "
            "series. Delete it, or move it up if it is a series."
        )


Split = tuple[int, list[str], str]  # a line's number, its cells that are no samples, and its samples


def _split_edges(table: Table, first: int, block: str, lead: int, trail: int, width: int) -> Iterator[Split]:
    """Takes the roles off the ends of each line, and leaves its samples in one piece."""
    delimiter = table.delimiter
    for number, text in enumerate(block[:-1].split("\n"), first):
        *cells, samples = text.split(delimiter, lead)
        probe = samples[:40].partition(delimiter)[0]
        plain = len(cells) == lead and is_number(probe) and not text.startswith(("#", "`", "~", "/"))
        repeated = table.header and text.startswith(delimiter.join(table.header[: lead + 3]))
        if not plain or repeated or (width and count(text, delimiter) != width - 1):
            yield from _split_all(
                table, table.rows(number, text), [*range(lead), *range(width - trail, width)], width
            )
            continue
        samples, *last = samples.rsplit(delimiter, trail)
        yield number, cells + last, samples.replace(delimiter, "\n")


def _split_all(
    table: Table, rows: Iterable[tuple[int, list[str]]], skipped: list[int], width: int
) -> Iterator[Split]:
    for number, row in rows:
        if width and (any(map(str.strip, row[width:])) or len(row) <= max(skipped, default=-1)):
            raise InvalidInput(
                f"{table.text.name}, line {number}: expected {counted(width, 'cell')} as in the header, "
                f"got {len(row):,}. Check its separators and quotes."
            )
        cells = [row.pop(at) if at < len(row) else "" for at in reversed(skipped)]
        samples = "\n".join(row)
        if samples.count("\n") >= len(row) > 0:
            samples = "\n".join(cell.replace("\n", " ") for cell in row)
        yield number, cells[::-1], samples
