from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from wavewords.engine.batch import Batch
from wavewords.engine.classifiers import ridge
from wavewords.engine.classifiers.ridge import fit_ridge
from wavewords.engine.classifiers.ridge_dual import FeatureScaler, RidgeProblem, gram_of, invert, targets_for
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.moments import class_moments

SOLVERS = pytest.mark.parametrize("most_exact", [10**6, 0], ids=["exact", "in blocks"])


@dataclass
class Table:
    """Features that are given, not made from series."""

    values: np.ndarray

    def __len__(self):
        return len(self.values)

    def __getitem__(self, rows):
        return self.values[rows].astype(np.float32)


def folds_of(y, **groups):
    return Folds.of(Batch.of(np.zeros((len(y), 1, 1))), np.asarray(y), **groups)


def blobs(count, size=60, classes=3, apart=0.5, seed=0):
    y = np.arange(count) % classes
    centres = np.random.default_rng(99).normal(0, apart, (classes, size))
    return 5 + centres[y] + np.random.default_rng(seed).normal(size=(count, size)), y


def refitted(X, y, train, test, penalty):
    table = X.astype(np.float32)
    table = FeatureScaler.fit(table).apply(table)
    model = Ridge(penalty).fit(table[train].astype(float), targets_for(y, y.max() + 1)[train])
    return model.predict(table[test])


def overlapping_windows(y):
    batch = Batch(np.zeros((1, 2 * len(y) + 6)), 2 * np.arange(len(y)), np.full(len(y), 8))
    return Folds.of(batch, y, runs=y)


@pytest.fixture
def penalty(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", (0.1,))
    return 0.1


def test_the_weights_and_the_leave_one_out_scores_equal_those_of_real_refits(penalty):
    X, y = blobs(60)
    linear, held_out = fit_ridge(Table(X), folds_of(y), FitContext())
    rows = np.arange(60)
    np.testing.assert_allclose(linear.scores(Table(X)[:]), refitted(X, y, rows, rows, penalty), atol=1e-3)
    expected = [refitted(X, y, rows != row, [row], penalty)[0] for row in held_out.rows]
    np.testing.assert_allclose(held_out.scores, expected, atol=1e-3)


def test_small_classes_are_held_out_together_so_that_none_is_outvoted():
    gaps = []
    for seed in range(40):
        (X, y), (X_test, y_test) = (blobs(n, 400, 2, apart=0.3, seed=seed + n) for n in (4, 200))
        linear, held_out = fit_ridge(Table(X), folds_of(y), FitContext())
        real = (linear.scores(Table(X_test)[:]).argmax(1) == y_test).mean()
        gaps.append((held_out.scores.argmax(1) == y[held_out.rows]).mean() - real)
    assert abs(np.mean(gaps)) < 0.15


@SOLVERS
@pytest.mark.parametrize("by_source", [False, True])
def test_every_one_of_very_many_classes_is_validated(most_exact, by_source):
    X, y = blobs(2 * 513, 20, classes=513)
    sources = np.arange(len(y)) // 103 if by_source else None
    _, held_out = fit_ridge(Table(X), folds_of(y, sources=sources), FitContext(), most_exact)
    assert len(set(y[held_out.rows])) == 513


@pytest.mark.parametrize("unit", ["source", "stretch"])
def test_whole_sources_and_overlapping_windows_are_left_out_exactly(unit, penalty):
    X, y = blobs(90)
    X, y = X[np.argsort(y)], np.sort(y)
    folds = folds_of(y, sources=np.arange(90) % 7) if unit == "source" else overlapping_windows(y)
    _, held_out = fit_ridge(Table(X), folds, FitContext())
    assert folds.groups.unit == unit
    assert held_out.rows.tolist() == [row for _, test in folds.splits for row in test]
    expected = np.concatenate([refitted(X, y, train, test, penalty) for train, test in folds.splits])
    np.testing.assert_allclose(held_out.scores, expected, atol=1e-3)


@SOLVERS
def test_labels_that_only_the_source_gives_away_score_no_better_than_chance(most_exact):
    rng, sources = np.random.default_rng(0), np.arange(600) // 6
    X, y = rng.normal(size=(100, 300))[sources] + rng.normal(0, 0.1, (600, 300)), sources % 2

    def accuracy(folds):
        _, held_out = fit_ridge(Table(X), folds, FitContext(), most_exact)
        return (held_out.scores.argmax(1) == y[held_out.rows]).mean()

    assert accuracy(folds_of(y)) > 0.95
    assert accuracy(folds_of(y, sources=sources)) < 0.65


def test_blocks_come_close_to_the_exact_solution():
    (X, y), (X_test, y_test) = blobs(1500, 400, apart=0.1), blobs(4000, 400, apart=0.1, seed=1)
    (exact, _), (blocks, held_out) = (
        fit_ridge(Table(X), folds_of(y), FitContext(), most) for most in (1500, 0)
    )
    expected, scores = (linear.scores(Table(X_test)[:]) for linear in (exact, blocks))
    accuracy = (scores.argmax(1) == y_test).mean()
    assert accuracy > (expected.argmax(1) == y_test).mean() - 0.01
    assert np.corrcoef(expected.ravel(), scores.ravel())[0, 1] > 0.98
    assert (held_out.scores.argmax(1) == y[held_out.rows]).mean() == pytest.approx(accuracy, abs=0.05)


@SOLVERS
def test_a_class_of_one_is_learned_but_not_validated(most_exact):
    X, y = blobs(21, classes=2, apart=3)
    X[20], y[20] = -X[20], 2
    linear, held_out = fit_ridge(Table(X), folds_of(y), FitContext(), most_exact)
    assert linear.scores(Table(X)[:]).argmax(1).tolist() == y.tolist()
    assert sorted(held_out.rows) == list(range(20))


@SOLVERS
@pytest.mark.parametrize("sources", [None, np.array([0, 1])])
def test_it_fits_when_nothing_can_be_held_out(most_exact, sources):
    X, y = blobs(2, classes=2)
    linear, held_out = fit_ridge(Table(X), folds_of(y, sources=sources), FitContext(), most_exact)
    assert linear.scores(Table(X)[:]).argmax(1).tolist() == [0, 1]
    assert held_out.scores.shape == (0, 2)


@SOLVERS
def test_identical_series_give_the_commonest_class(most_exact):
    y = np.array([0, 1, 1] * 9)
    linear, _ = fit_ridge(Table(np.full((27, 5), np.sqrt(7))), folds_of(y), FitContext(), most_exact)
    assert not linear.weights.any()
    np.testing.assert_allclose(linear.bias, [-1 / 3, 1 / 3], atol=0.01)


@SOLVERS
def test_progress_rises_to_one(most_exact):
    seen, (X, y) = [], blobs(30)
    fit_ridge(Table(X), folds_of(y), FitContext(progress=seen.append), most_exact)
    assert seen == sorted(seen)
    assert seen[-1] == 1


def test_a_sample_of_very_many_classes_keeps_several_series_of_each_that_it_takes():
    problem = RidgeProblem.sample(folds_of(np.arange(3000) % 500), 64)
    assert len(problem.tested) == len(problem.rows) == 64


@pytest.mark.parametrize("unit", ["series", "stretch"])
def test_the_gradient_is_the_slope_of_the_held_out_error(unit):
    y = np.array([0] * 30 + [1] * 30 + [2])
    problem = RidgeProblem.sample(folds_of(y) if unit == "series" else overlapping_windows(y), 100)
    gram, change = (gram_of(table) for table in np.random.default_rng(0).normal(0, 0.1, (2, 61, 80)))
    ahead, behind = (problem.solve(gram + step * change, 0.01).error for step in (1e-5, -1e-5))
    assert (problem.gradient(problem.solve(gram, 0.01)) * change).sum() == pytest.approx(
        (ahead - behind) / 2e-5, rel=1e-3
    )


@pytest.mark.parametrize("count", [1, 47, 48, 201])
def test_the_inverse_is_numpys_even_where_series_repeat(count):
    gram = gram_of(np.random.default_rng(0).normal(0, 0.1, (9, 100)).astype(np.float32)[np.arange(count) % 9])
    np.testing.assert_allclose(invert(gram, 0.002), np.linalg.inv(gram + 0.002 * np.eye(count)), atol=1e-4)


def test_class_moments_are_numpys_on_a_large_offset():
    X, y = blobs(200)
    table = np.c_[X + 1e4, np.full(200, 0.1), y / 3].astype(np.float32)
    means, scatter = class_moments(table[:, 1:], y)
    expected = np.array([table[y == label, 1:].mean(axis=0, dtype=float) for label in range(3)])
    np.testing.assert_allclose(means, expected, rtol=1e-6)
    np.testing.assert_allclose(scatter, ((table[:, 1:] - expected[y]) ** 2).mean(axis=0), rtol=1e-4)


def test_columns_that_never_vary_get_no_weight():
    X, y = blobs(60)
    padded = np.insert(X, [0, 7, 7, 60], [0, 3, 0, 0.1], axis=1)
    linear, _ = fit_ridge(Table(padded), folds_of(y), FitContext())
    assert (linear.weights.any(axis=0) == (np.ptp(padded, axis=0) > 0)).all()
    assert (linear.scores(Table(padded)[:]).argmax(axis=1) == y).all()
