"""Test accuracy of the default method on each data set in a folder.

python -m benchmarks.accuracy DATA/ucr [--published DATA/published/ucr.csv] [--seeds 3] [--resamples 3]
                              [--sets NAME ...] [--options '{"groups": 128}']

Each cell is a mean over the seeds on the original split, or over the resampled splits. A resampled split
pools both parts and deals them anew, with the original number of training series of each class.
"Held out" is what training itself reported for the original split, without seeing the test series.
"""

import argparse
import csv
import json
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import print_table
from benchmarks.data import DataSet, data_sets, pooled
from wavewords.engine.batch import Batch
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.method import Method
from wavewords.engine.methods import choose_method
from wavewords.engine.parallel import chunks
from wavewords.engine.vectorizer import CHUNK
from wavewords.inputs.prepare.samples import repair

Row = dict[str, float]


def accuracies(
    method: Method, batch: Batch, y: np.ndarray, train: np.ndarray, seed: int
) -> tuple[float, float]:
    """On the series outside `train`, and held out within it."""
    rows, rest = np.flatnonzero(train), np.flatnonzero(~train)
    known = batch.take(rows)
    fit = method.fit(known, Folds.of(known, y[rows], seed=seed), FitContext(seed=seed))
    vectorizer, answers = fit.features.vectorizer, []
    for part in chunks(len(rest), CHUNK):
        test = batch.take(rest[part])
        answers += [
            *fit.classifier.scores(vectorizer.features(vectorizer.encode(test), test.lengths)).argmax(1)
        ]
    held_out = fit.held_out.scores.argmax(1) == y[rows[fit.held_out.rows]]
    return float(np.mean(answers == y[rest])), float(held_out.mean())


def resampled(y: np.ndarray, train: np.ndarray, seed: int | list[int]) -> np.ndarray:
    rng, dealt = np.random.default_rng(seed), train.copy()
    for label in np.unique(y):
        dealt[y == label] = rng.permutation(train[y == label])
    return dealt


def measure(method: Method, data: DataSet, seeds: int, resamples: int) -> Row:
    series, y, train = pooled(data)
    batch = Batch.of([repair(one, data.name)[0] for one in series])
    tests, held_out = np.transpose([accuracies(method, batch, y, train, seed) for seed in range(seeds)])
    row = {"Wavewords": tests.mean(), **{f"Seed {seed}": one for seed, one in enumerate(tests)}}
    row["Held out"] = held_out.mean()
    if resamples:
        splits = [accuracies(method, batch, y, resampled(y, train, n), n)[0] for n in range(resamples)]
        row["Resampled"] = np.mean(splits)
    return row


def published(path: Path) -> dict[str, Row]:
    """The methods that have a figure for every set in the file."""
    with path.open() as file:
        rows = {row.pop("dataset"): row for row in csv.DictReader(file)}
    whole = [method for method in next(iter(rows.values())) if all(row[method] for row in rows.values())]
    return {name: {method: float(row[method]) for method in whole} for name, row in rows.items()}


def mean(rows: list[Row]) -> Row:
    return {key: np.mean([row[key] for row in rows]) for key in rows[0] if all(key in row for row in rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--published", type=Path, help="a CSV with a column `dataset`, and one for each method"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--resamples", type=int, default=3)
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--options", type=json.loads, default={})
    arguments = parser.parse_args()

    method = choose_method("multibrief", arguments.options)
    others = published(arguments.published) if arguments.published else {}
    with threadpool_limits(1):
        table = {
            data.name: measure(method, data, arguments.seeds, arguments.resamples) | others.get(data.name, {})
            for data in data_sets(arguments.folder, arguments.sets)
        }
    shared = [row for name, row in table.items() if name in others]
    for rows in filter(None, (list(table.values()), shared)):
        table[f"Mean of {len(rows)}"] = mean(rows)
    columns = list(max(table.values(), key=len))
    cells = (
        [name, *(f"{row[key]:.4f}" if key in row else "" for key in columns)] for name, row in table.items()
    )
    print_table(["Set", *columns], cells)


if __name__ == "__main__":
    main()
