"""Dates and times of day, as people and spreadsheets spell them."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

import numpy as np

from wavewords.engine.arrays import Ints
from wavewords.inputs.formats.cells import STAMP
from wavewords.inputs.schema.schema import TimeFormat

DAY = 86_400 * 10**9
BAD = np.iinfo(np.int64).min


def parse_dates(cells: Sequence[object], form: TimeFormat) -> tuple[Ints, set[str | None]]:
    """Nanoseconds since 1970 or midnight, or BAD; and the zones: "Z", "" for none, None without a day."""
    ticks, zones = np.full(len(cells), BAD), set[str | None]()
    for at, cell in enumerate(cells):
        match = STAMP.fullmatch(str(cell)[:80].strip().lower())
        days, day, hour, _, minute, second, part, half, zone = match.groups() if match else [None] * 9
        midnight = _midnight(day, form.day_first) if day else int(days or 0) * DAY
        if not (day or hour) or midnight is None or (day and int(hour or 0) > 24):
            continue
        hours = int(hour or 0) % 12 + 12 * (half == "p") if half else int(hour or 0)
        seconds = hours * 60 + int(minute or 0)
        seconds = seconds if form.minutes_first else seconds * 60 + int(second or 0)
        if zone and zone[0] in "+-":
            seconds -= (int(zone[1:3]) * 3600 + int(zone[3:].lstrip(":") or 0) * 60) * int(zone[0] + "1")
        ticks[at] = midnight + seconds * 10**9 + int((part or "")[:9].ljust(9, "0"))
        zones.add(("Z" if zone else "") if day else None)
    return ticks, zones


@lru_cache(maxsize=4096)
def _midnight(day: str, day_first: bool) -> int | None:
    from dateutil.parser import parse

    year_first = bool(re.match(r"\d{4}", day))
    try:
        found = parse(
            day, dayfirst=not year_first and (day_first or "." in day), default=datetime(2000, 1, 1)
        )
    except (ValueError, OverflowError):
        return None
    return (found - datetime(1970, 1, 1)).days * DAY if 1830 <= found.year <= 2110 else None
