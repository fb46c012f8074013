import gzip
import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from tests.inputs.helpers import (
    batch,
    csv,
    files,
    labels,
    model,
    noise,
    recording,
    refusal,
    table,
    train,
    values,
    xlsx,
)

SAMPLES = noise(6, 12).tolist()
NAMES = ["idle", "Überlast"] * 3
HEADER = [f"t{at}" for at in range(12)]
ROWS = [[name, *row] for name, row in zip(NAMES, SAMPLES, strict=True)]


def steps(count, spell=datetime.isoformat):
    times = (datetime(2024, 1, 30, 23, 59, 50) + timedelta(seconds=at) for at in range(count))
    rows = zip(map(spell, times), np.repeat(NAMES[:2], count // 2), *noise(2, count), strict=True)
    return [["time", "label", "x", "y"], *map(list, rows)]


def european(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


def with_line(text, at, line):
    lines = text.split("\n")
    return "\n".join([*lines[:at], line, *lines[at:]])


SAVED = {
    "semicolons and decimal commas": european,
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "   "),
    "a space after each comma": lambda text: text.replace(",", ", "),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "a BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "separate accents": lambda text: text.replace("Ü", "U\u0308"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "empty rows": lambda text: with_line(with_line(text, 3, ""), 5, ",,,") + "\n \n",
    "a title": lambda text: "Pump 3, March\nExported,2024\n\n" + text,
    "comments": lambda text: "# logger 2\n" + with_line(text, 3, "# paused"),
    "a trailing separator": lambda text: text.replace("\n", ",\n"),
    "semicolon line ends": lambda text: text.replace("\n", ";\n"),
    "a header in capitals": lambda text: text.replace("label", "LABEL ").replace("time", "Time"),
    "a label in capitals": lambda text: text.replace("idle", "IDLE", 1),
    "gzip": lambda text: gzip.compress(text.encode()),
}
CLEAN = {
    "a series in each row": (csv([["label", *HEADER], *ROWS]), {}),
    "many series, no header": (csv(ROWS * 60), {}),
    "a step in each row": (csv(steps(40)), {"window": 10}),
    "many steps": (csv(steps(1000)), {"window": 10}),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("text", "layout"), CLEAN.values(), ids=CLEAN)
def test_a_file_reads_the_same_however_it_was_saved(text, layout, save):
    clean, other = train(text, **layout), train(save(text), **layout)
    assert (values(other), labels(other)) == (values(clean), labels(clean))
    assert other.signature.sample_rate == clean.signature.sample_rate


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        (csv(ROWS, "\t"), {}),
        (csv([["class", *HEADER], *ROWS]), {}),
        (csv([["label", *range(12)], *ROWS]), {}),
        (csv([[*HEADER, "target"], *([*row[1:], row[0]] for row in ROWS)]), {}),
        (csv([["id", "label", *HEADER], *([at, *row] for at, row in enumerate(ROWS))]), {}),
        (csv([["", "label", *range(12)], *([at, *row] for at, row in enumerate(ROWS))]), {}),
        (csv([["label", "rpm", *HEADER], *([row[0], 900, *row[1:]] for row in ROWS)]), {}),
        (csv([["label", *HEADER[::-1]], *([row[0], *row[:0:-1]] for row in ROWS)]), {}),
        (csv([["Zustand", *HEADER], *ROWS]), {"label_column": "zustand"}),
        (csv([*row[1:], row[0]] for row in ROWS), {"label_column": "13"}),
        (csv([at, *row] for at, row in enumerate(ROWS)), {"id_column": 1}),
        (csv([range(13), *ROWS]), {"header": True}),
        (xlsx(notes=[["About"]], data=[["Pump 3"], [], ["label", *HEADER], *ROWS]), {}),
        (xlsx(old=ROWS[:3], new=ROWS), {"sheet": "new"}),
    ],
    ids=lambda value: "",
)
def test_a_series_in_each_row(content, layout):
    data = train(content, **layout)
    assert (values(data), labels(data)) == ([[row] for row in SAMPLES], NAMES)
    assert [one.values.tolist() for one in batch(content, data.signature)] == values(data)


def test_rows_may_differ_in_length_and_labels_stay_text():
    data = train("007,1,2,3\n7,4,NaN,6,7,,\n1.0,1,2\n1,1,3\n1,2,2\n")
    assert values(data)[:2] == [[[1, 2, 3]], [[4, 5, 6, 7]]]
    assert labels(data) == ["007", "7", "1", "1", "1"]
    assert data.origins[1] == "f0.csv, line 2"


def test_short_labels_keep_their_case():
    assert train("a,1,2,3\nA,3,2,1\n").labels == ["A", "a"]


@pytest.mark.parametrize("label", [[], [2], ["idle"]])
def test_a_batch_may_or_may_not_hold_labels(label):
    rows = [[0, 5] * 6, list(range(12))]
    found = batch(csv(label + row for row in rows), train(csv(ROWS)).signature)
    assert [one.values[0].tolist() for one in found] == rows


@pytest.mark.parametrize(
    "spell",
    [
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y/%m/%d %H:%M:%S",
        "%d.%m.%Y %H:%M:%S",
        "%d/%m/%y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M:%S",
        '"%B %d, %Y %H:%M:%S"',
    ],
)
@pytest.mark.parametrize("count", [40, 1000])
def test_dates_may_be_spelled_in_other_ways(spell, count):
    found = recording(csv(steps(count, lambda time: time.strftime(spell))), model(10, "xy", rate=1))
    assert found.times(found.start[:2], False) == ["2024-01-30T23:59:50", "2024-01-31T00:00:00"]


def test_a_workbooks_dates_and_a_separate_date_column_are_times_too():
    clean = train(csv(steps(40)), window="10s")
    rows = [
        [cell.item() if hasattr(cell, "item") else cell for cell in row]
        for row in steps(40, lambda time: time)
    ]
    assert values(train(xlsx(log=rows), window="10s")) == values(clean)
    assert values(train("date," + csv(steps(40)).replace("T", ","), window="10s")) == values(clean)


def test_dates_that_could_be_read_two_ways_ask_for_their_order():
    text = table(date=[f"01/{day:02}/2024" for day in range(1, 9)], label="aaaabbbb", x=range(8))
    assert "date_order" in refusal(train, text, window=2)
    assert train(text, window="2d", date_order="mdy").signature.window == 2


@pytest.mark.parametrize(("header", "layout"), [("label,x\n", {}), ("", {"columns": "label,x"})])
def test_a_first_row_without_its_sample_is_still_data(header, layout):
    assert values(train(header + "a,\na,1\nb,2\nb,3\n" + "a,1\n" * 4, window=2, **layout))[0] == [[1, 1]]


def test_a_window_makes_numbered_columns_channels():
    text = table(label="a" * 20 + "b" * 20, **{f"v{at}": noise(40, seed=at) for at in range(40)})
    assert train(text, window=20).batch[0].shape == (40, 20)


@pytest.mark.parametrize("name", ["Zeit (ms)", "timestampMillis", "time_ms"])
def test_a_header_gives_the_times_unit(name):
    text = table(**{name: range(0, 80, 10)}, label="aaaabbbb", x=noise(8))
    assert train(text, window=2).signature.sample_rate == 100


def test_a_units_row_of_dashes_is_no_data():
    assert values(train(with_line(csv(steps(40)), 1, ",,-,-"), window=10)) == values(
        train(csv(steps(40)), window=10)
    )


def test_a_units_row_gives_the_times_unit():
    text = with_line(table(time=range(0, 80, 10), label="aaaabbbb", x=range(8)), 1, "ms,-,m/s2")
    assert train(text, window=2).signature.sample_rate == 100


def test_ids_cut_steps_into_series_even_when_they_take_turns():
    text = table(id=[7, 8] * 3, step=[0, 0, 1, 1, 2, 2], label="ababab", x=range(6), note="uvwxyz")
    data = train(text, channels="x")
    assert (values(data), labels(data)) == ([[[0, 2, 4]], [[1, 3, 5]]], ["a", "b"])


def test_a_row_number_is_neither_an_id_nor_a_channel():
    data = train(table(id=range(8), index=range(8), label="aaaabbbb", x=noise(8)), window=4)
    assert data.signature.channel_names == ["x"] and len(data.y) == 2


def test_one_file_for_each_recording():
    first, second = table(x=range(8), y=range(8, 16)), table(Y=range(4), X=range(4, 8))
    data = train(files(first, second), ["run", "walk"], window=4)
    assert values(data)[2] == [[4, 5, 6, 7], [0, 1, 2, 3]]
    assert (labels(data), data.sources.tolist()) == (["run", "run", "walk"], [0, 0, 1])
    assert train(files(first, second), ["run", "walk"], rows="steps").batch.lengths.tolist() == [8, 4]


def test_later_files_need_no_settings_and_may_lack_the_labels():
    rows = [[1600, "AB"[at // 8], at, -at] for at in range(16)]
    trained = train(csv(rows), columns="source,label,x,y", window=8).signature
    for kept in ([0, 1, 2, 3], [0, 2, 3], [2, 3]):
        found = recording(csv([row[at] for at in kept] for row in rows), trained)
        assert found.windows[1].tolist() == [list(range(8, 16)), list(range(-8, -16, -1))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_a_file_of_many_blocks_keeps_its_accents(encoding):
    data = train(csv(ROWS * 1100).encode(encoding))
    assert any("Windows-1252" in note for note in data.notes) == (encoding not in ("utf-8", "utf-16"))
    assert labels(data) == NAMES * 1100


def test_an_accent_far_into_a_file_is_read():
    text = csv(ROWS[:1] * 6000 + ROWS)
    assert train(text).labels == NAMES[:2]
    assert train(text.encode("cp1252")).labels == NAMES[:2]


def test_a_typographic_minus_is_a_minus():
    data = train("a,1,\u22122\nb,2,1\n")
    assert values(data)[0] == [[1, -2]]


def test_a_single_column_with_decimal_commas_is_one_channel():
    assert recording("x\n1,5\n2,5\n3\n4,25\n", model(4)).windows[0].tolist() == [[1.5, 2.5, 3, 4.25]]


def test_thousands_follow_the_files_decimal_mark():
    assert values(train("a;1.234;2,5\nb;1.234,5;3\n")) == [[[1234, 2.5]], [[1234.5, 3]]]
    assert values(train("a;1,234;2\nb;1;3\n", decimal="comma"))[0] == [[1.234, 2]]


WALK = np.cumsum(noise(400, 12), axis=0).round(3).tolist()


@pytest.mark.parametrize(
    ("content", "layout", "said"),
    [
        (csv(steps(40)), {}, "`window` (128, or 2.5s), or id_column"),
        (table(label="ab" * 20, **{f"ch{at}": range(40) for at in range(16)}), {}, "each row is a time step"),
        (csv([at // 20, 1, 2, 3] for at in range(40)), {}, "rows=series"),
        (csv([at // 200, *row] for at, row in enumerate(WALK)), {}, "rows=series"),
        (csv([range(13), *ROWS]), {}, "line 1: this row counts up"),
        (csv(SAMPLES), {}, "column 1: expected labels"),
        (table(label="ab" * 20, **{f"s{at}": noise(40, seed=at) for at in range(4)}), {}, "time step"),
        (csv([["label", *HEADER], ["new", *["bad"] * 12], *ROWS]), {}, "line 2, column 2"),
        ("label,x\na,oops\n" + "a,1\nb,2\n" * 4, {"window": 1}, "line 2, column 2"),
        ("a;1,234;2\nb;1;3\n", {}, "line 1, column 2: '1,234' could have a decimal or a thousands comma"),
        (csv([*ROWS * 60, ["idle", 1, "oops", 3]]), {}, "line 361, column 3: expected a number, got 'oops'"),
        (csv([*ROWS * 60, ["idle", 1, "1e200"]]), {}, "line 361, column 3: expected a finite number"),
        (csv(steps(1000)) + "\n2024-02-01,idle,1,oops", {"window": 5}, "line 1003, column 4 ('y')"),
        (
            with_line(csv(steps(40)), 20, "2024-02-01,idle,1"),
            {"window": 5},
            "line 21: expected 4 cells, got 3",
        ),
        (table(label="aabb", x=range(4), y=["(1.5)"] * 4), {"window": 2}, "line 2, column 3"),
        (csv([*ROWS, ["Total", *range(12)]]), {}, "line 7: 'Total'"),
        (csv(steps(40)), {"window": 5, "label_column": "state"}, "label_column 'state' is missing"),
        (csv(steps(40)), {"window": 5, "columns": "a,b"}, "gives 2 names, but there are 4 columns"),
        (table(x=range(8)), {"window": 4}, "label_column"),
        (xlsx(old=ROWS, new=ROWS), {}, "'old', 'new'. Say which holds the data with `sheet`"),
        (xlsx(data=[[], [], *ROWS, ["idle", 1, "oops"]]), {}, "line 9, column 3"),
        (b"PK\x03\x04 not a workbook", {}, "zip file or workbook is damaged"),
        (gzip.compress(csv(ROWS).encode())[:-20], {}, "damaged"),
        ("", {}, "found none"),
        ("label,x\n", {}, "found none"),
    ],
    ids=lambda value: "",
)
def test_an_unclear_or_spoilt_file_is_refused_with_its_place_and_the_setting(content, layout, said):
    assert said in refusal(train, content, **layout)


TS = "# A comment\n@problemName P\n@timeStamps {}\n@classLabel true Maintenance ok\n@data\n"
ARFF = "% A comment\n@RELATION p\n{}\n@attribute state {{Maintenance,ok}}\n\n@DATA\n"


@pytest.mark.parametrize(
    "content",
    [
        TS.format("false") + "1,?,3:4,5,6:Maintenance\n7,8:9,10:ok\n",
        TS.format("True")
        + "(10:00,1),(10:01,?),(10:02,3):(0,4),(1,5),(2,6):Maintenance\n(0,7),(1,8):(0,9),(1,10):ok",
        ARFF.format("@attribute r relational\n@attribute a numeric\n@end r")
        + "'1,?,3\\n4,5,6',Maintenance\n\"7,8,?\\n9,10,?\",'ok'\n",
    ],
)
def test_archive_files_keep_their_channels_and_their_labels_case(content):
    data = train(content)
    assert values(data) == [[[1, 2, 3], [4, 5, 6]], [[7, 8], [9, 10]]]
    assert labels(data) == ["Maintenance", "ok"]


def test_a_flat_arff_file_has_a_sample_in_each_numeric_attribute():
    head = ARFF.format("@attribute id numeric\n@attribute 'a 1' real\n@attribute a2 NUMERIC")
    assert values(train(head + "1,2,3,ok\n2,4,5,Maintenance\n")) == [[[2, 3]], [[4, 5]]]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("@problemName P\n@targetlabel true\n@data\n1,2:0.5\n", "regression"),
        ("@relation p\n@attribute a numeric\n@attribute target numeric\n@data\n1,0.5\n", "regression"),
        (TS.format("false") + "1,2:3,x:ok\n", "line 6, channel 1, sample 1"),
        (TS.format("false") + "1,2:3:ok\n", "line 6: expected channels of one length"),
        ("@problemName P\n1,2:ok\n", "@data"),
    ],
)
def test_a_bad_archive_file_is_refused_with_its_cause(content, said):
    assert said in refusal(train, content)
