"""The descriptor: rows of a series, each one source pooled over 1, 2, 4, ... samples.

A row is described by (channel, source, standard, level). A standard row is divided by the series' own
spread. Row t at level k pools the samples from t to t + 2**k - 1, and is made from the row before it.
"""

from enum import IntEnum

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.jit import kernel

LARGEST = 1e30  # sums of such samples stay finite in float32


class Source(IntEnum):
    """The numbers are part of the stored format."""

    ZERO = 0  # what a test of a single value subtracts
    CLOCK = 1  # from 0 at the first sample to 1 after the last
    LEVEL = 2  # the signal as it is; every source below has lost the series' mean
    SHAPE = 3  # holds its first and last values beyond its ends
    ISLAND = 4  # is zero beyond its ends
    LOOP = 5  # repeats beyond its ends
    HIGH = 6  # pooled by maximum
    LOW = 7  # pooled by minimum
    SLOPE = 8
    ROUGH = 9  # the slope's size
    BEND = 10  # the size of the second difference


@kernel(inline="always")
def clipped(value: float) -> float:
    return min(max(value, -LARGEST), LARGEST)


@kernel()
def mean_and_spread(samples: Floats, gain: float) -> tuple[float, float]:
    """The spread is scaled by the gain, and is exactly zero for a flat series."""
    total = squares = 0.0
    for sample in samples:
        total += sample - samples[0]
    mean = samples[0] + total / len(samples)
    for sample in samples:
        squares += clipped((sample - mean) * gain) ** 2
    return mean, np.sqrt(squares / len(samples))


@kernel()
def fill_bank(series: Floats, centre: Floats, gain: Floats, rows: Ints, first: int, bank: Singles) -> None:
    """Fills column i of the bank with each row's value at time `first + i`."""
    length, width = series.shape[1], bank.shape[1]
    line = np.empty(width + 2, np.float32)  # one sample more at each end, for the differences
    loaded, mean, spread = -1, 0.0, 0.0
    for r in range(len(rows)):
        channel, source, standard, level = rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3]
        if level:
            _pool(bank[r - 1], source, 1 << (level - 1), bank[r])
            continue
        if channel != loaded:
            loaded = channel
            mean, spread = mean_and_spread(series[channel], gain[channel])
            _centre(series[channel], mean, gain[channel], first - 1, line)
        factor = 1 / spread if standard and spread > 1 / LARGEST else 1.0
        row = bank[r]
        if source == Source.LOOP:
            _loop(series[channel], mean, gain[channel], factor, first, row)
        else:
            offset = clipped((mean - centre[channel]) * gain[channel])
            _derive(line, source, np.float32(factor), np.float32(offset), first, length, row)


@kernel(inline="always")
def _centre(samples: Floats, mean: float, gain: float, first: int, line: Singles) -> None:
    """Centres in float64, since float32 loses a small signal on a large offset."""
    before = min(max(-first, 0), len(line))
    inside = samples[max(first, 0) : max(first + len(line), 0)]
    head, body, tail = line[:before], line[before:], line[before + len(inside) :]
    head[:] = clipped((samples[0] - mean) * gain)
    for i in range(len(inside)):
        body[i] = clipped((inside[i] - mean) * gain)
    tail[:] = clipped((samples[-1] - mean) * gain)


@kernel(inline="always")
def _loop(samples: Floats, mean: float, gain: float, factor: float, first: int, row: Singles) -> None:
    done = 0
    while done < len(row):
        lap, out = samples[(first + done) % len(samples) :], row[done:]
        for i in range(min(len(lap), len(out))):
            out[i] = clipped((lap[i] - mean) * gain) * factor
        done += len(lap)


@kernel(inline="always")
def _derive(
    line: Singles, source: int, factor: np.float32, offset: np.float32, first: int, length: int, row: Singles
) -> None:
    if source == Source.ZERO:
        row[:] = 0
    elif source == Source.CLOCK:
        for i in range(len(row)):
            row[i] = np.float32(first + i) / np.float32(length)
    elif source == Source.LEVEL:
        for i in range(len(row)):
            row[i] = line[i + 1] + offset
    elif source == Source.ISLAND:
        for i in range(len(row)):
            row[i] = line[i + 1] * factor * np.float32(0 <= first + i < length)
    elif source == Source.SLOPE:
        for i in range(len(row)):
            row[i] = (line[i + 2] - line[i + 1]) * factor
    elif source == Source.ROUGH:
        for i in range(len(row)):
            row[i] = abs(line[i + 2] - line[i + 1]) * factor
    elif source == Source.BEND:
        for i in range(len(row)):
            row[i] = abs((line[i + 2] - line[i + 1]) - (line[i + 1] - line[i])) * factor
    else:
        for i in range(len(row)):
            row[i] = line[i + 1] * factor


@kernel(inline="always")
def _pool(finer: Singles, source: int, gap: int, row: Singles) -> None:
    """Leaves the row's last 2 * gap - 1 columns as they are: no test reads them."""
    later = finer[gap:]
    if source == Source.HIGH:
        for i in range(len(later)):
            row[i] = finer[i] if finer[i] > later[i] else later[i]
    elif source == Source.LOW:
        for i in range(len(later)):
            row[i] = finer[i] if finer[i] < later[i] else later[i]
    else:
        for i in range(len(later)):
            row[i] = (finer[i] + later[i]) * np.float32(0.5)
