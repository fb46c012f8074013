"""Ridge regression on one-against-all targets, solved in the dual."""

import numpy as np

from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.linear import Linear
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work

PENALTIES = np.logspace(-3, 1, 9)  # times the features' total variance


def fit_ridge(features: Features, folds: Folds, work: Work) -> tuple[Linear, HeldOut]:
    scaled = features[:]
    mean, spread = scaled.mean(axis=0), scaled.std(axis=0)
    scale = (spread > 1e-6) / (spread + spread.mean() + 1e-12)  # damped, so rare words are not blown up
    scaled = (scaled - mean) * scale
    gram = (scaled @ scaled.T).astype(np.float64)
    energy = max(np.trace(gram) / len(gram), 1e-12)
    targets = 2 * np.eye(folds.classes)[folds.y] - 1
    values, vectors = np.linalg.eigh(gram + energy)  # the constant stands for the intercept

    if folds.unit == "series":
        rows = np.flatnonzero(np.bincount(folds.y)[folds.y] > 1)
    else:
        rows = np.concatenate([np.empty(0, np.int64), *(test for _, test in folds.splits)])
    fits = []
    for penalty in PENALTIES * energy:
        inverse = (vectors / (values + penalty)) @ vectors.T
        dual = inverse @ targets
        residuals = dual / np.diag(inverse)[:, None]
        for train, _ in folds.splits if folds.unit != "series" else []:
            out = np.setdiff1d(np.arange(len(dual)), train)
            residuals[out] = np.linalg.solve(inverse[np.ix_(out, out)], dual[out])
        fits.append(((residuals[rows] ** 2).sum(), dual, (targets - residuals)[rows]))
    _, dual, scores = min(fits, key=lambda fit: fit[0])

    weights = (dual.T.astype(np.float32) @ scaled) * scale
    bias = energy * dual.sum(axis=0) - weights.astype(np.float64) @ mean
    return Linear(folds.classes, len(mean), weights.astype(np.float32), bias), HeldOut(rows, scores)
