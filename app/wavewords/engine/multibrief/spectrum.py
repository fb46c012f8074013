"""A series' spectrum as another series, so that words see weak bands that the loudest one hides."""

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import clipped, mean_and_spread

LONGEST_FRAME = 1024
TAPER = 0.2  # of a frame fades in and out: a full taper would hide most of a short series
FLOOR = 1e-6  # of the mean power: what lies below is rounding and leakage


def frame_for(length: int) -> int:
    return min(max(8, 1 << (length - 1).bit_length()), LONGEST_FRAME)


def spectra(batch: Batch, gain: Floats, frame: int) -> Batch:
    """Welch's estimate of the amplitude's square root, in `frame // 2` bins whatever a series' length."""
    power = mean_power(batch, gain, frame, TAPER)
    _take_fourth_roots(power)
    return as_batch(power)


def mean_power(batch: Batch, gain: Floats, frame: int, taper: float) -> Floats:
    """Welch's estimate, as (channels, series, bins)."""
    power, firsts = frame_power(batch, gain, frame, taper)
    return np.add.reduceat(power, firsts, axis=1) if power.shape[1] > len(batch) else power


def frame_power(batch: Batch, gain: Floats, frame: int, taper: float) -> tuple[Floats, Ints]:
    """(channels, frames, bins) without the bin at zero, and where each series' frames begin."""
    frames, firsts = _cut_frames(batch.values, batch.starts, batch.lengths, gain, frame, taper)
    return _power(np.fft.rfft(frames)), firsts


def bin_edges(frame: int) -> Floats:
    """The bounds of the bins, in cycles per sample."""
    return np.minimum((np.arange(frame // 2 + 1) + 0.5) / frame, 0.5)


def as_batch(values: Floats) -> Batch:
    """From (channels, series, length)."""
    channels, count, length = values.shape
    starts = np.arange(0, count * length, length)
    return Batch(values.reshape(channels, -1), starts, np.array([length]).repeat(count))


@kernel()
def _power(transforms: Array) -> Floats:
    power = np.empty((*transforms.shape[:2], transforms.shape[2] - 1))
    for channel, n in np.ndindex(power.shape[:2]):
        for j in range(power.shape[2]):
            value = transforms[channel, n, j + 1]
            power[channel, n, j] = value.real * value.real + value.imag * value.imag
    return power


@kernel(fastmath={"reassoc"})
def _take_fourth_roots(power: Floats) -> None:
    """In place, above the floor."""
    for channel, i in np.ndindex(power.shape[:2]):
        bins, total = power[channel, i], 0.0
        for j in range(len(bins)):
            total += bins[j]
        for j in range(len(bins)):
            bins[j] = np.sqrt(np.sqrt(bins[j] + total * (FLOOR / len(bins))))


@kernel()
def _cut_frames(
    values: Floats, starts: Ints, lengths: Ints, gain: Floats, frame: int, taper: float
) -> tuple[Floats, Ints]:
    """Centred and tapered frames that overlap by half or more, and where each series' frames begin."""
    firsts = np.zeros(len(starts) + 1, np.int64)
    for i in range(len(starts)):
        firsts[i + 1] = firsts[i] + (1 if lengths[i] <= frame else (2 * lengths[i] - 1) // frame)
    frames, window = np.zeros((len(gain), firsts[-1], frame)), np.empty(0)
    for i in range(len(starts)):
        span, count = min(lengths[i], frame), firsts[i + 1] - firsts[i]
        if len(window) != span:
            window = np.empty(span)
            for t in range(span):
                edge = max(0.0, 1 - min(2 * t + 1, 2 * (span - t) - 1) / (taper * span))
                window[t] = (1 - edge**2) ** 2
        for channel in range(len(gain)):
            samples = values[channel, starts[i] : starts[i] + lengths[i]]
            mean, weight = mean_and_spread(samples, gain[channel])[0], 1 / np.sqrt(span * count)
            for n in range(count):
                piece = samples[n * (lengths[i] - span) // max(count - 1, 1) :]
                out = frames[channel, firsts[i] + n]
                for t in range(span):
                    out[t] = clipped((piece[t] - mean) * gain[channel]) * window[t] * weight
    return frames, firsts[:-1]
