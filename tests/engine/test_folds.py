"""Which series may vouch for which."""

import numpy as np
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
