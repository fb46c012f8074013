"""The classifiers that predict from plain arrays, against scikit-learn's own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC

from tests.engine.published import reloaded
from wavewords.engine.batch import Batch
from wavewords.engine.chain import Chain
from wavewords.engine.classifiers.nearest import chi_squared
from wavewords.engine.classifiers.registry import CLASSIFIERS
from wavewords.engine.context import FitContext
from wavewords.engine.encoders.vlad import Vlad
from wavewords.engine.folds import Folds
from wavewords.engine.grid import first
from wavewords.engine.vectorizer import Features

KINDS = ["svm", "linear_svm", "forest", "nearest"]


def as_features(points):
    return Features(Chain(None, None, Vlad()), points, np.ones(len(points), np.int64))


def clouds(classes, count=90, seed=0):
    """Classes that overlap, so that votes are close and duels go round in circles."""
    y = np.arange(count) % classes
    return np.float32(np.random.default_rng(seed).random((count, 7)) + 0.3 * np.eye(7)[y]), y


def trained(name, points, y, **settings):
    return reloaded(CLASSIFIERS[name].train(as_features(points), y, settings, FitContext()))


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("name", ["svm", "linear_svm"])
def test_an_svm_predicts_as_scikit_learn_does(name, classes):
    (points, y), (new, _) = clouds(classes), clouds(classes, 500, seed=1)
    svm = trained(name, points, y, cost=3.0, **({"gamma": 1.0} if name == "svm" else {}))
    kernel = "rbf" if name == "svm" else lambda a, b: svm.gamma * a @ b.T
    theirs = SVC(C=3, kernel=kernel, gamma=svm.gamma, decision_function_shape="ovo").fit(points, y)
    margins = theirs.decision_function(new).reshape(len(new), -1)
    clear = abs(margins).min(axis=1) > 0.005  # two runs of the solver agree only to its tolerance
    assert clear.mean() > 0.85
    assert_array_equal(svm.scores(new).argmax(axis=1)[clear], theirs.predict(new)[clear])
    if classes == 2:
        assert_allclose(svm.scores(new), np.hstack([-margins, margins]), atol=0.01)


@pytest.mark.parametrize("classes", [2, 6])
def test_a_forest_predicts_as_scikit_learn_does(classes):
    (points, y), (new, _) = clouds(classes), clouds(classes, 500, seed=1)
    points, new = np.round(points * 4), np.round(new * 8) / 2  # many land on a threshold
    forest, theirs = trained("forest", points, y, trees=15), RandomForestClassifier(15, random_state=0)
    assert_allclose(forest.scores(new), theirs.fit(points, y).predict_proba(new), atol=1e-6)
    assert_array_equal(forest.scores(new).argmax(axis=1), theirs.predict(new))


def test_chi_squared_skips_bins_that_are_both_empty():
    assert chi_squared(np.float32([[3, 0, 0, 2]]), np.float32([[1, 0, 4, 2]])).tolist() == [[1 + 4]]


def test_nearest_gives_the_class_of_the_nearest_histogram():
    (points, y), (new, _) = clouds(4), clouds(4, 200, seed=1)
    expected = y[additive_chi2_kernel(new**2, points**2).argmax(axis=1)]
    scores = trained("nearest", points, y).scores(new)
    assert_array_equal(scores.argmax(axis=1), expected)
    assert len(np.unique(scores.max(axis=1))) == len(new)


@pytest.mark.parametrize("name", KINDS)
def test_held_out_scores_are_those_of_a_fit_without_the_fold(name):
    points, y = clouds(3, 40)
    y = np.r_[0, y[1:] + 1]  # a class of one, which a fold must do without
    folds = Folds.of(Batch.of(points[:, None].astype(float)), y)
    settings = {**first(CLASSIFIERS[name].grid), "trees": 5}
    (held_out,) = CLASSIFIERS[name].validate(as_features(points), folds, [settings], FitContext())
    assert held_out.rows.tolist() == list(range(1, 40))
    for train, test in folds.splits:
        seen, labels = np.unique(y[train], return_inverse=True)
        expected = trained(name, points[train], labels, **settings).scores(points[test])
        assert_allclose(held_out.scores[test - 1][:, seen], expected, atol=0.02)
        assert np.isin(held_out.scores[test - 1].argmax(axis=1), seen).all()
