"""Hands the worth of each occurrence of a word back to the samples that its tests read."""

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import Source
from wavewords.engine.multibrief.count import BITS, TILE
from wavewords.engine.multibrief.word_tests import WordTests
from wavewords.engine.parallel import chunks

_LEANS: dict[int, float] = {Source.HIGH: 0.25, Source.LOW: -0.25}  # all of it would hide a broad motif
_READS = {Source.SLOPE: (0, 1), Source.ROUGH: (0, 1), Source.BEND: (-1, 0, 1)}  # others read lag 0


def spread_worth(word_tests: WordTests, series: Floats, worth: Floats) -> Floats:
    """(channels, samples), from the worth of one occurrence of each word, as (groups, words)."""
    channels, length = series.shape
    relevance = np.zeros((channels, length + 2))  # the last two are for after the end, and before the start
    reads = word_tests.rows[word_tests.taps[..., 0], 1] > Source.CLOCK
    # A group that reads only the clock has nothing else to credit.
    reads |= ~reads.any(axis=(1, 2), keepdims=True)
    parts = reads / reads.sum(axis=(1, 2), keepdims=True)
    deviations = abs(series - series.mean(axis=1, keepdims=True)) + 1e-100
    for moments in chunks(length, TILE):
        bank = word_tests.bank(series, moments)
        credit = _credit_rows(bank, word_tests.taps, word_tests.thresholds, word_tests.pad, worth, parts)
        time = np.arange(bank.shape[1]) + moments.start - word_tests.pad
        for row, (channel, source, _, level) in reversed(list(enumerate(word_tests.rows.tolist()))):
            if level:
                gap = 1 << (level - 1)
                later = credit[row, :-gap] * _later_share(bank[row - 1], source, gap)
                credit[row - 1] += credit[row]
                credit[row - 1, :-gap] -= later
                credit[row - 1, gap:] += later
                continue
            samples = time + np.array(_READS.get(source, (0,)))[:, None]
            samples = samples % length if source == Source.LOOP else samples
            # A difference is owed mostly to the sample that stands out.
            weights = deviations[channel, samples.clip(0, length - 1)]
            np.add.at(
                relevance[channel], samples.clip(-1, length), credit[row] * weights / weights.sum(axis=0)
            )
    # What was read beyond the ends is shared out, or it would pile up on the first and last samples.
    return np.asarray(relevance[:, :length] + relevance[:, length:].sum(axis=1, keepdims=True) / length)


def _later_share(finer: Singles, source: int, gap: int) -> Floats | float:
    """The later half's part in each pooled value. An extreme owes more to the half that holds it."""
    if source not in _LEANS:
        return 0.5
    return np.asarray(0.5 + _LEANS[source] * np.sign(finer[gap:] - finer[:-gap]), float)


@kernel()
def _credit_rows(
    bank: Singles, taps: Ints, thresholds: Singles, pad: int, worth: Floats, parts: Floats
) -> Floats:
    moments = bank.shape[1] - 2 * pad
    credit, words, shares = np.zeros(bank.shape), np.empty(moments, np.uint8), np.empty(moments)
    for g in range(len(taps)):
        words[:] = 0
        for k in range(BITS):
            a = bank[taps[g, k, 0, 0], pad + taps[g, k, 0, 1] :]
            b = bank[taps[g, k, 1, 0], pad + taps[g, k, 1, 1] :]
            for t in range(moments):
                words[t] |= (a[t] - b[t] > thresholds[g, k]) << k
        for t in range(moments):
            shares[t] = worth[g, words[t]]
        for k in range(BITS):
            for side in range(2):
                row, part = credit[taps[g, k, side, 0], pad + taps[g, k, side, 1] :], parts[g, k, side]
                for t in range(moments):
                    row[t] += shares[t] * part
    return credit
