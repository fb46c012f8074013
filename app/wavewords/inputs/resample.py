"""One unbroken run of samples, at an even rate."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.inputs.trace import PIECE, pieces

_LOBES = 4  # of the low-pass filter, on each side
_FILTER_FROM = 1.25  # samples in for each one out


@dataclass(frozen=True)
class Grid:
    """Where a run's even samples fall among its own."""

    count: int  # its own samples
    length: int  # its even samples
    step: float  # between even samples: in ticks, or in own samples if there are none
    ticks: Array | None = None

    @property
    def fits(self) -> bool:
        """Whether the run's own samples are on the grid already."""
        if self.count != self.length or self.ticks is None:
            return self.count == self.length
        return all(
            np.abs((self.ticks[piece] - self.ticks[0]) / self.step - np.arange(piece.start, piece.stop)).max()
            < 0.02
            for piece in pieces(self.count)
        )

    def positions(self, even: Ints) -> Floats:
        """The fractional own sample at each of these even ones."""
        wanted = even * self.step
        if self.ticks is None or self.count < 2:
            return np.asarray(np.minimum(wanted, self.count - 1), np.float64)
        first = self.ticks[0]
        # The keys take the ticks' type, as numpy would otherwise convert all the ticks.
        keys = first + np.minimum(wanted, float(self.ticks[-1] - first)).astype(self.ticks.dtype)
        before = np.clip(np.searchsorted(self.ticks, keys, side="right") - 1, 0, self.count - 2)
        span = self.ticks[before + 1] - self.ticks[before]
        past = np.minimum(wanted - (self.ticks[before] - first), span)
        positions: Floats = before + np.divide(past, span, out=np.zeros(len(span)), where=span > 0).clip(0)
        return positions


def resample(values: Floats, grid: Grid, out: Floats) -> None:
    """Writes `values` on the grid to `out`, which may be the same memory, starting there or earlier."""
    waiting: deque[tuple[slice, Floats]] = deque()
    for piece, samples, read in _pieces(values, grid):
        waiting.append((piece, samples))
        while waiting and waiting[0][0].stop <= read:
            done, samples = waiting.popleft()
            out[:, done] = samples
    for done, samples in waiting:
        out[:, done] = samples


def _pieces(values: Floats, grid: Grid) -> Iterator[tuple[slice, Floats, int]]:
    """Pieces of the result, each with the first own sample that later pieces may still read."""
    kernel = _low_pass(grid.count / grid.length)
    reach = len(kernel) // 2
    for piece in pieces(grid.length, max(1, PIECE // len(kernel))):
        positions = grid.positions(np.arange(piece.start, piece.stop))
        before = positions.astype(np.int64)
        weight, first, last = positions - before, int(before[0]), int(before[-1])
        near = np.arange(first - reach, last + reach + 2).clip(0, grid.count - 1)
        before -= first
        samples = np.empty((len(values), len(before)))
        for channel, result in zip(values, samples, strict=True):
            local = channel[near]
            left, right = _filtered(local, before, kernel), _filtered(local, before + 1, kernel)
            result[:] = left + (right - left) * weight
        yield piece, samples, last - reach


def _low_pass(ratio: float) -> Floats:
    """A windowed sinc. Without it, what is too fast for the new rate would fold down into a false signal."""
    if ratio < _FILTER_FROM:
        return np.ones(1)
    lobes = np.arange(-int(_LOBES * ratio), int(_LOBES * ratio) + 1) / ratio
    kernel: Floats = np.sinc(lobes) * np.sinc(lobes / _LOBES)
    return kernel / float(kernel.sum())


def _filtered(samples: Floats, at: Ints, kernel: Floats) -> Floats:
    centre: Floats = samples[at + len(kernel) // 2]
    if len(kernel) == 1:
        return centre
    # Filtering the differences keeps a flat line exactly flat, and a small signal on a large offset.
    return centre + (sliding_window_view(samples, len(kernel))[at] - centre[:, None]) @ kernel
