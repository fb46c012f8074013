"""Why the test-and-count loop is compiled, and bit-parallel: three ways to the same counts.

python -m benchmarks.counting

To see a processor with AVX2 alone, set NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES="".
"""

from collections.abc import Iterator
from functools import partial

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.common import generated, print_table, seconds_per_call
from wavewords.engine.batch import Batch
from wavewords.engine.context import FitContext
from wavewords.engine.multibrief.count import BITS, WORDS
from wavewords.engine.multibrief.method import MultiBrief
from wavewords.engine.multibrief.word_tests import WordTests


def in_numpy(word_tests: WordTests, batch: Batch) -> np.ndarray:
    length = batch.lengths[0]
    shifted = sliding_window_view(word_tests.bank(batch[0], slice(0, length)), length, axis=1)
    words = np.zeros((word_tests.groups, length), np.uint8)
    for bit in range(BITS):
        a, b = (
            shifted[rows, word_tests.pad + lags] for rows, lags in word_tests.taps[:, bit].transpose(1, 2, 0)
        )
        words |= (a - b > word_tests.thresholds[:, bit, None]).view(np.uint8) << bit
    bins = words + WORDS * np.arange(word_tests.groups)[:, None]
    return np.bincount(bins.ravel(), minlength=word_tests.groups * WORDS)


@numba.njit
def _histograms(bank: np.ndarray, taps: np.ndarray, thresholds: np.ndarray, pad: int) -> np.ndarray:
    counts, words = np.zeros((len(taps), WORDS), np.uint16), np.empty(bank.shape[1] - 2 * pad, np.uint8)
    for g in range(len(taps)):
        words[:] = 0
        for k in range(BITS):
            a = bank[taps[g, k, 0, 0], pad + taps[g, k, 0, 1] :]
            b = bank[taps[g, k, 1, 0], pad + taps[g, k, 1, 1] :]
            threshold, bit = thresholds[g, k], np.uint8(1 << k)
            for t in range(len(words)):
                words[t] |= bit if a[t] - b[t] > threshold else np.uint8(0)
        for word in words:
            counts[g, word] += 1
    return counts.ravel()


def word_by_word(word_tests: WordTests, batch: Batch) -> np.ndarray:
    bank = word_tests.bank(batch[0], slice(0, batch.lengths[0]))
    return _histograms(bank, word_tests.taps, word_tests.thresholds, word_tests.pad)


def bit_parallel(word_tests: WordTests, batch: Batch) -> np.ndarray:
    counts = np.zeros((1, word_tests.groups, WORDS), np.uint16)
    word_tests.count(batch, counts, 0)
    return counts.ravel()


def rows() -> Iterator[list[object]]:
    for length in (150, 400, 1500):
        batch = Batch.of(generated(16, 1, length)[0])
        word_tests = MultiBrief().fit_vectorizer(batch, None, FitContext()).in_time
        calls = [
            partial(way, word_tests, batch.take(slice(1))) for way in (in_numpy, word_by_word, bit_parallel)
        ]
        assert all(np.array_equal(call(), calls[0]()) for call in calls)
        yield [length, *(f"{seconds_per_call(call) * 1e6:.0f}" for call in calls)]


if __name__ == "__main__":
    print_table(["Length", "numpy, µs", "numba, word by word, µs", "numba, bit-parallel, µs"], rows())
