"""Columns and tables that could pass for something else."""

import numpy as np
import pandas as pd
import pytest

from tests.inputs.helpers import (
    csv,
    files,
    labels,
    model,
    noise,
    recording,
    refusal,
    series,
    table,
    train,
    values,
)


@pytest.mark.parametrize("header", ["step", "timestep", "idx", "sample_no", "t"])
@pytest.mark.parametrize("length", [4, 32])
@pytest.mark.parametrize("in_turns", [False, True])
def test_a_count_that_starts_again_in_each_series_is_no_channel(header, length, in_turns):
    samples = noise(8, length)
    rows = [(n, step, samples[n, step], "ab"[n % 2]) for n in range(8) for step in range(length)]
    rows.sort(key=lambda row: row[in_turns])
    assert values(train(csv([("id", header, "value", "label"), *rows]))) == samples[:, None].tolist()


@pytest.mark.parametrize(
    ("header", "start", "step"),
    [
        ("unix_timestamp", 1_700_000_000, 0.01),
        ("created_at", 1_700_000_000_000, 10),
        ("uptime_ms", 5000, 10),
        ("ms", 0, 10),
        ("secs", 0, 0.01),
        ("Time/s", 0, 0.01),
        ("time_in_seconds", 0, 0.01),
        ("_time", 0, 0.01),
    ],
)
def test_a_clock_under_another_name_gives_the_rate(header, start, step):
    columns = {
        header: np.round(start + step * np.arange(200), 2),
        "x": noise(200),
        "label": "a" * 100 + "b" * 100,
    }
    signature = train(table(**columns), window=50).signature
    assert (signature.channel_names, signature.sample_rate) == (["x"], 100)


@pytest.mark.parametrize("header", ["response_time", "t"])
def test_a_measurement_with_such_a_name_stays_a_channel(header):
    columns = {header: noise(200), "label": "a" * 100 + "b" * 100}
    assert train(table(**columns), window=50).signature.channel_names == [header]


def test_shuffled_times_headed_t_are_sorted():
    samples, order = noise(100), np.random.default_rng(0).permutation(100).tolist()
    records = [{"t": at / 100, "x": float(samples[at])} for at in order]
    np.testing.assert_allclose(series(records, model(100, "x", 100)).values[0], samples)


def test_numbered_channels_are_never_read_as_a_series_in_each_row():
    marks = {"label": "a" * 200 + "b" * 200}
    noisy = table(**{f"s{n}": noise(400, seed=n) for n in range(9)}, **marks)
    smooth = table(**{f"T{n}": np.sin(np.arange(400) / 30 + n).round(4) for n in range(1, 5)}, **marks)
    for text, channels in ((noisy, 9), (smooth, 4)):
        assert "`window`" in refusal(train, text)
        assert train(text, window=50).batch.channels == channels


@pytest.mark.parametrize("header", [[], [[f"s{n}" for n in range(9)]]])
def test_a_file_with_a_label_of_its_own_is_one_recording(header):
    samples = noise(4, 100, 9)
    found = train(files(*(csv([*header, *one]) for one in samples)), list("abab"))
    assert values(found) == samples.transpose(0, 2, 1).tolist()


@pytest.mark.parametrize(("stem", "length"), [("t", 32), ("", 32), ("", 4)])
def test_numbered_samples_are_a_series_in_each_row(stem, length):
    samples, ids = noise(8, length), [1, 1, 1, 1, 2, 2, 2, 2] if length > 4 else range(8)
    text = table(**{f"{stem}{n}": samples[:, n] for n in range(length)}, label="ab" * 4, id=ids)
    assert values(train(text)) == samples[:, None].tolist()


def test_a_lone_column_with_decimal_commas_is_one_channel_or_a_question():
    assert values(train(files("0,013\n-0,5\n1,5\n", "2,5\n3,05\n1,5\n"), ["a", "b"], rows="steps"))[0] == [
        [0.013, -0.5, 1.5]
    ]
    unclear = "1,5\n2,5\n3,5\n"
    assert "`decimal`" in refusal(train, files(unclear, unclear), ["a", "b"])
    assert values(train(files(unclear, unclear), ["a", "b"], decimal="comma", rows="steps"))[0] == [
        [1.5, 2.5, 3.5]
    ]
    assert values(train(files(unclear, unclear), ["a", "b"], decimal="point", rows="steps"))[0] == [
        [1, 2, 3],
        [5, 5, 5],
    ]


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("channels", [2, 3])
def test_the_header_and_index_of_pandas_are_not_samples(index, channels):
    samples = noise(4, 50, channels)
    found = train(files(*(pd.DataFrame(one).to_csv(index=index) for one in samples)), list("abab"))
    assert values(found) == samples.transpose(0, 2, 1).tolist()
    lone = train(files(*(pd.Series(one[:, 0]).to_csv() for one in samples)), list("abab"))
    assert values(lone) == samples.transpose(0, 2, 1)[:, :1].tolist()


def test_a_leading_count_is_neither_the_label_nor_a_sample():
    samples = noise(8, 40)
    text = csv([n + 1, n % 2, *one] for n, one in enumerate(samples))
    assert "label_column" in refusal(train, text)
    found = train(text, label_column=2)
    assert (values(found), labels(found)) == (samples[:, None].tolist(), ["0", "1"] * 4)


def test_coarse_timestamps_that_show_another_rate_are_not_taken_at_the_models():
    def stamped(rate):
        return table(time=1_700_000_000 + np.arange(600) // rate, x=noise(600), label="a" * 300 + "b" * 300)

    trained = train(stamped(100), window=100, sample_rate=100).signature
    assert len(recording(stamped(100), trained).start) == 6
    assert "sample_rate" in refusal(recording, stamped(50), trained)
