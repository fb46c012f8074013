import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from tests.inputs.helpers import LIMITS, batch, labels, model, recording, refusal, series, train, values
from wavewords.errors import InvalidInput
from wavewords.inputs.arrays import read_arrays, signature_of
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import match_labels
from wavewords.inputs.signature import Signature

NAN = float("nan")
X, Z = [1, 2, 3, 4], [9.5, 8.5, 7.5, 6.5]
XZ = model(4, "xz")


@pytest.mark.parametrize(
    "raw",
    [
        [X, Z],
        {"x": X, "z": Z},
        {"Z [g]": Z, "X (m/s^2)": X},
        [{"z": z, "x": x} for x, z in zip(X, Z, strict=True)],
        [{"time": at / 100, "x": X[at], "z": Z[at]} for at in (2, 0, 3, 1)],
        {"timestamp": [f"2024-05-01T10:00:0{at}Z" for at in range(4)], "x": X, "z": Z},
        np.array([X, Z]),
        [X, list(map(str, Z))],
        [{"z": str(z), "x": str(x)} for x, z in zip(X, Z, strict=True)],
        [np.array(X), Z],
    ],
)
def test_every_form_gives_the_same_series(raw):
    assert series(raw, XZ).values.tolist() == [X, Z]


def test_extra_channels_are_ignored_and_a_missing_one_is_named():
    assert "'y'" in series({"x": X, "y": X, "z": Z}, XZ).notes[0]
    assert "'z' is missing" in refusal(series, {"x": X, "y": Z}, XZ)


def test_channels_maps_other_names_to_the_models_in_order():
    assert series({"up": Z, "side": X}, XZ, channels="side,up").values.tolist() == [X, Z]


def test_a_temperature_named_t_stays_a_channel():
    data = train([{"t": [21, 19, 22, 18.5], "h": X}] * 2, ["a", "b"])
    assert data.signature.channel_names == ["t", "h"]


def test_gaps_are_interpolated_and_padding_is_dropped():
    reading = series([[None, 2, NAN, 6, 6, None], [1, 1, 1, 1, None, NAN]], model(4, channels=2))
    assert reading.values.tolist() == [[2, 2, 4, 6, 6], [1] * 5]
    assert reading.notes == ["Interpolated 3 missing samples."]


@pytest.mark.parametrize(
    ("raw", "said"),
    [
        ([], "got none"),
        ([[], []], "got none"),
        ([X, [1, None, None, None]], "channel 1: 3 of 4"),
        ([[None] * 4] * 2, "channel 0: 4 of 4"),
        ([X, [1, True, 2, 3]], "channel 1, sample 1: expected a number or null, got true"),
        ({"x": X, "z": [1, "two", 3, 4]}, "channel 'z', sample 1"),
        ([X, [1, 2, float("inf"), 3]], "channel 1, sample 2"),
        ([X, [1, 2, -1.1e100, 3]], "channel 1, sample 2"),
        ([X, [1, 2, 10**400, 3]], "channel 1, sample 2: expected a finite number"),
        ([X, Z[:3]], "expected 4 samples"),
        ([[1, 2]] * 4, "shape (4, 2)"),
        ([[1], [2]], "accepts 2 to 8"),
        ([X * 3, Z * 3], "/classify/recording"),
        ("1,2,3", "expected a series"),
        ([{"time": 0, "x": 1, "z": 1}, {"x": 1, "z": 1}], "step 1: expected a timestamp"),
    ],
)
def test_a_bad_series_is_refused_with_its_place(raw, said):
    assert said in refusal(series, raw, XZ)


def test_a_bad_series_in_a_batch_fails_alone():
    first, second, third = batch([X, [], Z], model(4))
    assert (first.values.tolist(), third.values.tolist()) == ([X], [Z])
    assert isinstance(second, InvalidInput) and second.detail.startswith("series 1")


def test_training_aligns_named_channels_and_remembers_them():
    data = train([{"x": X, "z": Z}, {"Z": Z * 2, "X": X * 2}, [X, Z]], [10, -1, 10], ["a", "b", "a"])
    assert values(data) == [[X, Z], [X * 2, Z * 2], [X, Z]]
    assert (data.labels, labels(data), data.sources.tolist()) == ([-1, 10], [10, -1, 10], [0, 1, 0])
    assert data.signature == Signature(channels=2, channel_names=["x", "z"], shortest=4, longest=8)


@pytest.mark.parametrize(
    ("data", "given", "said"),
    [
        ([X, Z], ["a", "a"], "two classes"),
        ([X, Z], ["a"], "each of the 2 series, got 1"),
        ([X, Z], None, "has no label"),
        ([X, Z], [1, "1"], "one type"),
        ([X, Z], [1, True], "one type"),
        ([X, Z], [1.5, 2], "labels[0]"),
        ([X, Z], ["a", "\ud800"], "valid Unicode"),
        ([X, Z], [1, 2**64], "64 bits"),
        ([X, [X, Z]], ["a", "b"], "expected 1 channel as in series 0, got 2"),
        ([{"x": X}, {"y": X}], ["a", "b"], "expected the channels 'x'"),
        (X, ["a"], "expected a list of series"),
    ],
)
def test_bad_training_data_is_refused_with_its_cause(data, given, said):
    assert said in refusal(train, data, given)


def test_evaluation_takes_one_class():
    assert train([X], ["a"], model=model(4)).labels == ["a"]


def test_records_with_a_label_field_are_cut_into_windows():
    records = [{"time": at / 10, "x": at, "label": at >= 8} for at in range(16)]
    data = train(records, window="0.4s")
    assert labels(data) == [False, False, True, True]
    assert (data.signature.sample_rate, data.signature.window) == (10, 4)


def test_names_that_cannot_be_encoded_never_leave():
    assert train([{"x\ud800": X}] * 2, ["a", "b"]).signature.channel_names == ["x?"]


def test_labels_match_across_types_only_where_one_class_fits():
    assert match_labels(["1", "2.0", "3", "WALK"], [1, 2, "walk"]) == [0, 1, None, 2]
    assert match_labels([7, "7", "007", "7.0"], ["007", "7"]) == [None, 1, 0, None]
    assert match_labels(["TRUE", 1, "a"], [False, True, "A"]) == [1, None, None]


def test_arrays_are_repaired_without_being_changed():
    given = np.array([[1, NAN, 3, NAN], [4, 5, 6, 7]])
    read = read_arrays(given, None, LIMITS)
    assert [one.tolist() for one in read] == [[[1, 2, 3]], [[4, 5, 6, 7]]]
    assert np.isnan(given).sum() == 2
    assert signature_of(read) == Signature(channels=1, shortest=3, longest=4)


def test_arrays_keep_their_channels_and_are_held_to_the_model():
    cube = np.arange(24).reshape(3, 2, 4)
    assert np.array_equal(list(read_arrays(cube, XZ, LIMITS)), cube)
    assert np.array_equal(list(read_arrays(list(cube), XZ, LIMITS)), cube)
    assert "expected 2 channels" in refusal(read_arrays, cube[:, 0], XZ, LIMITS)
    assert "Reshape" in refusal(read_arrays, cube[0, 0], XZ, LIMITS)


def test_a_read_only_array_is_not_repaired_in_place():
    given = np.array([0, 1, NAN, 3, 4, 5, 6, 7])
    given.flags.writeable = False
    assert recording(given, model(8)).windows[0].tolist() == [list(range(8))]


@pytest.mark.parametrize(
    "fault",
    [{"channel_names": ["x"]}, {"channel_names": ["x", "x"]}, {"shortest": 5}, {"window": 9}, {"stride": 2}],
)
def test_an_inconsistent_signature_is_refused(fault):
    with pytest.raises(ValidationError):
        Signature(**XZ.model_dump() | fault)


def test_settings_read_the_same_from_text_as_from_json():
    text = Layout(label_column="2", columns="a, b", window="128", stride="2.5S", sample_rate="20 Hz", rows="")
    assert text == Layout(label_column=2, columns=["a", "b"], window=128, stride="2.5s", sample_rate=20)
    assert Layout.model_validate_json(text.model_dump_json()) == text


@pytest.mark.parametrize(
    "setting",
    [
        {"window": 0},
        {"window": "2.5"},
        {"window": True},
        {"stride": "0s"},
        {"sample_rate": "nan"},
        {"sample_rate": True},
        {"label_column": "0"},
        {"channels": "x,X"},
        {"columns": ["\ud800", "x"]},
    ],
)
def test_bad_settings_are_refused(setting):
    with pytest.raises(ValidationError):
        Layout(**setting)


def test_settings_load_no_numpy_and_readers_no_table_library():
    script = """import sys, wavewords.inputs.layout
assert "numpy" not in sys.modules
import wavewords.inputs.read
assert not {"pyarrow", "pandas", "python_calamine", "scipy"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
