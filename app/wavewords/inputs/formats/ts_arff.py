"""The formats of the time series classification archives: .ts and .arff."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.cells import number, problem
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Arrays, Cells
from wavewords.inputs.formats.text import Text
from wavewords.inputs.headers import role_of
from wavewords.inputs.names import counted, locate, tidy

Lines = Iterator[tuple[int, str]]
Series = tuple[int, list[str], str, str]  # its line, its channels as text, its label and its source

FIRST_TAG = re.compile(
    r"(?im)\A(\s*[#%`].*\n)*\s*@(relation|problemname|timestamps|missing|univariate|classlabel|data)"
)
_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.IGNORECASE)
_TOKEN = re.compile(r"""'((?:[^'\\]++|\\.)*+)'|"([^"]*+)"|%.*|([^\s,%]++)""")
_STAMPED = re.compile(r"\([^(),]*,([^(),]*)\)")


def read(text: Text, options: Options, budget: Budget) -> Arrays:
    lines = (
        (at, line.strip()) for at, line in text.each_line() if line.strip()[:1] not in ("", "#", "%", "`")
    )
    tags = []
    for _, line in lines:
        if re.fullmatch(r"(?i)@data\s*(%.*)?", line):
            break
        tags.append(line[:250])
        text.limits.enforce("max_length", len(tags), f"{text.name}: the number of lines before @data")
    else:
        raise InvalidInput(f"{text.name}: expected a line @data before the series, found none.")
    arff = any(tag.lower().startswith("@attribute") for tag in tags)
    return _arrays(
        _arff(tags, lines, text.name, options) if arff else _ts(tags, lines, text.name), text, budget
    )


def _arrays(found: Iterable[Series], text: Text, budget: Budget) -> Arrays:
    series: list[Floats] = []
    marks = []
    for line, channels, label, source in found:
        where, lengths = f"{text.name}, line {line}", [channel.count(",") + 1 for channel in channels]
        if min(lengths) < max(lengths):
            raise InvalidInput(
                f"{where}: expected channels of one length, got {min(lengths):,} to {max(lengths):,} "
                "samples. Write ? for a missing sample."
            )
        text.limits.enforce("max_channels", len(channels), f"{where}: the number of channels")
        text.limits.enforce("max_length", lengths[0], f"{where}: the length of a series")
        text.limits.enforce("max_series", len(series) + 1, f"{text.name}: the number of series so far")
        budget.spend(sum(lengths))
        series.append(_samples(channels, where))
        marks.append((line, "" if label.strip() == "?" else label, source))
    if not series:
        raise InvalidInput(f"{text.name}: expected a series on each line, found none.")
    lines, labels, sources = zip(*marks, strict=True)
    return Arrays(text.name, series, Cells.of(labels), Cells.of(sources), lines, list(text.notes))


def _samples(channels: list[str], where: str) -> Floats:
    try:
        if all(map(str.strip, channels)):
            return np.loadtxt(
                [one.replace("?", "nan") for one in channels], delimiter=",", comments=None, ndmin=2
            )
    except ValueError:
        pass
    values = [[number(cell) for cell in channel.split(",")] for channel in channels]
    for at, channel in enumerate(values):
        if None in channel:
            said = problem(channels[at].split(",")[sample := channel.index(None)])
            raise InvalidInput(f"{where}, channel {at}, sample {sample}: {said}. Write ? for a missing one.")
    return np.array(values, np.float64)


def _ts(tags: list[str], lines: Lines, name: str) -> Iterator[Series]:
    """Channels are joined by colons, and the label comes last. Timestamps are left aside, as aeon does."""
    flags = {words[0] for tag in tags if (words := tag.lower().split())[1:2] == ["true"]}
    if "@targetlabel" in flags:
        raise _regression(name)
    for at, line in lines:
        channels = (_STAMPED.sub(r"\1", line) if "@timestamps" in flags else line).split(":", 10_000)
        if "@classlabel" in flags and len(channels) < 2:
            raise InvalidInput(f"{name}, line {at}: expected samples, a colon and a label.")
        yield at, channels, channels.pop() if "@classlabel" in flags else "", ""


def _arff(tags: list[str], lines: Lines, name: str, options: Options) -> Iterator[Series]:
    """A row has a numeric attribute for each sample, or one relational attribute with a line a channel."""
    names, types, nested = [], [], False
    for tag in tags:  # the attributes within a relational one only number its samples
        if (match := _ATTRIBUTE.fullmatch(tag)) and not nested:
            names.append(tidy(match[1].strip("'\"")))
            types.append(match[2].lower()[:3])
            nested = types[-1] == "rel"
        nested &= not tag.lower().startswith("@end")
    roles = {role: at for at, one in enumerate(names) if (role := role_of(one)) in ("label", "id", "source")}
    for role in ("label", "id", "source"):
        if setting := getattr(options.given, f"{role}_column"):
            roles[role] = locate(setting, names, name, f"{role}_column")
        elif (known := getattr(options.remembered, f"{role}_column")) in names:
            roles[role] = names.index(known)
    free = [at for at in range(len(names)) if at not in roles.values()]
    samples = [at for at in free if types[at] in ("num", "rea", "int")]
    label = roles.get("label", max((at for at in free if types[at].startswith(("{", "str"))), default=None))
    if label is not None and types[label] in ("num", "rea", "int") and not options.either("label_column"):
        raise _regression(name)
    for at, line in lines:
        if line.startswith("{"):
            raise InvalidInput(f"{name}, line {at}: sparse ARFF rows are not read. Save it with every value.")
        cells = line.split(",", len(names))
        if len(cells) != len(names) or re.search("['\"%]", line):
            cells = [one[one.lastindex].replace("\\'", "'") for one in _TOKEN.finditer(line) if one.lastindex]
        if len(cells) != len(names):
            raise InvalidInput(
                f"{name}, line {at}: expected {counted(len(names), 'value')}, one for each attribute, "
                f"in {shown(line)}."
            )
        body = cells[types.index("rel")] if "rel" in types else ",".join([cells[one] for one in samples])
        source = cells[roles["source"]] if "source" in roles else ""
        yield at, body.split("\\n", 10_000), "" if label is None else cells[label], source


def _regression(name: str) -> InvalidInput:
    return InvalidInput(
        f"{name}: this is a regression set: its targets are numbers, not classes. "
        "Wavewords classifies, so group the targets into classes first."
    )
