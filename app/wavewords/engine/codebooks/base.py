"""What every codebook offers, and the ranking that their searches share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Array, Singles
from wavewords.engine.jit import kernel
from wavewords.engine.stage import Stage

MAX_WORDS = 4096
LANES = 128  # descriptors compared with a word at once: a constant, so that the loops unroll
UNRANKED = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Codebook(Stage, ABC):
    words: Annotated[int, Field(ge=1, le=MAX_WORDS)]
    size: int

    binary: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def around(cls, means: Singles) -> Self:
        """The codebook whose words best stand for clusters with these (words, size) means."""

    @staticmethod
    @abstractmethod
    def coordinates(descriptors: Array, size: int) -> Singles:
        """(descriptors, size): each as a row of numbers that can be averaged."""

    @property
    @abstractmethod
    def points(self) -> Singles:
        """(words, size): the words' own coordinates."""

    @abstractmethod
    def nearest(self, descriptors: Array, count: int) -> tuple[Array, Singles]:
        """Words and their distances, both (count, descriptors), nearest first. Ties go to the first."""


@kernel(inline="always")
def rank(keys: Array, ranked: Array) -> None:
    """Inserts a key into each lane's sorted column. A key is a distance, with a word in its low bits."""
    for place in range(len(ranked)):
        for lane in range(LANES):
            key, held = keys[lane], ranked[place, lane]
            ranked[place, lane], keys[lane] = min(key, held), max(key, held)
