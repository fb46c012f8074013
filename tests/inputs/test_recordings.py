import numpy as np
import pytest

from tests.inputs.helpers import batch, labels, model, noise, recording, refusal, series, table, train, values
from wavewords.inputs.prepare.resample import SampleGrid, resample

NS = 1_700_000_000_123_456_789
X100 = model(10, "x", rate=100)


def halves(count):
    return ["a"] * (count // 2) + ["b"] * (count // 2)


def spans(found):
    return list(zip(found.start.tolist(), found.end.tolist(), strict=True))


@pytest.mark.parametrize("count", [20, 2000])
def test_nanoseconds_lose_nothing_and_a_second_clock_is_no_channel(count):
    at = np.arange(count)
    text = table(time=NS + at * 10**7, seconds_elapsed=at / 100, z=at + 2, y=at + 1, x=at)
    found = recording(text, model(10, "xyz", rate=100))
    assert found.windows[1][:, 0].tolist() == [10, 11, 12]
    assert found.times(found.start[:2], False) == [NS, NS + 10**8]
    assert found.times(found.end[-1:], True) == [NS + count * 10**7]
    assert found.notes == []


@pytest.mark.parametrize("jitter", [0.05, 0.2, 0.45])
def test_jittered_and_shuffled_timestamps_are_sorted_and_made_even(jitter):
    rng = np.random.default_rng(0)
    time = (np.arange(1000) + rng.uniform(-jitter, jitter, 1000)) / 100
    order = rng.permutation(1000)
    data = train(
        table(time=time[order], label=np.array(halves(1000))[order], x=time[order] * 100), window="1s"
    )
    assert (data.signature.sample_rate, data.signature.window) == (100, 100)
    np.testing.assert_allclose(np.diff(data.batch[2]), 1)


@pytest.mark.parametrize(
    ("time", "rate"),
    [
        (np.rint(np.arange(4000) * 1000 / 128) / 1000, 128),  # rounded to milliseconds
        (np.flatnonzero(np.random.default_rng(0).random(4000) > 0.2)[:3000] / 50, 50),  # a fifth are lost
        (1_700_000_000 + np.arange(100) * 60, 1 / 60),
        (1_700_000_000 + np.arange(100) * 0.016, 62.5),
    ],
)
def test_the_rate_is_the_one_the_device_was_set_to(time, rate):
    data = train(table(time=time, label=halves(len(time)), x=noise(len(time))), window=10)
    assert data.signature.sample_rate == rate


@pytest.mark.parametrize(
    ("columns", "layout"), [({"time": np.arange(20) / 50}, {}), ({}, {"sample_rate": 50})]
)
def test_a_slower_recording_is_resampled_and_told_in_its_own_samples(columns, layout):
    found = recording(table(**columns, x=np.arange(20) * 2), X100, **layout)
    np.testing.assert_allclose(found.windows[1], [np.arange(10, 20)])
    assert spans(found) == [(0, 5), (5, 10), (10, 15), (15, 20)]
    np.testing.assert_allclose(found.times(found.end, True), [0.1, 0.2, 0.3, 0.4])
    assert found.notes == ["Resampled from 50 Hz to 100 Hz."]


def test_lowering_the_rate_keeps_slow_tones_and_removes_those_that_would_fold_down():
    time = np.arange(5000) / 1000
    slow, fast = (np.sin(2 * np.pi * hertz * time) for hertz in (10, 110))
    found = recording(1e6 + slow + fast, model(500, rate=100), sample_rate=1000)
    np.testing.assert_allclose(found.windows[0][0, 5:-5] - 1e6, slow[::10][5:-5], atol=0.02)
    assert np.ptp(recording(np.full(500, 0.1), X100, sample_rate=730).windows[3]) == 0


@pytest.mark.parametrize("ratio", [0.9, 1.0, 3.7])
def test_resampling_in_place_gives_what_resampling_a_copy_does(ratio):
    count = 150_000
    ticks = np.sort(np.random.default_rng(0).integers(0, count * 1000, count))
    grid = SampleGrid(count, int(count / ratio), 1000 * ratio, ticks, smoothing=max(ratio, 1))
    memory, apart = noise(2, 2 * count), np.empty((2, grid.length))
    if ratio <= 1:
        expected = np.interp(np.arange(grid.length) * grid.step, ticks - ticks[0], memory[0, :count])
    resample(memory[:, :count], grid, apart)
    resample(memory[:, :count], grid, memory[:, : grid.length])
    np.testing.assert_array_equal(memory[:, : grid.length], apart)
    if ratio <= 1:
        np.testing.assert_allclose(apart[0], expected, atol=1e-6)


def test_a_timed_recording_needs_the_rate_of_a_model_that_has_none():
    text = table(time=np.arange(20) / 50, x=range(20))
    assert "At what rate was it trained? Give that as sample_rate" in refusal(recording, text, model(10))
    assert len(recording(text, model(10), sample_rate=100).start) == 4


def test_an_untimed_recording_is_taken_at_the_models_rate():
    found = recording(list(range(25)), X100, stride="50ms")
    assert spans(found) == [(0, 10), (5, 15), (10, 20), (15, 25)]
    assert found.times(found.start, False) == [0, 0.05, 0.1, 0.15]
    assert recording(list(range(25)), model(10)).times is None


def test_a_unit_is_asked_for_unless_the_rate_shows_it():
    text = table(time=range(0, 400, 10), label=halves(40), x=range(40))
    assert "time_unit" in refusal(train, text, window=10)
    trained = train(text, window=10, time_unit="ms").signature
    assert trained.sample_rate == 100
    assert recording(text, trained).notes == []
    assert "100 Hz" in recording(text, X100).notes[0]


def test_a_time_column_that_only_counts_gives_no_rate():
    text = table(time=range(40), label=halves(40), x=range(40))
    assert train(text, window=10).signature.sample_rate is None
    assert values(train(text, window=10, sample_rate=200))[1] == [list(range(10, 20))]
    assert recording(text, model(10, rate=200)).windows[1].tolist() == [list(range(10, 20))]


BROKEN = {
    "a pause": {"time": np.r_[0:15, 100:125] / 100},
    "a new source": {"source": ["p"] * 15 + ["q"] * 25},
    "a new id": {"id": ["p"] * 15 + ["q"] * 25},
    "a clock that starts again": {"time": np.r_[0:15, 0:25] / 100},
}


@pytest.mark.parametrize("labels", [["a"] * 15 + ["b"] * 25, ["a", "b", "c", ""] * 10])
def test_labels_take_no_part_in_classifying(labels):
    columns = {"label": labels, "x": list(range(40))}
    for data in (table(**columns), columns):
        assert spans(recording(data, X100)) == [(0, 10), (10, 20), (20, 30), (30, 40)]


@pytest.mark.parametrize("cause", BROKEN)
def test_no_window_spans_a_break(cause):
    found = recording(table(**BROKEN[cause], x=range(40)), X100)
    assert spans(found) == [(0, 10), (15, 25), (25, 35)]
    assert [window[0, 0] for window in found.windows] == [0, 15, 25]
    assert len(set(found.runs.tolist())) == 2


def test_a_window_before_a_gap_ends_before_it():
    found = recording({"time (ms)": [*range(0, 100, 10), *range(900, 1000, 10)], "x": [0] * 20}, X100)
    assert (found.times(found.start, False), found.times(found.end, True)) == ([0, 900], [100, 1000])


def test_short_holes_are_filled_and_long_ones_are_gaps():
    samples = [None if at == 4 or 12 <= at < 23 else at for at in range(35)]
    found = recording(samples, X100)
    assert [window[0].tolist() for window in found.windows] == [list(range(10)), list(range(23, 33))]
    assert "30 of 32" in refusal(recording, [1, *[None] * 30, 1], X100)


def test_padding_at_the_end_of_a_recording_is_dropped():
    assert spans(recording([*range(15), *[None] * 5], X100)) == [(0, 10)]
    assert spans(recording([*range(15), *[None] * 50], X100)) == [(0, 10)]


def test_a_series_with_a_gap_is_not_bridged():
    assert "at sample 5" in refusal(series, {"time": (np.r_[0:5, 50:55] / 100).tolist(), "x": [0] * 10}, X100)


def test_sources_that_take_turns_are_read_apart():
    data = train(table(time=np.arange(16) // 2 / 10, source="pq" * 8, label="ab" * 8, x=range(16)), window=8)
    assert values(data) == [[list(range(0, 16, 2))], [list(range(1, 16, 2))]]
    assert data.sources.tolist() == [0, 1]


def test_coarse_timestamps_are_refused_until_a_rate_is_given():
    text = table(time=1_700_000_000 + np.r_[0:200, 900:1100] // 100, label=halves(400), x=range(400))
    assert "too coarse to place the samples: up to 100 share one" in refusal(recording, text, X100)
    trained = train(text, window=150, sample_rate=100)
    assert values(trained) == [[list(range(150))], [list(range(200, 350))]]
    assert spans(recording(text, trained.signature)) == [(0, 150), (200, 350)]


def test_a_timestamp_that_repeats_now_and_then_drops_no_sample():
    time = np.arange(40) / 100
    time[5] = time[4]
    samples = np.zeros(40)
    samples[4] = 8
    assert recording(table(time=time, x=samples), X100).windows[0][0, 4] == 4


def test_overlapping_windows_share_their_samples_and_know_their_runs():
    data = train(table(label=["a"] * 7 + [""] * 5 + ["b"] * 6 + ["c"], x=range(19)), window=4, stride=2)
    assert [one[0][0] for one in values(data)] == [0, 2, 12, 14]
    assert (data.batch.starts.tolist(), data.runs.tolist(), data.sources) == (
        [0, 2, 6, 8],
        [0, 0, 1, 1],
        None,
    )
    assert data.origins[2] == "f0.csv, from sample 12"
    assert "'c'" in data.notes[-1] and "no label" in data.notes[0]


def test_a_model_of_recordings_is_evaluated_on_recordings_or_on_windows():
    trained = train([list(range(40)), [0] * 40], ["a", "b"], window=8, stride=4).signature
    assert labels(train([list(range(20))], ["a"], model=trained)) == ["a"] * 4
    assert train([[0] * 6, [0] * 9], ["a", "b"], model=trained).batch.lengths.tolist() == [6, 9]
    assert len(batch(table(x=range(20)), trained)) == 4


@pytest.mark.parametrize(
    ("data", "layout", "said"),
    [
        ([0] * 9, {}, "a window takes 10 samples"),
        ([0] * 90, {"window": 50}, "accepts 5 to 20"),
        ([0] * 90, {"stride": "1us"}, "is 0 samples"),
        ([0] * 90, {"sample_rate": 1e-6}, "too far"),
        ({"time (s)": [0, 1e-300, 2e-300], "x": [0] * 3}, {}, "Check them, and time_unit"),
    ],
)
def test_a_recording_that_cannot_be_cut_says_why(data, layout, said):
    assert said in refusal(recording, data, X100, **layout)
