"""A linear classifier, however it was fitted."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Floats, Singles
from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.jit import kernel

Four = tuple[np.float32, np.float32, np.float32, np.float32]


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
    last_row, last_class = len(left) - 1, len(right) - 1
    # Four rows by four, so that each value is fetched a quarter as often. Past the end, the last is repeated.
    for j0 in range(0, len(right), 4):
        j1, j2, j3 = min(j0 + 1, last_class), min(j0 + 2, last_class), min(j0 + 3, last_class)
        for i0 in range(0, len(left), 4):
            rows = i0, min(i0 + 1, last_row), min(i0 + 2, last_row), min(i0 + 3, last_row)
            a = b = c = d = (np.float32(0), np.float32(0), np.float32(0), np.float32(0))
            for k in range(left.shape[1]):
                weights = right[j0, k], right[j1, k], right[j2, k], right[j3, k]
                a, b = (
                    _add_products(a, left[rows[0], k], weights),
                    _add_products(b, left[rows[1], k], weights),
                )
                c, d = (
                    _add_products(c, left[rows[2], k], weights),
                    _add_products(d, left[rows[3], k], weights),
                )
            for n, sums in enumerate((a, b, c, d)):
                i = rows[n]
                products[i, j0], products[i, j1], products[i, j2], products[i, j3] = sums
    return products


@kernel(inline="always")
def _add_products(sums: Four, value: np.float32, weights: Four) -> Four:
    a, b, c, d = sums
    return a + value * weights[0], b + value * weights[1], c + value * weights[2], d + value * weights[3]
