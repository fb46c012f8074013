"""The base of the published methods, which are fitted by a search over their options."""

import numpy as np

from wavewords.engine.batch import Batch
from wavewords.engine.classifiers.learner import tiny_classes_allowed
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.method import Fit
from wavewords.engine.search.run import Search
from wavewords.engine.search.space import SearchSpace
from wavewords.engine.vectorizer import Vectorizer


class SearchedMethod(SearchSpace):
    """A subclass adds its descriptor's options, and says how to build the descriptor from them."""

    def fit(self, batch: Batch, folds: Folds, context: FitContext) -> Fit:
        with tiny_classes_allowed():
            return Search(self, batch, folds, context).fit()

    def fit_vectorizer(self, batch: Batch, folds: Folds | None, context: FitContext) -> Vectorizer:
        method = self
        if folds is None:  # one class has no splits; and no classifier's limits apply
            folds = Folds.of(batch, np.zeros(len(batch), np.int64), seed=context.seed)
            method = self.model_copy(update={"classifier": "ridge"})
        with tiny_classes_allowed():
            search = Search(method, batch, folds, context)
            return search.chain(search.choose())
