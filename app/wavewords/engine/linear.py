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
    for j in range(len(right)):
        for i in range(len(left)):
            total = np.float32(0)
            for k in range(left.shape[1]):
                total += left[i, k] * right[j, k]
            products[i, j] = total
    return products
