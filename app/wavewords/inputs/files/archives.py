"""The formats of the time series classification archives: .ts and .arff."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.files.lines import Line, traces
from wavewords.inputs.files.text import Text, count
from wavewords.inputs.names import counted, tidy
from wavewords.inputs.traces.roles import Column, assign
from wavewords.inputs.traces.trace import Trace

Lines = Iterator[tuple[int, str]]

_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_FIRST_TAGS = ("@relation", "@problemname", "@timestamps", "@missing", "@univariate", "@classlabel", "@data")
_CELL = re.compile(r"""\s*+(?:'((?:[^'\\]++|\\.)*+)'\s*+|"([^"]*+)"\s*+|([^,]*+)),""")
_STAMPED = re.compile(r"\([^(),]*,([^(),]*)\)")


def is_archive(text: Text) -> bool:
    return next(_lines(text), (0, ""))[1].lower().startswith(_FIRST_TAGS)


def read_archive(text: Text) -> Iterator[Trace]:
    lines, tags = _lines(text), []
    for _, line in lines:
        if line.lower() == "@data":
            break
        tags.append(line[:250])
        text.context.limits.enforce("max_length", len(tags), f"{text.name}: the number of lines before @data")
    else:
        raise InvalidInput(f"{text.name}: expected a line @data before the series, found none.")
    text.reserve(",")
    arff = any(tag.lower().startswith("@attribute") for tag in tags)
    return traces(_arff(tags, lines, text) if arff else _ts(tags, lines, text), text)


def _lines(text: Text) -> Lines:
    return (
        (at, line.strip()) for at, line in text.each_line() if line.strip()[:1] not in ("", "#", "%", "`")
    )


def _ts(tags: list[str], lines: Lines, text: Text) -> Iterator[Line]:
    """Channels are joined by colons, and the label comes last. Timestamps are left aside, as aeon does."""
    flags = {words[0] for tag in tags if (words := tag.lower().split())[1:2] == ["true"]}
    if "@targetlabel" in flags:
        raise _regression(text)
    for number, line in lines:
        if "@timestamps" in flags:
            line = _STAMPED.sub(r"\1", line)
        label = ""
        if "@classlabel" in flags:
            line, colon, label = line.rpartition(":")
            if not colon:
                raise InvalidInput(f"{text.name}, line {number}: expected samples, a colon and a label.")
        yield _series(number, line, ":", "" if label.strip() == "?" else label, text)


def _series(number: int, line: str, separator: str, label: str, text: Text) -> Line:
    where = f"{text.name}, line {number}"
    text.context.limits.enforce("max_channels", line.count(separator) + 1, f"{where}: the number of channels")
    channels = line.split(separator)
    lengths = [count(channel, ",") + 1 for channel in channels]
    if min(lengths) < max(lengths):
        raise InvalidInput(
            f"{where}: expected channels of one length, got {min(lengths):,} to {max(lengths):,} samples. "
            "Write ? for a missing sample."
        )
    return Line(number, ",".join(channels), ",", sum(lengths), len(channels), label)


@dataclass(frozen=True)
class _Attribute:
    name: str
    type: str

    @property
    def is_numeric(self) -> bool:
        return self.type.startswith(("numeric", "real", "integer"))


def _attributes(tags: list[str]) -> list[_Attribute]:
    """The outer ones: those within a relational attribute only number its samples."""
    found, nested = [], False
    for tag in tags:
        if (match := _ATTRIBUTE.fullmatch(tag)) and not nested:
            found.append(_Attribute(tidy(match[1].strip("'\"")), match[2][:20].lower()))
            nested = found[-1].type.startswith("relational")
        nested &= not tag.lower().startswith("@end")
    return found


def _arff(tags: list[str], lines: Lines, text: Text) -> Iterator[Line]:
    """A row has a numeric attribute for each sample, or one relational attribute with a line a channel."""
    attributes = _attributes(tags)
    columns = [Column(one.name, "number" if one.is_numeric else "text", ()) for one in attributes]
    roles = assign(columns, text.name, text.context)
    worded = [at for at in roles.free if attributes[at].type.startswith(("{", "string"))]
    label = roles.found.get("label", worded[-1] if worded else None)
    numeric_target = (
        label is not None and attributes[label].is_numeric and not text.context.layout.label_column
    )
    if numeric_target or (label is None and text.context.labelled):
        raise _regression(text)
    relational = next((at for at, one in enumerate(attributes) if one.type.startswith("relational")), None)
    samples = [at for at in roles.free if attributes[at].is_numeric]
    for number, line in lines:
        cells = _cells(line, len(attributes), f"{text.name}, line {number}")
        name = "" if label is None or cells[label].strip() == "?" else cells[label]
        body = ",".join([cells[at] for at in samples]) if relational is None else cells[relational]
        yield _series(number, body, "\\n", name, text)


def _cells(line: str, expected: int, where: str) -> list[str]:
    if line.startswith("{"):
        raise InvalidInput(f"{where}: sparse ARFF rows are not read. Save the file with every value.")
    quoted = "'" in line or '"' in line
    cells = [] if quoted else line.split(",", expected)
    for match in _CELL.finditer(line + ",") if quoted else ():
        cells.append(match[match.lastindex or 0].replace("\\'", "'"))
        if len(cells) > expected:
            break
    if len(cells) != expected:
        raise InvalidInput(
            f"{where}: expected {counted(expected, 'value')}, one for each attribute, in {shown(line)}."
        )
    return cells


def _regression(text: Text) -> InvalidInput:
    return InvalidInput(
        f"{text.name}: this is a regression set: its targets are numbers, not classes. "
        "Wavewords classifies, so group the targets into classes first."
    )
