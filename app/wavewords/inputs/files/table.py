"""The shape of a delimited file: its separator, its header and where its data begins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.files.numbers import decimal_mark, is_missing, is_number, number
from wavewords.inputs.files.text import Text
from wavewords.inputs.names import parts, tidy, unit_of
from wavewords.inputs.traces.clock import UNITS
from wavewords.inputs.traces.dates import is_date
from wavewords.inputs.traces.roles import Column, Kind, meaning

Row = tuple[int, list[str]]  # a line's number and its cells

_HEAD_ROWS, _HEAD_SIZE = 200, 1 << 17
_PROBED = 24  # cells of a row that tell a header from data
_UNIT = re.compile(r"[(\[].*[)\]]|.*[/°%²^].*|-|\w{1,2}|deg|rad|rpm|bar|unit\w*", re.IGNORECASE)
_ODD_NUMBER = re.compile(r"\W*\d+[.,]\d+\D{0,6}")  # (1.5), 1.5-, 1.5 g
_KINDS: tuple[Kind, ...] = ("number", "date", "text")
_ONE_NUMBER = re.compile(r"-?\d+(,\d+)?")
_FENCE = ("```", "~~~", "//")


@dataclass(frozen=True)
class Table:
    text: Text
    delimiter: str
    header: list[str] | None = None
    head: tuple[Row, ...] = ()  # the first rows of data
    mark: str | None = None  # the decimal mark
    units: tuple[str, ...] = ()  # by column, from a row of units below the header

    @classmethod
    def of(cls, text: Text, context: Context, delimiter: str | None = None) -> "Table":
        table = cls(text, delimiter or _delimiter(text, context))
        rows = table._first_rows()
        start, header = _find_header(rows, text.name, context)
        if start == len(rows):
            raise InvalidInput(
                f"{text.name}: expected rows of numbers, found none. Check that it is the right file."
            )
        head = tuple(rows[start:])
        cells = (cell for _, row in head[:50] for cell in row[:_PROBED])
        units = _units(rows[:start], header)
        return replace(table, header=header, head=head, mark=decimal_mark(cells, context), units=units)

    @property
    def width(self) -> int:
        """The number of columns, not counting a separator at the end of each row."""
        return max(_filled(row) for row in [self.header or [], *(row for _, row in self.head)])

    def columns(self, names: list[str]) -> list[Column]:
        """What the first rows show of each named column."""
        return [self.column(at, name) for at, name in enumerate(names)]

    def column(self, at: int, name: str) -> Column:
        cells = [row[at] for _, row in self.head if at < len(row) and not is_missing(row[at])]
        kinds = Counter("number" if _ODD_NUMBER.fullmatch(cell[:40]) else _kind(cell) for cell in cells[:40])
        # A spoilt column of numbers must be refused, not passed over as text.
        kinds["number"] *= 4
        kind: Kind = "empty" if not cells else max(_KINDS, key=lambda kind: kinds[kind])
        values = [_value(cell, self.mark) for cell in cells[:40]] if kind == "number" else []
        return Column(name, kind, [value for value in values if value is not None])

    def blocks(self) -> Iterator[tuple[int, str]]:
        """The data, from its first line on."""
        start = self.head[0][0] if self.head else 1
        for line, block in self.text.blocks():
            if line < start:
                *skipped, block = block.split("\n", start - line)
                line += len(skipped)
            if block:
                yield line, self._plain(block)

    def rows(self, line: int, block: str) -> Iterator[Row]:
        """A block's rows, without the empty ones, comments and repeats of the header."""
        reader = csv.reader(io.StringIO(block), delimiter=self.delimiter, skipinitialspace=True)
        limits, at = self.text.context.limits, line
        if len(block) > limits.max_length:
            widest = max(one.count(self.delimiter) for one in block.split("\n"))
            limits.enforce("max_length", widest, f"{self.text.name}: the number of cells in a row")
        try:
            for row in reader:
                if not self.is_noise(row):
                    yield at, row
                at = line + reader.line_num
        except csv.Error:
            raise InvalidInput(
                f"{self.text.name}, line {at}: a cell is too long. Check its quotes."
            ) from None

    def is_noise(self, row: list[str]) -> bool:
        if not any(map(str.strip, row)) or row[0].startswith(_FENCE):
            return True
        if self.head and row[0].startswith("#") and not any(map(is_number, row[1:_PROBED])):
            return True
        repeated = self.header is not None and tidy(row[0]) == self.header[0] and _names(row) == self.header
        return repeated and not all(map(is_number, row))

    def _plain(self, block: str) -> str:
        if self.delimiter != ";" and ";" in block:
            block = block.replace(";\n", "\n")
        if self.delimiter == " ":
            block = re.sub("  +", " ", block).replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")
        return block

    def _first_rows(self) -> list[Row]:
        rows: list[Row] = []
        cells = 0
        for line, block in self.blocks():
            for row in self.rows(line, block):
                rows.append(row)
                cells += len(row[1])
                if len(rows) == _HEAD_ROWS or (cells > _HEAD_SIZE and len(rows) > 2):
                    return rows
        return rows


def _delimiter(text: Text, context: Context) -> str:
    lines = [line for line in next(text.blocks(_HEAD_SIZE), (1, ""))[1].split("\n") if line.strip()]
    if len(lines) > 2 and all(map(_ONE_NUMBER.fullmatch, lines[1:])) and _is_one_column(lines, text, context):
        return ";"
    # The sniffer gets one line of data, without its quotes: titles, decimal commas and rows of unequal
    # length mislead it.
    line = max(lines[len(lines) // 2 :][:10], key=len, default="")[:500]
    plain = re.sub('"[^"]*"|[\'"]', "x", line)
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;| " if context.layout.decimal == "comma" and plain == line else "\t;|, ")
    try:
        return sniffer.sniff(plain.strip(" ").removesuffix(";") or ";", "".join(sniffer.preferred)).delimiter
    except csv.Error:
        return "\t"  # a single column


def _is_one_column(lines: list[str], text: Text, context: Context) -> bool:
    """Whether 1,5 on each line is one number, and not two."""
    if "," not in lines[0] or not _ONE_NUMBER.fullmatch(lines[0]):
        return "," not in lines[0]  # the header tells
    if decimal := context.layout.decimal or context.remembered.decimal:
        return decimal == "comma"
    if any(re.search(r"^-0,|,0\d", line) for line in lines):  # no whole number is written so
        return True
    if names := context.layout.columns or context.remembered.columns:
        return len(names) == 1
    if context.signature and context.signature.channels == 2:
        return False
    raise InvalidInput(
        f"{text.name}, line 1: {shown(lines[0])} could be one number or two. "
        "Set `decimal` to comma for one, or to point for two."
    )


def _find_header(rows: list[Row], name: str, context: Context) -> tuple[int, list[str] | None]:
    """The position of the first row of data, and the header above it."""
    start, width = _first_data(rows)
    wide = [at for at in range(start) if len(rows[at][1]) >= width - 1 and 2 * _filled(rows[at][1]) > width]
    if not wide:
        numbered = start < len(rows) and _is_numbered_header(rows[start:], name, context)
        return (start + 1, _names(rows[start][1])) if numbered else (start, None)
    best, header = _choose([_names(rows[at][1]) for at in wide], width)
    # Below the header only units are passed over: any other row is data, however spoilt.
    start = next((at for at in wide[best + 1 :] if not _is_units(rows[at][1])), start)
    return start, None if context.layout.header is False else header


def _first_data(rows: list[Row]) -> tuple[int, int]:
    """The first row that is like the later ones, and the least width of those."""
    kinds = [[None if is_missing(cell) else _kind(cell) for cell in row[:_PROBED]] for _, row in rows]
    later = [at for at in range(len(rows) // 2, len(rows)) if "number" in kinds[at]]
    votes: Counter[int] = Counter()
    labels = set()
    for at in later:
        for column, kind in enumerate(kinds[at]):
            votes[column] += (kind in ("number", "date")) - (kind == "text")
            if kind == "text" and not meaning(tidy(rows[at][1][column])):
                labels.add((column, rows[at][1][column]))
    labels = {(column, cell) for column, cell in labels if votes[column] < 0}
    width = min((len(kinds[at]) for at in later), default=0)
    for at, (_, row) in enumerate(rows):
        seen = Counter(kind for column, kind in enumerate(kinds[at]) if votes[column] > 0)
        caption = kinds[at][0] == "text" and _filled(row) <= 2 and (_filled(row) < width or votes[0] > 0)
        numeric = seen["number"] + seen["date"] > seen["text"] and not caption
        labelled = len(row) >= width and not labels.isdisjoint(enumerate(row[:_PROBED]))
        blank = not any(kinds[at]) and "-" not in row  # dashes under a header are its units
        if labelled or (not row[0].startswith("#") and (numeric or blank)):
            return at, width
    return len(rows), width


def _is_units(row: list[str]) -> bool:
    cells = [cell.strip().removeprefix("# ") for cell in row[:_PROBED] if cell.strip()]
    return all((_UNIT.fullmatch(cell) or cell.lower() in UNITS) and not is_number(cell) for cell in cells)


def _units(above: list[Row], header: list[str] | None) -> tuple[str, ...]:
    """The row of units that lies next to the header, if there is one.

    Above the header it must hold a unit of time, since short names of groups stand there too.
    """
    rows, bases = [_names(row) for _, row in above[-3:]], [parts(name)[0] for name in header or []]
    own = [at for at, row in enumerate(rows) if [parts(name)[0] for name in row] == bases]
    if not own:
        return ()
    for at in (own[-1] + 1, own[-1] - 1):
        if (
            0 <= at < len(rows)
            and _is_units(rows[at])
            and (at > own[-1] or any(cell.strip("[]()") in UNITS for cell in rows[at]))
        ):
            return tuple(
                (unit_of(f"_{cell}") if cell.startswith(("(", "[")) else cell).strip("-") for cell in rows[at]
            )
    return ()


def _choose(rows: list[list[str]], width: int) -> tuple[int, list[str]]:
    """The header, among group names above it and units below."""

    def score(at: int) -> tuple[bool, bool, bool, int]:
        names = {name for name in rows[at][:_PROBED] if name}
        known = any(meaning(name) and name.lower() not in UNITS for name in names)
        return len(names) >= width - 1, known, at == 0 or not _is_units(rows[at]), at

    best = max(range(len(rows)), key=score)
    header, below = rows[best], rows[best + 1] if best + 1 < len(rows) else []
    for at, unit in enumerate(below[: len(header)]):
        if unit.strip("[]()").lower() in UNITS and meaning(header[at]) and not parts(header[at])[1]:
            header[at] = tidy(f"{header[at]} ({unit.strip('[]()')})")
    return best, header


def _is_numbered_header(rows: list[Row], name: str, context: Context) -> bool:
    """Whether a first row such as `label,0,1,2` names the columns."""
    line, row = rows[0]
    counts = [_value(cell, ".") or 0.0 for cell in row[:_PROBED] if is_number(cell)]
    if context.layout.header is not None:
        return context.layout.header
    if row == ["", "0"]:  # as pandas saves a Series
        return True
    if len(rows) < 2 or len(counts) < 2 or sorted(set(counts)) != counts:
        return False
    edges = {*range(min(3, len(row))), len(row) - 1}
    words = [
        row[at]
        for at in edges
        if not is_number(row[at]) and all(row[at] not in other[at : at + 1] for _, other in rows[1:])
    ]
    asked = {str(value).casefold() for value in context.layout.model_dump().values()}
    if any(meaning(tidy(word)) or word.casefold() in asked for word in words) or (words and not row[0]):
        return True
    counting = all(cell.strip().isdecimal() for cell in row[1:-1]) and counts[0] in (0, 1)
    counting &= all(after - before == 1 for before, after in pairwise(counts))
    fractions = all(not "".join(other[1:-1] or other).replace("-", "").isdecimal() for _, other in rows[1:])
    if fractions and len(row) <= 4 and row == list("0123"[: len(row)]):  # as pandas saves an array
        return True
    if counting and fractions and len(counts) > 4 and (words or all(is_number(row[at]) for at in edges)):
        if context.remembered.header is not None:
            return context.remembered.header
        raise InvalidInput(
            f"{name}, line {line}: this row counts up, so it could be a header or a series. "
            "Set `header` to true or false."
        )
    return False


def _names(row: list[str]) -> list[str]:
    return [tidy(cell.lstrip("#% ") if at == 0 else cell) for at, cell in enumerate(row)]


def _filled(row: list[str]) -> int:
    return next((len(row) - at for at, cell in enumerate(reversed(row)) if cell.strip()), 0)


def _kind(cell: str) -> Kind:
    return "number" if is_number(cell) else "date" if is_date(cell) else "text"


def _value(cell: str, mark: str | None) -> float | None:
    try:
        return number(cell, mark)
    except ValueError:
        return None
