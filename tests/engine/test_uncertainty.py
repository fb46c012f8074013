"""Intervals and the test against chance."""

import numpy as np
import pytest
from scipy.stats import binomtest

from wavewords.engine.groups import Groups
from wavewords.engine.uncertainty import accuracy_interval, chance_probability


def groups(numbers, unit="source"):
    return Groups(np.asarray(numbers), unit, np.zeros(len(numbers), bool))


@pytest.mark.parametrize("right", [0, 13, 31, 40])
def test_independent_series_get_the_exact_binomial_figures(right):
    correct, truth, alone = np.arange(40) < right, np.arange(40) % 2, groups(range(40), "series")
    expected = binomtest(right, 40).proportion_ci()
    assert accuracy_interval(correct, truth, alone, None) == pytest.approx(list(expected), abs=1e-3)
    p_value = binomtest(right, 40, alternative="greater").pvalue
    assert chance_probability(correct, truth, alone) == pytest.approx(p_value)


def test_fewer_sources_give_a_wider_interval_however_many_windows_they_have():
    truth = np.arange(2400) % 2
    lows = [
        accuracy_interval(np.ones(2400, bool), truth, groups(np.arange(2400) * count // 2400), 0.8)[0]
        for count in (2, 4, 20)
    ]
    assert lows == sorted(lows) and lows[1] < 0.85 < lows[2]


@pytest.mark.parametrize("count", [3, 8])
def test_the_interval_holds_the_accuracy_over_all_sources(count):
    rng, sources, held = np.random.default_rng(0), np.arange(100 * count) // 100, 0
    for _ in range(200):
        correct = rng.random(len(sources)) < rng.beta(4, 1, count)[sources]
        low, high = accuracy_interval(correct, np.arange(len(sources)) % 4, groups(sources), None)
        held += low <= 0.8 <= high
    assert held >= 185


def test_naming_the_commonest_class_is_chance():
    truth = (np.arange(1000) < 50).astype(int)
    assert chance_probability(truth == 0, truth, groups(range(1000), "series")) > 0.4


def test_files_that_are_right_or_wrong_as_a_whole_count_once():
    files = np.arange(1200) // 100
    assert chance_probability(files < 8, files % 2, groups(files)) > 0.1
