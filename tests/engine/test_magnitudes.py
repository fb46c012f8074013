"""Three-axis sensors, which are never mounted the same way twice."""

from functools import cache

import numpy as np
import pytest

from tests.engine.fitting import fitted
from tests.engine.test_damaged_stages import load_changed
from wavewords.engine.batch import Batch
from wavewords.engine.multibrief.magnitudes import with_magnitudes
from wavewords.errors import InvalidBundle


def swaying_or_bouncing(count, rng):
    """The same motion across gravity or along it, from a sensor that is turned anew for each series."""
    y, series = np.arange(count) % 2, rng.normal(0, 0.05, (count, 3, 48))
    series[:, 1] += 1
    series[np.arange(count), y] += 0.3 * np.sin(np.arange(48) / 2 + rng.uniform(0, 7, (count, 1)))
    return np.linalg.qr(rng.normal(size=(count, 3, 3)))[0] @ series, y


@cache
def model():
    return fitted(*swaying_or_bouncing(100, np.random.default_rng(0)), groups=64)


def test_a_motion_is_known_however_the_sensor_is_turned():
    series, y = swaying_or_bouncing(100, np.random.default_rng(1))
    assert (model().scores(Batch.of(series)).argmax(axis=1) == y).all()


def test_magnitudes_are_what_plain_numpy_gives():
    values = np.random.default_rng(0).normal(size=(6, 30))
    windows = Batch(values, np.array([9, 2]), np.array([20, 11]))
    for series, found in zip(windows, with_magnitudes(windows, np.arange(1.0, 7), 2), strict=True):
        np.testing.assert_allclose(
            found, [*series, *np.linalg.norm(series.reshape(2, 3, -1), axis=1) * [[1], [4]]]
        )


@pytest.mark.parametrize("size", [0, 1e-320, 1, 1e100])
def test_the_relevance_of_a_magnitude_goes_to_its_axes(size):
    rng, vectorizer = np.random.default_rng(0), model().vectorizer
    series, weights = rng.normal(size=(3, 48)) * size, rng.normal(size=vectorizer.size).astype(np.float32)
    relevance = vectorizer.relevance(series, weights)
    assert relevance.shape == series.shape
    assert relevance.sum() == pytest.approx(vectorizer.features_of(series).astype(float) @ weights, abs=1e-3)


@pytest.mark.parametrize(("gains", "normalize"), [([1, 1, 100], False), ([1, 1, 1], True)])
def test_unlike_or_normalized_channels_have_no_magnitude(gains, normalize):
    series, y = swaying_or_bouncing(100, np.random.default_rng(0))
    assert not fitted(series * np.c_[gains], y, groups=32, normalize=normalize).vectorizer.magnitudes


@pytest.mark.parametrize("magnitudes", [-1, 0, 2, 4])
def test_a_wrong_number_of_magnitudes_is_refused(magnitudes):
    with pytest.raises(InvalidBundle):
        load_changed(model().vectorizer, "magnitudes", magnitudes)
