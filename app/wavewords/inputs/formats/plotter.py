"""Lines of `name:value` pairs, as microcontrollers print them for a serial plotter."""

import re

from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.json_series import from_records
from wavewords.inputs.formats.table import Table
from wavewords.inputs.formats.text import Text
from wavewords.inputs.names import counted

_PAIR = r"([^\W\d][\w.]{0,40}) ?[:=] ?([^\s,;|]{1,40})"
_LINE = re.compile(rf"(?:([\d:.]{{8,12}}) -> )?[\s>]*((?:{_PAIR}(?:[\s,;|]++|$))++)")


def fits(start: str) -> bool:
    lines = [line for line in start.split("\n", 200)[:-1] if line.strip()][-10:]
    return 2 * sum(bool(_LINE.fullmatch(line[:2000])) for line in lines) > len(lines)


def read(text: Text, budget: Budget) -> Table:
    budget.limits.enforce("max_unpacked_bytes", 16 * text.size, f"{text.name}: the memory that it would take")
    records: list[dict[str, str]] = []
    others = 0
    for _, line in text.each_line():
        if match := _LINE.fullmatch(line):
            pairs = dict(re.findall(_PAIR, match[2]))
            if records and records[-1].keys().isdisjoint(pairs):  # some sketches print a line for each name
                records[-1] |= pairs
            else:
                records.append({"time": match[1], **pairs} if match[1] else pairs)
        others += not match and bool(line.strip())
    table = from_records(records, text.name, budget)
    table.notes += [f"Passed over {counted(others, 'line')} without name:value pairs."] * bool(others)
    return table
