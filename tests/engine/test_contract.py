"""What every valid combination of method, encoder and classifier promises."""

import json
from functools import cache
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.engine.published import FIXED, fitted, reloaded, scores, waves
from wavewords.engine.batch import Batch
from wavewords.engine.bundle import fit_bundle
from wavewords.engine.classifiers.registry import CLASSIFIERS
from wavewords.engine.context import FitContext
from wavewords.engine.encoders.registry import ENCODERS
from wavewords.engine.folds import Folds
from wavewords.engine.methods import METHODS, choose_method
from wavewords.engine.stage import pack

COMBINATIONS = [
    (method, encoder, classifier)
    for method, encoder, classifier in product(METHODS, ENCODERS, CLASSIFIERS)
    if (method != "multibrief" or encoder == "bow") and (encoder, classifier) != ("vlad", "nearest")
]
PUBLISHED = [method for method in METHODS if method != "multibrief"]
TRAIN, Y = waves(channels=2)
NEW, TRUTH = waves(21, channels=2, lengths=(40, 130), seed=1)

every_combination = pytest.mark.parametrize("parts", COMBINATIONS, ids="-".join)
every_method = pytest.mark.parametrize("method", PUBLISHED)


def options_of(method, encoder, classifier):
    few_trees = {"trees": 10} if classifier == "forest" and method != "multibrief" else {}
    return FIXED[method] | few_trees | {"encoder": encoder, "classifier": classifier}


def train(method, options, **context):
    batch = Batch.of(TRAIN)
    return fit_bundle(choose_method(method, options), batch, Folds.of(batch, Y), FitContext(**context))


@cache
def trained(parts):
    return train(parts[0], options_of(*parts))


def contents(stage):
    arrays = {}
    return pack(stage, arrays), {name: array.tobytes() for name, array in arrays.items()}


def assert_same(left, right, rows=slice(None)):
    for name in ("classes", "probabilities", "novelty", "vectors"):
        assert_array_equal(getattr(left, name)[rows], getattr(right, name))


@every_combination
def test_it_learns_several_channels_of_unequal_lengths_with_graded_probabilities(parts):
    bundle, fit = trained(parts)
    answers = bundle.answer(Batch.of(NEW))
    assert (answers.classes == TRUTH).mean() >= 0.9
    assert_array_equal(answers.probabilities.argmax(axis=1), answers.classes)
    assert_allclose(answers.probabilities.sum(axis=1), 1)
    assert len(np.unique(answers.probabilities)) > 3
    assert fit.held_out.scores.shape == (len(TRAIN), 3)


@every_combination
def test_the_same_seed_gives_the_same_model_on_any_number_of_threads(parts):
    assert contents(train(parts[0], options_of(*parts), threads=2)[0]) == contents(trained(parts)[0])


@every_combination
def test_a_saved_bundle_gives_the_same_answers(parts):
    bundle, batch = trained(parts)[0], Batch.of(NEW)
    assert_same(bundle.answer(batch, vectors=True), reloaded(bundle).answer(batch, vectors=True))


@every_combination
def test_a_series_gets_the_same_answer_alone_and_in_a_batch(parts):
    bundle = trained(parts)[0]
    together = bundle.answer(Batch.of(NEW), vectors=True, threads=2)
    for row, series in enumerate(NEW):
        assert_same(together, bundle.answer(Batch.of([series]), vectors=True), slice(row, row + 1))


@every_combination
def test_any_finite_series_gets_a_finite_answer(parts):
    odd = [NEW[0][:, :1], NEW[0] * 0, NEW[0] * 1e100 / 2, NEW[0] * 1e-300, NEW[0] * 0 - 1e100]
    answers = trained(parts)[0].answer(Batch.of(odd), vectors=True)
    assert np.isfinite(answers.probabilities).all() and np.isfinite(answers.vectors).all()


@every_combination
def test_the_vector_has_its_documented_layout_and_the_options_are_plain_json(parts):
    (method, encoder, _), (bundle, fit) = parts, trained(parts)
    vectors = bundle.answer(Batch.of(NEW), vectors=True).vectors
    json.dumps([fit.options, fit.search], allow_nan=False)
    assert bundle.vectorizer.encoding == encoder
    if encoder == "bow":
        assert vectors.dtype.kind == "u"
        assert len(set(vectors.sum(axis=1) / Batch.of(NEW).lengths)) == 1
    else:
        values = {"brief": 2 * 40, "sift": 2 * (8 + 1), "wavelet": 2 * (10 + 1)}[method]
        assert vectors.shape[1] == 12 * (values if encoder == "vlad" else fit.options["bins"] + 1)
        assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)


@every_method
def test_windows_of_a_recording_are_read_as_series_of_their_own(method):
    vectorizer, recording = trained((method, "bow", "svm"))[0].vectorizer, np.full((2, 900), np.nan)
    recording[:, 100:170] = np.tile(NEW[0], 2)[:, :70]
    windows = Batch(recording, np.array([100, 110]), np.array([60, 60]))
    assert_array_equal(vectorizer.encode(windows), vectorizer.encode(Batch.of(list(windows))))


@every_method
@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (1, 1e6), (1e98, 0)])
def test_the_unit_and_the_offset_of_the_data_do_not_matter(method, gain, offset):
    stairs = [np.round(series * 4) for series in TRAIN]  # whole numbers tie often
    plain = fitted(method, FIXED[method], stairs, Y)
    moved = fitted(method, plain.options, [series * gain + offset for series in stairs], Y)
    assert_allclose(moved.features[:], plain.features[:], atol=0.02)


@every_method
@pytest.mark.parametrize(("gain", "offset"), [(3, 0), (1, 3), (0, 0)])
def test_level_and_amplitude_tell_classes_apart_unless_normalized(method, gain, offset):
    series, _ = waves(60, classes=1)
    y = np.arange(60) % 2
    series = [one * gain + offset if label else one for one, label in zip(series, y, strict=True)]
    found = scores(fitted(method, {}, series[:12], y[:12]), series[12:]).argmax(axis=1)
    assert (found == y[12:]).mean() >= 0.85
    blind = fitted(method, FIXED[method] | {"normalize": True}, series, y)
    assert_allclose(scores(blind, [series[0] * 4 + 64]), scores(blind, series[:1]), atol=1e-4)
