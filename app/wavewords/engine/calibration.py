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
PRIOR = 0.25  # Laplace's 1 is too timid: a small set that is all right when held out is usually an easy one
UNTESTED_DOUBT = 1 / 3
FADE = 0.35  # of novelty past 1, by which a series' lead over even odds has fallen to 1 / e
LEAST_LEAD = 1e-3  # the share of that lead which is always left, so that the label stays the likeliest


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


@kernel()
def fade(probabilities: Floats, novelty: Floats) -> None:
    """Moves the probabilities of novel series towards even odds: the calibration never saw their like."""
    even = 1 / probabilities.shape[1]
    for i in range(len(novelty)):
        if novelty[i] > 1:
            kept = max(np.exp(-(((novelty[i] - 1) / FADE) ** 2)), LEAST_LEAD)
            for j in range(probabilities.shape[1]):
                probabilities[i, j] = even + (probabilities[i, j] - even) * kept


def fit_calibration(scores: Floats, y: Ints, *, evidence: int) -> Calibration:
    """Minimises the cross-entropy of `scores` against the true classes `y`.

    `evidence` is how many distinct series were held out. A few right answers do not prove the next, so the
    targets are smoothed as if there had been `PRIOR` more right ones and as many wrong.
    """
    step = -(-scores.size // MOST_SCORES)
    scores, y = scores[::step], y[::step]
    scale = float(np.ptp(scores, axis=1).mean())
    if scale < 1e-100:
        return Calibration(1.0)
    scores = (scores - scores.max(axis=1, keepdims=True)) / scale
    doubt, classes = PRIOR / (evidence + 2 * PRIOR) if evidence else UNTESTED_DOUBT, scores.shape[1]
    targets = np.where(y[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))

    low, high = SHARPNESS
    for _ in range(BISECTIONS):  # the loss is convex, so its slope changes sign once
        middle = float(np.sqrt(low * high))
        slope = ((softmax(scores, middle) - targets) * scores).sum()
        low, high = (low, middle) if slope > 0 else (middle, high)
    return Calibration(low / scale)
