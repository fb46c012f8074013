"""Whatever is sent, a reader gives series that the engine can trust, or `InvalidInput`."""

import json
from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.inputs.helpers import batch, csv, labels, model, recordings, series, train, values
from wavewords.errors import InvalidInput
from wavewords.inputs.signature import Signature

MODELS = st.sampled_from([model(2), model(2, "x", rate=1, window=2, stride=1), model(4, "xy", rate=100)])
LAYOUTS = st.lists(
    st.sampled_from(
        [
            *(("window", span) for span in (1, 2, 2, "2s", "1ns")),
            *(("sample_rate", rate) for rate in (1, 3, 1e12)),
            *((f"{role}_column", at) for role in ("label", "id", "source", "time") for at in (1, 2, "x")),
            *[("stride", 1), ("channels", "x"), ("channels", "2,1"), ("columns", "time,label,x")],
            *[
                ("rows", "series"),
                ("rows", "steps"),
                ("header", True),
                ("decimal", "comma"),
                ("time_unit", "ms"),
            ],
        ]
    ),
    max_size=3,
).map(dict)
NAMES = st.sampled_from(
    ["time", "t", "label", "id", "source", "date", "x", "x", "y", "t0", "t1", "", "X (g)"]
)
ODD = [
    "",
    "NaN",
    "?",
    "a",
    "b",
    '"',
    '"1,5"',
    "1,234",
    "1e999",
    "9" * 19,
    "1e-320",
    "#",
    "10:00",
    "1/2/2024",
    "2024-01-02T10:00Z",
]
CELLS = st.integers(-2, 12).map(str) | st.sampled_from(ODD) | st.text(max_size=3)
NUMBERS = (
    st.integers(-2, 12) | st.floats() | st.sampled_from([None, 1e100, 2**62 - 1, 1 - 2**62, 10**400, 1.7e9])
)
SCALARS = NUMBERS | st.sampled_from([True, "a", "\ud800", "2024-01-02", "10:00"])
KEYS = NAMES | st.sampled_from(
    ["ts", "values", "payload", "sensors", "interval_ms", "n", "v", "bn", "bt", "\udfff"]
)
JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=5) | st.dictionaries(KEYS, inner, max_size=4)
)


@st.composite
def columns(draw, cells):
    """Mostly well-formed columns, so that the later steps are reached too."""
    length, found = draw(st.integers(1, 30)), {}
    for name in ["x", *draw(st.lists(NAMES, max_size=3))]:
        every, step = draw(st.sampled_from([1, 1, 2, 9])), draw(st.sampled_from([1, 1, 0.01, -1]))
        found[name] = [at // every * step for at in range(length)]
        for at, cell in draw(st.lists(st.tuples(st.integers(0, length - 1), cells), max_size=2)):
            found[name][at] = cell
    return found


@st.composite
def tables(draw):
    found = draw(columns(CELLS))
    rows = [list(found)] * draw(st.integers(0, 1)) + list(zip(*found.values(), strict=True))
    return csv(rows, draw(st.sampled_from(",,;\t ")))


@st.composite
def payloads(draw):
    found = draw(columns(SCALARS))
    records = [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]
    times = found.get("time", range(len(records)))
    entries = [{"ts": time, "values": record} for time, record in zip(times, records, strict=True)]
    pack = [{"t": entry["ts"], "n": n, "v": v} for entry in entries for n, v in entry["values"].items()]
    sensors, rows = [{"name": name} for name in found], [list(record.values()) for record in records]
    acquisition = {"payload": {"interval_ms": draw(SCALARS), "sensors": sensors, "values": rows}}
    return draw(st.sampled_from([found, records, entries, pack, acquisition]))


HEADS = ["", "@problemName p\n@classLabel true\n@data\n", "@timestamps true\n@data\n", "[", "\x1f\x8b"]
HEADS += [f"@relation p\n@attribute a {kind}\n@attribute b {{1}}\n@data\n" for kind in ("real", "relational")]
PARTS = CELLS | st.sampled_from([",", ",", ";", "\n", "\n", ":", "'", "\\n", "\r", "(", ")", "\0"])
TEXTS = st.builds(
    lambda head, parts: head + "".join(parts), st.sampled_from(HEADS), st.lists(PARTS, max_size=40)
)


def trusted(found, signature, notes):
    json.dumps(notes, ensure_ascii=False).encode()
    for one in found:
        assert len(one) == signature.channels and one.shape[1] in signature.accepted_lengths
        assert (np.abs(one) <= 1e100).all()


def labelled(data, given_labels, signature, layout):
    found = train(data, given_labels, model=signature, **layout)
    trusted(found.batch, found.signature, [*found.notes, *found.labels, *found.origins])
    assert len(found.batch) == len(found.y) == len(found.origins)
    Signature.model_validate_json(found.signature.model_dump_json())


def in_a_batch(data, signature, layout):
    for one in batch(data, signature, **layout):
        if not isinstance(one, InvalidInput):
            trusted([one.values], signature, one.notes)


def as_a_recording(data, signature, layout):
    for found in recordings(data, signature, **layout):
        trusted(found.windows, signature, found.notes)
        assert (found.start < found.end).all() and (np.diff(found.start) >= 0).all()
        if found.times:
            json.dumps(found.times(found.start, False) + found.times(found.end, True), allow_nan=False)


def read_or_refused(*attempts):
    for read, *arguments in attempts:
        try:
            read(*arguments)
        except InvalidInput as error:
            error.detail.encode()


@settings(max_examples=400)
@given(tables() | tables() | TEXTS | st.binary(max_size=40), MODELS, LAYOUTS)
def test_any_file_is_read_or_refused(content, signature, layout):
    read_or_refused(
        (labelled, content, None, None, layout),
        (labelled, content, ["a"], signature, layout),
        (in_a_batch, content, signature, layout),
        (as_a_recording, content, signature, layout),
    )


@settings(max_examples=400)
@given(payloads() | payloads() | JSON, MODELS, LAYOUTS)
def test_any_json_is_read_or_refused(raw, signature, layout):
    with suppress(InvalidInput):
        trusted([series(raw, signature, **layout).values], signature, [])
    if not isinstance(raw, str):
        read_or_refused(
            (labelled, [raw, raw], ["a", "b"], None, layout),
            (labelled, raw, None, None, layout),
            (in_a_batch, [raw], signature, layout),
            (as_a_recording, raw, signature, layout),
        )


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.floats(-1e100, 1e100), min_size=9, max_size=30), min_size=2, max_size=2),
    st.sampled_from(",;\t"),
    st.sampled_from([1, 150]),
)
def test_any_series_comes_back_exactly_from_a_small_or_a_large_table(rows, delimiter, copies):
    data = train(csv([["a", *rows[0]], ["b", *rows[1]]] * copies, delimiter))
    assert (values(data), labels(data)) == ([[row] for row in rows] * copies, ["a", "b"] * copies)
