"""The descriptor: rows of a series, each one source pooled over 1, 2, 4, ... samples.

A row is described by (channel, source, standard, level). A standard row is divided by the series' own
spread. Row t at level k pools the samples from t to t + 2**k - 1, and is made from the row before it.
The bank is one flat array of the parts of these rows that tests read: see strips.py.
"""

from enum import IntEnum

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.jit import kernel
from wavewords.engine.simd import LANES, evens, larger, load, midway, odds, smaller, store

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


@kernel(fastmath={"reassoc"})
def mean_and_spread(samples: Floats, gain: float) -> tuple[float, float]:
    """The spread is scaled by the gain, and is exactly zero for a flat series."""
    total = squares = 0.0
    for t in range(len(samples)):
        total += samples[t] - samples[0]
    mean = samples[0] + total / len(samples)
    for t in range(len(samples)):
        squares += clipped((samples[t] - mean) * gain) ** 2
    return mean, np.sqrt(squares / len(samples))


@kernel()
def strip_bounds(strips: Array, samples: int) -> Ints:
    """Where each strip starts in a bank for so many samples, and where the last ends."""
    step = 1
    for strip in strips:
        step = max(step, 1 << strip.shift)
    whole, bounds = -(-samples // step) * step, np.zeros(len(strips) + 1, np.int64)
    for s, strip in enumerate(strips):
        columns = (strip.before + whole + strip.after) >> strip.shift
        bounds[s + 1] = bounds[s] + -(-columns // LANES) * LANES
    return bounds


@kernel()
def new_bank(bounds: Ints) -> Singles:
    """Starts on a cache line, and has room for a vector step that runs past the last strip."""
    room = np.empty(bounds[-1] + 3 * LANES, np.float32)
    return room[np.int64(-room.ctypes.data % 64 // 4) :]


@kernel()
def fill_bank(
    values: Floats,
    span: tuple[int, int],
    centre: Floats,
    gain: Floats,
    strips: Array,
    bounds: Ints,
    first: int,
    bank: Singles,
) -> None:
    """Fills each strip for the series that `span` bounds in `values`, at the moments from `first` on."""
    length, before, after = span[1] - span[0], 0, 0
    for s, strip in enumerate(strips):
        if not strip.level:
            before, after = max(before, strip.before), max(after, bounds[s + 1] - bounds[s] - strip.before)
    line = np.empty(before + after + 2, np.float32)  # one sample more at each end, for the differences
    loaded, mean, spread = -1, 0.0, 0.0
    for s, strip in enumerate(strips):
        if strip.level:
            finer, stride, gap = pooled_from(strips, bounds, s)
            _pool(bank, finer, stride, gap, strip.source, bounds[s], bounds[s + 1])
            continue
        row, channel, start = bank[bounds[s] : bounds[s + 1]], strip.channel, first - strip.before
        if strip.source == Source.ZERO:
            row[:] = 0
            continue
        if strip.source == Source.CLOCK:
            for i in range(len(row)):
                row[i] = np.float32(start + (i << strip.shift)) / np.float32(length)
            continue
        samples = values[channel, span[0] : span[1]]
        if channel != loaded:
            loaded = channel
            mean, spread = mean_and_spread(samples, gain[channel])
            _centre(samples, mean, gain[channel], first - before - 1, line)
        factor = 1 / spread if strip.standard and spread > 1 / LARGEST else 1.0
        if strip.source == Source.LOOP:
            _loop(samples, mean, gain[channel], factor, start, row)
        else:
            offset = np.float32(clipped((mean - centre[channel]) * gain[channel]))
            _derive(
                line[before - strip.before :], strip.source, np.float32(factor), offset, start, length, row
            )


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
    if source == Source.LEVEL:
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
def pooled_from(strips: Array, bounds: Ints, s: int) -> tuple[int, int, int]:
    """Value i of strip s pools the bank's values at `start + i * stride`, and `gap` after that."""
    strip, finer = strips[s], strips[strips[s].finer]
    start = bounds[strip.finer] + ((finer.before - strip.before) >> finer.shift)
    return start, 1 << (strip.shift - finer.shift), 1 << (finer.level - finer.shift)


@kernel(inline="always")
def _pool(bank: Singles, finer: int, stride: int, gap: int, source: int, start: int, stop: int) -> None:
    """The padding at a strip's end gets whatever follows the finer strip: no test reads it."""
    for at in range(start, stop, LANES):
        if stride == 1:
            a, b = load(bank, finer), load(bank, finer + gap)
        else:
            one, two = load(bank, finer), load(bank, finer + LANES)
            a, b = evens(one, two), odds(one, two)
        finer += stride * LANES
        if source == Source.HIGH:
            store(bank, at, larger(a, b))
        else:
            store(bank, at, smaller(a, b) if source == Source.LOW else midway(a, b))
