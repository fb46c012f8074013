"""The options of `multibrief`, and its fit."""

from typing import Literal

from pydantic import Field

from wavewords.engine.batch import Batch
from wavewords.engine.classifiers.registry import CLASSIFIERS, ClassifierName
from wavewords.engine.folds import Folds
from wavewords.engine.method import Fit, Method
from wavewords.engine.multibrief.codebook import WORDS, learn_codebook
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work
from wavewords.limits import Limits


class MultiBrief(Method):
    groups: int = Field(256, ge=1, le=4096)
    normalize: bool = False
    encoder: Literal["bow"] = "bow"
    classifier: ClassifierName = "ridge"

    def admit(self, batch: Batch, classes: int, limits: Limits) -> None:
        limits.enforce("max_model_bytes", 4 * classes * self.groups * WORDS, "The model's size in bytes")

    def fit(self, batch: Batch, folds: Folds, work: Work) -> Fit:
        codebook = learn_codebook(batch, self.groups, self.normalize, work.seed)
        features = Features.of(codebook, batch, work.part(0, 0.5))
        classifier, held_out = CLASSIFIERS[self.classifier](features, folds, work.part(0.5, 1))
        return Fit(features, classifier, held_out, self.model_dump())
