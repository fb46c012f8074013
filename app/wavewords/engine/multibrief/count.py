"""The test-and-count loop, where nearly all the time of a prediction goes.

One test on 32 moments gives a 32-bit mask. The moments that spell a word are the AND of six masks, each
inverted or not, and a population count says how many they are. No step handles a single sample.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.jit import kernel, popcount
from wavewords.engine.multibrief.bank import fill_bank

BITS = 6
WORDS = 1 << BITS
LANES = 32
TILE = 8192  # moments whose rows are held at once, so that memory does not grow with the length
_INVERT = np.where(np.arange(WORDS) >> np.arange(BITS)[:, None] & 1, 0, 2**LANES - 1).astype(np.uint32)


@intrinsic  # type: ignore[untyped-decorator]
def _mask(_: Any, bank: Any, a: Any, b: Any, threshold: Any) -> Any:
    """Bit i is `bank.flat[a + i] - bank.flat[b + i] > threshold`. numba has no word for this vector step."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, index = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        left, right = (builder.load(builder.gep(data, [at]), typ=lanes, align=4) for at in args[1:3])
        limit = builder.insert_element(lanes(None), args[3], index(0))
        limit = builder.shuffle_vector(limit, limit, ir.VectorType(index, LANES)(None))
        return builder.bitcast(builder.fcmp_ordered(">", builder.fsub(left, right), limit), ir.IntType(LANES))

    return types.uint32(bank, types.intp, types.intp, types.float32), build


@kernel()
def count_words(
    values: Floats,
    starts: Ints,
    lengths: Ints,
    centre: Floats,
    gain: Floats,
    tests: tuple[Ints, Ints, Singles, int],
    counts: Array,
    first_group: int,
) -> None:
    """Adds to `counts`, which is (series, groups, words), from `first_group` on."""
    rows, taps, thresholds, pad = tests
    width = 0
    bank, places = np.empty((0, 0), np.float32), np.empty((len(taps), BITS, 2), np.int64)
    for i in range(len(starts)):
        series = values[:, starts[i] : starts[i] + lengths[i]]
        needed = 2 * pad + (min(lengths[i], TILE) + LANES - 1) // LANES * LANES
        if needed != width:
            width, bank = needed, np.zeros((len(rows), needed), np.float32)
            for g in range(len(taps)):
                for k in range(BITS):
                    for side in range(2):
                        places[g, k, side] = taps[g, k, side, 0] * width + taps[g, k, side, 1] + pad
        for first in range(0, lengths[i], TILE):
            fill_bank(series, centre, gain, rows, first - pad, bank)
            _count_tile(bank, places, thresholds, min(lengths[i] - first, TILE), counts[i, first_group:])


@kernel()
def _count_tile(bank: Singles, places: Ints, thresholds: Singles, moments: int, counts: Array) -> None:
    tally = np.empty(WORDS, np.uint32)
    for g in range(len(places)):
        tally[:] = 0
        for t in range(0, moments, LANES):
            live = np.uint32((1 << min(LANES, moments - t)) - 1)
            m0 = _mask(bank, places[g, 0, 0] + t, places[g, 0, 1] + t, thresholds[g, 0])
            m1 = _mask(bank, places[g, 1, 0] + t, places[g, 1, 1] + t, thresholds[g, 1])
            m2 = _mask(bank, places[g, 2, 0] + t, places[g, 2, 1] + t, thresholds[g, 2])
            m3 = _mask(bank, places[g, 3, 0] + t, places[g, 3, 1] + t, thresholds[g, 3])
            m4 = _mask(bank, places[g, 4, 0] + t, places[g, 4, 1] + t, thresholds[g, 4])
            m5 = _mask(bank, places[g, 5, 0] + t, places[g, 5, 1] + t, thresholds[g, 5])
            for w in range(WORDS):
                low = (m0 ^ _INVERT[0, w]) & (m1 ^ _INVERT[1, w]) & (m2 ^ _INVERT[2, w])
                high = (m3 ^ _INVERT[3, w]) & (m4 ^ _INVERT[4, w]) & (m5 ^ _INVERT[5, w])
                tally[w] += popcount(np.uint32(live & low & high))
        for w in range(WORDS):
            counts[g, w] += tally[w]
