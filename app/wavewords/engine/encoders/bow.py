"""The bag of words: how many descriptors are nearest to each word."""

from dataclasses import dataclass

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.codebooks.base import Codebook
from wavewords.engine.encoders.base import Encoder, root_normalize
from wavewords.engine.grid import Params


@dataclass(frozen=True)
class Bow(Encoder, kind="bow"):
    @staticmethod
    def per_word(descriptor_size: int, params: Params) -> int:
        return 1

    def pool(self, codebook: Codebook, descriptors: Array, owners: Ints, sums: Floats) -> None:
        (nearest,), _ = codebook.nearest(descriptors, 1)
        np.add.at(sums.reshape(-1), owners * codebook.words + nearest, 1.0)

    def vectors(self, sums: Floats) -> Array:
        return sums.astype(np.uint32)

    def features(self, vectors: Array) -> Singles:
        return root_normalize(vectors)
