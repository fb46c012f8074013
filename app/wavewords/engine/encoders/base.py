"""What every encoder offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.codebooks.base import Codebook
from wavewords.engine.grid import ParamGrid, Params
from wavewords.engine.stage import Stage


@dataclass(frozen=True)
class Encoder(Stage, ABC):
    """Its kind is the name that `options.encoder` takes."""

    grid: ClassVar[ParamGrid] = {"words": (512, 256, 128)}
    signed: ClassVar[bool] = False
    remembers: ClassVar[bool] = False  # whether the series that made a codebook get vectors unlike others

    @classmethod
    def learn(cls, codebook: Codebook, sample: Array, params: Params) -> Self:
        return cls()

    @staticmethod
    @abstractmethod
    def per_word(descriptor_size: int, params: Params) -> int:
        """The vector's values for each word, known before anything is learned."""

    def size(self, codebook: Codebook) -> int:
        return codebook.words * self.per_word(codebook.size, vars(self))

    @abstractmethod
    def pool(self, codebook: Codebook, descriptors: Array, owners: Ints, sums: Floats) -> None:
        """Adds each descriptor, in order, to its owner's row of `sums`."""

    def fits(self, codebook: Codebook) -> bool:
        return True

    def vectors(self, sums: Floats) -> Array:
        return root_normalize(sums)

    def features(self, vectors: Array) -> Singles:
        return vectors


def root_normalize(sums: Array) -> Singles:
    """The signed square root, then unit length. So the squares of a row are its shares."""
    sizes = np.abs(sums, dtype=np.float64)
    shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny)
    roots: Singles = np.copysign(np.sqrt(shares), sums).astype(np.float32)
    return roots
