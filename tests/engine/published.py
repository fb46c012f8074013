"""Small generated data and fits, for the tests of the published methods."""

import json

import numpy as np

from wavewords.engine.batch import Batch
from wavewords.engine.context import FitContext
from wavewords.engine.folds import Folds
from wavewords.engine.methods import choose_method
from wavewords.engine.stage import pack, unpack

FIXED = {
    "multibrief": {"groups": 8},
    "brief": {"width": 16, "pairs": 40, "words": 12, "step": 1},
    "sift": {"blocks": 4, "block_size": 2, "words": 12, "step": 1},
    "wavelet": {"width": 16, "level": 1, "words": 12, "step": 1},
}


def waves(count=18, *, classes=3, channels=1, lengths=(60, 70), seed=0):
    """Noisy sines of random phase, whose period tells the class."""
    rng, y = np.random.default_rng(seed), np.arange(count) % classes
    series = []
    for label in y:
        time = np.arange(rng.integers(lengths[0], lengths[1] + 1)) + rng.uniform(0, 99) + np.c_[:channels]
        series.append(np.sin(time * 0.9 / 2.2**label) + rng.normal(0, 0.05, time.shape))
    return series, y


def fitted(method, options, series, y, **context):
    chosen, batch, context = choose_method(method, options), Batch.of(series), FitContext(**context)
    folds = Folds.of(batch, np.asarray(y), seed=context.seed)
    chosen.check_limits(batch, folds.classes, context.limits)
    return chosen.fit(batch, folds, context)


def scores(fit, series):
    batch, vectorizer = Batch.of(series), fit.features.vectorizer
    return fit.classifier.scores(vectorizer.features(vectorizer.encode(batch), batch.lengths))


def reloaded(stage):
    arrays = {}
    scalars = json.loads(json.dumps(pack(stage, arrays), allow_nan=False))
    return unpack(type(stage), scalars, {name: array.copy() for name, array in arrays.items()})
