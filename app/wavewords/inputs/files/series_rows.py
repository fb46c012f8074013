"""Tables with a series in each row."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.files.lines import Line, traces
from wavewords.inputs.files.table import Table
from wavewords.inputs.files.text import count
from wavewords.inputs.layout import MAX_COLUMNS
from wavewords.inputs.names import counted, listed
from wavewords.inputs.traces.roles import Column, assign
from wavewords.inputs.traces.trace import Trace

# A line's number, its cells that are no samples, its samples, what separates them, and how many they are.
Split = tuple[int, list[str], str, str, int]

_SAMPLE = re.compile(r"(t|time|s|sample|att|step|)[ _]?#")
_DIGITS = re.compile(r"[-+]?\d[\d.,:/-]*")
_SUMS = {"total", "totals", "sum", "mean", "average"}


@dataclass
class _Plan:
    roles: dict[str, int]
    skipped: list[int]  # the columns that hold no samples
    width: int = 0  # 0 without a header, where rows may have any length
    order: list[int] | None = None  # of the samples, where their headers are numbered out of order
    notes: list[str] = field(default_factory=list)


def stem(name: str) -> str:
    """What numbered headers have in common: `t#` for t0, t1, ..."""
    return _DIGITS.sub("#", name.casefold())


def read_series_rows(table: Table, names: list[str] | None, context: Context) -> Iterator[Trace]:
    table.text.reserve(table.delimiter, len(names or ()))
    plan = _named(table, names, context) if names else _unnamed(table, context)
    context.learn(plan.roles, names)
    for trace in traces(_lines(table, plan), table.text, table.mark, plan.skipped):
        if plan.order:
            context.spend(max(0, len(plan.order) - len(trace)))
            trace.values = np.append(trace.values, np.full(len(plan.order), np.nan))[None, plan.order]
        trace.notes += plan.notes
        yield trace


def _named(table: Table, names: list[str], context: Context) -> _Plan:
    stems = list(map(stem, names))
    common = Counter(stems).most_common(1)[0][0]
    numbered = {at for at, one in enumerate(stems) if one == common and "#" in one}
    if len(names) - len(numbered) > MAX_COLUMNS:
        raise InvalidInput(f"{table.text.name}: over {MAX_COLUMNS:,} headers are not numbered like t0, t1.")
    columns = [
        Column(name, "number", ()) if at in numbered else table.column(at, name)
        for at, name in enumerate(names)
    ]
    roles = assign(columns, table.text.name, context)
    if 2 * len(numbered) > len(roles.free):
        kept = numbered.intersection(roles.free)
    else:
        kept = {at for at in roles.free if names[at] and columns[at].kind in ("number", "empty")}
    plan = _Plan(roles.found, [at for at in range(len(names)) if at not in kept], len(names))
    if left := [names[at] for at in roles.free if at not in kept and names[at]]:
        plan.notes.append(f"Ignored {listed(left)}: not among the samples.")
    counts = [names[at][len(common) - 1 :] for at in sorted(kept)] if _SAMPLE.fullmatch(common) else []
    if all(map(str.isdecimal, counts)) and counts != sorted(counts, key=int):  # t0, t1, t10, t2
        plan.order = sorted(range(len(counts)), key=lambda at: int(counts[at]))
        plan.notes.append("Put the samples in the order of their headers' numbers.")
    return plan


def _unnamed(table: Table, context: Context) -> _Plan:
    """The label is in the first column that has no other role, if there is a label."""
    roles, notes = assign([Column("", "number", ())] * table.width, table.text.name, context).found, []
    at = roles.pop("label", min(set(range(len(roles) + 1)) - set(roles.values())))
    if context.labelled or context.layout.label_column:
        if not context.layout.label_column:
            _check_labels(table, at)
        elif at and 0 not in roles.values() and len(table.head) > 3 and set(table.column(0, "").steps) == {1}:
            roles.setdefault("id", 0)
            notes.append("Took column 1, which counts the rows, for ids.")
        roles["label"] = at
    elif _holds_labels(table, at, len(roles), context):
        roles["label"] = at
        if table.column(at, "").kind == "number":
            notes.append(f"Took column {at + 1} for labels, not samples.")
    return _Plan(roles, sorted(roles.values()), notes=notes)


def _check_labels(table: Table, at: int) -> None:
    """Labels repeat, and are seldom fractions."""
    numbers, cells = table.column(at, "").numbers, ["".join(row[at : at + 1]) for _, row in table.head]
    fractions = 2 * len({value for value in numbers if value % 1}) > max(len(numbers), 4)
    if fractions or (len(cells) >= 8 and len(set(cells)) > 0.75 * len(cells)):
        raise InvalidInput(
            f"{table.text.name}, line {table.head[0][0]}, column {at + 1}: expected labels, got what look "
            f"like samples or ids ({listed(cells, 3)}). Say where the labels are with label_column."
        )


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


def _lines(table: Table, plan: _Plan) -> Iterator[Line]:
    label, source = plan.roles.get("label", -1), plan.roles.get("source", -1)
    lead = next((at for at, column in enumerate(plan.skipped) if at != column), len(plan.skipped))
    at_edges = all(column >= plan.width - len(plan.skipped) + lead > 0 for column in plan.skipped[lead:])
    sums: Counter[str] = Counter()
    number, first_cell = 0, ""
    for first, block in table.blocks():
        plain = at_edges and '"' not in block
        rows = _split_edges(table, first, block, plan, lead) if plain else _split(table, first, block, plan)
        for number, cells, samples, separator, size in rows:
            roles = dict(zip(plan.skipped, cells, strict=True))
            if (first_cell := roles.get(0, "").strip()).casefold() in _SUMS:
                sums[first_cell] += 1
            yield Line(number, samples, separator, size, 1, roles.get(label, ""), roles.get(source, ""))
    if sums[first_cell] == 1:
        raise InvalidInput(
            f"{table.text.name}, line {number}: {shown(first_cell)} looks like a row of totals, not a "
            "series. Delete it, or move it up if it is a series."
        )


def _split_edges(table: Table, first: int, block: str, plan: _Plan, lead: int) -> Iterator[Split]:
    """Takes the other cells off the ends of each plain line, and leaves its samples in one piece."""
    delimiter = table.delimiter
    unusual = ("#", "`", "~", "/", delimiter.join((table.header or ["#"])[: lead + 3]))
    for number, text in enumerate(block[:-1].split("\n"), first):
        *cells, samples = text.split(delimiter, lead)
        numeric = len(cells) == lead and samples[:2].lstrip("-")[:1].isdigit()
        width = count(text, delimiter) + 1
        if numeric and not text.startswith(unusual) and plan.width in (0, width):
            samples, *last = samples.rsplit(delimiter, len(plan.skipped) - lead)
            if len(cells + last) == len(plan.skipped):
                yield number, cells + last, samples, delimiter, width - len(plan.skipped)
                continue
        yield from _split(table, number, text, plan)


def _split(table: Table, first: int, block: str, plan: _Plan) -> Iterator[Split]:
    skipped = set(plan.skipped)
    for number, row in table.rows(first, block):
        short = len(row) <= max(skipped, default=-1)
        if short or (plan.width and any(map(str.strip, row[plan.width :]))):
            raise InvalidInput(
                f"{table.text.name}, line {number}: expected {counted(plan.width or table.width, 'cell')}, "
                f"got {len(row):,}. Check its separators and quotes."
            )
        samples = [cell.replace("\n", " ") for at, cell in enumerate(row) if at not in skipped]
        separator = "\n" if table.delimiter in "".join(samples) else table.delimiter
        yield (
            number,
            [row[at] for at in plan.skipped],
            separator.join(samples),
            separator,
            max(1, len(samples)),
        )
