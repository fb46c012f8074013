"""Timestamps: their unit, and how they are written back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Time
from wavewords.inputs.layout import TICKS
from wavewords.inputs.names import parts
from wavewords.inputs.traces.dates import Dates

LATEST = 2**62  # so that the difference of two timestamps fits in 64 bits

_SPELLINGS = {
    1: "s sec secs second seconds",
    10**3: "ms msec milli millis millisecond milliseconds",
    10**6: "us usec μs micro micros microsecond microseconds",
    10**9: "ns nsec nano nanos nanosecond nanoseconds",
    1 / 60: "min mins minute minutes",
    1 / 3600: "h hr hour hours",
    1 / 86400: "d day days",
}
UNITS = {word: ticks for ticks, words in _SPELLINGS.items() for word in words.split()}
_EPOCHS = (946_684_800, 4_102_444_800)  # the years 2000 to 2100, in seconds
_SERIALS = (36_526, 73_051)  # the same, in a spreadsheet's days


@dataclass(frozen=True)
class Clock:
    ticks: Array  # int64 where the timestamps are whole, so that nanoseconds lose nothing; else float64
    per_second: float | None  # None if nothing tells
    zone: str | None = None  # for dates, whose ticks are nanoseconds: "Z" for UTC, "" if none was given

    @classmethod
    def of(cls, ticks: Array, name: str, context: Context) -> "Clock":
        """For numbers. The header tells the unit, else the request, else the size of an epoch time."""
        base, unit = parts(name)
        told = [
            UNITS[word]
            for word in (unit, *base.removeprefix("time").removeprefix("stamp").split("_"))
            if word in UNITS
        ]
        if context.layout.time_unit:
            told.append(TICKS[context.layout.time_unit])
        told += [n for n in TICKS.values() if _EPOCHS[0] * n <= float(ticks[0]) < _EPOCHS[1] * n]
        return cls(ticks, told[0] if told else None)

    @classmethod
    def dated(cls, ticks: Array, dates: Dates) -> "Clock":
        """Times of day without a date become seconds since midnight."""
        return cls(ticks / 10**9, 1) if dates.zone is None else cls(ticks, 10**9, dates.zone)

    @property
    def is_whole(self) -> bool:
        return self.ticks.dtype.kind == "i"

    def guess_unit(self, step: float, context: Context) -> float | None:
        """Ticks in a second, where only the step between timestamps can tell."""
        if context.remembered.time_unit:
            known = TICKS[context.remembered.time_unit]
            # Units are a thousandfold apart, so a rate near the model's leaves no doubt.
            if not context.model_rate or 1 / 30 < known / step / context.model_rate < 30:
                return known
        if step < 1:
            return None if _SERIALS[0] <= self.ticks[0] < _SERIALS[1] else 1
        if step == 1:  # 0, 1, 2 counts samples, whatever their rate
            return context.layout.sample_rate or context.model_rate
        rate = context.model_rate or 0
        return next((ticks for ticks in TICKS.values() if rate / 10 < ticks / step < rate * 10), None)

    def written(self, ticks: Array) -> list[Time]:
        """Ticks as JSON values, in the form that the recording had."""
        if self.zone is None:
            return list(ticks.tolist())
        # One precision for the whole recording, so that its times sort as text too.
        seen = np.concatenate([ticks, self.ticks[:1000]])
        unit: Any = next(unit for unit, n in TICKS.items() if not (seen % (10**9 // n)).any())
        return [text + self.zone for text in np.datetime_as_string(ticks.view("M8[ns]"), unit).tolist()]


def read_clock(
    cells: Sequence[Any] | Array, name: str, where: str, context: Context
) -> tuple[Clock, list[str]]:
    """The timestamps of a JSON series, and notes on them."""
    if isinstance(cells, np.ndarray):
        if cells.min() > -LATEST and cells.max() < LATEST:
            return Clock.of(
                cells.astype(np.int64 if cells.dtype.kind in "iu" else np.float64, copy=False), name, context
            ), []
        return read_clock(cells.tolist(), name, where, context)
    kinds = set(map(type, cells))
    if kinds == {str}:
        dates = Dates(cells, where, context)
        try:
            ticks = np.array([dates.parse(cell) for cell in cells], np.int64)
        except ValueError as error:
            raise InvalidInput(f"{where}, field {shown(name)}: {error}.") from None
        return Clock.dated(ticks, dates), dates.notes
    if kinds <= {int, float} and min(cells) > -LATEST and max(cells) < LATEST:
        ticks = np.array(cells, np.int64 if kinds == {int} else np.float64)
        if np.isfinite(ticks).all():
            return Clock.of(ticks, name, context), []
    at = next(at for at, cell in enumerate(cells) if type(cell) not in (int, float) or not abs(cell) < LATEST)
    raise InvalidInput(
        f"{where}, field {shown(name)}, step {at}: expected a timestamp, got {shown(cells[at])}. "
        "Give every step one, all as numbers or all as dates."
    )
