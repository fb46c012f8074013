"""Compiled loops check no bounds, so a stage that could misdirect one must not load."""

from functools import cache

import numpy as np
import pytest

from tests.engine.published import FIXED, fitted, waves
from wavewords.engine.stage import pack, unpack
from wavewords.errors import InvalidBundle

MODELS = {"brief": {}, "sift": {"classifier": "forest", "trees": 3}, "wavelet": {}}


@cache
def fit(method):
    return fitted(method, FIXED[method] | MODELS[method], *waves())


def put(place, value):
    def change(array):
        array[place] = value
        return array

    return change


def load_changed(stage, path, change):
    arrays = {}
    scalars = holder = pack(stage, arrays)
    if path in arrays:
        arrays[path] = change(arrays[path].copy())
    else:
        *parents, name = path.split(".")
        for parent in parents:
            holder = holder[parent]
        assert name in holder
        holder[name] = change
    return unpack(type(stage), scalars, arrays)


@pytest.mark.parametrize(
    ("method", "path", "change"),
    [
        ("brief", "descriptor.pairs", put((1, 0), 16)),
        ("brief", "descriptor.pairs", put((1, 0), -1)),
        ("brief", "descriptor.pairs", put((1, 1), -2)),
        ("brief", "descriptor.margins", lambda margins: np.tile(margins, (2, 1))),
        ("brief", "descriptor.width", 10**9),
        ("brief", "descriptor.step", 0),
        ("brief", "descriptor.scaling.spread", put(0, 0)),
        ("brief", "codebook.strings", lambda strings: strings[:, :1]),
        ("brief", "codebook.size", 64),
        ("brief", "encoder.sigmas", lambda sigmas: sigmas[1:]),
        ("brief", "encoder.sigmas", put(0, -1)),
        ("brief", "encoder.neighbours", 13),
        ("brief", "encoder.bins", 10**9),
        ("brief", "encoder.reach", -1.0),
        ("sift", "descriptor.scales", 25),
        ("sift", "descriptor.blocks", 6),
        ("sift", "descriptor.block_size", 3),
        ("sift", "descriptor.scaling.normalize", True),
        ("wavelet", "descriptor.basis", lambda basis: basis[:, :0]),
        ("wavelet", "descriptor.basis", lambda basis: basis[1:]),
        ("wavelet", "descriptor.basis", put(0, 1e30)),
        ("wavelet", "codebook.centres", put(0, 1e30)),
        ("wavelet", "codebook.words", 13),
    ],
)
def test_a_damaged_vectorizer_is_refused(method, path, change):
    with pytest.raises(InvalidBundle):
        load_changed(fit(method).features.vectorizer, path, change)


@pytest.mark.parametrize(
    ("method", "path", "change"),
    [
        ("brief", "counts", put(0, 99)),
        ("brief", "counts", lambda counts: np.array([2**63 - 1, 2**63 - 1, counts.sum() + 2])),
        ("brief", "coefficients", lambda coefficients: coefficients[:, 1:]),
        ("brief", "coefficients", put(0, 1e308)),
        ("brief", "intercepts", lambda intercepts: intercepts[1:]),
        ("brief", "gamma", -1.0),
        ("sift", "nodes", put((0, 1), 0)),
        ("sift", "nodes", put((0, 2), 10**6)),
        ("sift", "nodes", put((0, 0), 12)),
        ("sift", "nodes", put((-1, 1), 10**6)),
        ("sift", "roots", put(1, 0)),
        ("sift", "roots", lambda roots: roots[:0]),
        ("sift", "classes", 10**9),
        ("wavelet", "counts", put(slice(None), [0, 12, 6])),
        ("wavelet", "histograms", put(0, -1)),
    ],
)
def test_a_damaged_classifier_is_refused(method, path, change):
    with pytest.raises(InvalidBundle):
        load_changed(fit(method).classifier, path, change)
