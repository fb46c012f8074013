"""How unlike the training series of its class a series is. Above 1 it is novel.

Three signs are read, and the strongest counts. The distance to the class's nearest member finds unknown
classes; the distance to its centre finds unknown words, as in noise; its ranges find a faulty sensor.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.calibration import Calibration
from wavewords.engine.folds import Folds, HeldOut, ranks
from wavewords.engine.novelty.exemplars import Exemplars, choose_centres, choose_members
from wavewords.engine.novelty.kernels import ExemplarArrays, RangeArrays, doubted, nearest, strongest
from wavewords.engine.novelty.ranges import Ranges, fit_ranges
from wavewords.engine.parallel import chunks
from wavewords.engine.stage import Stage, require, within
from wavewords.engine.vectorizer import CHUNK, Features, Vectorizer

SAMPLE = 1024  # training series read, shared among the classes
POOL = 2048  # features read
QUANTILE = 0.99  # of the held-out distances, where novelty is 1
PRIOR = 2  # series' worth of the pooled distance in each class's own
LEAST_SPREADS = 1.5  # in a radius: near copies in the training set must not shrink it to nothing
BENEFIT = 1.4  # over the root of its size: a class's least radius, as a share of the gap to the next
TRIMMED = 1.1  # times the distance of a training series that lost its last sample
FEW = 8  # a cut that rests on this few distances is widened 2.7 times; on 100, by 8%
HALVED = 32  # training series, that show how far words scatter at half the length
LEAST_SHORT_POWER, MOST_SHORT_POWER = 0.75, 1.5


@dataclass(frozen=True)
class Novelty(Stage, kind="novelty"):
    members: Exemplars
    centres: Exemplars
    radii: Annotated[Floats, "2 classes"]  # around the members, and around the centre
    ranges: Ranges
    shortest: Annotated[int, Field(ge=1, le=1 << 40)]
    longest: Annotated[int, Field(ge=1, le=1 << 40)]
    # The radii of a short series grow with this power of how much shorter than `shortest` it is.
    short_power: Annotated[float, Field(ge=0, le=MOST_SHORT_POWER)] = LEAST_SHORT_POWER

    def check(self) -> None:
        require((self.radii > 0).all(), "a class's radius is not positive")

    def fits(self, channels: int, size: int, classes: int) -> bool:
        return (
            self.ranges.low.shape[:2] == (classes, channels)
            and self.members.classes == self.centres.classes == self.radii.shape[1] == classes
            and all(within(exemplars.columns, 0, size) for exemplars in (self.members, self.centres))
        )

    def measure(self, batch: Batch, features: Singles, classes: Ints, probabilities: Floats) -> Floats:
        return strongest(
            batch.values, batch.starts, batch.lengths, features, classes, probabilities, *self._fitted
        )

    @cached_property
    def _fitted(self) -> tuple[ExemplarArrays, ExemplarArrays, RangeArrays, Floats, int, int, float]:
        return (
            self.members.arrays,
            self.centres.arrays,
            self.ranges.arrays,
            self.radii,
            self.shortest,
            self.longest,
            self.short_power,
        )


def fit_novelty(
    features: Features, folds: Folds, held_out: HeldOut, calibration: Calibration, *, normalized: bool
) -> Novelty:
    rng = np.random.default_rng(folds.seed)
    rows = _sample(folds, held_out, rng)
    pool = np.sort(rng.choice(features.vectorizer.size, min(POOL, features.vectorizer.size), replace=False))
    table = np.concatenate([features[rows[part]].take(pool, axis=1) for part in chunks(len(rows), CHUNK)])
    y, batch = folds.y[rows], folds.batch.take(rows)

    confidence = np.ones(len(folds.y))
    confidence[held_out.rows] = calibration.probabilities(held_out.scores).max(axis=1)
    tested, (to_member, to_centre) = _held_out_distances(table, rows, folds)
    radii = [
        _member_radii(doubted(to_member, confidence[rows[tested]]), y[tested], folds.classes),
        _centre_radii(to_centre, y[tested], folds.classes),
    ]
    chosen = choose_members(table, y), choose_centres(table, y)
    members, centres = (replace(one, columns=pool[one.columns]) for one in chosen)
    novelty = Novelty(
        members,
        centres,
        np.maximum(radii, _least_radii(members, centres, features.vectorizer, batch, y)),
        fit_ranges(batch, y, normalized=normalized, ignores_gain=features.vectorizer.ignores_gain),
        int(folds.batch.lengths.min()),
        int(folds.batch.lengths.max()),
    )
    return replace(novelty, short_power=_short_power(novelty, features.vectorizer, batch, y))


def _sample(folds: Folds, held_out: HeldOut, rng: np.random.Generator) -> Ints:
    """Like numbers from each class, in random order; first those that have held-out scores."""
    order = rng.permutation(len(folds.y))
    order = order[np.argsort(~np.isin(order, held_out.rows), kind="stable")]
    return order[np.argsort(ranks(folds.y[order]), kind="stable")[: max(SAMPLE, 4 * folds.classes)]]


def _held_out_distances(table: Singles, rows: Ints, folds: Folds) -> tuple[Ints, Floats]:
    """Positions in `rows`, and (2, positions) distances to their class's members and centre.

    Each fold is measured against exemplars chosen without it: columns flatter the series they were chosen on.
    Balanced folds would leave every class of two with one series, and so no scatter to choose them by.
    """
    tested, distances, y = [np.empty(0, np.int64)], [np.empty((2, 0))], folds.y[rows]
    for train_rows, test_rows in folds.split(balanced=False):
        train = np.isin(rows, train_rows)
        known, classes = np.unique(y[train], return_inverse=True)
        test = np.flatnonzero(np.isin(rows, test_rows) & np.isin(y, known))
        if len(test):
            seen, unseen, own = table[train], table[test], np.searchsorted(known, y[test])
            chosen = choose_members(seen, classes), choose_centres(seen, classes)
            tested.append(test)
            distances.append(np.array([nearest(unseen, own, exemplars.arrays) for exemplars in chosen]))
    return np.concatenate(tested), np.concatenate(distances, axis=1)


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


def _least_radii(
    members: Exemplars, centres: Exemplars, vectorizer: Vectorizer, batch: Batch, y: Ints
) -> Floats:
    """Held-out distances understate how far a class reaches when its series are few, or near copies.

    So it gets part of the way to its neighbour, and room for one of its series less a sample.
    """
    least = np.array([members.gaps(), centres.gaps()]) * BENEFIT / np.sqrt(np.maximum(np.bincount(y), 4))
    least[0] = np.maximum(least[0], LEAST_SPREADS * members.spreads())
    classes, firsts = np.unique(y, return_index=True)
    trimmed = Batch(batch.values, batch.starts[firsts], np.maximum(batch.lengths[firsts] - 1, 1))
    for rows in chunks(len(classes), CHUNK):
        distances = _distances(members, centres, vectorizer, trimmed.take(rows), classes[rows])
        least[:, rows] = np.maximum(least[:, rows], TRIMMED * distances)
    radii: Floats = least + 1e-6
    return radii


def _short_power(novelty: Novelty, vectorizer: Vectorizer, batch: Batch, y: Ints) -> float:
    """The power that keeps the middles of training series known at half the shortest length.

    The words that read past a series' ends weigh more in a short one, and how many do differs between models.
    """
    batch, y, half = batch.take(slice(HALVED)), y[:HALVED], max(novelty.shortest // 2, 1)
    halves = Batch(batch.values, batch.starts + (batch.lengths - half) // 2, np.full(len(y), half))
    distances = _distances(novelty.members, novelty.centres, vectorizer, halves, y)
    farthest = TRIMMED * (distances / novelty.radii[:, y]).max()
    return float(np.clip(np.log2(max(farthest, 1)), LEAST_SHORT_POWER, MOST_SHORT_POWER))


def _distances(
    members: Exemplars, centres: Exemplars, vectorizer: Vectorizer, batch: Batch, y: Ints
) -> Floats:
    """(2, series): to the members and to the centre of each series' class."""
    features = vectorizer.features(vectorizer.encode(batch), batch.lengths)
    return np.array([nearest(features, y, one.arrays) for one in (members, centres)])


def _cut(distances: Floats) -> float:
    return float(np.quantile(distances, QUANTILE, method="higher")) if len(distances) else 0.0


def _caution(distances: Floats, few: float) -> float:
    """The next series lies beyond the farthest of n once in n + 1 times, so a cut on few is widened."""
    return float(np.exp(few / max(len(distances), 2)))
