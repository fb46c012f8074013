"""Dates and times of day, as people and spreadsheets spell them."""

import re
from collections.abc import Iterable
from datetime import date

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context

_DAY = 86_400 * 10**9
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STAMP = re.compile(
    r"(?P<day>(?:\d{1,4}|[a-z]{3,9})[-/. ]{1,2}(?:\d\d?|[a-z]{3,9})[-/., ]{1,2}\d{1,4}(?![\d:]))?[t ,_]{0,2}"
    r"(?:(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d|60)(?:[.,:](?P<part>\d{1,12}))?)?"
    r"(?: ?(?P<half>[ap])m)? ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_EITHER_WAY = re.compile(r"(?<![\d./-])(\d\d?)[/-](\d\d?)[/-](\d{4}|\d\d)(?!\d)", re.ASCII)


def is_date(text: str) -> bool:
    match = _STAMP.fullmatch(text.strip().lower())
    return bool(match and (match["day"] or match["hour"]))


def is_day_first_unclear(text: str) -> bool:
    return bool(_EITHER_WAY.match(text.strip()))


class Dates:
    """Reads one column of dates as nanoseconds since 1970."""

    def __init__(self, texts: Iterable[str], where: str, context: Context) -> None:
        """`texts` hold all of the column's dates: any one of them may show whether the day comes first."""
        self.zone: str | None = None
        self.notes: list[str] = []
        self._days: dict[str, int] = {}
        self._last: int | None = None
        self._order = context.layout.date_order or self._find_order(texts, where, context)

    def parse(self, text: str) -> int:
        match = _STAMP.fullmatch(text.strip().lower())
        if not match or not (match["day"] or match["hour"]) or int(match["hour"] or 0) > 24:
            raise ValueError(f"expected a date such as 2024-01-31 10:00:00.5, got {shown(text)}")
        hour = int(match["hour"] or 0)
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"] == "p")
        seconds = hour * 3600 + int(match["minute"] or 0) * 60 + int(match["second"] or 0)
        ticks = (seconds - _offset(match["zone"])) * 10**9 + int((match["part"] or "")[:9].ljust(9, "0"))
        if not match["day"]:
            # A time of day starts again at midnight: take the day that is nearest to the time before.
            self._last = ticks if self._last is None else ticks + round((self._last - ticks) / _DAY) * _DAY
            return self._last
        zone = "Z" if match["zone"] else ""
        if self.zone not in (None, zone):
            raise ValueError(f"expected a time zone on every date or on none, got {shown(text)}")
        self.zone = zone
        if match["day"] not in self._days:
            self._days[match["day"]] = self._day(match["day"])
        return self._days[match["day"]] + ticks

    def _day(self, text: str) -> int:
        year, month, day = re.findall(r"\w+", text)
        if len(year) < 4 or year.isalpha():
            year, day = day, year
            if day.isalpha() or (self._order == "mdy" and month.isdigit() and "." not in text):
                month, day = day, month
        try:
            full = int(year) + (0 if len(year) > 2 else 2000 if int(year) < 70 else 1900)
            found = date(full, int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1, int(day))
        except ValueError:
            found = date.min
        if not 1830 <= found.year <= 2110:
            raise ValueError(f"expected a day from 1830 to 2110, got {shown(text)}")
        return (found - date(1970, 1, 1)).days * _DAY

    def _find_order(self, texts: Iterable[str], where: str, context: Context) -> str:
        seen: dict[tuple[str, ...], None] = {}
        for text in texts:
            for found in dict.fromkeys(_EITHER_WAY.findall(text)):
                if max(int(found[0]), int(found[1])) > 12:
                    return "dmy" if int(found[0]) > 12 else "mdy"
                seen[found] = None
        unclear = ["/".join(found) for found in seen if int(found[0]) != int(found[1])]
        if not unclear or context.remembered.date_order:
            return context.remembered.date_order or "dmy"
        if len(seen) > 1:
            raise InvalidInput(
                f"{where}: the date {unclear[0]} could have its day or its month first. "
                "Set date_order to dmy or mdy."
            )
        # Within one day the order changes no sample, only how times are written back.
        self.notes.append(f"Read {unclear[0]} with the day first; date_order=mdy reads the month first.")
        return "dmy"


def _offset(zone: str | None) -> int:
    if not zone or zone[0] not in "+-":
        return 0
    return (int(zone[1:3]) * 3600 + int(zone[3:].lstrip(":") or 0) * 60) * (-1 if zone[0] == "-" else 1)
