"""The kinds of file that loggers and exports write, each on generated data."""

import json
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest

from tests.inputs.helpers import (
    LIMITS,
    batch,
    csv,
    files,
    labels,
    model,
    noise,
    question,
    recording,
    refusal,
    saved,
    series,
    table,
    train,
    values,
    xlsx,
)
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import inspect, read_labelled

N = 200
AT = np.arange(N)
X, Y = noise(2, N)
HALVES = ["a"] * (N // 2) + ["b"] * (N // 2)
NOW = 1_700_000_000


def joined(data):
    """All windows, end to end."""
    return np.concatenate(list(data.batch), axis=1)


def two(text, **layout):
    return train(files(text, text), ["a", "b"], **{"window": 20, **layout})


NO_CHANNELS = {
    "a packet counter": AT + 1028,
    "one that wraps": (AT + 200) % 64,
    "one that loses packets": np.flatnonzero(np.arange(300) % 7)[:N],
    "one that counts down": 5000 - AT,
    "shuffled row numbers": np.random.default_rng(0).permutation(N),
    "a clock without a unit": 3_000_000_000 + AT * 16_667,
    "an id that never changes": np.full(N, 5438),
}


@pytest.mark.parametrize("column", NO_CHANNELS.values(), ids=NO_CHANNELS)
def test_a_counter_or_a_clock_is_no_channel_whatever_its_name(column):
    text = table(qux=column, x=X, label=HALVES)
    data = train(text, window=20)
    assert data.signature.channel_names == ["x"] and data.signature.sample_rate is None
    assert "Ignored 'qux'" in data.notes[0]
    assert train(text, window=20, channels="qux,x").batch.channels == 2


def test_a_counter_without_a_header_is_left_out_of_later_files_too():
    data = two(csv(zip(AT + 7, X, Y, strict=True)))
    for later in (zip(AT + 900, X, Y, strict=True), zip(X, Y, strict=True)):
        assert recording(csv(later), data.signature).windows[0].tolist() == [X[:20].tolist(), Y[:20].tolist()]


def test_counters_of_devices_that_take_turns_are_no_channel():
    text = table(device="pq" * 100, n=AT // 2 + AT % 2 * 5000, x=X, label=HALVES)
    assert train(text, window=20).signature.channel_names == ["x"]


@pytest.mark.parametrize(
    "column",
    [
        np.rint(20 + np.sin(AT / 40) + noise(N) / 20).astype(int),
        np.random.default_rng(0).integers(0, 2, N),
        np.sin(AT / 50).round(4),
        np.full(N, 9.81),
        np.repeat(noise(10), 20),
    ],
    ids=["quantised", "on or off", "slow", "at rest", "held between updates"],
)
def test_a_slow_or_coarse_sensor_stays_a_channel(column):
    assert train(table(qux=column, x=X, label=HALVES), window=20).signature.channel_names == ["qux", "x"]


def test_a_column_that_rests_in_one_file_only_stays_a_channel():
    data = train(files(table(x=X, rpm=[0] * N), table(x=X, rpm=np.rint(Y * 9))), ["a", "b"], window=20)
    assert data.signature.channel_names == ["x", "rpm"]


@pytest.mark.parametrize("column", [np.cumsum(np.abs(Y)).round(3), AT // 25 % 3], ids=["a meter", "a state"])
def test_a_column_that_could_be_either_is_a_question(column):
    text = table(qux=column, x=X, label=HALVES)
    assert question(train, text, window=20) == ("channels", ["x", "qux,x"])
    assert train(text, window=20, channels="x").batch.channels == 1


def test_a_persons_number_is_asked_about_and_becomes_the_source():
    people = files(*(csv(zip([n] * N, HALVES, X, Y, strict=True)) for n in (1600, 1601)))
    assert question(train, people, label_column=2, window=20) == ("source_column", [1])
    data = train(people, label_column=2, source_column=1, window=20)
    assert (data.batch.channels, data.summary.sources) == (2, 2)


def test_a_flag_that_is_nearly_always_zero_is_noted():
    data = train(table(x=X, changepoint=(AT % 90 == 50) * 1, label=HALVES), window=20)
    assert data.summary.channels == ["x", "changepoint"] and "nearly always 0" in data.notes[0]


@pytest.mark.parametrize("name", ["machine", "asset", "deviceId", "host", "topic", "serial", "tag"])
@pytest.mark.parametrize("stacked", [False, True])
def test_devices_that_share_the_rows_are_read_apart(name, stacked):
    rows = [
        (at / 10, device, one[at], -one[at], "ab"[at // 100])
        for at in AT
        for device, one in (("p", X), ("q", Y))
    ]
    rows.sort(key=lambda row: row[stacked])
    data = train(csv([("time", name, "u", "w", "label"), *rows]), window=100)
    assert joined(data)[0].tolist() == [*X, *Y] and data.sources.tolist() == [0, 0, 1, 1]
    found = recording(csv([("time", name, "u", "w"), *(row[:4] for row in rows)]), data.signature)
    assert (found.sources, found.file) == (["p", "p", "q", "q"], "f0.csv")


@pytest.mark.parametrize("keys", ["pq", (7, 3)])
@pytest.mark.parametrize("timed", [False, True])
def test_a_column_of_another_name_that_parts_the_rows_is_a_question(keys, timed):
    columns = {"qux": list(keys) * 100, "u": X, "w": Y, "label": HALVES}
    text = table(**columns, **({"time": AT // 2 / 10} if timed else {}))
    assert question(train, text, window=50) == ("source_column", ["qux"])
    assert train(text, window=50, source_column="qux").batch[0][0].tolist() == X[:100:2].tolist()


@pytest.mark.parametrize("name", ["tag", "_field", "kind"])
@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize("timed", [False, True])
def test_a_long_table_is_pivoted(name, stacked, timed):
    rows = [(NOW + at, key, one[at])[not timed :] for at in AT for key, one in (("hot", X), ("wet", Y))]
    rows.sort(key=lambda row: row[-2] if stacked else 0)
    text = csv([("time", name, "value")[not timed :], *rows])
    data = two(text)
    assert data.signature.channel_names == ["hot", "wet"]
    assert joined(data)[:, :N].tolist() == [X.tolist(), Y.tolist()]
    assert recording(text, data.signature).windows[0].tolist() == data.batch[0].tolist()


def test_a_long_table_with_other_headers_is_a_question():
    text = table(time=NOW + AT // 2, what=["hot", "wet"] * 100, amount=X)
    assert question(two, text) == ("channel_column", ["what"])
    assert two(text, channel_column="what").batch[0].tolist() == X[:40].reshape(20, 2).T.tolist()


def test_a_long_table_with_ids_gives_a_series_for_each():
    rows = [
        (n, t, kind, one[n * 20 + t], "ab"[n % 2])
        for n in range(6)
        for kind, one in (("p", X), ("q", Y))
        for t in range(20)
    ]
    data = train(csv([("id", "time", "kind", "value", "label"), *rows]))
    assert values(data) == np.stack([X[:120].reshape(6, 20), Y[:120].reshape(6, 20)], axis=1).tolist()


@pytest.mark.parametrize("rate", [400, 416, 510, 800, 128, 198.6])
@pytest.mark.parametrize("unit", ["ms", "s"])
def test_rounded_timestamps_neither_raise_the_rate_nor_touch_the_samples(rate, unit):
    samples, ticks = noise(4000), np.floor(np.arange(4000) * 1000 / rate + 0.3).astype(int)
    data = two(table(**{f"time ({unit})": ticks / 1000 if unit == "s" else ticks}, x=samples), window=100)
    assert data.signature.sample_rate == pytest.approx(rate, abs=0.5)
    assert joined(data)[0, :4000].tolist() == samples.tolist()


@pytest.mark.parametrize("lost", [0.01, 0.2, 0.55])
@pytest.mark.parametrize(("rate", "ticks"), [(60, 1e6), (100, 1e3), (1000, 1e3), (416, 1e3)])
def test_lost_packets_do_not_lower_the_rate(lost, rate, ticks):
    kept = np.flatnonzero(np.random.default_rng(1).random(6000) > lost)
    text = table(time=np.floor(kept * ticks / rate).astype(int), x=noise(len(kept)))
    assert two(text, time_unit="ms" if ticks == 1e3 else "us").signature.sample_rate == rate


def test_a_declared_rate_is_kept_exactly():
    payload = {"interval_ms": 1000 / 198.6, "sensors": [{"name": "x"}], "values": X.tolist()}
    data = train([{"payload": payload}] * 2, ["a", "b"])
    assert data.signature.sample_rate == pytest.approx(198.6) and values(data)[0] == [X.tolist()]


def test_a_clock_that_wraps_starts_again_and_keeps_the_order():
    found = recording(table(micros=(2**32 - 10**6 + AT * 10**4) % 2**32, x=X), model(100, "x", 100))
    assert [one[0].tolist() for one in found.windows] == [X[:100].tolist(), X[100:].tolist()]
    assert "starts again" in found.notes[0]


def stamps(spell, step=0.02):
    return [spell(datetime(2024, 3, 14, 10) + timedelta(seconds=step * int(at))) for at in AT]


CLOCKS = {
    "the finer of two": ({"date_time": stamps(lambda t: t.isoformat("T", "seconds")), "at": stamps(str)}, 50),
    "not a constant one": ({"_start": ["2024-03-14T00:00:00Z"] * N, "_time": stamps(str)}, 50),
    "dots": ({"when": stamps(lambda t: t.strftime("%Y-%m-%dT%H.%M.%S.%f"))}, 50),
    "two colons": ({"when": stamps(lambda t: t.strftime("%Y/%m/%d %H:%M:%S::%f")[:-3])}, 50),
    "basic ISO": ({"when": stamps(lambda t: t.strftime("%Y%m%dT%H%M%S.%fZ"))}, 50),
    "digits alone": ({"time": stamps(lambda t: t.strftime("%Y%m%d%H%M%S"), 2)}, 0.5),
    "minutes and seconds": ({"time": stamps(lambda t: t.strftime("%M:%S.%f")[:-4])}, 50),
    "many minutes": ({"time": stamps(lambda t: t.strftime("%M:%S"), 10)}, 0.1),
    "a spreadsheet's days": ({"time": (45365.4 + AT / 86400).round(10)}, 1),
    "a date as one number": ({"time": stamps(lambda t: t.strftime("%Y%m%d%H%M"), 1800)}, 1 / 1800),
    "a time as one number": ({"time": stamps(lambda t: t.strftime("%H%M%S"), 1)}, 1),
    "durations": ({"": [f"0 days {one}" for one in stamps(lambda t: t.strftime("%H:%M:%S.%f"))]}, 50),
    "milliseconds apart": ({"Time": stamps(lambda t: t.strftime("%H:%M:%S")), "ms": AT * 20 % 1000}, 50),
    "nanoseconds apart": ({"sec": NOW + AT // 50, "nanosec": AT % 50 * 20_000_000}, 50),
    "a column for each part": (
        {"year": [2024] * N, "month": 2 + (AT > 95), "day": (AT // 24 + 25) % 29 + 1, "hour": AT % 24},
        1 / 3600,
    ),
    "Unix times under any name": ({"qux": NOW + 0.58 + AT / 50}, 50),
}


@pytest.mark.parametrize(("columns", "rate"), CLOCKS.values(), ids=CLOCKS)
def test_the_clock_is_found_and_read(columns, rate):
    data = two(table(**columns, x=X))
    assert data.signature.sample_rate == pytest.approx(rate) and joined(data)[:, :N].tolist() == [X.tolist()]


def test_times_that_could_end_in_seconds_or_minutes_are_a_question():
    text = table(time=stamps(lambda t: t.strftime("%M:%S"), 1), x=X)
    assert question(two, text) == ("time_unit", ["s", "min"])
    assert [two(text, time_unit=unit).signature.sample_rate for unit in ("s", "min")] == [1, 1 / 60]


def lines(spell):
    return "".join(spell(at / 50, x, y) + "\n" for at, x, y in zip(AT, X, Y, strict=True))


BARE = lines(lambda t, x, y: f"{x},{y}")
HEADS = {
    "a serial monitor": (lines(lambda t, x, y: f"10:00:{t:06.3f} -> {x},{y}"), None, 50),
    "the same, with a header": (
        "10:00:00.000 -> u,w\n" + lines(lambda t, x, y: f"10:00:{t:06.3f} -> {x},{y}"),
        ["u", "w"],
        50,
    ),
    "a serial plotter": ("Ready\n" + lines(lambda t, x, y: f"ax:{x} ay:{y}"), ["ax", "ay"], None),
    "start time and rate": (f"{NOW}.0, {NOW}.0\n32.0, 32.0\n" + BARE, None, 32),
    "a stated rate": (
        "% Sample Rate = 0.25 kHz\nAccel Channel 0, Accel Channel 1\n" + BARE,
        ["Accel Channel 0", "Accel Channel 1"],
        250,
    ),
    "a rate in a comment": ("// Update Rate: 40.0Hz\n// Notch at 50 Hz\nu,w\n" + BARE, ["u", "w"], 40),
    "units and more below the header": (
        "TOA5,St1,CR1000\nTIMESTAMP,air,soil\nTS,Deg C,Deg C\n,Avg,Smp\n"
        + lines(lambda t, x, y: f"{t},{x},{y}"),
        ["air", "soil"],
        50,
    ),
    "totals at the foot": (
        "time,u,w\n" + lines(lambda t, x, y: f"{t},{x},{y}") + "Average,1,2\nMax,3,4\n",
        ["u", "w"],
        50,
    ),
    "a stated interval": (
        "Channels\t2\t\nDelta_X\t0.004\t0.004\n***End***\t\t\nX_Value\tu\tw\tComment\n"
        + lines(lambda t, x, y: f"\t{x}\t{y}"),
        ["u", "w"],
        250,
    ),
    "settings in the header": (
        "X,u,w,Start,Increment,\nSequence,Volt,Volt,-1,1e-3\n"
        + lines(lambda t, x, y: f"{t * 50:.0f},{x},{y},"),
        ["u", "w"],
        1000,
    ),
    "settings beside the data": (
        lines(lambda t, x, y: {0: "Length,200", 0.02: "Source,CH1"}.get(t, ",") + f",,{t},{x},{y},"),
        None,
        50,
    ),
    "a header over two lines": (
        "Export\nn,acc,acc\n,low,high\n" + lines(lambda t, x, y: f"{t * 50:.0f},{x},{y}"),
        ["acc low", "acc high"],
        None,
    ),
    "groups above the header": ("acc,gyro\nx,x\n" + BARE, ["acc x", "gyro x"], None),
    "a header with other separators": (
        "A_X [mg] A_Y [mg] \n" + BARE.replace(",", "\t"),
        ["A_X [mg]", "A_Y [mg]"],
        None,
    ),
    "row names without a header": (
        "u,w\n" + lines(lambda t, x, y: f"{t * 50:.0f},{x},{y}"),
        ["u", "w"],
        None,
    ),
    "units in the cells": ("u,w\n" + lines(lambda t, x, y: f"{x} °C,{y}%"), ["u", "w"], None),
    "a last line that was cut": ("u,w\n" + BARE + "0.1", ["u", "w"], None),
    "no header, and Unix times": (lines(lambda t, x, y: f"{NOW + t},{x},{y}"), None, 50),
}


@pytest.mark.parametrize(("text", "names", "rate"), HEADS.values(), ids=HEADS)
def test_every_sample_is_read_whatever_stands_around_it(text, names, rate):
    data = two(text)
    assert (data.signature.channel_names, data.signature.sample_rate) == (names, rate)
    assert joined(data).tolist() == [[*X, *X], [*Y, *Y]]
    assert recording(text, data.signature).windows[0].tolist() == data.batch[0].tolist()


def test_header_row_and_first_row_settle_any_head_and_are_remembered():
    text = "1,2\nu,w\n3,4\n5,6\n" + BARE
    data = two(text, header_row=2, first_row=5)
    assert data.signature.channel_names == ["u", "w"] and data.batch[0][0, 0] == X[0]
    for later in (text, "u,w\n" + BARE):
        assert recording(later, data.signature).windows[0][0, 0] == X[0]


def test_a_first_row_far_out_of_scale_is_a_question():
    assert question(two, "88000000,5\n" + BARE) == ("first_row", [2, 3, 1])


def test_units_that_change_from_cell_to_cell_are_converted():
    data = two(table(power=["900 W", "1.2 kW"] * 100))
    assert data.batch[0][0, :2].tolist() == [900, 1200] and data.signature.units == ["W"]


@pytest.mark.parametrize(
    ("word", "layout"),
    [("unavailable", {}), ("#DIV/0!", {}), ("ERR", {"missing": "err"}), (-999, {"missing": "-999"})],
)
@pytest.mark.parametrize("repeats", [1, 2000])
def test_words_for_a_missing_sample(word, layout, repeats):
    text = table(x=[1.5, word, 2.5, 4] * 5 * repeats)
    data = two(text, **layout)
    assert data.batch[0][0, :4].tolist() == [1.5, 2, 2.5, 4]
    assert recording(text, data.signature).windows[0].tolist() == data.batch[0].tolist()


def test_another_word_among_the_samples_is_offered_as_missing():
    assert question(two, table(x=[*X, "ERR"])) == ("missing", ["ERR"])


def test_two_lines_that_ran_together_are_named():
    text = "u,w\n" + BARE.replace(f"{Y[50]}\n", f"{Y[50]}")
    assert "line 52: expected 2 cells, got 3" in refusal(two, text)


def test_a_column_that_is_empty_in_one_file_is_a_question():
    uneven = files(table(x=X, speed=Y), table(x=X, speed=[""] * N))
    assert "'speed': it is empty in f1.csv" in refusal(train, uneven, ["a", "b"], window=20)
    assert question(train, uneven, ["a", "b"], window=20) == ("channels", ["x"])


def test_rows_that_are_not_used_are_counted_with_the_reason():
    time = NOW + np.r_[0:50, (100 + AT[:150] + AT[:150] // 15 * 50)]
    data = two(table(time=time, x=X))
    assert data.summary.unused_rows == 2 * 160
    assert "150 of 200 rows lie in stretches shorter than a window" in data.notes[0]
    assert "10 of 200 rows are left over" in data.notes[1]
    assert "150 of 200" in recording(table(time=time, x=X), data.signature).notes[0]


def test_one_file_for_each_class_is_a_question():
    rows = noise(2, 40, 24)
    split = files(*map(csv, rows))
    assert question(train, split, ["a", "b"]) == ("rows", ["series", "steps"])
    assert values(train(split, ["a", "b"], rows="series")) == rows.reshape(80, 1, 24).tolist()
    assert question(train, files(table(x=X), table(x=Y)), ["a", "b"])[0] == "window"


def test_whole_samples_are_not_taken_for_labels():
    text = csv(np.rint(500 + noise(200, 40)).astype(int))
    assert "`labels`" in refusal(train, text) and question(train, text)[0] == "label_column"


def test_gestures_between_empty_lines_are_a_series_each():
    text = "u,w\n" + "\n".join(csv(block) for block in np.stack([X, Y], axis=1).reshape(5, 40, 2))
    data = train(files(text, text), ["a", "b"])
    assert (data.batch.lengths.tolist(), labels(data)) == ([40] * 10, list("aaaaabbbbb"))
    assert len(batch(text, data.signature)) == 5


@pytest.mark.parametrize("order", ["shuffled", "by amplitude", "by label and amplitude"])
def test_the_layout_does_not_depend_on_the_order_of_the_series(order):
    rows = [["ab"[n % 2], *((1 + n / 20) * np.sin(np.arange(20) / (1 + n % 2))).round(4)] for n in range(N)]
    if order == "shuffled":
        np.random.default_rng(0).shuffle(rows)
    rows.sort(key=lambda row: row[0] if "label" in order else 0)
    assert values(train(csv([["label", *(f"v{at}" for at in range(20))], *rows]))) == [
        [row[1:]] for row in rows
    ]


def test_columns_in_place_of_a_header_are_remembered_for_that_header_alone():
    text = table(c=HALVES, p=X, q=Y)
    data = train(text, columns="label,x,y", window=20)
    assert values(train(text, model=data.signature)) == values(data)
    assert "'x' is missing" in refusal(recording, table(c=HALVES, r=X, s=Y), data.signature)


def test_arff_comments_and_tabs_are_read_as_weka_does():
    head = (
        "@relation r % made up\n@attribute a numeric\n@attribute b numeric\n@attribute c {u,'w %'}\n@data\n"
    )
    data = train(head + "1,2,u % first, of two\n3\t4\t'w %'\n")
    assert (values(data), labels(data)) == ([[[1, 2]], [[3, 4]]], ["u", "w %"])


def test_merged_labels_are_filled_down_and_durations_keep_their_unit():
    book = openpyxl.load_workbook(files(xlsx(log=[["note"]])).uploads[0].file)
    sheet = book.active
    for row in [["time", "label", "x"], *([timedelta(seconds=2 * int(at)), HALVES[at], X[at]] for at in AT)]:
        sheet.append(row)
    sheet.merge_cells("B3:B102")
    sheet.merge_cells("B103:B202")
    data = train(saved(book), window=100)
    assert (labels(data), data.signature.sample_rate) == (["a", "b"], 0.5)


def test_labels_are_in_natural_order():
    assert train(csv([label, 1, 2] for label in ("10", "2", "1", "x10", "x9") * 2)).labels == [
        "1",
        "2",
        "10",
        "x9",
        "x10",
    ]


def test_many_channels_of_few_samples_are_a_question():
    cube = noise(4, 64, 3)
    assert question(train, cube.tolist(), list("abab")) == ("axes", ["channels_last", "channels_first"])
    data = train(cube.tolist(), list("abab"), axes="channels_last")
    assert values(data) == cube.transpose(0, 2, 1).tolist()
    for raw in (cube[0], cube[0].T):
        assert series(raw.tolist(), data.signature).values.tolist() == values(data)[0]


POINTS = [{"x": x, "y": y} for x, y in zip(X[:20].tolist(), Y[:20].tolist(), strict=True)]
SENDERS = {
    "Telegraf": {
        "metrics": [
            {"name": "acc", "tags": {"host": "h"}, "timestamp": NOW * 1000 + 20 * at, "fields": point}
            for at, point in enumerate(POINTS)
        ]
    },
    "Sensor Logger": {
        "deviceId": "h",
        "payload": [
            {"name": "acc", "time": NOW * 10**9 + 2 * 10**7 * at, "values": point}
            for at, point in enumerate(POINTS)
        ],
    },
    "samples under one timestamp": [
        {"device": "h", "Timestamp": 20 * at, "Array": POINTS[at : at + 4]} for at in range(0, 20, 4)
    ],
    "lists under one timestamp": [
        {"device": "h", "ts": NOW + at / 50, "x": X[at : at + 4].tolist(), "y": Y[at : at + 4].tolist()}
        for at in range(0, 20, 4)
    ],
    "nested records": [{"device": "h", "acc": point} for point in POINTS],
}


@pytest.mark.parametrize("payload", SENDERS.values(), ids=SENDERS)
def test_payloads_are_read_as_their_senders_write_them(payload):
    trained = model(20, "xy", 50)
    for found in (series(payload, trained), *batch(payload, trained), *batch(json.dumps(payload), trained)):
        assert (found.values.tolist(), found.source) == ([X[:20].tolist(), Y[:20].tolist()], "h")


def test_sensors_in_one_push_are_separate_channels():
    entries = [
        {"name": name, "time": NOW + at, "values": {"x": one[at]}}
        for at in range(20)
        for name, one in (("acc", X.tolist()), ("gyro", Y.tolist()))
    ]
    data = train([{"payload": entries}] * 2, ["a", "b"])
    assert data.signature.channel_names == ["acc.x", "gyro.x"] and values(data)[0][1] == Y[:20].tolist()
    assert "is missing" in refusal(series, {"x": X[:20].tolist()}, data.signature)


def test_one_model_serves_senml_devices_that_have_only_a_base_name():
    def pack(device, more=()):
        return [
            {"bn": f"urn:dev:ow:{device}", "bt": NOW, "v": 0},
            *({"t": t, "v": t} for t in range(1, 8)),
            *more,
        ]

    trained = train([pack("10e2073a"), pack("28ff4a3b")], ["a", "b"]).signature
    for more in ((), [{"n": "batt", "t": 3, "v": 88}]):
        found = series(pack("77aa0001", more), trained)
        assert (found.values.tolist(), found.source) == ([list(range(8))], "urn:dev:ow:77aa0001")


def test_inspecting_shows_each_column_with_its_reason_and_any_question():
    def look(**layout):
        return inspect(
            files(table(n=AT, time=AT / 50, x=X, label=HALVES)), None, None, Layout(**layout), LIMITS
        )

    found = look(window=30)
    assert [(one.position, one.role) for one in found.columns] == [
        (1, "ignored"),
        (2, "time"),
        (3, "channel"),
        (4, "label"),
    ]
    assert (found.series, found.labels, found.unused_rows, found.question) == (6, {"a": 3, "b": 3}, 20, None)
    assert found.preview[1].series == [X[100:130].tolist()] and found.columns[0].why == "it only counts rows"
    asked = look()
    assert (asked.question.setting, asked.channels, asked.sample_rate) == ("window", ["x"], 50)


def test_a_retrain_takes_the_live_settings_only_for_the_same_layout():
    def retrain(text, **layout):
        return read_labelled(files(text), None, None, Layout(**layout), LIMITS, previous=live)

    live = train(
        table(state=HALVES, x=X, y=Y, z=Y),
        label_column="state",
        channels="x,y",
        window=20,
        stride=10,
        sample_rate=5,
    ).signature
    again = retrain(table(y=Y, z=X, x=X, state=HALVES))
    assert again.signature == live and "window=20" in again.notes[0]
    assert (retrain(table(state=HALVES, x=X, y=Y), window=50).signature.stride) == 50
    assert question(retrain, table(label=HALVES, p=X))[0] == "window"


@pytest.mark.parametrize(
    "order", [AT % 2, np.random.default_rng(0).integers(0, 2, N)], ids=["in turn", "at random"]
)
def test_numbered_devices_with_their_own_timestamps_are_a_question(order):
    text = table(time=AT / 20, addr=104 + order, u=X / 50 + 9 * order, w=Y / 50 - 9 * order)
    assert question(two, text) == ("source_column", ["addr"])


def test_a_ramp_beside_a_clock_is_a_question():
    assert question(two, table(time=AT / 10, angle=3 * AT, x=X)) == ("channels", ["x", "angle,x"])


def test_a_second_clock_for_other_columns_is_never_passed_over():
    assert "second clock" in refusal(
        two, csv([("time", "u", "time", "w"), *zip(AT / 10, X, AT / 5, Y, strict=True)])
    )


def test_a_stand_in_for_a_missing_sample_is_a_question():
    text = table(x=[*X[:5], -9999, *X[6:]])
    assert question(two, text) == ("missing", ["-9999", "none"])
    assert [two(text, missing=word).batch[0][0, 5] for word in ("-9999", "none")] == [
        pytest.approx((X[4] + X[6]) / 2),
        -9999,
    ]


def test_timestamps_of_arrival_do_not_raise_a_stated_rate():
    data = two("% Sample Rate = 250 Hz\n" + table(time=NOW + AT // 10 * 0.04 + AT % 10 * 1e-5, x=X))
    assert data.signature.sample_rate == 250 and joined(data)[0, :N].tolist() == X.tolist()


def test_a_counter_that_skips_is_noted():
    assert "skips up to 100 numbers" in two(table(seq=AT + 100 * (AT > 70), x=X)).notes[1]


def test_a_retrain_keeps_every_reading_of_a_long_table():
    text = table(time=NOW + AT // 2, sensor=["acc", "gyro"] * 100, x=X, y=Y)
    assert question(two, text) == ("channel_column", ["sensor"])
    live = two(text, channel_column="sensor").signature
    assert live.channel_names == ["acc.x", "acc.y", "gyro.x", "gyro.y"]
    assert (
        read_labelled(files(text, text), ["a", "b"], None, Layout(), LIMITS, previous=live).signature == live
    )


MS, READINGS = (NOW * 1000 + 20 * AT[:20]).tolist(), X[:20].tolist()
PAIRS = [list(pair) for pair in zip(MS, READINGS, strict=True)]
WRAPPED = {
    "pairs": PAIRS,
    "pairs within a target": [{"target": "a.b", "datapoints": [pair[::-1] for pair in PAIRS]}],
    "columns and rows": {"results": [{"series": [{"name": "m", "columns": ["time", "x"], "values": PAIRS}]}]},
    "cells by their index": {"x": dict(zip(map(str, MS), READINGS, strict=True))},
    "records within a wrapper": {"channel": {"id": 9}, "feeds": [{"time": t, "x": x} for t, x in PAIRS]},
    "records with a payload": [{"topic": "p", "tst": t, "payload": {"x": x}} for t, x in PAIRS],
    "a rate beside the samples": {"fs": 50, "x": READINGS},
}


@pytest.mark.parametrize("raw", WRAPPED.values(), ids=WRAPPED)
def test_a_table_is_found_within_json(raw):
    data = two(json.dumps(raw))
    assert (values(data)[0], data.signature.sample_rate) == ([READINGS], 50)


def test_inspecting_a_single_class_shows_all_that_was_read():
    found = inspect(files(table(x=X)), ["a"], None, Layout(window=50), LIMITS)
    assert (found.series, found.question.setting, found.preview[0].series) == (4, "labels", [X[:50].tolist()])
