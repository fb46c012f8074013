"""Relevance for a linear classifier on word counts, from each sample's exact share of the score.

Bare shares credit words that every class spells, such as those of a flat stretch, and hiding those
changes nothing. So they are taken against two baselines, and the two results are averaged.
"""

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.exemplars import ranks
from wavewords.engine.vectorizer import CHUNK, Features, Vectorizer
from wavewords.engine.work import chunks

AVERAGED = 128  # training series, shared among the classes
BLUR = 8  # the blur spans one part in this many of the series


def usual_features(features: Features, y: Ints) -> Singles:
    """The features of an average training series, with the classes weighted alike as far as they go."""
    rows = np.argsort(ranks(y), kind="stable")[: max(AVERAGED, y.max() + 1)]
    sums = [features[rows[part]].sum(axis=0) for part in chunks(len(rows), CHUNK)]
    usual: Singles = np.sum(sums, axis=0) / np.float32(len(rows))
    return usual


def shares(vectorizer: Vectorizer, series: Floats, weights: Singles, usual: Singles) -> Floats | None:
    """(channels, samples), or None if the vectorizer has no exact shares.

    Against the usual counts, a word earns only for its surplus: that shows levels and slow shapes too.
    Against a blurred copy, a place earns only for its detail: that sharpens the map.
    """
    without_detail = vectorizer.relevance(blurred(series), weights)
    if without_detail is None:
        return None
    batch = Batch.of([series])
    features = vectorizer.features(vectorizer.encode(batch), batch.lengths)[0]
    expected = np.divide(usual, features, out=np.zeros_like(usual), where=features > 0)
    # Shares are linear in the weights, so one pass gives the bare shares less half of the usual ones.
    surplus = vectorizer.relevance(series, weights * (1 - expected / 2))
    return None if surplus is None else surplus - without_detail / 2


def blurred(series: Floats) -> Floats:
    """A centred moving average, which repeats the end samples."""
    reach = max(1, series.shape[1] // (2 * BLUR))
    width, first = 2 * reach + 1, series[:, :1]
    sums = np.pad(series - first, ((0, 0), (reach + 1, reach)), mode="edge").cumsum(axis=1)
    averages: Floats = first + (sums[:, width:] - sums[:, :-width]) / width
    return averages
