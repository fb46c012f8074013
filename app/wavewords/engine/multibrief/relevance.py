"""Hands the worth of each occurrence of a word back to the samples that its tests read."""

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import Source, pooled_from
from wavewords.engine.multibrief.count import BITS, TILE, new_masks, run_tests, tap_places, word_at
from wavewords.engine.multibrief.word_tests import WordTests
from wavewords.engine.parallel import chunks

LEAN = 0.25  # of an extreme's credit, towards the half that holds it; all of it would hide a broad motif
_READS = {Source.SLOPE: (0, 1), Source.ROUGH: (0, 1), Source.BEND: (-1, 0, 1)}  # others read lag 0


def spread_worth(tests: WordTests, series: Floats, worth: Floats) -> Floats:
    """(channels, samples), from the worth of one occurrence of each word, as (groups, words)."""
    (channels, length), (strips, taps, shifts) = series.shape, tests.plan
    relevance = np.zeros((channels, length + 2))  # the last two are for after the end, and before the start
    reads = tests.rows[tests.taps[..., 0], 1] > Source.CLOCK
    # A group that reads only the clock has nothing else to credit.
    reads |= ~reads.any(axis=(1, 2), keepdims=True)
    parts = reads / reads.sum(axis=(1, 2), keepdims=True)
    deviations = abs(series - series.mean(axis=1, keepdims=True)) + 1e-100
    for tile in chunks(length, TILE):
        bank, bounds = tests.bank(series, tile)
        places, samples = tap_places(taps, bounds), tile.stop - tile.start
        credit = _credit_taps(bank, places, shifts, tests.thresholds, samples, worth, parts)
        _unpool(bank, bounds, strips, credit)
        for s in np.flatnonzero(strips["level"] == 0):
            channel, source, before = strips[s][["channel", "source", "before"]].item()
            own = credit[bounds[s] : bounds[s + 1]]
            if source <= Source.CLOCK:
                relevance[channel, length] += own.sum()
                continue
            times = np.arange(len(own)) + tile.start - before + np.array(_READS.get(source, (0,)))[:, None]
            times = times % length if source == Source.LOOP else times
            # A difference is owed mostly to the sample that stands out.
            weights = deviations[channel, times.clip(0, length - 1)]
            np.add.at(relevance[channel], times.clip(-1, length), own * weights / weights.sum(axis=0))
    # What was read beyond the ends is shared out, or it would pile up on the first and last samples.
    return np.asarray(relevance[:, :length] + relevance[:, length:].sum(axis=1, keepdims=True) / length)


@kernel()
def _credit_taps(
    bank: Singles, places: Ints, shifts: Ints, thresholds: Singles, samples: int, worth: Floats, parts: Floats
) -> Floats:
    """For each value in the bank, its part in the worth of the words that read it."""
    credit, masks, shares = np.zeros(len(bank)), new_masks(), np.empty(samples)
    for g, shift in enumerate(shifts):
        moments = ((samples - 1) >> shift) + 1
        run_tests(bank, places, thresholds, g, moments, masks)
        for t in range(moments):
            shares[t] = worth[g, word_at(masks, t)] * min(1 << shift, samples - (t << shift))
        for k in range(BITS):
            for side in range(2):
                read, part = credit[places[g, k, side] :], parts[g, k, side]
                for t in range(moments):
                    read[t] += shares[t] * part
    return credit


@kernel()
def _unpool(bank: Singles, bounds: Ints, strips: Array, credit: Floats) -> None:
    """Hands each pooled value's credit on to the two values that it was made of."""
    for s in range(len(strips) - 1, -1, -1):
        if strips[s].level:
            start, stride, gap = pooled_from(strips, bounds, s)
            lean = LEAN * ((strips[s].source == Source.HIGH) - (strips[s].source == Source.LOW))
            for i, own in enumerate(credit[bounds[s] : bounds[s + 1]]):
                if own:
                    a, b = start + i * stride, start + i * stride + gap
                    later = own * (0.5 + lean * np.sign(bank[b] - bank[a]))
                    credit[a] += own - later
                    credit[b] += later
