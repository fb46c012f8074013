"""Relevance for a linear classifier on word counts, from each sample's exact share of the score."""

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.folds import ranks
from wavewords.engine.parallel import chunks
from wavewords.engine.vectorizer import CHUNK, Features, Vectorizer

AVERAGED = 128  # training series, shared among the classes


def balanced_mean(features: Features, y: Ints) -> Singles:
    """The features of an average training series, with the classes weighted alike as far as they go."""
    rows = np.argsort(ranks(y), kind="stable")[: max(AVERAGED, y.max() + 1)]
    sums = [features[rows[part]].sum(axis=0) for part in chunks(len(rows), CHUNK)]
    mean: Singles = np.sum(sums, axis=0) / np.float32(len(rows))
    return mean


def surplus_weights(
    vectorizer: Vectorizer, series: Floats, weights: Singles, mean_features: Singles
) -> Singles:
    """Scales the weights so that a word earns only for its surplus over the mean count.

    Bare shares would credit words that every class spells, such as those of a flat stretch.
    """
    features = vectorizer.features_of(series)
    expected = np.divide(mean_features, features, out=np.zeros_like(features), where=features > 0)
    surplus: Singles = weights * (1 - expected)
    return surplus
