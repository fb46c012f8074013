"""VLAD (Jégou et al., 2010): for each word, the sum of (descriptor - word) over those nearest to it."""

from dataclasses import dataclass
from typing import ClassVar

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.codebooks.base import Codebook
from wavewords.engine.encoders.base import Encoder
from wavewords.engine.grid import ParamGrid, Params
from wavewords.engine.jit import kernel


@dataclass(frozen=True)
class Vlad(Encoder, kind="vlad"):
    grid: ClassVar[ParamGrid] = {"words": (64, 32, 128)}
    signed: ClassVar[bool] = True
    # A word is its members' mean, so their residuals cancel: each series opposes the rest of its class.
    remembers: ClassVar[bool] = True

    @staticmethod
    def per_word(descriptor_size: int, params: Params) -> int:
        return descriptor_size

    def pool(self, codebook: Codebook, descriptors: Array, owners: Ints, sums: Floats) -> None:
        (nearest,), _ = codebook.nearest(descriptors, 1)
        points = codebook.coordinates(descriptors, codebook.size)
        _add_residuals(points, codebook.points, nearest, owners, sums.reshape(len(sums), codebook.words, -1))


@kernel()
def _add_residuals(points: Singles, words: Singles, nearest: Array, owners: Ints, sums: Floats) -> None:
    for i in range(len(points)):
        owner, word = owners[i], nearest[i]
        for j in range(points.shape[1]):
            sums[owner, word, j] += points[i, j] - words[word, j]
