"""Words that are points, for descriptors of real values."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np

from wavewords.engine.arrays import Array, Singles
from wavewords.engine.codebooks.base import LANES, UNRANKED, Codebook, rank
from wavewords.engine.jit import kernel
from wavewords.engine.stage import require, within


@dataclass(frozen=True)
class Euclidean(Codebook, kind="euclidean"):
    centres: Annotated[Singles, "words size"]

    def check(self) -> None:
        require(within(self.centres, -1e15, 1e15), "a word is out of range")

    @classmethod
    def around(cls, means: Singles) -> Self:
        return cls(len(means), means.shape[1], means.copy())

    @staticmethod
    def coordinates(descriptors: Array, size: int) -> Singles:
        return np.ascontiguousarray(descriptors.T)

    @property
    def points(self) -> Singles:
        return self.centres

    def nearest(self, descriptors: Array, count: int) -> tuple[Array, Singles]:
        # Squares order as their bits do. The word takes the last bits: a 2,000th of a square at most.
        mask = (1 << (self.words - 1).bit_length()) - 1
        keys = _nearest(descriptors, self.centres, count, mask)
        return keys & mask, np.sqrt((keys & ~mask).view(np.float32))


@kernel(fastmath={"contract"})
def _nearest(descriptors: Singles, centres: Singles, count: int, mask: int) -> Array:
    """Not BLAS, whose rounding would make a word depend on the other series in the batch."""
    (size, total), words = descriptors.shape, len(centres)
    weights = np.zeros(((words + 3) // 4 * 4, (size + 3) // 4 * 4), np.float32)
    offsets = np.zeros(len(weights), np.float32)
    for word in range(words):
        for j in range(size):
            weights[word, j] = -2 * centres[word, j]
            offsets[word] += centres[word, j] * centres[word, j]
    tile, norms = np.zeros((weights.shape[1], LANES), np.float32), np.empty(LANES, np.float32)
    squares, keys = np.empty((4, LANES), np.float32), np.empty(LANES, np.int32)
    ranked, found = np.empty((count, LANES), np.int32), np.empty((count, total), np.int32)
    bits = squares.view(np.int32)
    for first in range(0, total, LANES):
        used = min(LANES, total - first)
        norms[:], ranked[:] = 0, UNRANKED
        for j in range(size):
            source = descriptors[j, first:]
            for lane in range(used):
                tile[j, lane] = source[lane]
                norms[lane] += source[lane] * source[lane]
        for word in range(0, words, 4):
            for i in range(4):
                offset = offsets[word + i]
                for lane in range(LANES):
                    squares[i, lane] = norms[lane] + offset
            for j in range(0, size, 4):
                _add_products(weights, np.uint64(word), np.uint64(j), tile, squares)
            for i in range(min(4, words - word)):
                for lane in range(LANES):
                    keys[lane] = max(bits[i, lane], np.int32(0)) & ~mask | (word + i)
                rank(keys, ranked)
        for place in range(count):
            for lane in range(used):
                found[place, np.uint64(first + lane)] = ranked[place, lane]
    return found


@kernel(inline="always")
def _add_products(weights: Singles, word: np.uint64, j: np.uint64, tile: Singles, sums: Singles) -> None:
    """Four words by four values at a time, so that the weights stay in registers."""
    p, q, r, s = weights[word, j:], weights[word + 1, j:], weights[word + 2, j:], weights[word + 3, j:]
    p0, p1, p2, p3, q0, q1, q2, q3 = p[0], p[1], p[2], p[3], q[0], q[1], q[2], q[3]
    r0, r1, r2, r3, s0, s1, s2, s3 = r[0], r[1], r[2], r[3], s[0], s[1], s[2], s[3]
    rows = tile[j:]
    for lane in range(LANES):
        a, b, c, d = rows[0, lane], rows[1, lane], rows[2, lane], rows[3, lane]
        sums[0, lane] = sums[0, lane] + p0 * a + p1 * b + p2 * c + p3 * d
        sums[1, lane] = sums[1, lane] + q0 * a + q1 * b + q2 * c + q3 * d
        sums[2, lane] = sums[2, lane] + r0 * a + r1 * b + r2 * c + r3 * d
        sums[3, lane] = sums[3, lane] + s0 * a + s1 * b + s2 * c + s3 * d
