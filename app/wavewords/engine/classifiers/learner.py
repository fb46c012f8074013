"""How a kind of classifier is checked against the limits, validated and fitted."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.classifiers.trials import Trial, bounded, fair_scores, winner
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.grid import ParamGrid, Params, candidates, first
from wavewords.engine.vectorizer import Features
from wavewords.limits import Limits

TRAINING_ROOM = 4  # the training set's vectors may take this many times max_model_bytes
TESTED = 1_000  # series of a fold, and one of any class that those leave out


@contextmanager
def tiny_classes_allowed() -> Iterator[None]:
    """scikit-learn suspects regression then. The filter is the process's, so set it outside any threads."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes is greater than")
        yield


class Learner(ABC):
    grid: ClassVar[ParamGrid] = {}
    signed: ClassVar[bool] = True  # whether it can read negative values
    quick: ClassVar[bool] = True  # whether a search can afford to validate it on every candidate

    @abstractmethod
    def model_bytes(self, series: int, size: int, classes: int, params: Params) -> int:
        """At most."""

    @abstractmethod
    def validate(
        self, features: Features, folds: Folds, choices: Sequence[Params], context: FitContext
    ) -> list[HeldOut]:
        """The held-out scores under each of `choices`."""

    @abstractmethod
    def finish(
        self, features: Features, folds: Folds, params: Params, held_out: HeldOut | None, context: FitContext
    ) -> tuple[Classifier, HeldOut]:
        """The fit on all series; and their held-out scores, unless a search already has them."""

    def check_limits(self, series: int, size: int, classes: int, limits: Limits, **params: Any) -> None:
        amount = self.model_bytes(series, size, classes, {**first(self.grid), **params})
        limits.enforce("max_model_bytes", amount, "The model's largest possible size in bytes")

    @tiny_classes_allowed()
    def __call__(self, features: Features, folds: Folds, context: FitContext) -> tuple[Classifier, HeldOut]:
        """Fits with the best params of its own grid."""
        rows, sample = bounded(folds)
        choices = candidates(self.grid)
        if len(choices) == 1:
            return self.finish(features, folds, choices[0], None, context)
        tested = self.validate(subset(features, rows), sample, choices, context.part(0, 0))
        trials = [Trial.of(*pair, sample.y) for pair in zip(choices, tested, strict=True)]
        held_out = fair_scores(trials, folds) if sample is folds else None
        return self.finish(features, folds, winner(trials).params, held_out, context)


class Refitted(Learner):
    """Validated by a fit of its own for each fold."""

    @abstractmethod
    def train(self, features: Features, y: Ints, params: Params, context: FitContext) -> Classifier:
        """Every class up to `y.max()` occurs in `y`."""

    def validate(
        self, features: Features, folds: Folds, choices: Sequence[Params], context: FitContext
    ) -> list[HeldOut]:
        def scores(train: Ints, y: Ints, test: Ints, params: Params) -> Floats:
            return self.train(subset(features, train), y, params, context).scores(features[test])

        return [cross_validate(scores, folds, params, context) for params in choices]

    def finish(
        self, features: Features, folds: Folds, params: Params, held_out: HeldOut | None, context: FitContext
    ) -> tuple[Classifier, HeldOut]:
        if held_out is None:
            (held_out,) = self.validate(features, folds, [params], context.part(0, 0.8))
        classifier = self.train(features, folds.y, params, context)
        context.progress(1)
        return classifier, held_out


def subset(features: Features, rows: Ints) -> Features:
    return replace(features, vectors=features.vectors[rows], lengths=features.lengths[rows])


def cross_validate(
    scores: Callable[[Ints, Ints, Ints, Params], Floats], folds: Folds, params: Params, context: FitContext
) -> HeldOut:
    """`scores(train, y, test, params)` sees only the classes that a fold trains. The others come last."""
    rows, parts = [np.empty(0, np.int64)], [np.empty((0, folds.classes))]
    for done, (train, test) in enumerate(folds.splits, 1):
        if len(test) > TESTED:
            test = np.random.default_rng(folds.seed).permutation(test)
            test = np.union1d(test[:TESTED], test[np.unique(folds.y[test], return_index=True)[1]])
        trained, y = np.unique(folds.y[train], return_inverse=True)
        known = scores(train, y, test, params)
        part = np.full((len(test), folds.classes), known.min() - 1e-6)
        part[:, trained] = known
        rows.append(test)
        parts.append(part)
        context.progress(done / len(folds.splits))
    order = np.argsort(np.concatenate(rows))
    return HeldOut(np.concatenate(rows)[order], np.concatenate(parts)[order])
