"""The length of each three-axis sensor's vector, as one more channel. It stays when the sensor is turned."""

import numpy as np

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import clipped

AXES = 3
MOST_SENSORS = 3  # acceleration, rotation and the magnetic field
LIKE_RANGES = 10  # the largest factor between the axes of one sensor


def has_sensors(sample: Batch) -> bool:
    """Whether the channels look like a few three-axis sensors."""
    if sample.channels % AXES or sample.channels > AXES * MOST_SENSORS:
        return False
    axes = np.ptp(np.concatenate(list(sample), axis=1), axis=1).reshape(-1, AXES)
    return bool((axes.max(axis=1) <= LIKE_RANGES * axes.min(axis=1)).all())


def with_magnitudes(batch: Batch, gain: Floats, sensors: int) -> Batch:
    """Adds a channel for each of the first `sensors` triples, in units of the gain of its first axis."""
    if not sensors:
        return batch
    firsts = batch.lengths.cumsum() - batch.lengths
    joined = np.zeros((batch.channels + sensors, batch.lengths.sum()))
    _fill(batch.values, batch.starts, batch.lengths, gain, firsts, joined)
    np.sqrt(joined[batch.channels :], out=joined[batch.channels :])
    return Batch(joined, firsts, batch.lengths)


def credit_axes(relevance: Floats, series: Floats) -> Floats:
    """Hands the relevance of each magnitude back to its axes, by their squares."""
    own, added = np.split(relevance, [len(series)])
    axes = series[: AXES * len(added)].reshape(len(added), AXES, series.shape[1])
    squares = (axes / (abs(axes).max(axis=1, keepdims=True) + 1e-300)) ** 2 + 1e-12
    shares = added[:, None] * squares / squares.sum(axis=1, keepdims=True)
    own[: AXES * len(added)] += shares.reshape(-1, series.shape[1])
    return own


@kernel()
def _fill(values: Floats, starts: Ints, lengths: Ints, gain: Floats, firsts: Ints, joined: Floats) -> None:
    """Copies the series to `firsts`, and sums the squares of their axes in the rows below."""
    channels = len(values)
    for i in range(len(starts)):
        for channel in range(channels):
            samples, copy = values[channel, starts[i] :], joined[channel, firsts[i] :]
            for t in range(lengths[i]):
                copy[t] = samples[t]
    for sensor in range(len(joined) - channels):
        magnitude = joined[channels + sensor]
        for axis in range(AXES * sensor, AXES * (sensor + 1)):
            for t in range(len(magnitude)):
                magnitude[t] += clipped(joined[axis, t] * gain[AXES * sensor]) ** 2
