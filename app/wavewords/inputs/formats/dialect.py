"""The shape of delimited text: its separator, its header, and the line where its data begins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.formats.cells import WITH_UNIT, decimal_mark, kind_of
from wavewords.inputs.formats.head import COMMENTS, PROBED, Head, Row, filled, find_head, has_number, names_in
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.text import Text

_HEAD_ROWS, _HEAD_SIZE = 200, 1 << 17
_ONE_NUMBER = re.compile(r"-?\d+(,\d+)?")
_PROMPT = re.compile(r"(?m)^([\d:.]{8,12}) -> ([^\W\d])?")  # as a serial monitor stamps its lines


@dataclass(frozen=True)
class Dialect:
    text: Text
    delimiter: str
    prompted: bool

    def plain(self, block: bytes) -> bytes:
        """The block with one delimiter between cells, and nothing after the last."""
        if self.prompted:
            block = _PROMPT.sub(self._unprompted, block.decode()).encode()
        if self.delimiter != ";" and b";" in block:
            block = block.replace(b";\r\n", b"\n").replace(b";\n", b"\n")
        if self.delimiter == " ":
            block = re.sub(b"  +", b" ", block.replace(b"\r", b"")).replace(b" \n", b"\n")
            block = block.replace(b"\n ", b"\n").lstrip(b" ")
        return block

    def _unprompted(self, match: re.Match[str]) -> str:
        return f"time{self.delimiter}{match[2]}" if match[2] else match[1] + self.delimiter

    def rows(self, line: int, block: bytes) -> Iterator[Row]:
        """A plain block's rows, without the empty ones and the fences around pasted code."""
        limits, at = self.text.limits, line
        if len(block) > limits.max_length:
            widest = max(one.count(self.delimiter.encode()) for one in block.split(b"\n"))
            limits.enforce("max_length", widest, f"{self.text.name}: the number of cells in a row")
        reader = csv.reader(io.StringIO(block.decode()), delimiter=self.delimiter, skipinitialspace=True)
        try:
            for row in reader:
                if "".join(row).strip() and not row[0].startswith(("```", "~~~")):
                    yield at, row
                at = line + reader.line_num
        except csv.Error:
            raise InvalidInput(
                f"{self.text.name}, line {at}: a cell is too long. Check its quotes."
            ) from None

    def first_rows(self, skipped: int) -> list[Row]:
        """Enough rows to show the table's shape, beyond the `skipped` lines."""
        rows: list[Row] = []
        cells = 0
        for line, block in self.text.blocks(1 << 15):
            for row in self.rows(line, self.plain(block)):
                rows.append(row)
                cells += len(row[1])
                enough = row[0] > skipped + (2 if cells > _HEAD_SIZE else _HEAD_ROWS) and len(rows) > 2
                if enough and (has_number(row[1]) or len(rows) > skipped + 10 * _HEAD_ROWS):
                    return rows
        return rows


def is_comment(row: list[str], header: list[str] | None) -> bool:
    """Whether a row among the data is a comment, or the header again."""
    if row[0].startswith(COMMENTS) and kind_of(row[0]) == "text" and not has_number(row[1:]):
        return True
    if header is None or row[0].strip("#% ") != header[0]:
        return False
    return names_in(row)[: filled(row)] == header[: filled(header)] and "text" in map(kind_of, row)


def sniff(text: Text, options: Options, delimiter: str | None = None) -> tuple[Dialect, Head, str | None]:
    """The file's dialect, its head and its decimal mark."""
    skipped = options.given.first_row or options.given.header_row or 1
    block = next(text.blocks(_HEAD_SIZE, skipped), (1, b""))[1].decode()
    lines = list(
        islice(filter(None, map(str.strip, block.split("\n", 20 * _HEAD_ROWS)[:-1])), 10 * _HEAD_ROWS)
    )
    # One line of data shows the separator. Titles, decimal commas and rows of unequal length mislead on more.
    line = max(lines[len(lines) // 2 :][:10], key=len, default="")[:500]
    prompted = bool(_PROMPT.match(line))
    if delimiter is None and len(lines) > 2 and all(map(_ONE_NUMBER.fullmatch, lines[1:])):
        delimiter = ";" if _is_one_column(lines, text.name, options) else None
    if delimiter is None:
        bare = re.sub('"[^"]*"', "x", _PROMPT.sub("", line)).removesuffix(";")
        marks = "\t;| " if options.given.decimal == "comma" and '"' not in line else "\t;|, "
        marks = marks.rstrip() if WITH_UNIT.fullmatch(bare) and " " not in lines[0] else marks
        delimiter = next((mark for mark in marks if mark in bare), "\t" if "\t" in block else ";")
    dialect = Dialect(text, delimiter, prompted)
    head = find_head(dialect.first_rows(skipped), text.name, options)
    marks_by_name: dict[str | None, str] = {"comma": ",", "point": "."}
    mark = marks_by_name.get(options.given.decimal)
    mark = mark or decimal_mark(cell for _, row in head.rows[:50] for cell in row[:PROBED])
    return dialect, head, mark or marks_by_name.get(options.remembered.decimal)


def _is_one_column(lines: list[str], name: str, options: Options) -> bool:
    """Whether 1,5 on each line is one number, and not two."""
    if "," not in lines[0] or not _ONE_NUMBER.fullmatch(lines[0]):
        return "," not in lines[0]  # the header tells
    if decimal := options.either("decimal"):
        return bool(decimal == "comma")
    if any(re.search(r"^-0,|,0\d", line) for line in lines):  # no whole number is written so
        return True
    if (width := len(options.either("columns") or ()) or options.width) in (1, 2):
        return width == 1
    raise InvalidInput(
        f"{name}, line 1: {shown(lines[0])} could be one number or two. "
        "Set `decimal` to comma for one, or to point for two.",
        setting="decimal",
        choices=["comma", "point"],
    )


def usual_widths(head: Head) -> tuple[int, int]:
    """The fewest and the most cells that a row is expected to fill."""
    usual = Counter(len(row) for _, row in head.rows).most_common(1)[0][0]
    rows = [row for _, row in head.rows if len(row) == usual]
    least = usual if filled(rows[0]) == usual else max(map(filled, rows))
    return least, max(least, filled(head.names or []))
