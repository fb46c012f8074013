"""What shows only late in a table, or only in one of many blocks."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from tests.inputs.helpers import batch, csv, files, model, noise, recording, refusal, series, table, train
from wavewords.inputs.data.dates import parse_dates
from wavewords.inputs.schema.schema import TimeFormat
from wavewords.limits import MIB


@pytest.mark.parametrize("late", ["007", "unknown", "max", "8.00"])
@pytest.mark.parametrize("rows", [300, 30_000])
def test_a_label_that_comes_late_keeps_its_spelling(late, rows):
    data = train(table(label=["7"] * rows + ["9"] * rows + [late] * rows, x=noise(3 * rows)), window=100)
    assert data.summary.labels == dict.fromkeys(["7", "9", late], rows // 100)


@pytest.mark.parametrize(
    "spell", ["{:05}".format, lambda at: 8944500000000000000 + at], ids=["zeros", "long"]
)
def test_ids_stay_apart_and_whole_over_many_blocks(spell):
    ids = [spell(at) for at in range(2000) for _ in range(37)]
    data = train(table(id=ids, label=np.arange(len(ids)) // 37 % 2, x=noise(len(ids))))
    assert data.batch.lengths.tolist() == [37] * 2000


@pytest.mark.parametrize("between", ["# paused\n", "x,y\n", "\n"])
def test_only_a_model_of_blocks_splits_at_empty_lines(between):
    text = "x,y\n" + between.join([csv(noise(20, 2))] * 2)
    assert [one.values.shape for one in batch(text, model(40, "xy"))] == [(2, 40)]
    assert len(train(files(*[text] * 3), list("aba")).y) == (6 if between == "\n" else 3)


def test_empty_lines_part_nothing_while_the_clock_runs_on():
    text = "time,x\n" + "\n".join(
        csv(block) for block in np.c_[np.arange(60) / 10, noise(60)].reshape(3, 20, 2)
    )
    assert len(train(files(*[text] * 3), list("aba")).y) == 3


def test_a_model_that_has_a_clock_as_a_channel_keeps_it():
    found = recording(csv(zip(5000 + 10 * np.arange(40), noise(40), strict=True)), model(40, "kx"))
    assert found.windows[0][0, :2].tolist() == [5000, 5010]


def test_numbers_as_text_follow_their_own_decimal_mark():
    assert series(["1,234", "1,5", "2", "0,125"], model(4)).values.tolist() == [[1.234, 1.5, 2, 0.125]]
    assert "thousands" in refusal(series, {"x": ["1,234", "1", "2", "3"]}, model(4, "x"))


def test_a_small_payload_cannot_swell():
    packet = {"time": 0, "x": [0.5] * 20_000, **{f"k{at}": 1 for at in range(1000)}}
    tracemalloc.start()
    try:
        assert "MAX_UNPACKED_BYTES" in refusal(series, [packet], model())
        assert "is missing" in refusal(
            series, [{"k" * 100_000: dict.fromkeys(range(3000), 1)}], model(8, "x")
        )
        assert tracemalloc.get_traced_memory()[1] < 20 * MIB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "spell", ["%d.%m.%Y %H:%M:%S,%f", "%-m/%-d/%Y %-I:%M:%S.%f %p", "%d %b %Y %H:%M:%S.%f+0100"]
)
def test_many_dates_are_read_as_a_few_are(spell):
    times = pd.date_range("2024-01-31 20:00", periods=5000, freq="12345ms")
    ticks, _ = parse_dates(
        [*times.strftime(spell), "31.01.2024 10:61:00,000000"], TimeFormat(day_first="-m" not in spell)
    )
    offset = 3600 * 10**9 * ("+" in spell)
    assert np.array_equal(ticks[:-1] + offset, times.as_unit("ns").asi8) and ticks[-1] < -(2**62)


def test_text_that_is_cut_within_a_character_is_refused():
    assert "cut short" in refusal(train, table(label="ab", x=[1, 2]).encode("utf-16")[:-1])
