"""How the time and memory of training grow, on generated series, and what the linear-cost solver loses.

python -m benchmarks.scale [--data DATA/uea --sets PenDigits]

Each size is trained in a process of its own, on one core. `--data` adds real sets to the second table.
"""

import argparse
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import generated, print_table
from benchmarks.data import data_sets
from wavewords.engine.batch import Batch
from wavewords.engine.bundle import fit_bundle
from wavewords.engine.classifiers.ridge import fit_ridge
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.multibrief.method import MultiBrief
from wavewords.engine.vectorizer import Features

Shape = tuple[int, int, int, int]  # series, channels, length, classes
PAIRS: dict[str, tuple[Shape, Shape]] = {
    "series": ((5_000, 1, 256, 4), (50_000, 1, 256, 4)),
    "length": ((200, 1, 2_000, 4), (200, 1, 20_000, 4)),
    "channels": ((500, 10, 256, 4), (500, 100, 256, 4)),
    "classes": ((5_000, 1, 256, 20), (5_000, 1, 256, 200)),
}
COMPARED = 6_000  # training series, and as many for the test


def cost(shape: Shape) -> tuple[float, float]:
    """CPU seconds of a warm fit, and the process's peak memory in GB."""
    with threadpool_limits(1):
        for X, y in (generated(16, 1, 32), generated(*shape)):
            start, batch = time.process_time(), Batch.of(X)
            fit_bundle(MultiBrief(), batch, Folds.of(batch, y), FitContext())
    unit = 1 if sys.platform == "darwin" else 1024
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def growth() -> Iterator[list[str]]:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name, pair in PAIRS.items():
            (small, _), (large, memory) = pool.map(cost, pair)
            shapes = (" x ".join(f"{extent:,}" for extent in shape) for shape in pair)
            yield [name, *shapes, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}", f"{memory:.2f}"]


def both_solvers(
    name: str, X: np.ndarray, y: np.ndarray, X_test: np.ndarray, y_test: np.ndarray
) -> list[str]:
    batch, context = Batch.of(X), FitContext()
    folds = Folds.of(batch, y)
    codebook = MultiBrief().fit_vectorizer(batch, folds, context)
    train, test = Features.of(codebook, batch, context), Features.of(codebook, Batch.of(X_test), context)[:]
    fits = fit_ridge(train, folds, context), fit_ridge(train, folds, context, most_exact=len(y))
    blocks, exact = ((linear.scores(test).argmax(1) == y_test).mean() for linear, _ in fits)
    return [name, f"{len(y):,}", f"{blocks:.4f}", f"{exact:.4f}", f"{blocks - exact:+.4f}"]


def losses(folder: Path | None, names: list[str]) -> Iterator[list[str]]:
    X, y = generated(COMPARED, 1, 48, classes=10)
    test = generated(COMPARED, 1, 48, classes=10, seed=1)
    yield both_solvers("generated, 10 classes that overlap", X, y, *test)
    X, y = generated(COMPARED, 1, 256)
    wrong = np.where(np.arange(COMPARED) < COMPARED // 5, np.random.default_rng(0).permutation(y), y)
    yield both_solvers(
        "generated, a fifth of the labels shuffled", X, wrong, *generated(COMPARED, 1, 256, seed=1)
    )
    for data in data_sets(folder, names) if folder else []:
        labels, y = np.unique(data.train.labels, return_inverse=True)
        truth = np.searchsorted(labels, data.test.labels)
        yield both_solvers(data.name, np.array(data.train.series), y, np.array(data.test.series), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, help="a folder of data sets, each of equal lengths")
    parser.add_argument("--sets", nargs="+", default=[])
    arguments = parser.parse_args()
    shape = "series x channels x length x classes"
    print_table(["Ten times the", f"From ({shape})", "To", "From, s", "To, s", "Ratio", "Peak, GB"], growth())
    with threadpool_limits(1):
        print_table(
            ["Data", "Series", "In blocks", "Exact", "Difference"], losses(arguments.data, arguments.sets)
        )


if __name__ == "__main__":
    main()
