"""JSON Lines: the records or payloads of one recording, or a series in each line."""

import json
import re
from io import BytesIO
from typing import Any

import numpy as np

from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.delimited import read_delimited
from wavewords.inputs.formats.json_series import is_one_series, read_json, stated_rate
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Cells, Part, Table
from wavewords.inputs.formats.text import Text
from wavewords.inputs.headers import role_of
from wavewords.inputs.names import listed, locate, positions, tidy


def fits(text: Text) -> bool:
    """Whether a line ends a list or an object and the next begins one, which in JSON needs a comma."""
    text.file.seek(0)
    start = text.file.read(1 << 12) + text.file.readline(text.limits.max_line_bytes) + text.file.read(1 << 12)
    return bool(re.search(rb"[\]}][ \t\r]*\n\s*[\[{]", start))


def read(text: Text, options: Options, budget: Budget) -> list[Part]:
    text.file.seek(0)
    budget.limits.enforce_json(content := text.file.read())
    if b"{" not in content and content.count(b"[") <= text.lines and not re.search(rb"\[\s*\[", content):
        # Such lines may be series or time steps, like the rows of a CSV file.
        rows = Text.of(text.name, BytesIO(content.translate(None, b"[]")), budget.limits)
        return [read_delimited(rows, options, budget, ",")]
    items, notes = {}, []
    for number, line in text.each_line():
        try:
            if line.strip():
                items[number] = json.loads(line)
        except (ValueError, RecursionError) as error:
            if number < text.lines or content.endswith(b"\n") or not items:
                said = getattr(error, "msg", "Too large")
                raise InvalidInput(f"{text.name}, line {number}: expected a JSON value. {said}.") from None
            notes.append("Left out the last line, which was cut short.")
    if is_one_series(list(items.values())):
        parts = [read_json(list(items.values()), text.name, budget)]
    else:
        budget.limits.enforce("max_series", len(items), f"{text.name}: the number of series")
        parts = [
            read_described(item, f"{text.name}, line {number}", options, budget)
            for number, item in items.items()
        ]
    parts[0].notes += notes
    return parts


def read_described(item: Any, where: str, options: Options, budget: Budget) -> Part:
    """`series` holds any form of a series, as in a request. Its label, source and rate lie beside it."""
    if not isinstance(item, dict) or not isinstance(item.get("series"), list | dict):
        return read_json(item, where, budget)
    part, fields = read_json(item["series"], where, budget), {tidy(key): one for key, one in item.items()}
    used = ["series"]
    for role in ("label", "source"):
        given, keys = getattr(options.given, f"{role}_column"), list(fields)
        named = [key for key in keys if key == options.either(f"{role}_column")]
        if given and not (isinstance(part, Table) and positions(given, part.headers)):
            named = [keys[locate(given, keys, where, f"{role}_column")]]
        for key in (named or [key for key in keys if role_of(key) == role])[:1]:
            if isinstance(fields[key], str | int):
                setattr(part, f"{role}s", Cells(np.broadcast_to(0, len(part)), [fields[key]]))
                used.append(key)
    if stated := stated_rate(fields, where):
        part.rate = fields[stated]
    if unused := [key for key in fields if key not in (*used, stated)]:
        part.notes.append(f"Ignored {listed(unused)}: not among the channels.")
    return part
