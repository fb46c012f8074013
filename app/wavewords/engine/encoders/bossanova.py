"""BossaNova (Avila et al., 2013): for each word, a histogram of how far away its descriptors lie."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.codebooks.base import Codebook
from wavewords.engine.encoders.base import Encoder
from wavewords.engine.grid import ParamGrid, Params
from wavewords.engine.jit import kernel
from wavewords.engine.stage import require, within

MAX_BINS = 32
MAX_NEIGHBOURS = 32
FLOOR = 0.5  # of the sigma of all words together


@dataclass(frozen=True)
class BossaNova(Encoder, kind="bossanova"):
    """The vector is z, word by word, then t."""

    bins: Annotated[int, Field(ge=1, le=MAX_BINS)]
    neighbours: Annotated[int, Field(ge=1, le=MAX_NEIGHBOURS)]
    reach: Annotated[float, Field(ge=0.1, le=1e30)]  # the bins share [0, reach) sigmas
    sigmas: Annotated[Singles, "words"]

    grid: ClassVar[ParamGrid] = {
        "words": (256, 128, 512),
        "bins": (4, 2),
        "neighbours": (5,),
        "reach": (3.0,),
    }

    @classmethod
    def learn(cls, codebook: Codebook, sample: Array, params: Params) -> Self:
        (nearest,), (distances,) = codebook.nearest(sample, 1)
        squares = np.square(distances, dtype=np.float64)
        members = np.bincount(nearest, minlength=codebook.words)
        sigmas = np.sqrt(np.bincount(nearest, squares, codebook.words) / np.maximum(members, 1))
        floor = max(FLOOR * np.sqrt(squares.mean()), 1.0 if codebook.binary else 1e-6)
        neighbours = min(params["neighbours"], codebook.words)
        return cls(params["bins"], neighbours, params["reach"], np.maximum(sigmas, floor).astype(np.float32))

    def check(self) -> None:
        require(within(self.sigmas, 1e-7, np.inf), "a word has no sigma")

    def fits(self, codebook: Codebook) -> bool:
        return self.neighbours <= codebook.words == len(self.sigmas)

    @staticmethod
    def per_word(descriptor_size: int, params: Params) -> int:
        return int(params["bins"]) + 1

    def pool(self, codebook: Codebook, descriptors: Array, owners: Ints, sums: Floats) -> None:
        nearest, distances = codebook.nearest(descriptors, self.neighbours)
        distances /= self.sigmas.take(nearest)
        weights = np.exp(distances.min(axis=0) - distances)
        _add_weights(nearest, distances, weights, owners, self.bins, self.reach, sums)


@kernel()
def _add_weights(
    nearest: Array, distances: Singles, weights: Singles, owners: Ints, bins: int, reach: float, sums: Floats
) -> None:
    counts_start, per_sigma = sums.shape[1] // (bins + 1) * bins, bins / reach
    for i in range(len(owners)):
        owner, total = np.uint64(owners[i]), 0.0
        for place in range(len(nearest)):
            total += weights[place, i]
        share = 1 / total
        for place in range(len(nearest)):
            position = distances[place, i] * per_sigma
            if position < bins:
                sums[owner, np.uint64(nearest[place, i] * bins + int(position))] += weights[place, i] * share
        sums[owner, np.uint64(counts_start + nearest[0, i])] += 1
