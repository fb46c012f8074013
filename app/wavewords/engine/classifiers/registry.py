"""The classifiers by the names that `options.classifier` takes."""

from collections.abc import Sequence
from typing import Literal

from wavewords.engine.classifiers.base import Classifier
from wavewords.engine.classifiers.forest import ForestLearner
from wavewords.engine.classifiers.learner import Learner
from wavewords.engine.classifiers.nearest import NearestLearner
from wavewords.engine.classifiers.ridge import fit_ridge
from wavewords.engine.classifiers.svm import LinearSvmLearner, SvmLearner
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds, HeldOut
from wavewords.engine.grid import Params
from wavewords.engine.vectorizer import Features

ClassifierName = Literal["ridge", "svm", "linear_svm", "forest", "nearest"]


class RidgeLearner(Learner):
    """One solve gives ridge its weights, its penalty and its held-out scores."""

    def model_bytes(self, series: int, size: int, classes: int, params: Params) -> int:
        return 4 * classes * size

    def validate(
        self, features: Features, folds: Folds, choices: Sequence[Params], context: FitContext
    ) -> list[HeldOut]:
        return [fit_ridge(features, folds, context)[1]] * len(choices)

    def finish(
        self, features: Features, folds: Folds, params: Params, held_out: HeldOut | None, context: FitContext
    ) -> tuple[Classifier, HeldOut]:
        classifier, own = fit_ridge(features, folds, context)
        return classifier, held_out or own


CLASSIFIERS: dict[ClassifierName, Learner] = {
    "ridge": RidgeLearner(),
    "svm": SvmLearner(),
    "linear_svm": LinearSvmLearner(),
    "forest": ForestLearner(),
    "nearest": NearestLearner(),
}
