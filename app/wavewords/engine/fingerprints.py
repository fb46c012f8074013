"""Hashes of a series, and of a few stretches in it, by which a copy is known wherever it was cut.

The whole series is hashed by its very samples. A stretch is hashed by the ratios of its third differences,
which are mostly a sensor's noise. Another gain or offset keeps those, and light rounding keeps most.
"""

import numpy as np
from numpy.typing import NDArray

from wavewords.engine.arrays import Fingerprints, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel, popcount

Digests = NDArray[np.uint16]  # (2, steps): a hash of all channels' samples, and one of their ratios or 0

STRETCH = 24  # changes of value: a coarse sensor does not repeat so many by chance, however long it rests
VARIED = 14  # different ratios in a stretch; an appliance that toggles between a few levels has fewer
KEPT = 16  # the smallest hashes (MinHash), so that series which share a quarter almost surely keep one alike
_DROPPED_BITS = np.uint64(47)  # of a ratio, which leaves it a step of 2 to 3%
_OFF_STEP = 1.0137  # keeps the ratios of small whole numbers off the edges of those steps
_BASE = np.uint64(0x9E3779B97F4A7C15)
_UNFILLED = np.uint64(2**64 - 1)
_OLDEST = np.uint64(pow(int(_BASE), STRETCH, 1 << 64))


def fingerprint(batch: Batch) -> Fingerprints:
    return fingerprint_spans(digest_steps(batch.values), batch.starts, batch.lengths)


@kernel()
def _mixed(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@kernel()
def digest_steps(values: Floats) -> Digests:
    """Hashes each time step of (channels, steps), whatever the order of the channels."""
    digests, ratio = np.zeros((2, values.shape[1]), np.uint16), np.empty(1)
    ratio_bits = ratio.view(np.uint64)
    for channel in values:
        bits = channel.view(np.uint64)
        value = first = second = third = 0.0
        for t in range(len(channel)):
            digests[0, t] += np.uint16(_mixed(bits[t]))
            step = channel[t] - value
            if abs(step) > 0:  # neither at rest nor missing
                latest = step - first - second
                ratio[0] = _OFF_STEP * latest / third
                if 1e-4 < abs(ratio[0]) < 1e4:  # past these, one of the two is zero but for rounding
                    digests[1, t] += np.uint16(_mixed(ratio_bits[0] >> _DROPPED_BITS))
                value, first, second, third = channel[t], step, step - first, latest
    return digests


@kernel()
def fingerprint_spans(digests: Digests, starts: Ints, lengths: Ints) -> Fingerprints:
    """(series, 1 + KEPT): the hash of each whole series, then those of stretches in it. 0 stands for none."""
    prints = np.zeros((len(starts), 1 + KEPT), np.uint64)
    for i in range(len(starts)):
        prints[i, 0] = _hash_whole(digests[0, starts[i] : starts[i] + lengths[i]])
        _hash_stretches(digests[1, starts[i] : starts[i] + lengths[i]], prints[i, 1:])
    return prints


@kernel()
def _hash_whole(steps: Digests) -> np.uint64:
    """A flat line gets no hash: two of them are no copies of each other."""
    whole, moves = np.uint64(len(steps)), False
    for step in steps:
        whole = whole * _BASE + np.uint64(step)
        moves |= step != steps[0]
    return _mixed(whole) if moves else np.uint64(0)


@kernel()
def _hash_stretches(steps: Digests, smallest: NDArray[np.uint64]) -> None:
    """Fills `smallest` from a rolling hash of the last changes, each with the time since the one before."""
    recent, rolling, changes, last = np.zeros(STRETCH, np.uint64), np.uint64(0), 0, 0
    smallest[:] = _UNFILLED
    for t in range(len(steps)):
        if steps[t]:
            change = np.uint64(t - last) << np.uint64(32) | np.uint64(steps[t])
            rolling = rolling * _BASE + change - recent[changes % STRETCH] * _OLDEST
            recent[changes % STRETCH] = change
            changes, last = changes + 1, t
            if changes >= STRETCH and _mixed(rolling) < smallest[-1] and _variety(recent) >= VARIED:
                _insert(smallest, _mixed(rolling))
    for k in range(len(smallest)):
        if smallest[k] == _UNFILLED:
            smallest[k] = 0


@kernel()
def _variety(changes: NDArray[np.uint64]) -> int:
    """About how many different digests the changes have."""
    seen = np.uint64(0)
    for change in changes:
        seen |= np.uint64(1) << (change & np.uint64(63))
    return int(popcount(seen))


@kernel()
def _insert(smallest: NDArray[np.uint64], value: np.uint64) -> None:
    """Puts a value into a sorted array that lacks it, and drops the largest."""
    at = 0
    while smallest[at] < value:
        at += 1
    if smallest[at] != value:
        for k in range(len(smallest) - 1, at, -1):
            smallest[k] = smallest[k - 1]
        smallest[at] = value
