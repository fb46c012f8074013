"""A fitted set of stages, and the answers that it gives."""

from dataclasses import dataclass

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.calibration import Calibration, fit_calibration
from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.folds import Folds
from wavewords.engine.method import Fit, Method
from wavewords.engine.stage import Stage, require
from wavewords.engine.vectorizer import CHUNK, Vectorizer
from wavewords.engine.work import Work, chunks, in_threads


@dataclass(frozen=True)
class Answers:
    classes: Ints
    probabilities: Floats  # (series, classes)
    novelty: Floats  # above 1 is novel
    vectors: Array  # (series, size); (series, 0) unless asked for


@dataclass(frozen=True)
class Bundle(Stage, kind="bundle"):
    vectorizer: Vectorizer
    classifier: Classifier
    calibration: Calibration

    def check(self) -> None:
        require(self.classifier.classes >= 2, "it has fewer than two classes")
        require(self.classifier.size == self.vectorizer.size, "the classifier reads another vector")

    def scores(self, batch: Batch, *, threads: int = 1) -> Floats:
        def score(rows: slice) -> Floats:
            part = batch.take(rows)
            return self.classifier.scores(
                self.vectorizer.features(self.vectorizer.encode(part), part.lengths)
            )

        return np.concatenate(in_threads(score, chunks(len(batch), CHUNK), threads))

    def answer(self, batch: Batch, *, vectors: bool = False, threads: int = 1) -> Answers:
        scores = self.scores(batch, threads=threads)
        encoded = self.vectorizer.encode(batch) if vectors else np.empty((len(batch), 0))
        return Answers(
            scores.argmax(axis=1), self.calibration.probabilities(scores), np.zeros(len(batch)), encoded
        )

    def explain(self, series: Floats, label: int) -> Floats:
        """(channels, samples): how much each sample speaks for the class."""
        raise NotImplementedError


def fit_bundle(method: Method, batch: Batch, folds: Folds, work: Work) -> tuple[Bundle, Fit]:
    fit = method.fit(batch, folds, work.part(0, 0.95))
    return Bundle(fit.features.vectorizer, fit.classifier, fit_calibration(fit.held_out, folds.y)), fit
