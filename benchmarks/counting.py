"""Why the test-and-count loop is compiled, and bit-parallel: three ways to the same counts.

python -m benchmarks.counting

To see a processor with AVX2 alone, set NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES="".
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.common import generated, print_table, seconds_per_call
from wavewords.engine.batch import Batch
from wavewords.engine.context import FitContext
from wavewords.engine.multibrief.count import BITS, WORDS, tap_places
from wavewords.engine.multibrief.method import MultiBrief
from wavewords.engine.multibrief.word_tests import WordTests


def in_numpy(tests: WordTests, batch: Batch) -> np.ndarray:
    bank, bounds = tests.bank(batch[0], slice(0, batch.lengths[0]))
    shifted, places = sliding_window_view(bank, batch.lengths[0]), tap_places(tests.plan.taps, bounds)
    words = np.zeros((tests.groups, batch.lengths[0]), np.uint8)
    for bit in range(BITS):
        a, b = shifted[places[:, bit].T]
        words |= (a - b > tests.thresholds[:, bit, None]).view(np.uint8) << bit
    bins = words + WORDS * np.arange(tests.groups)[:, None]
    return np.bincount(bins.ravel(), minlength=tests.groups * WORDS)


@numba.njit
def _histograms(bank: np.ndarray, places: np.ndarray, thresholds: np.ndarray, length: int) -> np.ndarray:
    counts, words = np.zeros((len(places), WORDS), np.uint16), np.empty(length, np.uint8)
    for g in range(len(places)):
        words[:] = 0
        for k in range(BITS):
            a, b = bank[places[g, k, 0] :], bank[places[g, k, 1] :]
            threshold, bit = thresholds[g, k], np.uint8(1 << k)
            for t in range(len(words)):
                words[t] |= bit if a[t] - b[t] > threshold else np.uint8(0)
        for word in words:
            counts[g, word] += 1
    return counts.ravel()


def word_by_word(tests: WordTests, batch: Batch) -> np.ndarray:
    bank, bounds = tests.bank(batch[0], slice(0, batch.lengths[0]))
    return _histograms(bank, tap_places(tests.plan.taps, bounds), tests.thresholds, batch.lengths[0])


def bit_parallel(word_tests: WordTests, batch: Batch) -> np.ndarray:
    counts = np.zeros((1, word_tests.groups, WORDS), np.uint16)
    word_tests.count(batch, counts, 0)
    return counts.ravel()


def rows() -> Iterator[list[object]]:
    for length in (150, 400, 1500):
        batch = Batch.of(generated(16, 1, length)[0])
        stepped, one = MultiBrief().fit_vectorizer(batch, None, FitContext()).in_time, batch.take(slice(1))
        unstepped = replace(stepped, longest_step=1)
        calls = [partial(way, unstepped, one) for way in (in_numpy, word_by_word, bit_parallel)]
        assert all(np.array_equal(call(), calls[0]()) for call in calls)
        calls.append(partial(bit_parallel, stepped, one))
        yield [length, *(f"{seconds_per_call(call) * 1e6:.0f}" for call in calls)]


if __name__ == "__main__":
    print_table(
        ["Length", "numpy, µs", "numba, word by word, µs", "bit-parallel, µs", "in steps, µs"], rows()
    )
