"""The classifiers by the names that `options.classifier` takes."""

from collections.abc import Callable
from typing import Literal

from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.classifiers.ridge import fit_ridge
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work

ClassifierName = Literal["ridge"]

CLASSIFIERS: dict[ClassifierName, Callable[[Features, Folds, Work], tuple[Classifier, HeldOut]]] = {
    "ridge": fit_ridge,
}
