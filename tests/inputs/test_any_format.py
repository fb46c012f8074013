"""Properties over all formats: damage is met with a refusal, and one table gives one result."""

import gzip
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.inputs.helpers import csv, labels, model, noise, table, train, values, xlsx
from tests.inputs.packing import cbor, folder, mat, npy, npz, sound, tarred, zipped
from tests.inputs.test_properties import LAYOUTS, as_a_recording, in_a_batch, labelled, read_or_refused
from wavewords import frames
from wavewords.errors import InvalidInput

ROWS = noise(12, 2) / 40
CLIPS = {"a/1.csv": csv(ROWS), "b/1.npy": npy(ROWS), "b/2.csv.gz": gzip.compress(csv(ROWS).encode(), mtime=0)}
SPANS = {"type": "multi-label", "labels": [{"label": "a", "startIndex": 0, "endIndex": 11}]}
INDEX = json.dumps({"files": [{"path": "1.cbor", "category": "training", "label": SPANS}]})
FRAME = pd.DataFrame({"x": ROWS[:, 0], "y": [1, None] * 6, "label": "a"}, pd.date_range("2024", periods=12))
MAKERS = {
    "wav": lambda: sound(ROWS),
    "flac": lambda: sound(ROWS, kind="FLAC"),
    "npy": lambda: npy(ROWS),
    "records": lambda: npy(FRAME[["x", "y"]].to_records()),
    "npz": lambda: npz(X=ROWS.T, y=["a", "b"], fs=10),
    "mat": lambda: mat(s={"x": ROWS[:, 0], "fs": 10}),
    "parquet": lambda: FRAME.to_parquet(compression=None),
    "cbor": lambda: cbor(ROWS),
    "json lines": lambda: (
        FRAME.reset_index().to_json(orient="records", lines=True, date_format="iso").encode()
    ),
    "zip": lambda: zipped(CLIPS),
    "tar": lambda: tarred(CLIPS, "w")[:4608],
    "tar.gz": lambda: gzip.compress(tarred(CLIPS, "w"), mtime=0),
}
# Damage to a member of an archive, which its checksum would otherwise give away.
SETS = {
    "export": {"1.cbor": cbor(ROWS), "info.labels": INDEX},
    "ids": {"X.csv": table(id=[1] * 6 + [2] * 6, x=ROWS[:, 0]), "y.csv": table(id=[1, 2], kind="ab")},
    "rows": {"X.npy": npy(ROWS.T), "y.txt": "1\n2\n"},
    "names": {
        "1.csv": csv(ROWS),
        "2.csv": csv(ROWS),
        "labels.csv": table(file=["1.csv", "2.csv"], label="ab"),
    },
    "spans": {"1.wav": sound(ROWS, 2), "1.txt": "0\t2.5\ta\n3\t6\tb\n"},
    "headed spans": {"1.wav": sound(ROWS, 2), "labels.csv": table(start=[0, 2.5], end=[2, 6], label="ab")},
}
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([0, 255, *b'0129,\n"-e']) | st.integers(0, 255)),
    max_size=3,
)


@cache
def whole(kind):
    return MAKERS[kind]()


def damaged(content, edits, cut):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for at, byte in edits:
        content[at * 7919 % len(content)] = byte
    return bytes(content[: cut and cut * 7919 % len(content)])


@pytest.mark.parametrize("kind", [*MAKERS, *SETS])
@settings(max_examples=30)
@given(
    EDITS, st.none() | st.none() | st.integers(1, 9999), st.just({"window": 2}) | LAYOUTS, st.integers(0, 2)
)
def test_any_damaged_file_is_read_or_refused(kind, edits, cut, layout, member):
    if kind in SETS:
        name = list(SETS[kind])[-1 if member else 0]
        content = folder(SETS[kind] | {name: damaged(SETS[kind][name], edits, cut)})
    else:
        content = damaged(whole(kind), edits, cut)
    signature = model(2, channels=2, window=2, stride=1)
    read_or_refused(
        (labelled, content, None, None, layout),
        (labelled, content, ["a"], signature, layout),
        (in_a_batch, content, signature, layout),
        (as_a_recording, content, signature, layout),
    )


@st.composite
def recordings(draw):
    """Columns of 48 steps, in any order."""
    steps, rng = np.arange(48), np.random.default_rng(draw(st.integers(0, 99)))
    dates = np.datetime_as_string(
        np.datetime64("2024-03-01T12:00") + steps * np.timedelta64(250, "ms")
    ).tolist()
    optional = {
        "id": [steps + 1, steps // 24],
        "time": [steps / 4, 1_700_000_000_000 + 250 * steps, dates],
        "spare": [[None] * 48],
        "device": [np.repeat(["p", "q"], 24), np.repeat([7, 9], 24)],
        "packet": [steps % 32],
        "y": [rng.integers(-99, 99, 48)],
        "remark": [[None] * 47 + ["done"]],
    }
    columns = {
        "x": rng.normal(size=48).round(3).tolist(),
        "label": np.repeat(draw(st.sampled_from([["a", "b"], [1, 2]])), 24),
    }
    for at in draw(st.lists(st.integers(0, 47), max_size=2)):
        columns["x"][at] = None
    columns |= {name: draw(st.sampled_from(kinds)) for name, kinds in optional.items() if draw(st.booleans())}
    return {name: np.array(columns[name], object).tolist() for name in draw(st.permutations(list(columns)))}


def result(data, **layout):
    try:
        found = train(data, window=8, **layout)
    except InvalidInput as error:
        return error.setting, error.choices
    signature, sources = found.signature, found.sources is not None and found.sources.tolist()
    samples = np.round(values(found), 9).tolist()
    return signature.channel_names, signature.sample_rate, list(map(str, labels(found))), sources, samples


def every_format(columns):
    rows = list(zip(*columns.values(), strict=True))
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    frame = pd.DataFrame(columns)
    typed = (
        frame.assign(time=pd.to_datetime(frame.time)) if isinstance(records[0].get("time"), str) else frame
    )
    return {
        "CSV": csv([list(columns), *([("" if cell is None else cell) for cell in row] for row in rows)]),
        "records": records,
        "columns": columns,
        "JSON file": json.dumps(records),
        "JSON Lines": "\n".join(map(json.dumps, records)),
        "Parquet": frame.to_parquet(),
        "typed Parquet": typed.astype({"label": "category"}).to_parquet(),
        "DataFrame": frames.to_csv(typed),
    }


@settings(max_examples=30)
@given(recordings())
def test_one_table_gives_one_result_in_every_format(columns):
    found = {name: result(data) for name, data in every_format(columns).items()}
    assert len(found["CSV"]) > 2, "the table should be read without a question"
    assert [name for name in found if found[name] != found["CSV"]] == []


@settings(max_examples=8)  # a workbook takes a process
@given(recordings())
def test_one_table_gives_the_same_result_in_a_workbook(columns):
    book = xlsx(data=[list(columns), *zip(*columns.values(), strict=True)])
    assert result(book) == result(every_format(columns)["CSV"])
