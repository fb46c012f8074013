"""The size and shape of a JSON text, found in one pass that builds no value and holds no GIL."""

import re
from dataclasses import dataclass
from typing import IO

import numpy as np

from wavewords.engine.arrays import Array, Ints
from wavewords.engine.jit import kernel
from wavewords.limits import MIB, Limits

LONG = 1 << 16  # bytes of text from which a list is long
LEVELS = 8  # no form of a series has lists that lie deeper
NOT_SAMPLES = ("labels", "sources", "shape")  # their numbers stay Python's own

_NUMBER, _COMMA, _QUOTE, _OPEN, _CLOSE, _OTHER = range(6)
_KINDS = np.full(256, _OTHER, np.uint8)
for _kind, _bytes in enumerate([b"-+.0123456789eE \t\r\nnulNa", b",", b'"', b"[{", b"]}"]):
    _KINDS[list(_bytes)] = _kind
_KEY = re.compile(rb'"(\w+)"\s*:\s*\Z')


@dataclass(frozen=True)
class LongList:
    key: str | None  # the field whose value it is
    start: int
    end: int
    depth: int  # 0 if it is the whole text
    numbers: int  # its length if it holds only numbers and null, or else 0
    lists: int  # its items that are lists
    nested: int  # its items that are lists or hold one


@dataclass(frozen=True)
class Outline:
    depth: int
    containers: int
    commas: int
    quotes: int
    long_lists: list[LongList]

    @property
    def arrays(self) -> list[LongList]:
        """The lists to parse straight into arrays. Among many other values, finding them costs too much."""
        if self.commas <= 1000 * (self.containers + self.quotes):
            return []
        return [one for one in self.long_lists if one.numbers and one.key not in NOT_SAMPLES]

    def enforce(self, limits: Limits) -> None:
        """Refuse a text that is too deep, or that would take too much memory once parsed."""
        limits.enforce("max_nesting", self.depth, "The JSON's depth of nesting")
        in_arrays = sum(one.numbers - 1 for one in self.arrays)
        limits.enforce_json_counts(self.containers, self.commas - in_arrays, self.quotes, in_arrays)


def outline_of(file: IO[bytes], size: int) -> Outline:
    """Scan the first `size` bytes of a file, a piece at a time. The text need not be valid."""
    state, open_levels = np.zeros(8, np.int64), np.zeros((LEVELS, 4), np.int64)
    rows = []
    file.seek(0)
    for start in range(0, size, MIB):
        piece = np.frombuffer(file.read(min(MIB, size - start)), np.uint8)
        found = np.empty((LEVELS * (len(piece) // LONG + 1), 6), np.int64)
        rows += found[: _scan(piece, start, state, open_levels, found)].tolist()
    depth, containers, commas, quotes = state[:4].tolist()
    long_lists = [LongList(_key_before(file, row[0]), *row) for row in rows]
    return Outline(depth, containers, commas, quotes, long_lists)


def _key_before(file: IO[bytes], position: int) -> str | None:
    match = _KEY.search(file.read(position - file.seek(max(0, position - 256))))
    return match[1].decode() if match else None


@kernel()
def _scan(piece: Array, offset: int, state: Ints, open_levels: Ints, found: Ints) -> int:
    """Carry `state` and `open_levels` over one piece. Fills rows of `found`, and returns how many.

    A row of `open_levels` is an open container's start, the commas before it, and its `lists` and `nested`.
    Long lists of one level do not overlap, which bounds the rows of `found`.
    """
    deepest, containers, commas, quotes, depth, quoted, escaped, flat_from = state
    count = 0
    for at in range(len(piece)):
        byte = piece[at]
        kind = _KINDS[byte]
        if quoted:
            quoted = escaped or kind != _QUOTE
            escaped = not escaped and byte == 92  # a backslash
            continue
        if kind <= _COMMA:
            commas += kind
            continue
        position = offset + at
        if kind == _QUOTE:
            quoted = 1
            quotes += 2
        elif kind == _OPEN:
            if depth < LEVELS:
                open_levels[depth, 0], open_levels[depth, 1] = position, commas
                open_levels[depth, 2] = open_levels[depth, 3] = 0
            depth += 1
            containers += 1
            deepest = max(deepest, depth)
        elif kind == _CLOSE and depth:
            depth -= 1
            if depth < LEVELS:
                start, lists, nested = open_levels[depth, 0], open_levels[depth, 2], open_levels[depth, 3]
                is_list = byte == 93  # ]
                if depth:
                    open_levels[depth - 1, 2] += is_list
                    open_levels[depth - 1, 3] += is_list or nested > 0
                if is_list and position - start > LONG:
                    numbers = commas - open_levels[depth, 1] + 1 if flat_from == start else 0
                    for column, value in enumerate((start, position + 1, depth, numbers, lists, nested)):
                        found[count, column] = value
                    count += 1
        flat_from = position if byte == 91 else -1  # only numbers have come since this [
    for column, value in enumerate((deepest, containers, commas, quotes, depth, quoted, escaped, flat_from)):
        state[column] = value
    return count
