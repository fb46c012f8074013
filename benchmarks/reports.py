"""How well training reports and confidences predict the real accuracy, on resampled splits.

python -m benchmarks.reports DATA/ucr DATA/uea DATA/ucr-irregular [--resamples 3]

A split pools a set's two parts, and deals out either so many training series of each class or the original
number. The rest are the test: up to 1,000, in the training set's proportions as far as they go.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import resampled
from benchmarks.common import print_table
from benchmarks.data import data_sets, pooled
from benchmarks.trust import calibration_error
from wavewords import WaveWordsClassifier
from wavewords.engine.folds import ranks

SIZES = (2, 5, 10, 20, None)  # series of each class; None for the original number
TESTED, LEAST_TESTED, CALIBRATED = 1000, 30, 150


def split(y: np.ndarray, train: np.ndarray, size: int | None, seed: list[int]) -> Iterator[np.ndarray]:
    """The training rows and the test rows."""
    order = np.random.default_rng(seed).permutation(len(y))
    chosen = ranks(y[order]) < size if size else resampled(y, train, seed)[order]
    rest = order[~chosen]
    yield order[chosen]
    yield rest[ranks(y[rest]) < np.ceil(TESTED * np.bincount(y[order[chosen]]) / chosen.sum())[y[rest]]]


def measure(series: list[np.ndarray], y: np.ndarray, rows: np.ndarray, test: np.ndarray) -> list[float]:
    model = WaveWordsClassifier().fit([series[row] for row in rows], y[rows])
    probabilities = model.predict_proba([series[row] for row in test])
    right, (low, high) = probabilities.argmax(axis=1) == y[test], model.report_["accuracy_interval"]
    error = calibration_error(probabilities.max(axis=1), right) if len(test) >= CALIBRATED else np.nan
    real = right.mean()
    return [real, model.report_["accuracy"] - real, low <= real <= high, real < low, high - low, error]


def row(sets: list[tuple], size: int | None, resamples: int) -> list[object]:
    means = []
    for number, (series, y, train) in enumerate(sets):
        if not size or (np.bincount(y).min() > size and len(y) - size * (y.max() + 1) >= LEAST_TESTED):
            splits = (split(y, train, size, [number, seed]) for seed in range(resamples))
            means.append(np.mean([measure(series, y, *one) for one in splits], axis=0))
    real, bias, held, below, width, error = np.nanmean(means, axis=0)
    figures = f"{real:.3f}", f"{bias:+.3f}", f"{held:.1%}", f"{below:.1%}", f"{width:.2f}", f"{error:.3f}"
    return [size or "As published", len(means), *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--resamples", type=int, default=3)
    args = parser.parse_args()
    sets = [pooled(data) for folder in args.folders for data in data_sets(folder)]
    header = ["Series of each class", "Sets", "Real accuracy", "Reported less real", "Inside the interval"]
    header += ["Below it", "Its width", "Calibration error"]
    print_table(header, (row(sets, size, args.resamples) for size in SIZES))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
