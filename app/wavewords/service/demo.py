"""The demo model's data: generated vibration of a pump that is sound, unbalanced, or has a worn bearing."""

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.service.requests import TrainRequest

NAME = "demo"
LABELS = ("ok", "unbalanced", "worn")
LENGTH = 48


def vibration(label: str, rng: np.random.Generator) -> Floats:
    time = np.arange(LENGTH)
    turn = 2 * np.pi * time / rng.uniform(14, 18) + rng.uniform(0, 2 * np.pi)
    signal: Floats = np.sin(turn) * rng.uniform(0.8, 1.2) + rng.normal(0, 0.1, LENGTH)
    if label == "unbalanced":
        signal = 1.5 * signal + 0.6 * np.sin(2 * turn)
    if label == "worn":  # a ball strikes the fault, and the housing rings
        since_strike = (time + rng.integers(11)) % 11
        signal += rng.uniform(0.9, 1.4) * (-0.6) ** since_strike
    return signal.round(1) + 0.0


def training_request(each: int = 40) -> TrainRequest:
    rng = np.random.default_rng(0)
    labels = list(LABELS * each)
    return TrainRequest(series=[vibration(label, rng).tolist() for label in labels], labels=labels)


def example(label: str = "worn") -> list[float]:
    """A series that the demo model has not seen."""
    series: list[float] = vibration(label, np.random.default_rng(1)).tolist()
    return series
