"""Scores to probabilities: a softmax whose one temperature is fitted on held-out scores."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.jit import kernel
from wavewords.engine.stage import Stage

MOST_SCORES = 200_000  # one number is fitted, so more would only cost time
SHARPNESS = (1e-3, 1e3)  # searched between these, for scores whose typical range is 1
BISECTIONS = 24


@dataclass(frozen=True)
class Calibration(Stage, kind="temperature"):
    sharpness: Annotated[float, Field(gt=0)]

    def probabilities(self, scores: Floats) -> Floats:
        """(series, classes), in the order of the scores: calibration never changes a label."""
        return softmax(scores, self.sharpness)


@kernel()
def softmax(scores: Floats, sharpness: float) -> Floats:
    shares = np.empty(scores.shape)
    for i in range(len(scores)):
        top, total = -np.inf, 0.0
        for score in scores[i]:
            top = max(top, score)
        for j, score in enumerate(scores[i]):
            shares[i, j] = np.exp((score - top) * sharpness)
            total += shares[i, j]
        for j in range(scores.shape[1]):
            shares[i, j] /= total
    return shares


def fit_calibration(scores: Floats, y: Ints, *, evidence: int) -> Calibration:
    """Minimises the cross-entropy of `scores` against the true classes `y`.

    `evidence` is how many of the scores were held out. By the rule of succession, n right answers
    justify no more confidence than (n + 1) / (n + 2), so the targets are smoothed by that much.
    """
    step = -(-scores.size // MOST_SCORES)
    scores, y = scores[::step], y[::step]
    scale = float(np.ptp(scores, axis=1).mean())
    if scale < 1e-100:
        return Calibration(1.0)
    scores = (scores - scores.max(axis=1, keepdims=True)) / scale
    doubt, classes = 1 / (max(evidence, 1) + 2), scores.shape[1]
    targets = np.where(y[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))

    low, high = SHARPNESS
    for _ in range(BISECTIONS):  # the loss is convex, so its slope changes sign once
        middle = float(np.sqrt(low * high))
        slope = ((softmax(scores, middle) - targets) * scores).sum()
        low, high = (low, middle) if slope > 0 else (middle, high)
    return Calibration(low / scale)
