"""Lines of text that each hold one series, as tables, .ts and .arff files have them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.errors import InvalidInput
from wavewords.inputs.dataset import Label
from wavewords.inputs.files.numbers import BULK, BadCell, arrow_columns, from_arrow, in_range, numbers
from wavewords.inputs.files.text import BLOCK, Text
from wavewords.inputs.labels import from_text
from wavewords.inputs.samples import owned
from wavewords.inputs.traces.trace import Trace


@dataclass(slots=True)
class Line:
    """A series whose samples are still text, so that many can be parsed in one call."""

    number: int
    samples: str
    separator: str
    size: int  # their number, over all channels
    channels: int
    label: str
    source: str = ""


def traces(
    lines: Iterable[Line], text: Text, mark: str | None = ".", skipped: list[int] | None = None
) -> Iterator[Trace]:
    """`skipped` lists a table's columns that hold no samples, so that messages can name a column."""
    context, notes, total = text.context, text.notes, 0
    read: dict[str, Label | None] = {}
    for group in _groups(lines):
        size = sum(line.size for line in group)
        total += len(group)
        context.limits.enforce("max_series", total, f"{text.name}: the number of series so far")
        context.spend(size)
        longest = max(line.size // line.channels for line in group)
        context.limits.enforce("max_length", longest, f"{text.name}: the length of a series")
        values, at = _in_bulk(group, size, mark), 0
        for line in group:
            where, stop = f"{text.name}, line {line.number}", at + line.size
            samples = _one_by_one(line, where, mark, skipped) if values is None else values[at:stop]
            for cell in (line.label, line.source):
                if cell not in read:
                    read[cell] = from_text(cell, where, context.limits)
            shaped, at = samples.reshape(line.channels, -1), stop
            yield Trace(where, shaped, label=read[line.label], source=read[line.source], notes=[*notes])
    if not total:
        raise InvalidInput(f"{text.name}: expected a series on each line, found none.")


def _groups(lines: Iterable[Line]) -> Iterator[list[Line]]:
    group, size = [], 0
    for line in lines:
        group.append(line)
        size += len(line.samples) + 16
        if size > BLOCK:
            yield group
            group, size = [], 0
    if group:
        yield group


def _in_bulk(group: list[Line], size: int, mark: str | None) -> Floats | None:
    """Parses all the samples as one column, which is quicker than as many and allows any lengths."""
    separator = group[0].separator
    if sum(len(line.samples) for line in group) < BULK or any(one.separator != separator for one in group):
        return None
    text = np.frombuffer(separator.join([*(line.samples for line in group), ""]).encode(), np.uint8)
    column = text ^ (text == ord(separator)) * np.uint8(ord(separator) ^ ord("\n"))  # a quick `replace`
    columns = arrow_columns(column.data, 1, {0: "float64"}, delimiter="\x01", mark=mark, quoted=False)
    if columns is None or len(columns[0]) != size:
        return None
    values = owned(from_arrow(columns[0], np.float64))
    return values if in_range(values) else None


def _one_by_one(line: Line, where: str, mark: str | None, skipped: list[int] | None) -> Floats:
    cells = line.samples.split(line.separator)
    try:
        return numbers(cells, mark)
    except BadCell as bad:
        if skipped is None:
            channel, sample = divmod(bad.at, len(cells) // line.channels)
            raise bad.placed(
                f"{where}, channel {channel}, sample {sample}", "Write ? for a missing one."
            ) from None
        column = bad.at
        for other in skipped:
            column += other <= column
        raise bad.placed(
            f"{where}, column {column + 1}",
            "Correct the cell or, if the column holds no samples, name it as label_column, id_column or "
            "source_column. If each row is a time step, give `columns` and `window`.",
        ) from None
