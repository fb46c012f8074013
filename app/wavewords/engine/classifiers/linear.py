"""A linear classifier, however it was fitted."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Floats, Singles
from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.jit import kernel

SPAN = 2048  # features at a time: the weights of four classes then stay in the nearest cache


@dataclass(frozen=True)
class Linear(Classifier, kind="linear"):
    weights: Annotated[Singles, "classes size"]
    bias: Annotated[Floats, "classes"]

    def __post_init__(self) -> None:
        # Weights that start on a cache line are read a third faster, and numpy does not place them so.
        room = np.empty(self.weights.size + 16, np.float32)
        aligned = room[-room.ctypes.data % 64 // 4 :][: self.weights.size].reshape(self.weights.shape)
        aligned[...] = self.weights
        object.__setattr__(self, "weights", aligned)

    def scores(self, features: Singles) -> Floats:
        return dot_rows(features, self.weights) + self.bias

    def direction(self, label: int) -> Singles:
        lead: Singles = self.weights[label] - np.delete(self.weights, label, axis=0).mean(axis=0)
        return lead


@kernel(fastmath={"reassoc", "contract"})
def dot_rows(left: Singles, right: Singles) -> Floats:
    """`left @ right.T`. Unlike BLAS, it sums a row the same way alone and in a batch, on one thread."""
    products, last = np.zeros((len(left), len(right))), len(right) - 1
    for start in range(0, left.shape[1], SPAN):
        span = slice(start, start + SPAN)
        for j in range(0, len(right), 4):  # four at a time, so that `left` is fetched a quarter as often
            w0, w1 = right[j, span], right[min(j + 1, last), span]
            w2, w3 = right[min(j + 2, last), span], right[min(j + 3, last), span]
            for i in range(len(left)):
                row = left[i, span]
                a = b = c = d = np.float32(0)
                for k in range(len(row)):
                    a, b, c, d = (
                        a + row[k] * w0[k],
                        b + row[k] * w1[k],
                        c + row[k] * w2[k],
                        d + row[k] * w3[k],
                    )
                for n, total in enumerate((a, b, c, d)):
                    if j + n <= last:
                        products[i, j + n] += total
    return products
