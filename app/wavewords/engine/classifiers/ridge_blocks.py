"""Ridge regression at a cost linear in the series: block Gauss-Seidel in the dual.

The model and those of the folds are solved together, as further columns of the same products.
"""

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.classifiers.ridge_dual import INTERCEPT, FeatureScaler, gram_of, invert, targets_for
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.parallel import chunks
from wavewords.engine.vectorizer import Features

BLOCK = 256
PASSES = 4
AVERAGED = 2
FOLD_COLUMNS = 32  # folds times classes: with more classes fewer folds are held out


def solve_in_blocks(
    features: Features, scaling: FeatureScaler, penalty: float, folds: Folds, context: FitContext
) -> tuple[Singles, Floats, HeldOut]:
    """The weights and bias on scaled features, and held-out scores."""
    classes, rng = folds.classes, np.random.default_rng(context.seed)
    splits = _affordable_splits(folds)
    trains = np.zeros((len(features), 1 + len(splits)), bool)  # which models learn from each series
    for model, rows in enumerate([np.arange(len(features)), *(train for train, _ in splits)]):
        trains[rows, model] = True
    blocks = _blocks(trains, rng)
    inverses: dict[int, Singles] = {}
    columns = trains.shape[1] * classes
    duals = np.zeros((len(features), columns), np.float32)
    weights, bias = np.zeros((columns, len(scaling.mean)), np.float32), np.zeros(columns)
    mean_weights, mean_bias = weights.copy(), bias.copy()

    order = np.concatenate([rng.permutation(len(blocks)) for _ in range(PASSES)])
    averaged = AVERAGED * len(blocks)
    for done, number in enumerate(order):
        rows = blocks[number]
        table = scaling.apply(features[rows])
        if number not in inverses:
            inverses[number] = invert(gram_of(table), penalty).astype(np.float32)
        targets = np.tile(targets_for(folds.y[rows], classes), trains.shape[1])
        misses = targets - table @ weights.T - bias - penalty * duals[rows]
        step = inverses[number] @ misses * trains[rows[0]].repeat(classes)
        duals[rows] += step
        move, shift = step.T.astype(np.float32) @ table, INTERCEPT * step.sum(axis=0)
        weights += move
        bias += shift
        # Each step leans to its own block's noise. The mean of the last steps does not.
        share = min(1.0, (len(order) - done) / averaged)
        mean_weights += move * share
        mean_bias += shift * share
        context.progress(0.95 * done / len(order))

    models = list(
        zip(np.split(mean_weights, trains.shape[1]), np.split(mean_bias, trains.shape[1]), strict=True)
    )
    scores = [
        scaling.apply(features[test[part]]) @ fold_weights.T + fold_bias
        for (_, test), (fold_weights, fold_bias) in zip(splits, models[1:], strict=True)
        for part in chunks(len(test), BLOCK)
    ]
    tested = np.concatenate([folds.y[:0], *(test for _, test in splits)])
    return *models[0], HeldOut(tested, np.concatenate([np.empty((0, classes)), *scores]))


def _affordable_splits(folds: Folds) -> list[tuple[Ints, Ints]]:
    """The first few splits, and any later one that is the first to test a class."""
    splits, tested = [], np.zeros(folds.classes, bool)
    for number, (train, test) in enumerate(folds.splits):
        if number < FOLD_COLUMNS // folds.classes or not tested[folds.y[test]].all():
            splits.append((train, test))
            tested[folds.y[test]] = True
    return splits


def _blocks(trains: np.typing.NDArray[np.bool_], rng: np.random.Generator) -> list[Ints]:
    """Random blocks, in each of which the same models learn from every series."""
    kinds = trains @ (1 << np.arange(trains.shape[1]))
    alike = (rng.permutation(np.flatnonzero(kinds == kind)) for kind in np.unique(kinds))
    return [block for rows in alike for block in np.array_split(rows, -(-len(rows) // BLOCK))]
