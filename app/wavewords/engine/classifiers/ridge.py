"""Ridge regression on one-against-all targets."""

import numpy as np

from wavewords.engine.classifiers.linear import Linear
from wavewords.engine.classifiers.ridge_blocks import solve_in_blocks
from wavewords.engine.classifiers.ridge_dual import INTERCEPT, FeatureScaler, RidgeProblem, gram_of
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.vectorizer import Features

PENALTIES = (0.02, 0.002, 0.2)  # times the features' total variance; the first stands if nothing is held out
EXACT = 1024  # series: the exact solution's cost grows with their square
EXACT_FOR_EACH_CLASS, MOST_EXACT = (
    16,
    4096,
)  # that of blocks grows with the classes, so with many it is higher
SAMPLE = 512  # series that settle the scaling and the penalty of a larger set


def fit_ridge(
    features: Features, folds: Folds, context: FitContext, most_exact: int | None = None
) -> tuple[Linear, HeldOut]:
    if most_exact is None:
        most_exact = min(max(EXACT, EXACT_FOR_EACH_CLASS * folds.classes), MOST_EXACT)
    exact = len(features) <= most_exact
    problem = RidgeProblem.sample(folds, len(features) if exact else SAMPLE, balanced=exact)
    table = features[problem.rows]
    scaling = FeatureScaler.fit(table)
    size, table = table.shape[1], scaling.apply(table)
    gram = gram_of(table)
    best = min((problem.solve(gram, penalty) for penalty in PENALTIES), key=lambda solution: solution.error)
    if exact:
        weights, bias = best.dual.T.astype(np.float32) @ table, INTERCEPT * best.dual.sum(axis=0)
        held_out = HeldOut(problem.tested, best.scores)
    else:
        weights, bias, held_out = solve_in_blocks(features, scaling, best.penalty, folds, context)
    context.progress(1)
    weights = weights * scaling.scale  # folded in, so that a prediction is one product
    bias = bias - weights @ scaling.mean.astype(np.float64)
    whole = np.zeros((folds.classes, size), np.float32)
    whole[:, scaling.columns] = weights
    return Linear(folds.classes, size, whole, bias), held_out
