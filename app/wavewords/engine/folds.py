"""Which series may vouch for which: the one source of held-out scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch

FOLDS = 5
Unit = Literal["series", "source", "stretch"]


@dataclass(frozen=True)
class HeldOut:
    """Scores of training series from fits that did not see them. There may be few, or none."""

    rows: Ints
    scores: Floats  # (rows, classes)


@dataclass(frozen=True)
class Folds:
    """Series of one group stay in one fold. With the unit `series`, leave-one-out is honest too."""

    batch: Batch
    y: Ints  # each series' class, from 0; every class occurs
    groups: Ints
    unit: Unit
    seed: int
    reportable: bool = True  # False if the scores serve the fit only, and must not be reported

    @classmethod
    def of(
        cls, batch: Batch, y: Ints, *, sources: Ints | None = None, runs: Ints | None = None, seed: int = 0
    ) -> "Folds":
        """`runs` numbers the unbroken stretch of recording that each window was cut from."""
        if sources is None:
            if runs is None:
                return cls(batch, y, np.arange(len(y)), "series", seed)
            return cls(batch, y, _stretches(y, runs), "stretch", seed)
        shared = _shared(y, sources)
        if runs is not None and shared.mean() <= 0.5:  # as with one file for each class
            groups = np.where(shared[y], sources, sources.max() + 1 + _stretches(y, runs))
            return cls(batch, y, groups, "stretch", seed)
        by_source = cls(batch, y, sources, "source", seed)
        # With no source to spare, a calibration on flattering scores still beats one on none.
        return (
            by_source
            if by_source.splits
            else replace(cls.of(batch, y, runs=runs, seed=seed), reportable=False)
        )

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1

    @cached_property
    def splits(self) -> list[tuple[Ints, Ints]]:
        """Up to five (train, test) rows. A series is tested only if its class and another are trained."""
        splits = []
        fold = self._deal()
        for number in range(FOLDS):
            held = fold == number
            train = np.flatnonzero(~held & ~_overlapping(self.batch, np.flatnonzero(held)))
            trained = np.bincount(self.y[train], minlength=self.classes) > 0
            test = np.flatnonzero(held & trained[self.y])
            if len(test) and trained.sum() > 1:
                splits.append((train, test))
        return splits

    def _deal(self) -> Ints:
        """Deals the groups out to the folds class by class, so that each fold gets a like mix."""
        _, first, group = np.unique(self.groups, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(self.seed).permutation(len(first)), self.y[first]))
        fold: Ints = (np.argsort(order) % FOLDS)[group]
        return fold


def _shared(y: Ints, sources: Ints) -> np.typing.NDArray[np.bool_]:
    """For each class, whether several sources have it."""
    return np.bincount(np.unique(np.stack([y, sources]), axis=1)[0]) > 1


def _stretches(y: Ints, runs: Ints) -> Ints:
    """Whole runs; but a class that is mostly one run can only be validated by cutting it in time."""
    groups = runs.copy()
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        if np.unique(runs[rows], return_counts=True)[1].max() > 0.8 * len(rows):
            groups[rows] = groups.max() + 1 + np.arange(len(rows)) * FOLDS // len(rows)
    return groups


def _overlapping(batch: Batch, rows: Ints) -> np.typing.NDArray[np.bool_]:
    """Which series share a sample with one of `rows`."""
    ends = batch.starts + batch.lengths
    begun = np.searchsorted(np.sort(batch.starts[rows]), ends, side="left")
    ended = np.searchsorted(np.sort(ends[rows]), batch.starts, side="right")
    return begun > ended
