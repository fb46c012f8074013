"""Copies of series as another load, another sensor or another mounting might have recorded them."""

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.engine.batch import Batch

SPEED, GAIN = 1.05, 3  # the largest factors, either way
OFFSET = 2.0  # in the series' standard deviations
BANDS, RESPONSE = 8, 0.35  # the spread of the logarithm of each frequency band's own gain


def drifted(batch: Batch, rng: np.random.Generator) -> Batch:
    return Batch.of([_drifted(series, rng) for series in batch])


def _drifted(series: Floats, rng: np.random.Generator) -> Floats:
    """Resampled through its spectrum, which keeps the high frequencies that interpolation would damp."""
    speed, gain = np.array([SPEED, GAIN]) ** rng.uniform(-1, 1, 2)
    mean, length = series.mean(axis=1, keepdims=True), series.shape[1]
    spectrum = np.fft.rfft(np.concatenate([series, series[:, ::-1]], axis=1) - mean)  # mirrored: no jump
    bands = np.r_[0, rng.normal(0, RESPONSE, BANDS - 1)]
    spectrum *= gain * np.exp(np.interp(np.linspace(0, BANDS - 1, length + 1), np.arange(BANDS), bands))
    steps = max(1, round(length / speed))
    offset = series.std(axis=1, keepdims=True) * rng.uniform(-OFFSET, OFFSET, mean.shape)
    copy: Floats = mean + offset + np.fft.irfft(spectrum, 2 * steps)[:, :length] * (steps / length)
    return copy
