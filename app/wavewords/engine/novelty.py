"""How unlike the training series of its class a series is. Above 1 it is novel.

Two signs are read, and the stronger counts: the distance to the class's nearest exemplar, in the few
features that tell classes apart best, and how far the raw statistics lie outside the class's ranges.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.calibration import Calibration
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.jit import kernel
from wavewords.engine.ranges import Ranges, fit_ranges
from wavewords.engine.stage import Stage, require, within
from wavewords.engine.vectorizer import CHUNK, Features
from wavewords.engine.work import chunks

SAMPLE = 1024  # training series read, shared among the classes
POOL, COLUMNS = 4096, 256  # features looked at, and kept
EXEMPLARS = 32  # of each class
QUANTILE = 0.99  # of the held-out distances, where novelty is 1
PRIOR = 2  # series' worth of the pooled radius in each class's own
BENEFIT = 1.4  # over the root of its size: a class's least radius, as a share of the gap to the next
HIGHEST = 1e6


@dataclass(frozen=True)
class Exemplars(Stage, kind="exemplars"):
    """Class c has the points from `firsts[c]` up to `firsts[c + 1]`."""

    columns: Annotated[Ints, "columns"]
    weights: Annotated[Singles, "columns"]
    points: Annotated[Singles, "points columns"]
    firsts: Annotated[Ints, "bounds"]

    def check(self) -> None:
        require(within(self.firsts, 0, len(self.points) + 1), "a class's exemplars are missing")
        require((np.diff(self.firsts) > 0).all(), "a class has no exemplar")

    def distances(self, features: Singles, classes: Ints) -> Floats:
        return _nearest(features, classes, self.columns, self.weights, self.points, self.firsts)


@dataclass(frozen=True)
class Novelty(Stage, kind="novelty"):
    exemplars: Exemplars
    ranges: Ranges
    radii: Annotated[Floats, "classes"]

    def check(self) -> None:
        classes = len(self.radii)
        require(len(self.exemplars.firsts) - 1 == len(self.ranges.low) == classes, "novelty lacks a class")
        require((self.radii > 0).all(), "a class's radius is not positive")

    def measure(self, batch: Batch, features: Singles, classes: Ints, probabilities: Floats) -> Floats:
        distances = self.exemplars.distances(features, classes)
        return _combine(distances, classes, probabilities, self.radii, self.ranges.excess(batch, classes))


@kernel(fastmath={"reassoc", "contract"})
def _nearest(
    features: Singles, classes: Ints, columns: Ints, weights: Singles, points: Singles, firsts: Ints
) -> Floats:
    distances, point = np.empty(len(features)), np.empty(len(columns), np.float32)
    for i, label in enumerate(classes):
        for k, column in enumerate(columns):
            point[k] = features[i, column] * weights[k]
        least = np.inf
        for j in range(firsts[label], firsts[label + 1]):
            total = np.float32(0)
            for k in range(len(point)):
                gap = point[k] - points[j, k]
                total += gap * gap
            least = min(least, total)
        distances[i] = np.sqrt(least)
    return distances


@kernel()
def _doubted(distance: Floats, confidence: Floats) -> Floats:
    """An unknown class often lies near a known one, but splits the classifier's vote."""
    return distance * (2 - confidence)


@kernel()
def _combine(
    distances: Floats, classes: Ints, probabilities: Floats, radii: Floats, excess: Floats
) -> Floats:
    novelty = np.empty(len(classes))
    for i, label in enumerate(classes):
        far = _doubted(distances[i], probabilities[i, label]) / radii[label]
        novelty[i] = min(HIGHEST, max(excess[i], far))
    return novelty


def fit_novelty(
    features: Features, folds: Folds, held_out: HeldOut, calibration: Calibration, *, normalized: bool
) -> Novelty:
    rng = np.random.default_rng(folds.seed)
    rows = _sample(folds, held_out, rng)
    pool = np.sort(rng.permutation(features.vectorizer.size)[:POOL])
    table = np.concatenate([features[rows[part]][:, pool] for part in chunks(len(rows), CHUNK)])
    y = folds.y[rows]

    confidence = np.ones(len(folds.y))
    confidence[held_out.rows] = calibration.probabilities(held_out.scores).max(axis=1)
    tested, distances = _held_out_distances(table, rows, folds)
    radii = _radii(_doubted(distances, confidence[rows[tested]]), y[tested], folds.classes)

    local = _choose_exemplars(table, y)
    # A few series cannot show how far a class reaches, so it is given part of the way to its neighbour.
    least = _gaps(local) * BENEFIT / np.sqrt(np.maximum(np.bincount(y), 4))
    return Novelty(
        Exemplars(pool[local.columns], local.weights, local.points, local.firsts),
        fit_ranges(folds.batch.take(rows), y, normalized=normalized),
        np.maximum(radii, least) + 1e-6,
    )


def _sample(folds: Folds, held_out: HeldOut, rng: np.random.Generator) -> Ints:
    """Like numbers from each class, in random order; first those that have held-out scores."""
    order = rng.permutation(len(folds.y))
    order = order[np.argsort(~np.isin(order, held_out.rows), kind="stable")]
    return order[np.argsort(_ranks(folds.y[order]), kind="stable")[: max(SAMPLE, 4 * folds.classes)]]


def _ranks(y: Ints) -> Ints:
    """For each series, how many of its class come before it."""
    order = np.argsort(y, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return ranks


def _choose_exemplars(table: Singles, y: Ints) -> Exemplars:
    """Keeps the columns that vary most for their scatter within classes. Every class must occur."""
    residuals = table - table[0]  # so that a constant column scatters by exactly nothing
    total = residuals.var(axis=0)
    for label in range(y.max() + 1):
        residuals[y == label] -= residuals[y == label].mean(axis=0)
    scatter = np.einsum("ij,ij->j", residuals, residuals) / len(y) + 1e-6 * total.mean() + 1e-20
    columns = np.sort(np.argsort(-total / (scatter + 0.3 * scatter.mean()), kind="stable")[:COLUMNS])
    weights = 1 / (np.sqrt(scatter[columns]) + np.sqrt(scatter).mean())  # damped, for rare words

    kept = np.flatnonzero(_ranks(y) < EXEMPLARS)
    kept = kept[np.argsort(y[kept], kind="stable")]
    firsts = np.searchsorted(y[kept], np.arange(y.max() + 2))
    return Exemplars(columns, weights, table[np.ix_(kept, columns)] * weights, firsts)


def _held_out_distances(table: Singles, rows: Ints, folds: Folds) -> tuple[Ints, Floats]:
    """Positions in `rows`, and their distances to their own class when their whole fold is unseen.

    The columns are chosen anew in each fold: they flatter the series that they were chosen on.
    """
    tested, distances, y = [np.empty(0, np.int64)], [np.empty(0)], folds.y[rows]
    for train_rows, test_rows in folds.splits:
        train = np.isin(rows, train_rows)
        known, classes = np.unique(y[train], return_inverse=True)
        test = np.flatnonzero(np.isin(rows, test_rows) & np.isin(y, known))
        if len(test):
            exemplars = _choose_exemplars(table[train], classes)
            tested.append(test)
            distances.append(exemplars.distances(table[test], np.searchsorted(known, y[test])))
    return np.concatenate(tested), np.concatenate(distances)


def _radii(distances: Floats, y: Ints, classes: int) -> Floats:
    """Each class's usual distance, all stretched alike until few held-out series lie outside."""
    if not distances.any():
        return np.zeros(classes)
    sums, counts = np.bincount(y, distances, classes), np.bincount(y, minlength=classes)
    usual = (sums + PRIOR * distances.mean()) / (counts + PRIOR)
    # A series must not widen the radius that it is judged by.
    others = (sums[y] - distances + PRIOR * distances.mean()) / (counts[y] - 1 + PRIOR)
    radii: Floats = usual * np.quantile(distances / others, QUANTILE, method="higher")
    return radii


def _gaps(exemplars: Exemplars) -> Floats:
    """The distance from each class's centre to the nearest other."""
    sums = np.add.reduceat(exemplars.points, exemplars.firsts[:-1], dtype=np.float64)
    centres = sums / np.diff(exemplars.firsts)[:, None]
    return np.array([np.partition(np.linalg.norm(centres - centre, axis=1), 1)[1] for centre in centres])
