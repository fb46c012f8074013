"""Small bundles, fitted on generated series, for the tests of their answers."""

import numpy as np

from wavewords.engine.batch import Batch
from wavewords.engine.bundle import fit_bundle
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.methods import choose_method


def batch_of(series):
    return Batch.of([np.atleast_2d(np.asarray(one, float)) for one in series])


def fitted(series, y, method="multibrief", sources=None, **options):
    batch = batch_of(series)
    folds = Folds.of(batch, np.asarray(y), sources=sources)
    return fit_bundle(choose_method(method, options), batch, folds, FitContext())[0]


def waves(period, count, rng, *, channels=1, length=96, noise=0.1):
    """(count, channels, length) sines of random phase."""
    phases = rng.uniform(0, 2 * np.pi, (count, channels, 1))
    return np.sin(2 * np.pi * np.arange(length) / period + phases) + rng.normal(
        0, noise, (count, channels, length)
    )


def slow_and_fast(count, rng, **options):
    """Series of two classes, and their classes."""
    series = np.concatenate([waves(period, count, rng, **options) for period in (32, 12)])
    return series, np.arange(2).repeat(count)
