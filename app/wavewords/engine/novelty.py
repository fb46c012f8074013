"""How unlike the training series of its class a series is. Above 1 it is novel.

Three signs are read, and the strongest counts. The distance to the class's nearest member finds unknown
classes; the distance to its centre finds unknown words, as in noise; its ranges find a faulty sensor.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.calibration import Calibration
from wavewords.engine.exemplars import Exemplars, choose_centres, choose_members, ranks
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.jit import kernel
from wavewords.engine.ranges import Ranges, fit_ranges
from wavewords.engine.stage import Stage, require, within
from wavewords.engine.vectorizer import CHUNK, Features
from wavewords.engine.work import chunks

SAMPLE = 1024  # training series read, shared among the classes
POOL = 4096  # features read
QUANTILE = 0.99  # of the held-out distances, where novelty is 1
PRIOR = 2  # series' worth of the pooled distance in each class's own
LEAST_SPREADS = 1.5  # in a radius: near copies in the training set must not shrink it to nothing
BENEFIT = 1.4  # over the root of its size: a class's least radius, as a share of the gap to the next
FEW = 6  # a cut that rests on this few distances is doubled
STEEPNESS = 4  # the centre says little of a series well inside its radius, so that sign starts late
HIGHEST = 1e6


@dataclass(frozen=True)
class Novelty(Stage, kind="novelty"):
    members: Exemplars
    centres: Exemplars
    radii: Annotated[Floats, "2 classes"]  # around the members, and around the centre
    ranges: Ranges
    shortest: Annotated[int, Field(ge=1, le=1 << 40)]
    longest: Annotated[int, Field(ge=1, le=1 << 40)]

    def check(self) -> None:
        require((self.radii > 0).all(), "a class's radius is not positive")

    def fits(self, channels: int, size: int, classes: int) -> bool:
        return (
            self.ranges.low.shape[:2] == (classes, channels)
            and self.members.classes == self.centres.classes == self.radii.shape[1] == classes
            and all(within(exemplars.columns, 0, size) for exemplars in (self.members, self.centres))
        )

    def measure(self, batch: Batch, features: Singles, classes: Ints, probabilities: Floats) -> Floats:
        return _strongest(
            self.members.distances(features, classes),
            self.centres.distances(features, classes),
            self.ranges.excess(batch, classes),
            classes,
            probabilities,
            batch.lengths,
            self.radii,
            self.shortest,
            self.longest,
        )


@kernel()
def _doubted(distance: Floats, confidence: Floats) -> Floats:
    """An unknown class often lies near a known one, but splits the classifier's vote."""
    return distance * (2 - confidence)


@kernel()
def _strongest(
    to_member: Floats,
    to_centre: Floats,
    excess: Floats,
    classes: Ints,
    probabilities: Floats,
    lengths: Ints,
    radii: Floats,
    shortest: int,
    longest: int,
) -> Floats:
    novelty = np.empty(len(classes))
    for i, label in enumerate(classes):
        # The radii were measured at the trained lengths. At others, the same signal's words scatter more.
        slack = np.sqrt(max(shortest / lengths[i], 1.0, lengths[i] / longest))
        member = _doubted(to_member[i], probabilities[i, label]) / (radii[0, label] * slack)
        centre = 1 + STEEPNESS * (to_centre[i] / (radii[1, label] * slack) - 1)
        novelty[i] = min(HIGHEST, max(excess[i], member, centre))
    return novelty


def fit_novelty(
    features: Features, folds: Folds, held_out: HeldOut, calibration: Calibration, *, normalized: bool
) -> Novelty:
    rng = np.random.default_rng(folds.seed)
    rows = _sample(folds, held_out, rng)
    pool = np.sort(rng.permutation(features.vectorizer.size)[:POOL])
    table = np.concatenate([features[rows[part]].take(pool, axis=1) for part in chunks(len(rows), CHUNK)])
    y = folds.y[rows]
    members, centres = choose_members(table, y), choose_centres(table, y)

    confidence = np.ones(len(folds.y))
    confidence[held_out.rows] = calibration.probabilities(held_out.scores).max(axis=1)
    tested, to_member = _held_out_distances(choose_members, table, rows, folds)
    _, to_centre = _held_out_distances(choose_centres, table, rows, folds)
    around_members = _member_radii(_doubted(to_member, confidence[rows[tested]]), y[tested], folds.classes)
    radii = np.array(
        [
            np.maximum(around_members, LEAST_SPREADS * members.spreads()),
            _centre_radii(to_centre, y[tested], folds.classes),
        ]
    )

    # A few series cannot show how far a class reaches, so it is given part of the way to its neighbour.
    least = np.array([members.gaps(), centres.gaps()]) * BENEFIT / np.sqrt(np.maximum(np.bincount(y), 4))
    return Novelty(
        replace(members, columns=pool[members.columns]),
        replace(centres, columns=pool[centres.columns]),
        np.maximum(radii, least) + 1e-6,
        fit_ranges(folds.batch.take(rows), y, normalized=normalized),
        int(folds.batch.lengths.min()),
        int(folds.batch.lengths.max()),
    )


def _sample(folds: Folds, held_out: HeldOut, rng: np.random.Generator) -> Ints:
    """Like numbers from each class, in random order; first those that have held-out scores."""
    order = rng.permutation(len(folds.y))
    order = order[np.argsort(~np.isin(order, held_out.rows), kind="stable")]
    return order[np.argsort(ranks(folds.y[order]), kind="stable")[: max(SAMPLE, 4 * folds.classes)]]


def _held_out_distances(
    choose: Callable[[Singles, Ints], Exemplars], table: Singles, rows: Ints, folds: Folds
) -> tuple[Ints, Floats]:
    """Positions in `rows`, and their distances to their own class while their whole fold is unseen.

    The exemplars are chosen anew in each fold, since their columns flatter the series they were chosen on.
    """
    tested, distances, y = [np.empty(0, np.int64)], [np.empty(0)], folds.y[rows]
    for train_rows, test_rows in folds.splits:
        train = np.isin(rows, train_rows)
        known, classes = np.unique(y[train], return_inverse=True)
        test = np.flatnonzero(np.isin(rows, test_rows) & np.isin(y, known))
        if len(test):
            tested.append(test)
            exemplars = choose(table[train], classes)
            distances.append(exemplars.distances(table[test], np.searchsorted(known, y[test])))
    return np.concatenate(tested), np.concatenate(distances)


def _member_radii(distances: Floats, y: Ints, classes: int) -> Floats:
    """Each class's usual distance, all stretched alike until few held-out series lie outside."""
    if not distances.any():
        return np.zeros(classes)
    sums = np.bincount(y, distances, classes) + PRIOR * distances.mean()
    counts = np.bincount(y, minlength=classes) + PRIOR
    others = (sums[y] - distances) / (counts[y] - 1)  # a series must not widen the radius it is judged by
    radii: Floats = sums / counts * _cut(distances / others) * _caution(distances, FEW / 2)
    return radii


def _centre_radii(distances: Floats, y: Ints, classes: int) -> Floats:
    """One radius for all classes, except that a rare class, which the pooled cut ignores, may need more."""
    pooled = _cut(distances) * _caution(distances, FEW)
    own = [distances[y == label] for label in range(classes)]
    return np.array([max(pooled, _cut(one) * _caution(one, 1)) for one in own])


def _cut(distances: Floats) -> float:
    return float(np.quantile(distances, QUANTILE, method="higher")) if len(distances) else 0.0


def _caution(distances: Floats, few: float) -> float:
    """The next series lies beyond the farthest of n once in n + 1 times, so a cut on few is widened."""
    return 1 + few / max(len(distances), 1)
