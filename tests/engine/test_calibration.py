import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.engine.fitting import batch_of, fitted, slow_and_fast, waves
from wavewords.engine.calibration import Calibration, fade, fit_calibration
from wavewords.engine.methods import METHODS


def plain_softmax(scores):
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def drawn(count, classes, seed=0):
    """Log odds, and classes drawn by those very odds."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(0, 2, (count, classes))
    return logits, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


@given(arrays(float, (4, 3), elements=st.floats(-1e6, 1e6)), st.floats(1e-3, 1e3))
def test_probabilities_are_the_softmax(scores, sharpness):
    expected = plain_softmax(scores * sharpness)
    assert Calibration(sharpness).probabilities(scores) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-7, 0), (1e7, 0), (0.01, -50)])
def test_true_odds_are_recovered_from_scores_on_any_scale(scale, offset):
    logits, y = drawn(4000, 4)
    scores = logits * scale + offset
    probabilities = fit_calibration(scores, y, evidence=len(y)).probabilities(scores)
    assert abs(probabilities - plain_softmax(logits)).max() < 0.03


@pytest.mark.parametrize("count", [2, 8, 200])
def test_a_perfect_record_gives_only_the_confidence_that_its_length_earns(count):
    y = np.arange(count) % 2
    calibration = fit_calibration(np.eye(2)[y], y, evidence=count)
    assert calibration.probabilities(np.eye(2)).max() == pytest.approx(
        (count + 0.25) / (count + 0.5), abs=1e-4
    )


def test_scores_that_were_always_wrong_give_even_odds_but_keep_their_order():
    scores, _ = drawn(50, 3)
    probabilities = fit_calibration(scores, scores.argmin(axis=1), evidence=50).probabilities(scores)
    assert probabilities == pytest.approx(1 / 3, abs=0.01)
    assert (probabilities.argmax(axis=1) == scores.argmax(axis=1)).all()


def test_equal_scores_give_even_odds():
    scores = np.ones((4, 2))
    assert (fit_calibration(scores, np.arange(4) % 2, evidence=4).probabilities(scores) == 0.5).all()


def test_a_model_with_no_held_out_series_is_modest():
    series, y = slow_and_fast(1, np.random.default_rng(0))
    answers = fitted(series, y).answer(batch_of(series))
    assert answers.classes.tolist() == [0, 1]
    assert answers.probabilities.max(axis=1) == pytest.approx(2 / 3, abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_a_broken_sensor_gets_near_even_odds_and_keeps_its_label(method):
    rng = np.random.default_rng(0)
    bundle, (sound, _) = fitted(*slow_and_fast(25, rng), method), slow_and_fast(20, rng)
    assert np.median(bundle.answer(batch_of(sound)).probabilities.max(axis=1)) > 0.95
    for faulty in map(batch_of, (rng.normal(0, 0.7, sound.shape), 30 * sound, sound + 20)):
        probabilities = bundle.answer(faulty).probabilities
        assert probabilities.max(axis=1).mean() < 0.55
        assert (probabilities.argmax(axis=1) == bundle.scores(faulty).argmax(axis=1)).all()


def test_confidence_is_untouched_up_to_a_novelty_of_one_and_then_falls():
    probabilities = np.tile([0.05, 0.9, 0.05], (6, 1))
    fade(probabilities, np.array([0.2, 1, 1.1, 1.4, 1.8, 1e6]))
    assert probabilities[:2, 1].tolist() == [0.9, 0.9]
    assert (np.diff(probabilities[1:, 1]) < 0).all() and 1 / 3 < probabilities[-1, 1] < 0.34
    assert probabilities.sum(axis=1) == pytest.approx(1)


def test_confidence_matches_accuracy_where_classes_overlap():
    rng = np.random.default_rng(0)

    def overlapping(count):
        series = [waves(period, count, rng, length=32, noise=1.2) for period in (10, 12)]
        return np.concatenate(series), np.arange(2).repeat(count)

    bundle, (series, y) = fitted(*overlapping(150), groups=32), overlapping(500)
    answers = bundle.answer(batch_of(series))
    accuracy = (answers.classes == y).mean()
    assert 0.55 < accuracy < 0.9
    assert answers.probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)
