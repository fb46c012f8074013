"""Splits keep sources, copies and overlapping windows together."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavewords.engine.batch import Batch
from wavewords.engine.folds import Folds


def windows(count, stride):
    return Batch(np.zeros((1, count * stride + 10)), np.arange(count) * stride, np.full(count, 10))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 6)), min_size=2, max_size=40))
def test_a_reported_split_never_shares_a_source(pairs):
    labels, sources = np.array(pairs).T
    folds = Folds.of(windows(len(pairs), 10), np.unique(labels, return_inverse=True)[1], sources=sources)
    for train, test in folds.splits if folds.reportable else []:
        assert not set(sources[train]) & set(sources[test])


@given(st.integers(1, 12))
def test_no_training_window_overlaps_a_tested_one(stride):
    y = np.repeat([0, 1], 60)
    batch = windows(120, stride)
    splits = Folds.of(batch, y, runs=y).splits
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(120))
    for train, test in splits:
        assert np.abs(batch.starts[train][:, None] - batch.starts[test]).min() >= 10


def test_only_a_class_from_one_source_is_cut_in_time():
    y, sources = np.repeat([0, 0, 0, 1], 20), np.repeat([0, 1, 2, 3], 20)
    splits = Folds.of(windows(80, 10), y, sources=sources, runs=np.arange(80) // 5).splits
    assert set().union(*(set(sources[train]) & set(sources[test]) for train, test in splits)) == {3}


def share_samples(batch, train, test):
    """Whether a test series has most of a 32-sample stretch in common with a training one. All are noise."""
    seen = np.concatenate([batch[row][0] for row in train])
    return max(np.isin(batch[row][0], seen).sum() for row in test) > 32


@given(st.lists(st.integers(0, 11), min_size=4, max_size=40), st.integers(2, 40), st.booleans())
def test_copies_share_a_fold_and_are_counted(picks, length, with_sources):
    picks = np.array([*range(4), *picks])
    batch = Batch.of(np.random.default_rng(0).normal(size=(12, 2, length))[picks])
    folds = Folds.of(batch, picks % 2, sources=np.arange(len(picks)) if with_sources else None)
    assert folds.reportable and folds.groups.duplicates == len(picks) - len(set(picks))
    for train, test in folds.splits:
        assert not set(picks[train]) & set(picks[test])


@pytest.mark.parametrize("stride", [8, 40])
def test_overlapping_windows_that_the_user_cut_and_shuffled_are_held_out_in_stretches(stride):
    rng = np.random.default_rng(0)
    cut = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(2, 100 * stride)), 128, axis=1)[
        :, ::stride
    ]
    order = rng.permutation(2 * cut.shape[1])
    batch = Batch.of(cut.reshape(-1, 1, 128)[order])
    folds = Folds.of(batch, order // cut.shape[1])
    assert folds.groups.unit == "stretch" and len(folds.splits) == 5
    for train, test in folds.splits:
        assert len(train) > 0.4 * len(order)
        assert np.mean([share_samples(batch, train, [row]) for row in test]) < 0.1


@pytest.mark.parametrize(
    "series",
    [
        np.zeros((20, 1, 64)),
        np.random.default_rng(0).integers(0, 2, (400, 1, 200)),
        np.random.default_rng(0).random((400, 1, 500)) < 0.02,
        np.concatenate(
            [np.tile(np.arange(60), (40, 1, 1)), np.random.default_rng(0).random((40, 1, 60))], axis=2
        ),
    ],
    ids=["flat", "two levels", "mostly at rest", "one preamble"],
)
def test_series_that_are_merely_alike_are_no_copies(series):
    assert Folds.of(Batch.of(series.astype(float)), np.arange(len(series)) % 2).independent
