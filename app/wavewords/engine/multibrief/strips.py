"""Which values of the rows a set of tests reads, and where each lies in the bank.

A group that is counted every 2**k moments reads only every 2**k-th value of its rows. So the bank holds a
*strip* for each row and step in use: those values side by side, and no further out than some test reads.
"""

from typing import NamedTuple

import numpy as np

from wavewords.engine.arrays import Array, Ints
from wavewords.engine.jit import kernel

# A strip holds its row at every 2**shift-th time, from `before` the first moment to `after` the last.
# One with a level is pooled from the strip `finer`.
STRIP = np.dtype(
    [
        (name, np.int32)
        for name in ("channel", "source", "standard", "level", "shift", "finer", "before", "after")
    ]
)


class Plan(NamedTuple):
    strips: Array
    taps: Array  # (groups, tests, 2, 2): each tap's strip, and its column there at the first moment
    shifts: Ints  # (groups,): the base-2 logarithm of the step


@kernel()
def plan_strips(rows: Ints, taps: Ints, shifts: Ints) -> tuple[Array, Array]:
    """The first two parts of a `Plan`. A strip comes after the one that it is pooled from."""
    shape = len(rows), 1 + (shifts.max() if len(shifts) else 0)
    used, before, after = np.zeros(shape, np.bool_), np.zeros(shape, np.int64), np.zeros(shape, np.int64)

    def need(row: int, shift: int, earlier: int, later: int) -> None:
        used[row, shift] = True
        before[row, shift], after[row, shift] = (
            max(before[row, shift], earlier),
            max(after[row, shift], later),
        )

    for g, k, side in np.ndindex(taps.shape[:3]):
        need(taps[g, k, side, 0], int(shifts[g]), -taps[g, k, side, 1], taps[g, k, side, 1])
    for row in range(len(rows) - 1, -1, -1):
        level = rows[row, 3]
        for shift in range(shape[1]):
            if used[row, shift] and level:
                gap = 1 << (level - 1) if shift < level else 0
                need(row - 1, min(shift, level - 1), before[row, shift], after[row, shift] + gap)

    strips, numbers, count = np.zeros(used.sum(), STRIP), np.zeros(shape, np.int64), 0
    for row, shift in np.ndindex(shape):
        if used[row, shift]:
            strip, numbers[row, shift], count = strips[count], count, count + 1
            strip.channel, strip.source, strip.standard, strip.level = rows[row]
            strip.shift, strip.before, strip.after = shift, before[row, shift], after[row, shift]
            strip.finer = numbers[row - 1, min(shift, strip.level - 1)] if strip.level else 0
    places = np.empty(taps.shape, np.uint32)
    for g, k, side in np.ndindex(taps.shape[:3]):
        row, lag, shift = taps[g, k, side, 0], taps[g, k, side, 1], int(shifts[g])
        places[g, k, side, 0], places[g, k, side, 1] = (
            numbers[row, shift],
            (before[row, shift] + lag) >> shift,
        )
    return strips, places
