"""Points that stand for each class in a few of the features, so that a distance costs next to nothing."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.folds import ranks
from wavewords.engine.moments import class_moments
from wavewords.engine.novelty.kernels import ExemplarArrays
from wavewords.engine.stage import Stage, require, within

TELLING_COLUMNS, COMMON_COLUMNS = 256, 512
MEMBERS = 32  # of each class


@dataclass(frozen=True)
class Exemplars(Stage, kind="exemplars"):
    """Class c has the points from `firsts[c]` up to `firsts[c + 1]`, already weighted."""

    columns: Annotated[Ints, "columns"]
    weights: Annotated[Singles, "columns"]
    points: Annotated[Singles, "points columns"]
    firsts: Annotated[Ints, "bounds"]

    @property
    def classes(self) -> int:
        return len(self.firsts) - 1

    @property
    def arrays(self) -> ExemplarArrays:
        return self.columns, self.weights, self.points, self.firsts

    def check(self) -> None:
        require(within(self.firsts, 0, len(self.points) + 1), "a class's exemplars are missing")
        require((np.diff(self.firsts) > 0).all(), "a class has no exemplar")

    def spreads(self) -> Floats:
        """The root mean square distance of each class's points from their centre."""
        return np.sqrt([points.var(axis=0).sum() for points in self._by_class()])

    def gaps(self) -> Floats:
        """The distance from each class's centre to the nearest other."""
        centres = np.array([points.mean(axis=0) for points in self._by_class()])
        return np.array([np.partition(np.linalg.norm(centres - one, axis=1), 1)[1] for one in centres])

    def _by_class(self) -> list[Floats]:
        return np.split(self.points.astype(np.float64), self.firsts[1:-1])


def choose_members(table: Singles, y: Ints) -> Exemplars:
    """The first series of each class, in the columns that vary most for their scatter within classes."""
    means, scatter = class_moments(table, y)
    total = _total_variance(means, scatter, y)
    scatter += 1e-6 * total.mean()
    telling = total / (scatter + 0.3 * scatter.mean() + 1e-20)
    columns = _highest(telling, TELLING_COLUMNS)
    weights = _damped(np.sqrt(scatter))[columns]

    kept = np.flatnonzero(ranks(y) < MEMBERS)
    kept = kept[np.argsort(y[kept], kind="stable")]
    firsts = np.searchsorted(y[kept], np.arange(y.max() + 2))
    return Exemplars(columns, weights, table.take(columns, axis=1)[kept] * weights, firsts)


def choose_centres(table: Singles, y: Ints) -> Exemplars:
    """The mean of each class, in columns chosen blindly: those include words that no class spells."""
    columns = np.arange(0, table.shape[1], -(-table.shape[1] // COMMON_COLUMNS))
    means, scatter = class_moments(table.take(columns, axis=1), y)
    weights = _damped(np.sqrt(_total_variance(means, scatter, y)))
    return Exemplars(columns, weights, means * weights, np.arange(y.max() + 2))


def _highest(values: Floats, count: int) -> Ints:
    """The places of the `count` highest values, in order. Of equal ones, the first are taken."""
    cut = np.sort(values)[-min(count, len(values))]  # sorting values is far quicker than a stable argsort
    above = np.flatnonzero(values > cut)
    return np.sort(np.concatenate([above, np.flatnonzero(values == cut)[: count - len(above)]]))


def _total_variance(means: Singles, scatter: Singles, y: Ints) -> Floats:
    shares, offsets = np.bincount(y) / len(y), means - means[0]  # a constant column varies by exactly nothing
    return np.asarray(scatter + shares @ (offsets - shares @ offsets) ** 2)


def _damped(spread: Singles | Floats) -> Singles:
    """Weights that standardise the columns without blowing up a rare word."""
    usual = spread.sum() / max(np.count_nonzero(spread > 0.01 * spread.max()), 1)  # of those that vary
    weights: Singles = (1 / (spread + usual + 1e-10)).astype(np.float32)
    return weights
