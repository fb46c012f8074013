"""A test's threshold is its own value at a random moment of a random training series."""

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import fill_bank, new_bank, strip_bounds
from wavewords.engine.multibrief.count import TILE
from wavewords.engine.multibrief.word_tests import WordTests
from wavewords.engine.simd import LANES, larger, load, smaller, store

TIE = 4e-6  # of a row's size: more than float32 rounding, less than the step of a 16-bit sensor


def draw_thresholds(tests: WordTests, sample: Batch, rng: np.random.Generator) -> Singles:
    strips, taps, shifts = tests.plan
    series_of, moments = rng.integers(len(sample), size=taps.shape[:2]), np.minimum(sample.lengths, TILE)
    when = (rng.random(series_of.shape) * moments[series_of]).astype(np.int64) >> shifts[:, None]
    series = sample.values, sample.starts, sample.lengths, rng.integers(sample.lengths - moments + 1)
    places = series_of.ravel(), when.ravel(), taps.reshape(-1, 2, 2)
    values, extremes = _read_banks(*series, tests.centre, tests.gain, strips, *places)
    # Integer samples tie with a threshold often. Lifted a little, it leaves rounding nothing to decide.
    sizes = abs(extremes).max(axis=2).astype(np.float64)
    sizes += np.median(sizes, axis=0)
    unpooled = (strips["level"] == 0).cumsum() - 1
    lift = TIE * sizes[series_of[..., None], unpooled[taps[..., 0]]].sum(axis=2)
    return np.asarray(values.reshape(lift.shape) + lift, np.float32)


@kernel()
def _read_banks(
    values: Floats,
    starts: Ints,
    lengths: Ints,
    firsts: Ints,
    centre: Floats,
    gain: Floats,
    strips: Array,
    series_of: Ints,
    when: Ints,
    taps: Array,
) -> tuple[Floats, Singles]:
    """Each test's value in its series, and each lane's extremes in each series' unpooled strips."""
    unpooled = [s for s, strip in enumerate(strips) if not strip.level]
    found, extremes = np.zeros(len(taps)), np.empty((len(starts), len(unpooled), 2 * LANES), np.float32)
    for i in range(len(starts)):
        span, bounds = (starts[i], starts[i] + lengths[i]), strip_bounds(strips, min(lengths[i], TILE))
        bank = new_bank(bounds)
        fill_bank(values, span, centre, gain, strips, bounds, firsts[i], bank)
        for t in range(len(taps)):
            if series_of[t] == i:
                found[t] += bank[bounds[taps[t, 0, 0]] + taps[t, 0, 1] + when[t]]
                found[t] -= bank[bounds[taps[t, 1, 0]] + taps[t, 1, 1] + when[t]]
        for n, s in enumerate(unpooled):
            high = low = load(bank, bounds[s])
            for at in range(bounds[s], bounds[s + 1], LANES):
                high, low = larger(high, load(bank, at)), smaller(low, load(bank, at))
            store(extremes[i, n], 0, high)
            store(extremes[i, n], LANES, low)
    return found, extremes
