"""A table without a number in it, which holds no samples but may hold their labels."""

import csv
import re
from typing import BinaryIO

import numpy as np

from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.cells import typed_column
from wavewords.inputs.formats.damage import parsing
from wavewords.inputs.formats.table import Cells, Table
from wavewords.inputs.formats.text import Text
from wavewords.inputs.headers import role_of
from wavewords.inputs.names import tidy


def read(name: str, file: BinaryIO, budget: Budget) -> Table | None:
    """None if its rows are uneven, as those of prose are."""
    text = Text.of(name, file, budget.limits)
    budget.unpack(32 * text.size)
    lines = [line for _, line in text.each_line() if line.strip()]
    with parsing(name, "table"):
        rows = list(
            csv.reader(lines, delimiter=next((one for one in "\t;" if one in "".join(lines[:1])), ","))
        )
    if len(rows) < 2 or len(set(map(len, rows))) > 1:
        return None
    columns = list(zip(*rows, strict=True))
    plain = len(columns) > 1 and not any(
        re.search(r"[\d.]", first) or first in rest for first, *rest in columns
    )
    headed = int(plain or any(map(role_of, rows[0])))
    typed = {at: typed_column(Cells.of(cells[headed:])) for at, cells in enumerate(columns)}
    names = list(map(tidy, rows[0])) if headed else None
    grid = np.empty((len(columns), len(rows) - headed))
    return Table(name, grid, names, typed, origin="text", lines=[(0, 1 + headed)])
