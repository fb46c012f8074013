"""Which column is the clock, and what its timestamps mean."""

import re

import numpy as np

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.formats.cells import STAMP
from wavewords.inputs.formats.table import Table
from wavewords.inputs.headers import TIME_UNITS, words
from wavewords.inputs.layout import TICKS
from wavewords.inputs.names import parts
from wavewords.inputs.schema.profile import SAMPLE, epoch_unit
from wavewords.inputs.schema.roles import time_rank
from wavewords.inputs.schema.schema import Draft, TimeFormat

# Such a name may also be a measurement's, as in response_time, so its values must rise too.
_TIMELY = re.compile(
    r"(^|[\W_])(timestamp|(up|date)?time|unix|epoch?|zeit)($|[^\w#]|_)|_at$|^([mun]s|m?secs?)$"
)
_EITHER_WAY = re.compile(r"\s*(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)(?!\d)", re.ASCII)
_SERIALS = (36_526, 73_051)  # the years 2000 to 2100, in a spreadsheet's days
_UNRANKED = 100


def choose_clock(draft: Draft, wanted: set[int]) -> None:
    """Of several clocks the finest wins, since a coarse one cannot place the samples."""
    clocks = {at: found for at in draft.free if at not in wanted and (found := _as_clock(draft, at))}
    if clocks and not draft.having("time"):
        fineness = {
            at: np.mean(draft.profile(at).steps != 0) if len(draft.profile(at).steps) else 1 for at in clocks
        }
        timed = [at for at in clocks if _tells_seconds(draft, at)]
        usable = timed or [at for at, (rank, _) in clocks.items() if rank <= _UNRANKED]
        finest = [at for at in usable if fineness[at] >= 0.9 * max(fineness[other] for other in usable)]
        for at in sorted(finest, key=lambda at: clocks[at][0])[:1]:
            draft.assign(at, "time", clocks.pop(at)[1])
    time = draft.having("time")
    for at in clocks:
        if time and _holds(draft, time[0], "hour") and _holds(draft, at, "day") and not draft.having("date"):
            draft.assign(at, "date", "it holds the day of each time")
        else:
            unitless = "it rises evenly, like a clock; with time_unit it would give the rate"
            draft.assign(at, "ignored", "another column is the clock" if time else unitless)
    if time and draft.profile(time[0]).kind == "date":
        draft.times = [_of_dates(draft, time[0])] * len(draft.tables)
    elif time:
        draft.times = [_of_numbers(draft, table, time[0]) for table in draft.tables]


def _as_clock(draft: Draft, at: int) -> tuple[int, str] | None:
    """Its rank, and why it may be the clock."""
    name, profile, model = draft.names[at], draft.profile(at), draft.task.model
    if profile.kind != "empty" and (rank := time_rank(draft, at)) is not None:
        return rank, "by its header"
    if profile.kind == "date":
        return _UNRANKED, "it holds dates"
    if profile.kind != "number" or draft.tables[0].signals:
        return None
    timely = _TIMELY.search(parts(name)[0]) or (parts(name)[1] in TICKS and profile.even)
    if timely and profile.rises and 10 * np.count_nonzero(profile.steps) > max(20, len(profile.steps)):
        return _UNRANKED, "its header names a time, and it rises"
    if model and not model.channel_names and len(draft.free) <= model.channels:
        return None
    if profile.is_epoch and profile.rises and len(profile.steps) > 2:
        return _UNRANKED, "it holds rising Unix times"
    alone = not any(draft.profile(other).kind == "number" for other in draft.free if other != at)
    if not alone and profile.behaviour == "ticks" and (not name or draft.task.layout.time_unit):
        return _UNRANKED + 1, "it rises evenly"
    return None


def _tells_seconds(draft: Draft, at: int) -> bool:
    profile = draft.profile(at)
    if profile.kind != "number":
        return profile.kind == "date"
    stated = profile.is_epoch or _unit_in_name(draft, draft.tables[0], at) or draft.task.layout.time_unit
    return bool(stated or not profile.whole)


def _unit_in_name(draft: Draft, table: Table, at: int) -> float | None:
    base, unit = words(draft.names[at]), parts(draft.names[at])[1]
    said = (
        unit,
        *table.units[at : at + 1],
        *re.split("[_/]", base.removeprefix("time").removeprefix("stamp")),
    )
    return next((TIME_UNITS[word.lower()] for word in said if word.lower() in TIME_UNITS), None)


def _of_numbers(draft: Draft, table: Table, at: int) -> TimeFormat:
    """The header tells the unit, else the request, else the size of a Unix time, else the steps."""
    task, ticks = draft.task, table.column(at).numbers
    unit = _unit_in_name(draft, table, at) or TIME_UNITS.get(task.layout.time_unit or "") or epoch_unit(ticks)
    if unit:
        return TimeFormat(unit)
    if 1.99e13 < ticks[0] < 2.11e13:
        return TimeFormat(dated=True)  # 20240131100000
    steps = np.diff(np.unique(ticks[:SAMPLE]))
    if not len(steps) or not 0 < (step := float(np.median(steps))) < np.inf:
        return TimeFormat()
    rate = task.rate or (table.stated_rate if not task.model else None)
    # Units are far apart, so a rate near the model's leaves no doubt.
    known = TIME_UNITS.get(task.remembered.time_unit or "")
    if known and (not task.rate or 1 / 30 < known / step / task.rate < 30):
        return TimeFormat(known)
    serial = step <= 1 and _SERIALS[0] <= ticks[0] < _SERIALS[1]  # or the seconds since midnight
    uneven = step < 1e-3 and abs(step / float(f"{step:.2g}") - 1) > 1e-4
    if serial and (uneven or "date" in words(draft.names[at])):
        return TimeFormat(TIME_UNITS["d"], notes=["Read the timestamps as a spreadsheet's days."])
    if step < 1:
        return TimeFormat(None if serial else 1)
    if step == 1:  # 0, 1, 2 counts samples, whatever their rate
        unit = task.layout.sample_rate or rate
    else:
        unit = next((unit for unit in TICKS.values() if rate and rate / 10 < unit / step < rate * 10), None)
    return TimeFormat(
        unit, notes=[f"The timestamps have no unit; took them to mean {unit / step:.4g} Hz."] if unit else []
    )


def _holds(draft: Draft, at: int, only: str) -> bool:
    """Whether a column holds only the "day", or only the "hour" and what follows it."""
    column = draft.profile(at).columns[0]
    if column.kind != "date" or not column.cells:
        return (
            column.kind == "date" and only == "day" and not (column.numbers[:SAMPLE] % (86_400 * 10**9)).any()
        )
    match = STAMP.fullmatch(str(column.cells.values[0]).strip().lower())
    return bool(match and not match["day" if only == "hour" else "hour"])


def _of_dates(draft: Draft, at: int) -> TimeFormat:
    task, dates = draft.task, draft.having("date")
    minutes_first = not dates and _holds(draft, at, "hour") and _minutes_first(draft, at)
    if task.layout.date_order:
        return TimeFormat(None, True, task.layout.date_order == "dmy", minutes_first)
    columns = draft.profile((dates or [at])[0]).columns
    by_table = [set(map(_unclear_day, column.cells.values)) - {None} for column in columns if column.cells]
    days = sorted({day for own in by_table for day in own if day})
    if late := [day[0] > 12 for day in days if max(day[:2]) > 12]:
        return TimeFormat(None, True, late[0])
    unclear = ["{:02}/{:02}/{}".format(*day) for day in days if day[0] != day[1]]
    if not unclear or task.remembered.date_order:
        return TimeFormat(None, True, task.remembered.date_order != "mdy", minutes_first)
    if max(map(len, by_table)) > 1:
        why = f"the date {unclear[0]} could have its day or its month first"
        raise draft.ask(at, why, "Set date_order to dmy or mdy.", "date_order", ["dmy", "mdy"])
    # Within one day the order changes no sample, only how times are written back.
    note = f"Read {unclear[0]} with the day first; date_order=mdy reads the month first."
    return TimeFormat(None, True, notes=[note])


def _unclear_day(cell: object) -> tuple[int, ...] | None:
    """The three numbers of a date such as 01/02/2024."""
    match = _EITHER_WAY.match(str(cell))
    return tuple(map(int, match.groups())) if match else None


def _minutes_first(draft: Draft, at: int) -> bool:
    """Whether times such as 10:30 are minutes and seconds."""
    found = []
    for cell in (cell for one in draft.profile(at).columns if one.cells for cell in one.cells.values):
        if match := STAMP.fullmatch(str(cell).strip().lower()):
            if match["second"] or match["half"]:
                return False
            found.append(match)
    if ":ss" in draft.names[at].lower() or any(one["part"] or int(one["hour"] or 0) > 24 for one in found):
        return True
    if unit := draft.task.layout.time_unit or draft.task.remembered.time_unit:
        return unit == "s"
    if draft.task.model:  # of 1.0.0, which read them all as hours, or trained on other timestamps
        return (draft.task.rate or 0) > 1 / 45
    raise InvalidInput(
        f"{draft.where}: times such as {shown(found[-1][0])} could end in seconds or in minutes. "
        "Set time_unit to s or min.",
        setting="time_unit",
        choices=["s", "min"],
    )
