"""The options of `multibrief`, and its fit."""

from typing import Literal

from pydantic import Field

from wavewords.engine.batch import Batch
from wavewords.engine.classifiers.registry import CLASSIFIERS, ClassifierName
from wavewords.engine.folds import Folds
from wavewords.engine.method import Fit, Method
from wavewords.engine.multibrief.codebook import MOST_GROUPS, Codebook
from wavewords.engine.multibrief.count import WORDS
from wavewords.engine.multibrief.learn import learn_codebook
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work
from wavewords.limits import Limits


class MultiBrief(Method):
    groups: int = Field(320, ge=1, le=MOST_GROUPS)
    normalize: bool = False
    encoder: Literal["bow"] = "bow"
    classifier: ClassifierName = "ridge"

    def admit(self, batch: Batch, classes: int, limits: Limits) -> None:
        CLASSIFIERS[self.classifier].admit(len(batch), self.groups * WORDS, classes, limits)

    def fit_vectorizer(self, batch: Batch, folds: Folds | None, work: Work) -> Codebook:
        return learn_codebook(batch, folds, self.groups, self.normalize, work)

    def fit(self, batch: Batch, folds: Folds, work: Work) -> Fit:
        codebook = self.fit_vectorizer(batch, folds, work.part(0, 0.1))
        features = Features.of(codebook, batch, work.part(0.1, 0.4))
        classifier, held_out = CLASSIFIERS[self.classifier](features, folds, work.part(0.4, 1))
        return Fit(features, classifier, held_out, self.model_dump())
