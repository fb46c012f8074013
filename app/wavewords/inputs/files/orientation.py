"""Whether each row of a table is a series or a time step, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from wavewords.errors import InvalidInput
from wavewords.inputs.context import Context
from wavewords.inputs.files.series_rows import read_series_rows, stem
from wavewords.inputs.files.step_rows import read_step_rows
from wavewords.inputs.files.table import Table
from wavewords.inputs.layout import MAX_COLUMNS
from wavewords.inputs.names import counted, matches
from wavewords.inputs.traces.roles import ROLES, meaning
from wavewords.inputs.traces.trace import Trace

_NARROW, _WIDE = 8, 32  # columns: rows of fewer are hardly series, and rows of more hardly time steps
_CHANNEL = re.compile(r"(ch|chan|channel|sensor|emg|eeg|ecg|lead|axis|acc|gyro?|mag|ai|adc|in|temp)[ _-]?#")
_TIMES = re.compile(r"(t|time|sample|att|step|)[ _]?#")


def read_table(table: Table, context: Context) -> Iterator[Trace]:
    names = _names(table, context)
    rows = context.layout.rows or _row_kind(table, names, context)
    context.learned.setdefault("rows", rows)
    if rows == "series":
        yield from read_series_rows(table, names, context)
        return
    if table.width > MAX_COLUMNS:
        raise InvalidInput(
            f"{table.text.name}: expected at most {MAX_COLUMNS:,} columns of time steps, "
            f"got {table.width:,}. Set rows=series if each row is a series."
        )
    yield read_step_rows(table, names, context)


def _names(table: Table, context: Context) -> list[str] | None:
    """By the request, else by the header, else as in training."""
    width, given = table.width, context.layout.columns
    if given:
        if not width <= len(given) <= max(len(row) for _, row in table.head):
            raise InvalidInput(
                f"{table.text.name}, line {table.head[0][0]}: `columns` gives {counted(len(given), 'name')}, "
                f"but there are {counted(width, 'column')}. Name every column."
            )
        return given
    if table.header and not all(map(str.isdecimal, table.header)):  # 0, 1, 2 names nothing
        return (table.header + [""] * width)[:width]
    known = context.remembered.columns or []
    # Files to classify often lack the label, or every column that is no channel.
    for lacking in ((), ("label",), ("label", "source", "id"), ROLES):
        names = [name for name in known if _role(name, context) not in lacking]
        if len(names) == width:
            return names
    return None


def _role(name: str, context: Context) -> str | None:
    for role in ROLES:
        setting = getattr(context.remembered, f"{role}_column")
        if isinstance(setting, str) and matches(setting, [name]):
            return role
    return (meaning(name) or [None])[0]


def _row_kind(table: Table, names: list[str] | None, context: Context) -> str:
    layout, model, width = context.layout, context.signature, table.width
    if layout.channels or (model and model.channels > 1):
        return "steps"
    if names:
        return (
            "steps"
            if model and model.channel_names and _has(names, model.channel_names)
            else _by_names(table, names, context)
        )
    if _one_recording_each(table, width, context):
        return "steps"
    if width > (context.limits.max_channels if layout.window else _WIDE) or (
        model and not context.recording and context.remembered.rows == "series" and width > 2
    ):
        return "series"
    if (
        layout.window
        or layout.time_column
        or context.recording
        or context.remembered.rows == "steps"
        or width == 1
    ):
        return "steps"
    if layout.id_column:
        ids = Counter(row[at] for _, row in table.head if (at := _position(layout.id_column)) < len(row))
        return "steps" if len(ids) < len(table.head) else "series"
    if len(table.head) > 4 * width and (width <= _NARROW or _flows_down(table)):
        raise InvalidInput(
            f"{table.text.name}, line {table.head[0][0]}: without a header, each row could be a time step "
            "or a series. For time steps give `columns` (such as label,x,y,z) with "
            "`window` or id_column; for series set rows=series."
        )
    return "series"


def _position(setting: int | str) -> int:
    return setting - 1 if isinstance(setting, int) else 0


def _has(names: list[str], wanted: list[str]) -> bool:
    return all(matches(name, names) for name in wanted)


def _by_names(table: Table, names: list[str], context: Context) -> str:
    """Samples are headed t0, t1, ... or by their times, and channels x, y, z or ch1, ch2, ..."""
    if len(names) > 2 * context.limits.max_channels:
        return "series"
    roles = {role[0]: at for at, name in enumerate(names) if (role := meaning(name))}
    stems = Counter(stem(name) for name in names if not meaning(name))
    common, count = stems.most_common(1)[0] if stems else ("", 0)
    if "#" not in common or 2 * count <= stems.total() or _CHANNEL.fullmatch(common):
        return "steps"
    if count > context.limits.max_channels:
        return "series"
    if context.layout.window:
        return "steps"
    timed = _TIMES.fullmatch(common) and count > 2 and "time" not in roles
    if timed and count >= 2 * _NARROW:
        return "series"
    ids = [row[roles["id"]] for _, row in table.head if roles["id"] < len(row)] if "id" in roles else []
    if 2 * len(set(ids)) <= len(ids) > 0 or _flows_down(table) or _one_recording_each(table, count, context):
        return "steps"
    fewest = _WIDE if "time" in roles else 2 * _NARROW if len(table.head) > 4 * count else _NARROW
    return "series" if timed or count >= fewest else "steps"


def _one_recording_each(table: Table, width: int, context: Context) -> bool:
    """Training files that are given a label each hold one recording each, unless they are clearly wide."""
    if (
        context.labelled
        or context.signature
        or context.layout.id_column
        or width > context.limits.max_channels
    ):
        return False
    return width <= _NARROW or (width <= _WIDE and len(table.head) > width) or _flows_down(table)


def _flows_down(table: Table) -> bool:
    """Whether values follow on from the row above, as a recording's do and separate series' do not."""
    scores = []
    for at in range(1, min(table.width, _WIDE)):
        values = np.array(table.column(at, "").numbers)
        if len(values) >= 30 and (spread := np.median(np.abs(values - np.roll(values, 10)))):
            scores.append(np.median(np.abs(np.diff(values))) / spread)
    return bool(scores) and bool(np.median(scores) < 0.4)
