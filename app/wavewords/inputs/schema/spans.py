"""Labels for spans of time: a table of start, end and label, laid over a recording's rows."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from wavewords.engine.arrays import Array, Floats
from wavewords.errors import InvalidInput
from wavewords.inputs.formats.table import Cells, Table
from wavewords.inputs.headers import TIME_UNITS, words
from wavewords.inputs.names import parts
from wavewords.inputs.schema.orientation import column_names
from wavewords.inputs.schema.profile import epoch_unit
from wavewords.inputs.schema.roles import assign_roles
from wavewords.inputs.schema.schema import Draft
from wavewords.inputs.schema.task import Task
from wavewords.inputs.schema.times import choose_clock

# The timestamps in a column, or in a table's own clock: the ticks, how many make a second, and any zone.
Times = Callable[[Table, int | None], tuple[Array, float | None, str | None] | None]

_HEADS = ("start|begin|onset|from|tmin", "end|stop|offset|to|until|finish|tmax|duration")
_ROWS = {"sample", "samples", "index", "idx", "row", "frame"}


def columns(table: Table) -> list[int]:
    """The columns of starts and of ends, if there are such. An Audacity label track has no header."""
    if not table.names:
        found = [table.column(at) for at in range(min(table.width, 4))]
        track = [one.kind for one in found] == ["number", "number", "text"] and table.origin == "text"
        return [0, 1] if track and (found[0].numbers <= found[1].numbers).all() else []
    named = [
        [
            at
            for at, name in enumerate(table.headers)
            if re.match(f"(t_?|time_?)?({head})(_|time|$)", words(name))
        ]
        for head in _HEADS
    ]
    return [one[0] for one in named] if all(named) else []


@np.errstate(all="ignore")
def with_clock(table: Table, task: Task, at: int | None) -> Draft:
    """A draft that is settled as far as its clock: the column `at`, or the one that it would be read with."""
    layout = task.layout.model_copy(update={"label_column": None, "source_column": None})
    draft = Draft([table], replace(task, layout=layout), table.headers)
    if at is None:
        draft.names = column_names(draft)
        choose_clock(draft, assign_roles(draft))
    else:
        draft.assign(at, "time", "it bounds the spans")
        choose_clock(draft, set())
    return draft


def lay_over(data: Table, table: Table, rows: Array, labels: Cells, times: Times) -> tuple[Cells, str]:
    """Each of the data's rows' label by these `rows` of the table, and how their times were taken."""
    starts, ends, unit, zone = _bounds(table, times)
    whole = not np.modf(np.r_[starts, ends])[0].any()
    rows = rows[np.argsort(starts[rows], kind="stable")]
    starts, ends, codes = starts[rows], ends[rows], labels.codes[rows]
    if not (sound := (ends >= starts) & np.isfinite(starts + ends)).all():
        raise InvalidInput(
            f"{table.place(rows[sound.argmin()])}: this span lacks a time, or ends before it starts."
        )
    ends = np.maximum.accumulate(ends)
    gaps = starts[1:] - ends[:-1]
    if (clash := (gaps < -1e-9 * np.ptp(ends)) & (codes[1:] != codes[:-1])).any():
        raise InvalidInput(
            f"{table.place(rows[clash.argmax() + 1])}: spans of different labels overlap here."
        )
    fitting = {}
    for how, when in _scales(data, times, unit, zone, whole).items():
        low, extent = when.min(), np.ptp(when)
        slack = extent * (0.02 + 2 / len(when))
        if zone is not None or (starts[0] >= low - slack and ends[-1] <= low + extent + slack):
            through = how == "as rows" and len(gaps) and gaps.min() == 1  # 0 to 99, then 100 to 199
            when = when + 1e-4 * extent / len(when)  # so that rounding moves no row over an edge
            at = starts.searchsorted(when, "right") - 1
            found = np.where((at >= 0) & (when < ends[at] + through), codes[at], len(labels.values))
            fitting[how] = found, (ends[-1] - starts[0]) / (extent or 1)
    # Small numbers fit any scale. One that fills the recording wins over those that take a sliver.
    best = max((reach for _, reach in fitting.values()), default=0)
    left = {how: found for how, (found, reach) in fitting.items() if best < 0.5 or reach > best / 10}
    if unit is None and best < 0.25 and left.keys() <= {"as rows", "as milliseconds from the start"}:
        left = {}  # more likely they are times that do not fit
    if not left or (found := next(iter(left.values()))).min() == len(labels.values):
        raise _unclear(table, f"its spans lie outside {data.name}, or their unit is unclear")
    if any((other != found).any() for other in left.values()):
        raise _unclear(table, f"its spans fit {data.name} in more than one way: {', or '.join(left)}")
    return Cells(found, [*labels.values, ""]), next(iter(left))


def _bounds(table: Table, times: Times) -> tuple[Floats, Floats, float | None, str | None]:
    """The starts and ends; their ticks in a second, or 0 for rows; and their zone, if they are dates."""
    found = []
    for at in columns(table):
        name, column = table.headers[at] if table.names else "s", table.column(at)
        said = [*words(name).split("_"), parts(name)[1], column.unit]
        unit = 0 if _ROWS.intersection(said) else next(filter(None, map(TIME_UNITS.get, said)), None)
        epoch = column.kind == "number" and epoch_unit(column.numbers)
        dates = column.kind == "date" and times(table, at)
        found.append(dates or ((column.numbers, epoch, "Z") if epoch else (column.numbers, unit, None)))
    (starts, unit, zone), (ends, other, end_zone) = found
    ends = ends * (unit / other if unit and other else 1.0)
    if "duration" in name.lower() and (other or zone is None):
        ends, end_zone = starts + ends, zone
    if end_zone != zone or (unit == 0 and other) or (other == 0 and unit):
        raise _unclear(table, "its starts and ends are not in one unit")
    return starts.astype(np.float64), ends, other if unit is None else unit, zone


def _scales(data: Table, times: Times, unit: float | None, zone: str | None, whole: bool) -> dict[str, Array]:
    """Each row's time, on every scale that the spans might be on."""
    rows = np.arange(len(data), dtype=np.float64)
    if unit == 0:
        return {"as rows": rows}
    ticks, per_second, own_zone = times(data, None) or (rows, None, None)
    ticks = ticks.astype(np.float64)
    if unit and not per_second:
        raise InvalidInput(
            f"{data.name}: spans of time need its rate. Set sample_rate.", setting="sample_rate"
        )
    scaled = ticks * (unit / per_second) if unit and per_second else ticks
    if zone is not None:
        if zone != ("Z" if own_zone is None and epoch_unit(ticks) else own_zone):
            raise InvalidInput(
                f"{data.name}: expected dates as in its labels, with a time zone in both or in neither."
            )
        return {"as dates": scaled}
    found = {"on the recording's clock": scaled} if per_second or ticks is not rows else {}
    for name, size in {
        "time": unit,
        "seconds": not unit,
        "milliseconds": 1000 * (whole and not unit),
    }.items():
        elapsed = (ticks - ticks.min()) * (size / per_second) if size and per_second else None
        if elapsed is not None and np.abs(elapsed - scaled).max() > 2 * np.ptp(scaled) / len(rows):
            found[f"as {name} from the start"] = elapsed
    return found | {"as rows": rows} if whole and not unit else found


def _unclear(table: Table, problem: str) -> InvalidInput:
    return InvalidInput(
        f"{table.name}: {problem}. Put their unit in the header, as in `start (s)` or `start_sample`, "
        "or give the recording's own dates or Unix times."
    )
