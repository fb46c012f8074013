"""A test's threshold is its own value at a random moment of a random training series."""

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import fill_bank, new_bank, strip_bounds
from wavewords.engine.multibrief.count import TILE
from wavewords.engine.multibrief.word_tests import WordTests

TIE = 4e-6  # of a row's size: more than float32 rounding, less than the step of a 16-bit sensor


def draw_thresholds(tests: WordTests, sample: Batch, rng: np.random.Generator) -> Singles:
    strips, taps, shifts = tests.plan
    series_of, moments = rng.integers(len(sample), size=taps.shape[:2]), np.minimum(sample.lengths, TILE)
    firsts = rng.integers(sample.lengths - moments + 1)
    columns = taps[..., 1] + (rng.integers(moments[series_of]) >> shifts[:, None])[..., None]
    places = np.stack(np.broadcast_arrays(series_of[..., None], taps[..., 0], columns), axis=-1).reshape(
        -1, 3
    )
    series = sample.values, sample.starts, sample.lengths, firsts
    values, sizes = _read_banks(*series, tests.centre, tests.gain, strips, places)
    # Integer samples tie with a threshold often. Lifted a little, it leaves rounding nothing to decide.
    sizes += np.median(sizes, axis=0)
    unpooled = (strips["level"] == 0).cumsum() - 1
    lift = TIE * sizes[series_of[..., None], unpooled[taps[..., 0]]].sum(axis=2)
    return np.asarray((values[::2] - values[1::2]).reshape(lift.shape) + lift, np.float32)


@kernel()
def _read_banks(
    values: Floats,
    starts: Ints,
    lengths: Ints,
    firsts: Ints,
    centre: Floats,
    gain: Floats,
    strips: Array,
    places: Ints,
) -> tuple[Floats, Floats]:
    """The value at each place (series, strip, column), and the largest size of each unpooled strip."""
    unpooled = [s for s, strip in enumerate(strips) if not strip.level]
    found, sizes = np.empty(len(places)), np.empty((len(starts), len(unpooled)))
    for i in range(len(starts)):
        bounds = strip_bounds(strips, min(lengths[i], TILE))
        bank = new_bank(bounds)
        fill_bank(
            values[:, starts[i] : starts[i] + lengths[i]], centre, gain, strips, bounds, firsts[i], bank
        )
        for p in range(len(places)):
            if places[p, 0] == i:
                found[p] = bank[bounds[places[p, 1]] + places[p, 2]]
        for n, s in enumerate(unpooled):
            sizes[i, n] = _largest_size(bank[bounds[s] : bounds[s + 1]])
    return found, sizes


@kernel(fastmath={"nnan", "nsz"})
def _largest_size(strip: Singles) -> float:
    largest = np.float32(0)
    for i in range(len(strip)):
        largest = abs(strip[i]) if abs(strip[i]) > largest else largest
    return float(largest)
