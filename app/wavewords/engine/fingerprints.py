"""Hashes of a series, and of a few stretches in it, by which a copy is known wherever it was cut."""

import numpy as np
from numpy.typing import NDArray

from wavewords.engine.arrays import Fingerprints, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel

Digests = NDArray[np.uint32]  # (steps): one hash of all channels at each

STRETCH = 24  # changes of value: a coarse sensor does not repeat so many by chance, however long it rests
KEPT = 16  # the smallest hashes (MinHash), so that series which share a quarter almost surely keep one alike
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
    digests = np.zeros(values.shape[1], np.uint32)
    for channel in values.view(np.uint64):
        for t in range(len(channel)):
            digests[t] += np.uint32(_mixed(channel[t]) >> np.uint64(32))
    return digests


@kernel()
def fingerprint_spans(digests: Digests, starts: Ints, lengths: Ints) -> Fingerprints:
    """(series, 1 + KEPT): the hash of each whole series, then those of stretches in it. 0 stands for none.

    A flat line gets none: two of them are no copies of each other.
    """
    prints = np.zeros((len(starts), 1 + KEPT), np.uint64)
    for i in range(len(starts)):
        prints[i, 0] = _hash_changes(digests[starts[i] : starts[i] + lengths[i]], prints[i, 1:])
    return prints


@kernel()
def _hash_changes(steps: Digests, smallest: NDArray[np.uint64]) -> np.uint64:
    """Returns the hash of all the steps, and fills `smallest` from a rolling hash of their last changes."""
    recent = np.zeros(STRETCH, np.uint64)
    whole, rolling, changes, last = np.uint64(steps[0]), np.uint64(0), 0, 0
    smallest[:] = _UNFILLED
    for t in range(1, len(steps)):
        if steps[t] != steps[t - 1]:
            change = np.uint64(t - last) << np.uint64(32) | np.uint64(steps[t])
            whole = whole * _BASE + _mixed(change)
            rolling = rolling * _BASE + change - recent[changes % STRETCH] * _OLDEST
            recent[changes % STRETCH] = change
            changes, last = changes + 1, t
            if changes >= STRETCH and _mixed(rolling) < smallest[-1]:
                _insert(smallest, _mixed(rolling))
    for k in range(len(smallest)):
        if smallest[k] == _UNFILLED:
            smallest[k] = 0
    return _mixed(whole * _BASE + np.uint64(len(steps))) if changes else np.uint64(0)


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
