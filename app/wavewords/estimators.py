"""The service's engine as scikit-learn estimators."""

import os
from collections.abc import Mapping
from dataclasses import replace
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
from wavewords.engine.bundle import Answers
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.method import Method
from wavewords.engine.methods import choose_method
from wavewords.engine.report import Label
from wavewords.engine.vectorizer import Features
from wavewords.errors import InvalidInput, validating
from wavewords.files import write_whole
from wavewords.inputs.dataset import Dataset
from wavewords.inputs.in_memory import read_training, read_unlabelled
from wavewords.inputs.layout import Layout
from wavewords.inputs.signature import Signature
from wavewords.limits import Limits
from wavewords.model.fit import fit_model
from wavewords.model.frequencies import Frequencies, explain_frequencies
from wavewords.model.model import Model
from wavewords.model.order import in_natural_order, natural_order
from wavewords.settings import ConfiguredLimits


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _result: str  # the attribute that a fit ends by setting

    def __init__(
        self,
        method: str = "multibrief",
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = 1,
        options: Mapping[str, Any] | None = None,
        axes: str | None = None,
        layout: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.options = options
        self.axes = axes
        self.layout = layout

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    def _prepare(self, X: Any, y: Any, sources: Any) -> tuple[Method, Dataset, FitContext]:
        """Checks the arguments of `fit`. Without `y`, the data has no `labels`."""
        self.__dict__.pop(self._result, None)  # a fit that fails must not leave half of the last one
        if issparse(X):
            raise InvalidInput("X: sparse input is not supported. Call X.toarray() first.")
        method, limits = choose_method(self.method, self._options), ConfiguredLimits()
        with validating():
            layout = Layout.model_validate({"axes": self.axes, **(self.layout or {})})
        data, y, sources = read_training(X, y, sources, layout, limits)
        state = self.random_state
        seed = int(state) if isinstance(state, Integral) else int(check_random_state(state).randint(2**31))
        data = replace(data, labels=[]) if y is None else self._with_classes(data, y, sources)
        method.check_limits(data.batch, max(2, len(data.labels)), limits)
        self._accept(data.signature, limits)
        self.notes_ = data.notes
        return method, data, FitContext(seed, self._threads, limits)

    def _with_classes(self, data: Dataset, y: Any, sources: Any) -> Dataset:
        """The classes are in the service's order, so that the model is the one that it would train."""
        count, y = len(data.batch), column_or_1d(y, warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        for name, given in (("labels", y), ("sources", y if sources is None else sources)):
            if len(given) != count:
                raise InvalidInput(f"Expected {count} {name}, one for each series; got {len(given)}.")
        self.classes_, classes = np.unique(y, return_inverse=True)
        labels = [_storable(label) for label in self.classes_.tolist()]
        order = natural_order(labels)
        self._positions = np.argsort(order)  # of each of `classes_`, among the bundle's classes
        data = replace(data, labels=[labels[k] for k in order], y=self._positions[classes])
        if sources is None:
            return data
        groups = np.unique(sources, return_inverse=True)[1]
        return replace(data, sources=groups if groups.any() else None, source_unit="sources")

    def _accept(self, signature: Signature, limits: Limits) -> None:
        self._signature, self._limits, self.n_features_in_ = signature, limits, signature.longest
        self.channels_ = signature.channel_names

    def _check_fitted(self) -> None:
        # Not check_is_fitted, which takes a good part of the time that one series does.
        if self._result not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _read(self, X: Any) -> Batch:
        self._check_fitted()
        return read_unlabelled(X, self._signature, self.axes, self._limits)

    @property
    def _options(self) -> dict[str, Any]:
        return {name: np.array(value).tolist() for name, value in (self.options or {}).items()}

    @property
    def _threads(self) -> int:
        return 1 if self.n_jobs == 1 else int(effective_n_jobs(self.n_jobs))


class WaveWordsClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Classifies time series. The same data and seed give the model that the service trains.

    `X` is (series, samples), (series, channels, samples), a list of arrays of different lengths, a list of
    DataFrames with a time step in each row, or one of sktime's frames. NaN marks a missing sample.
    `axes="channels_last"` is for (series, samples, channels). `options` are those of a training request, such
    as `{"groups": 128}`, and `layout` its settings for DataFrames, such as `{"time_unit": "ms"}`.
    """

    _result = "bundle_"

    def fit(self, X: Any, y: Any, sources: Any = None) -> Self:
        """`sources` names each series' device or recording, which validation then keeps in one fold."""
        if y is None:
            raise InvalidInput("WaveWordsClassifier requires y to be passed, but the target y is None.")
        _, data, context = self._prepare(X, y, sources)
        if len(data.labels) < 2:
            raise InvalidInput("y holds one class only; training needs at least two.")
        return self._adopt(fit_model(data, self.method, self._options, context).model)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a bundle, which `wavewords.load` reads and a server imports."""
        self._check_fitted()
        write_whole(path, Model(self._card, self.bundle_).exported())

    def predict(self, X: Any) -> Array:
        batch = self._read(X)
        scores = self.bundle_.scores(batch, threads=self._threads)[:, self._positions]
        labels: Array = self.classes_[scores.argmax(axis=1)]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """In the order of `classes_`. Calibrated on held-out scores, and near even for a novel series."""
        return self._answer(X).probabilities[:, self._positions]

    def novelty(self, X: Any) -> Floats:
        """Above 1 where a series is unlike those of training."""
        return self._answer(X).novelty

    def explain(self, X: Any) -> list[Floats]:
        """For each series, (channels, samples): how much each sample speaks for the predicted class."""
        return [self.bundle_.explain(series, label) for series, label in self._labelled(X)]

    def explain_frequencies(self, X: Any, sample_rate: float | None = None) -> list[Frequencies | None]:
        """For each series, the frequencies that speak for the predicted class; None if no spectrum is read.

        They are in Hz if the model has a rate or `sample_rate` gives one, and else in cycles per sample.
        """
        labelled = self._labelled(X)
        own = self._signature.sample_rate
        if sample_rate is not None and not (0 < sample_rate < np.inf and own in (None, sample_rate)):
            expected = f"the model's {own:g} Hz, at which it reads every series" if own else "a positive rate"
            raise InvalidInput(f"sample_rate must be {expected}; got {sample_rate}.")
        rate = own or sample_rate
        return [explain_frequencies(self.bundle_, series, label, rate) for series, label in labelled]

    def _labelled(self, X: Any) -> list[tuple[Floats, int]]:
        batch = self._read(X)
        classes = self.bundle_.scores(batch, threads=self._threads).argmax(axis=1)
        return list(zip(batch, classes.tolist(), strict=True))

    def _answer(self, X: Any) -> Answers:
        batch = self._read(X)
        return self.bundle_.answer(batch, threads=self._threads)

    def _adopt(self, model: Model) -> Self:
        self._card, self.report_ = model.card, in_natural_order(model.card.report).model_dump()
        self.options_, self.search_, self.bundle_ = model.card.options, model.card.search, model.bundle
        return self


def load(path: str | os.PathLike[str]) -> WaveWordsClassifier:
    """Reads a bundle, from `save` or exported by a server, as a fitted estimator."""
    limits = ConfiguredLimits()
    model = Model.from_file(path, limits)
    estimator = WaveWordsClassifier(model.card.method, options=dict(model.card.options))
    labels = model.card.labels
    huge = any(isinstance(label, int) and label >= 2**63 for label in labels)  # or they become floats
    estimator.classes_, estimator._positions = np.unique(
        np.array(labels, np.uint64 if huge else None), return_index=True
    )
    estimator._accept(model.card.signature, limits)
    return estimator._adopt(model)


def _storable(label: object) -> Label:
    """The label as a bundle holds it. scikit-learn takes floats for classes only if they are whole."""
    return label if isinstance(label, Label) else int(label) if isinstance(label, float) else str(label)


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
        method, data, context = self._prepare(X, y, sources)
        labelled = len(data.labels) > 1
        folds = Folds.of(data.batch, data.y, sources=data.sources, seed=context.seed) if labelled else None
        self.vectorizer_ = method.fit_vectorizer(data.batch, folds, context)
        self._n_features_out = self.vectorizer_.size
        return self

    def transform(self, X: Any) -> Singles:
        batch = self._read(X)
        return Features.of(self.vectorizer_, batch, FitContext(threads=self._threads)).vectors.astype(
            np.float32
        )
