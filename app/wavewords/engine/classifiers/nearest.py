"""The nearest neighbour by the chi-squared distance."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.classifiers.learner import Refitted
from wavewords.engine.context import FitContext
from wavewords.engine.grid import Params
from wavewords.engine.jit import kernel
from wavewords.engine.stage import require, within
from wavewords.engine.vectorizer import Features


@dataclass(frozen=True)
class Nearest(Classifier, kind="nearest"):
    """Features are square roots, so their squares are the histograms to compare."""

    histograms: Annotated[Singles, "examples size"]  # class by class
    counts: Annotated[Ints, "classes"]

    def check(self) -> None:
        examples = len(self.histograms)
        require(within(self.counts, 1, examples + 1) and self.counts.sum() == examples, "its counts are off")
        require(within(self.histograms, 0, 1e12), "a histogram is out of range")

    def scores(self, features: Singles) -> Floats:
        """Logarithms, so that confidence follows how many times nearer the winning class is."""
        distances = chi_squared(np.square(features), self.histograms)
        nearest = np.minimum.reduceat(distances, self.counts.cumsum() - self.counts, axis=1)
        scores: Floats = -np.log(nearest / (nearest.mean(axis=1, keepdims=True) + 1e-30) + 0.01)
        return scores


class NearestLearner(Refitted):
    signed: ClassVar[bool] = False

    def model_bytes(self, series: int, size: int, classes: int, params: Params) -> int:
        return 4 * series * size

    def train(self, features: Features, y: Ints, params: Params, context: FitContext) -> Nearest:
        histograms, counts = np.square(features[np.argsort(y, kind="stable")]), np.bincount(y)
        return Nearest(len(counts), histograms.shape[1], histograms, counts)


@kernel(fastmath={"reassoc", "contract"})
def chi_squared(left: Singles, right: Singles) -> Floats:
    distances = np.empty((len(left), len(right)))
    for j in range(len(right)):
        for i in range(len(left)):
            total = np.float32(0)
            for k in range(left.shape[1]):
                gap, both = left[i, k] - right[j, k], left[i, k] + right[j, k]
                total += gap * gap / max(both, np.float32(1e-30))
            distances[i, j] = total
    return distances
