import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.fitting import batch_of, fitted, waves
from wavewords.engine.explain.occlusion import FEWEST_PATCHES, MOST_PATCHES, SAMPLES, lead, occlude
from wavewords.engine.methods import METHODS

WIDTH = 16


def planted(count, rng):
    """Three-channel waves with a burst somewhere in the middle channel, and where each burst starts."""
    series, starts = waves(32, count, rng, channels=3), rng.integers(96 - WIDTH, size=count)
    for one, start in zip(series, starts, strict=True):
        one[1, start : start + WIDTH] += 3 * np.sin(np.arange(WIDTH) * np.pi / 4)
    return series, starts


def motif_model(method="multibrief", **options):
    rng = np.random.default_rng(0)
    series = np.concatenate([waves(32, 25, rng, channels=3), planted(25, rng)[0]])
    return fitted(series, np.arange(2).repeat(25), method, **options)


def energy(batch):
    """Scores for a model whose second class is a series with large steps."""
    return np.array([[0, abs(np.diff(one)).sum()] for one in batch])


@pytest.mark.parametrize(
    ("method", "options"), [*((method, {}) for method in METHODS), ("multibrief", {"classifier": "forest"})]
)
def test_relevance_peaks_on_a_planted_motif_in_its_channel(method, options):
    bundle, found = motif_model(method, **options), 0
    for series, start in zip(*planted(5, np.random.default_rng(1)), strict=True):
        channel, sample = divmod(bundle.explain(series, 1).argmax(), 96)
        found += channel == 1 and start - 2 <= sample < start + WIDTH + 2
    assert found >= 4


def test_hiding_the_most_relevant_tenth_hurts_more_than_hiding_another():
    bundle, rng, moments, losses = motif_model(), np.random.default_rng(1), np.arange(96), []
    for series in planted(10, rng)[0]:
        relevance = bundle.explain(series, 1)
        top, versions = relevance > np.quantile(relevance, 0.9), [series]
        for mask in (top, np.roll(top, rng.integers(top.size))):
            versions.append(
                [np.interp(moments, moments[k], v[k]) for v, k in zip(series, ~mask, strict=True)]
            )
        leads = lead(bundle.scores(batch_of(versions)), 1)
        losses.append(leads[0] - leads[1:])
    relevant, other = np.mean(losses, axis=0)
    assert relevant > 3 * abs(other)


def test_the_default_models_shares_sum_to_the_lead_over_the_usual_counts():
    bundle, series = motif_model(), planted(1, np.random.default_rng(1))[0][0]
    batch = batch_of([series])
    (own,) = bundle.vectorizer.features(bundle.vectorizer.encode(batch), batch.lengths)
    leads = lead(bundle.classifier.scores(np.array([own, bundle.mean_features * (own > 0)])), 1)
    assert bundle.explain(series, 1).sum() == pytest.approx(leads[0] - leads[1], abs=1e-3)


@pytest.mark.parametrize(("length", "classifier"), [(128, "ridge"), (512, "ridge"), (512, "nearest")])
@pytest.mark.parametrize("event", [12 * np.sin(np.arange(12) * np.pi / 2 + 0.5), [20, 20, 20]], ids=len)
def test_relevance_peaks_on_a_short_event_in_noise_and_not_beside_it(event, length, classifier):
    rng = np.random.default_rng(0)
    series, starts = rng.normal(size=(80, 1, length)), rng.integers(length - len(event), size=80)
    for one, start in zip(series[30:], starts[30:], strict=True):
        one[0, start : start + len(event)] += event
    bundle = fitted(series[:60], np.arange(2).repeat(30), classifier=classifier)
    offsets = [bundle.explain(one, 1).argmax() for one in series[60:]] - starts[60:]
    assert ((offsets >= 0) & (offsets < len(event))).mean() >= 0.9


def test_a_difference_of_level_is_credited_to_its_channel():
    series, y = waves(32, 41, np.random.default_rng(0), channels=3), np.arange(41) % 2
    series[y == 0, 2] += 1
    by_channel = fitted(series[:40], y[:40]).explain(series[40], 0).sum(axis=1)
    assert by_channel[2] > 2 * abs(by_channel[:2]).max()


def test_what_speaks_for_one_of_two_classes_speaks_against_the_other():
    bundle, series = motif_model(), planted(1, np.random.default_rng(1))[0][0]
    assert bundle.explain(series, 0) == pytest.approx(-bundle.explain(series, 1), abs=1e-6)


def test_occlusion_finds_one_spike_among_many_channels():
    series = np.zeros((100, 64))
    series[71, 40] = 1
    channel, sample = divmod(occlude(energy, series, 1).argmax(), 64)
    assert channel == 71
    assert abs(sample - 40) <= 2


@settings(max_examples=25)
@given(st.integers(1, 256), st.integers(1, 40))
def test_occlusion_covers_any_shape_within_its_budget_and_leaves_the_series_alone(channels, length):
    series, scored = np.random.default_rng(0).normal(size=(channels, length)), []
    before = series.copy()
    relevance = occlude(lambda batch: scored.append(len(batch)) or energy(batch), series, 1)
    assert relevance.shape == series.shape
    assert np.isfinite(relevance).all()
    assert sum(scored) <= MOST_PATCHES + 1
    assert (series == before).all()


def test_a_huge_series_costs_only_a_few_predictions_one_at_a_time():
    scored = []
    occlude(lambda batch: scored.append(len(batch)) or energy(batch), np.zeros((2, SAMPLES // 2)), 1)
    assert scored == [1] * (FEWEST_PATCHES + 1)
