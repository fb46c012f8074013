"""The test-and-count loop, where most of the time of a prediction goes.

One test on 16 moments gives a 16-bit mask. The moments that spell a word are the AND of six masks, each
inverted or not, and a population count says how many they are. All 64 words are counted at once.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core.cgutils import get_or_insert_function

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.bank import fill_bank, new_bank, strip_bounds
from wavewords.engine.simd import (
    ARRAY,
    LANES,
    Vector,
    emit_filled,
    emit_load,
    emit_store,
    exceeds_by,
    load,
    operation,
)

BITS = 6
WORDS = 1 << BITS
TILE = 8192  # samples whose rows are held at once, so that memory does not grow with the length
_TALLY = Vector(ir.VectorType(ir.IntType(LANES), WORDS))


@kernel()
def count_words(
    values: Floats,
    starts: Ints,
    lengths: Ints,
    centre: Floats,
    gain: Floats,
    strips: Array,
    taps: Array,
    shifts: Ints,
    thresholds: Singles,
    counts: Array,
    first_group: int,
) -> None:
    """Adds to `counts`, which is (series, groups, words), from `first_group` on."""
    held, masks = 0, new_masks()
    for i in range(len(starts)):
        span, own = (starts[i], starts[i] + lengths[i]), counts[i, first_group:]
        if held != min(lengths[i], TILE):
            held = min(lengths[i], TILE)
            bounds = strip_bounds(strips, held)
            bank, places = new_bank(bounds), tap_places(taps, bounds)
        for first in range(0, lengths[i], TILE):
            fill_bank(values, span, centre, gain, strips, bounds, first, bank)
            _count_tile(bank, places, shifts, thresholds, min(lengths[i] - first, TILE), masks, own)


@kernel()
def _count_tile(
    bank: Singles, places: Ints, shifts: Ints, thresholds: Singles, samples: int, masks: Array, counts: Array
) -> None:
    for g in range(len(shifts)):
        last, tally = (samples - 1) >> shifts[g], _no_words()
        run_tests(bank, places, thresholds, g, last + 1, masks)
        for block in range(last // LANES):
            tally = _tally(tally, masks, block, (1 << LANES) - 1)
        tally = _tally(tally, masks, last // LANES, (2 << last % LANES) - 1)
        _add_tally(counts, g * WORDS, tally, 1 << shifts[g])
        beyond = ((last + 1) << shifts[g]) - samples
        if beyond:  # the last moment stands only for what is left
            counts[g, word_at(masks, last)] -= beyond


@kernel()
def tap_places(taps: Array, bounds: Ints) -> Ints:
    """(groups, tests, 2): where in the bank each tap reads at the first moment."""
    pairs = taps.reshape(-1, 2)
    places = np.empty(len(pairs), np.int64)
    for i in range(len(pairs)):
        places[i] = bounds[pairs[i, 0]] + pairs[i, 1]
    return places.reshape(-1, BITS, 2)


@kernel()
def new_masks() -> Array:
    return np.empty((TILE // LANES, BITS), np.uint16)


@kernel(inline="always")
def run_tests(
    bank: Singles, places: Ints, thresholds: Singles, group: int, moments: int, masks: Array
) -> None:
    """Sets `masks`, which is (blocks of moments, tests), to a group's answers."""

    def test(k: int) -> tuple[int, int, float]:
        return places[group, k, 0], places[group, k, 1], thresholds[group, k]

    def answers(one: tuple[int, int, float], block: int) -> Any:
        return exceeds_by(load(bank, one[0] + block * LANES), load(bank, one[1] + block * LANES), one[2])

    for k in range(0, BITS, 3):  # three at a time keep the processor busy while it waits for memory
        a, b, c = test(k), test(k + 1), test(k + 2)
        for block in range((moments + LANES - 1) // LANES):
            masks[block, k], masks[block, k + 1] = answers(a, block), answers(b, block)
            masks[block, k + 2] = answers(c, block)


@kernel(inline="always")
def word_at(masks: Array, moment: int) -> int:
    word = 0
    for k in range(BITS):
        word |= (masks[moment // LANES, k] >> moment % LANES & 1) << k
    return word


@operation(_TALLY)
def _no_words(builder: Any) -> Any:
    return _TALLY.llvm(None)


@operation(_TALLY, _TALLY, ARRAY, types.intp, types.uint16)
def _tally(builder: Any, tally: Any, masks: Any, block: Any, counted: Any) -> Any:
    """Adds the words of a block, at the moments whose bits are set in `counted`."""
    spelled, first = emit_filled(builder, counted, WORDS), builder.mul(block, block.type(BITS))
    for k in range(BITS):
        mask = builder.load(builder.gep(masks, [builder.add(first, block.type(k))]))
        inversions = _TALLY.llvm([0 if word >> k & 1 else -1 for word in range(WORDS)])
        spelled = builder.and_(spelled, builder.xor(emit_filled(builder, mask, WORDS), inversions))
    signature = ir.FunctionType(_TALLY.llvm, [_TALLY.llvm])
    popcount = get_or_insert_function(builder.module, signature, f"llvm.ctpop.v{WORDS}i{LANES}")
    return builder.add(tally, builder.call(popcount, [spelled]))


@operation(types.none, ARRAY, types.intp, _TALLY, types.uint16)
def _add_tally(builder: Any, counts: Any, at: Any, tally: Any, step: Any) -> None:
    """`counts.flat[at : at + WORDS] += tally * step`, for counts of 16 bits or more."""
    wide, added = (
        ir.VectorType(counts.type.pointee, WORDS),
        builder.mul(tally, emit_filled(builder, step, WORDS)),
    )
    emit_store(
        builder, counts, at, builder.add(emit_load(builder, counts, at, wide), builder.zext(added, wide))
    )
