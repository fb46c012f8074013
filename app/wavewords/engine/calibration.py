"""Scores to probabilities, fitted on held-out scores."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.folds import HeldOut
from wavewords.engine.stage import Stage


@dataclass(frozen=True)
class Calibration(Stage, kind="temperature"):
    sharpness: Annotated[float, Field(gt=0, le=1e12)]

    def probabilities(self, scores: Floats) -> Floats:
        odds = np.exp((scores - scores.max(axis=1, keepdims=True)) * self.sharpness)
        shares: Floats = odds / odds.sum(axis=1, keepdims=True)
        return shares


def fit_calibration(held_out: HeldOut, y: Ints) -> Calibration:
    count, classes = held_out.scores.shape
    if not count:
        return Calibration(1.0)
    doubt = 1 / (count + 2)
    targets = np.where(np.eye(classes, dtype=bool)[y[held_out.rows]], 1 - doubt, doubt / (classes - 1))
    candidates = [Calibration(float(value)) for value in np.geomspace(0.05, 200, 40)]
    return max(candidates, key=lambda c: (targets * np.log(c.probabilities(held_out.scores) + 1e-300)).sum())
