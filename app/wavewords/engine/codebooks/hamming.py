"""Words that are bit strings, for binary descriptors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from wavewords.engine.arrays import Array, Singles
from wavewords.engine.codebooks.base import LANES, MAX_WORDS, UNRANKED, Codebook, rank
from wavewords.engine.jit import kernel, popcount
from wavewords.engine.stage import require


@dataclass(frozen=True)
class Hamming(Codebook, kind="hamming"):
    """Bit i of a string is bit i % 32 of its integer i // 32."""

    strings: Annotated[NDArray[np.uint32], "words integers"]

    binary: ClassVar[bool] = True

    def check(self) -> None:
        require(self.strings.shape[1] == -(-self.size // 32), "its words have another length")

    @classmethod
    def around(cls, means: Singles) -> Self:
        """Each bit by majority vote."""
        words, size = means.shape
        bits = np.zeros((words, -(-size // 32) * 32), np.bool_)
        bits[:, :size] = means > 0.5
        return cls(words, size, np.packbits(bits, axis=1, bitorder="little").view("<u4"))

    @staticmethod
    def coordinates(descriptors: Array, size: int) -> Singles:
        octets = np.ascontiguousarray(descriptors.T, "<u4").view(np.uint8)
        return np.unpackbits(octets, axis=1, count=size, bitorder="little").astype(np.float32)

    @cached_property
    def points(self) -> Singles:
        return self.coordinates(self.strings.T, self.size)

    def nearest(self, descriptors: Array, count: int) -> tuple[Array, Singles]:
        keys = _nearest(descriptors, self.strings, count)
        return keys & (MAX_WORDS - 1), (keys // MAX_WORDS).astype(np.float32)


@kernel()
def _nearest(descriptors: Array, strings: Array, count: int) -> Array:
    integers, total = descriptors.shape
    tile, keys = np.zeros((integers, LANES), np.uint32), np.empty(LANES, np.int32)
    ranked, found = np.empty((count, LANES), np.int32), np.empty((count, total), np.int32)
    for first in range(0, total, LANES):
        used = min(LANES, total - first)
        ranked[:] = UNRANKED
        for j in range(integers):
            for lane in range(used):
                tile[j, lane] = descriptors[j, np.uint64(first + lane)]
        for word in range(len(strings)):
            for lane in range(LANES):
                keys[lane] = word
            for j in range(integers):
                bits = strings[word, j]
                for lane in range(LANES):
                    keys[lane] += popcount(np.uint32(tile[j, lane] ^ bits)) * MAX_WORDS
            rank(keys, ranked)
        for place in range(count):
            for lane in range(used):
                found[place, np.uint64(first + lane)] = ranked[place, lane]
    return found
