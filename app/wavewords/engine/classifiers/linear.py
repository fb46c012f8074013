"""A linear classifier, however it was fitted."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Floats, Singles
from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.jit import kernel


@dataclass(frozen=True)
class Linear(Classifier, kind="linear"):
    weights: Annotated[Singles, "classes size"]
    bias: Annotated[Floats, "classes"]

    def scores(self, features: Singles) -> Floats:
        return dot_rows(features, self.weights) + self.bias

    def direction(self, label: int) -> Singles:
        lead: Singles = self.weights[label] - np.delete(self.weights, label, axis=0).mean(axis=0)
        return lead


@kernel(fastmath={"reassoc", "contract"})
def dot_rows(left: Singles, right: Singles) -> Floats:
    """`left @ right.T`. Unlike BLAS, it sums a row the same way alone and in a batch, on one thread."""
    products = np.empty((len(left), len(right)))
    for j0 in range(0, len(right), 4):  # four at a time, so that `left` is fetched a quarter as often
        j1, j2, j3 = min(j0 + 1, len(right) - 1), min(j0 + 2, len(right) - 1), min(j0 + 3, len(right) - 1)
        for i in range(len(left)):
            a = b = c = d = np.float32(0)
            for k in range(left.shape[1]):
                a += left[i, k] * right[j0, k]
                b += left[i, k] * right[j1, k]
                c += left[i, k] * right[j2, k]
                d += left[i, k] * right[j3, k]
            products[i, j0], products[i, j1], products[i, j2], products[i, j3] = a, b, c, d
    return products
