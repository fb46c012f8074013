"""The service's engine as scikit-learn estimators."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import column_or_1d

from wavewords.engine.arrays import Array, Floats, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.bundle import fit_bundle
from wavewords.engine.folds import Folds
from wavewords.engine.method import Method
from wavewords.engine.methods import choose_method
from wavewords.engine.vectorizer import Features
from wavewords.engine.work import Work
from wavewords.errors import InvalidInput
from wavewords.inputs.arrays import read_arrays, signature_of
from wavewords.settings import ConfiguredLimits


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _result: str  # the attribute that a fit ends by setting

    def __init__(
        self,
        method: str = "multibrief",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = 1,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.options = options

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _prepare(self, X: Any, y: Any, sources: Any) -> tuple[Method, Batch, Folds | None, Work]:
        self.__dict__.pop(self._result, None)  # a fit that fails must not leave half of the last one
        if issparse(X):
            raise InvalidInput("X: sparse input is not supported. Call X.toarray() first.")
        options = {name: np.array(value).tolist() for name, value in (self.options or {}).items()}
        method, limits = choose_method(self.method, options), ConfiguredLimits()
        batch = read_arrays(X, None, limits)
        state = self.random_state
        seed = int(state) if isinstance(state, Integral) else int(check_random_state(state).randint(2**31))
        folds = None if y is None else self._folds(batch, y, sources, seed)
        method.admit(batch, folds.classes if folds else 2, limits)
        self._signature, self._limits = signature_of(batch), limits
        self.n_features_in_ = self._signature.longest
        return method, batch, folds, Work(seed, self._threads, limits)

    def _folds(self, batch: Batch, y: Any, sources: Any, seed: int) -> Folds | None:
        y = column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        for name, given in (("labels", y), ("sources", y if sources is None else sources)):
            if len(given) != len(batch):
                raise InvalidInput(f"Expected {len(batch)} {name}, one for each series; got {len(given)}.")
        self.classes_, numbers = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            return None
        groups = None if sources is None else np.unique(sources, return_inverse=True)[1]
        return Folds.of(batch, numbers, sources=groups if np.any(groups) else None, seed=seed)

    def _read(self, X: Any) -> Batch:
        # Not check_is_fitted, which takes a good part of the time that one series does.
        if self._result not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return read_arrays(X, self._signature, self._limits)

    @property
    def _threads(self) -> int:
        return 1 if self.n_jobs == 1 else int(effective_n_jobs(self.n_jobs))


class WaveWordsClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Classifies time series. The same data and seed give the model that the service trains.

    `X` is (series, samples), (series, channels, samples), or a list of arrays of different lengths.
    NaN marks a missing sample. `options` are those of a training request, such as `{"groups": 128}`.
    """

    _result = "bundle_"

    def fit(self, X: Any, y: Any, sources: Any = None) -> Self:
        """`sources` names each series' device or recording, which validation then keeps in one fold."""
        if y is None:
            raise InvalidInput("WaveWordsClassifier requires y to be passed, but the target y is None.")
        method, batch, folds, work = self._prepare(X, y, sources)
        if folds is None:
            raise InvalidInput("y holds one class only; training needs at least two.")
        self.bundle_, fit = fit_bundle(method, batch, folds, work)
        self.options_, self.search_ = fit.options, fit.search
        return self

    def predict(self, X: Any) -> Array:
        scores = self._scores(X)
        labels: Array = self.classes_[scores.argmax(axis=1)]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated on held-out scores, in the order of `classes_`."""
        scores = self._scores(X)
        return self.bundle_.calibration.probabilities(scores)

    def novelty(self, X: Any) -> Floats:
        """Above 1 where a series is unlike those of training."""
        batch = self._read(X)
        return self.bundle_.answer(batch, threads=self._threads).novelty

    def explain(self, X: Any) -> list[Floats]:
        """For each series, (channels, samples): how much each sample speaks for the predicted class."""
        batch = self._read(X)
        classes = self.bundle_.scores(batch, threads=self._threads).argmax(axis=1)
        return [self.bundle_.explain(series, int(k)) for series, k in zip(batch, classes, strict=True)]

    def _scores(self, X: Any) -> Floats:
        batch = self._read(X)
        return self.bundle_.scores(batch, threads=self._threads)


class WaveWordsEncoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):  # type: ignore[misc]
    """Turns time series into the vectors that /classify returns, as float32.

    It takes what `WaveWordsClassifier` takes. Labels are optional; with them, options are searched.
    """

    _result = "vectorizer_"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(self, X: Any, y: Any = None, sources: Any = None) -> Self:
        if y is not None and type_of_target(y, raise_unknown=True) not in ("binary", "multiclass"):
            y = None  # in a regression pipeline there are no classes to learn from
        method, batch, folds, work = self._prepare(X, y, sources)
        self.vectorizer_ = method.fit_vectorizer(batch, folds, work)
        self._n_features_out = self.vectorizer_.size
        return self

    def transform(self, X: Any) -> Singles:
        batch = self._read(X)
        return Features.of(self.vectorizer_, batch, Work(threads=self._threads)).vectors.astype(np.float32)
