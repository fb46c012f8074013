"""The binary formats and JSON Lines, from bytes to series."""

import datetime
import decimal
import gzip
import json
import pickle

import cbor2
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io

from tests.inputs.helpers import batch, files, labels, model, noise, recording, refusal, train, values
from tests.inputs.packing import acquisition, cbor, mat, named, npy, npz, sound, written
from wavewords.errors import InvalidInput, LimitExceeded
from wavewords.limits import MIB, Limits

A, B, C = noise(3, 400)
AB = ["a", "b"] * 3


def twice(content, **layout):
    return train(files(content, content), ["a", "b"], **layout)


def one(content, **layout):
    """A recording's windows joined up again, and its signature."""
    data = twice(content, window=100, **layout)
    return np.hstack(list(data.batch)[: len(data.y) // 2]), data.signature


def question(*arguments, **settings):
    with pytest.raises(InvalidInput) as caught:
        train(*arguments, **settings)
    return caught.value.setting, caught.value.choices


@pytest.mark.parametrize(
    ("kind", "depth"),
    [("WAV", "PCM_16"), ("WAV", "PCM_24"), ("WAV", "FLOAT"), ("RF64", "PCM_32"), ("FLAC", "PCM_24")],
)
def test_sound_keeps_its_rate_its_channels_and_one_scale(kind, depth):
    samples = np.stack([A / 40, np.arange(400) / 512])  # a ramp is no counter here
    found, signature = one(sound(samples.T, 22050, kind, depth))
    assert np.allclose(found, samples, atol=1e-4) and signature.sample_rate == 22050


def test_sound_at_another_rate_is_resampled_for_the_model():
    tone = np.sin(np.arange(1600) / 16000 * 2 * np.pi * 100) / 2
    (found,) = batch(sound(tone, 16000), model(800, rate=8000))
    assert np.allclose(found.values[0, 50:750], tone[100:1500:2], atol=0.01)


def test_sound_that_is_cut_short_says_so():
    assert "sooner than its header" in str(twice(sound(A / 40)[:-200], window=100).notes)
    assert "damaged" in refusal(train, sound(noise(20_000) / 40, kind="FLAC")[:-5000], ["a"], window=100)


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "i2", "u1", "i8"])
def test_a_vector_is_one_channel_whatever_it_looks_like(dtype):
    for samples in (np.arange(200), np.arange(200) % 2, np.abs(A).round()[:, None]):
        assert one(npy(samples.astype(dtype)))[0].tolist() == [samples.ravel().tolist()]


def test_arrays_of_two_and_three_dimensions():
    steps, series = np.stack([A, B, C]), noise(6, 2, 30)
    assert (one(npy(steps.T))[0] == steps).all() and (one(npy(steps.T.copy()))[0] == steps).all()
    assert (one(npy(steps), rows="channels")[0] == steps).all()
    assert values(twice(npy(series))) == series.tolist() * 2
    assert values(twice(npy(series.transpose(0, 2, 1)), axes="channels_last")) == series.tolist() * 2


def test_a_structured_array_has_named_columns():
    times = np.datetime64("2024-01-01") + np.arange(400) * np.timedelta64(20, "ms")
    rows = np.rec.fromarrays([times, A, np.repeat([b"a", b"b"], 200)], names="time,x,label")
    data = train(npy(rows), window=100)
    assert (data.signature.channel_names, data.signature.sample_rate) == (["x"], 50)
    assert labels(data) == list("aabb") and np.allclose(np.hstack(list(data.batch)), A)


@pytest.mark.parametrize("save", [npz, mat])
@pytest.mark.parametrize("shape", [(6, 30), (6, 2, 30)])
def test_an_x_with_a_y_gives_labels(save, shape):
    series = noise(*shape)
    for y, expected in ((np.array(AB), AB), (np.array([1.0, 2] * 3), ["1", "2"] * 3)):
        data = train(save(X=series, y=y, subject=np.arange(6) // 2))
        assert values(data) == series.reshape(6, -1, 30).tolist()
        assert list(map(str, labels(data))) == expected and data.sources.tolist() == [0, 0, 1, 1, 2, 2]
    assert values(train(save(X=np.moveaxis(series, 0, -1), labels=np.array(AB)))) == values(data)
    assert "5 labels" in refusal(train, save(X=series, y=np.array(AB[:5])))


def test_a_split_takes_its_own_labels():
    content = npz(X_train=noise(6, 30), y_train=AB, X_test=noise(6, 30, seed=1), y_test=AB[::-1])
    assert question(content) == ("channels", ["X_train", "X_test"])
    assert labels(train(content, channels="X_test")) == AB[::-1]


def test_cells_of_series_and_of_labels():
    cells = np.empty(6, object)
    cells[:] = list(series := noise(6, 2, 30))
    data = train(mat(X=cells, Y=np.array(["walk", "run"] * 3, object)))
    assert (values(data), labels(data)) == (series.tolist(), ["walk", "run"] * 3)


@pytest.mark.parametrize("compressed", [False, True])
def test_the_one_long_variable_is_found_in_a_struct(compressed):
    content = mat(compressed, bearing={"gs": A[:, None], "sr": 97656, "load": "270", "rate": 25})
    for layout in ({}, {"channels": "bearing.gs"}, {"channels": "*.gs"}):
        found, signature = one(content, **layout)
        assert (found == A).all() and signature.sample_rate == 97656


def test_the_oldest_matlab_format():
    assert (one(written(lambda out: scipy.io.savemat(out, {"A": A, "n": 400}, format="4")))[0] == A).all()


def test_a_time_vector_is_the_clock():
    found, signature = one(mat(t=np.arange(400) / 250, signal=A), time_unit="s")
    assert np.allclose(found, A) and signature.sample_rate == 250


def test_variables_that_are_numbered_differently_agree_by_a_pattern():
    def mats(*numbers):
        return named(
            {
                f"{n}.mat": mat(**{f"X{n}_DE_time": A + n, f"X{n}_FE_time": B, f"X{n}RPM": 1797})
                for n in numbers
            }
        )

    choices = ["*_DE_time", "*_FE_time", "*_DE_time,*_FE_time"]
    assert question(mats(97, 118), ["a", "b"], window=100) == ("channels", choices)
    data = train(mats(97, 118), ["a", "b"], window=100, channels="*_DE_time")
    assert data.signature.channel_names == ["*_DE_time"] and (data.batch[4] == A[:100] + 118).all()
    assert (recording(mats(200), data.signature).windows[0] == A[:100] + 200).all()
    assert "*_DE_time" in refusal(recording, mat(X1_FE_time=B), data.signature)


def test_x_y_and_z_are_axes():
    content = npz(x=A.round(), y=B.round(), z=C.round())
    assert question(content, ["a"], window=100) == ("channels", ["x", "y", "z", "x,y,z"])
    assert (one(content, channels="z,y")[0] == np.round([C, B])).all()
    assert (one(npz(acc_x=A, acc_y=B, gyro=C), channels="acc_*")[0] == [A, B]).all()
    assert "one length" in refusal(one, npz(x=A, z=B[:300]), channels="x,z")


class Explosive:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_pickles_are_never_loaded():
    objects = np.array([Explosive()] * 6)
    assert "pickled" in refusal(one, npy(objects))
    assert "y holds objects" in refusal(train, npz(X=noise(6, 30), y=objects))
    assert "a pickle" in refusal(one, pickle.dumps(Explosive()))
    assert (one(npz(signal=A, about=objects))[0] == A).all()


def test_complex_numbers_are_refused():
    for content in (npy(A * 1j), mat(signal=A * 1j), npy(noise(6, 30) * 1j)):
        assert "real numbers" in refusal(one, content)


def test_a_file_that_crashes_scipy_is_refused_and_the_next_is_read():
    content = bytearray(good := mat(s=A))
    content[176] = 14  # the samples' type is now that of a matrix
    assert "damaged" in refusal(one, bytes(content))
    assert (one(good)[0] == A).all()


def parquet(table, **options):
    return written(lambda out: pq.write_table(pa.table(table), out, **options))


TICKS = 1_700_000_000_000_000_001 + np.arange(400) * 20_000_000


@pytest.mark.parametrize(
    "times",
    [
        pd.to_datetime(TICKS),
        pd.to_datetime(TICKS - 1, utc=True).tz_convert("Asia/Tokyo").as_unit("ms"),
        pd.to_timedelta(TICKS - TICKS[0]),
        pd.Index(TICKS, name="timestamp"),
    ],
)
def test_parquet_takes_its_clock_from_a_column_or_from_the_index(times):
    for frame in (pd.DataFrame({"x": A}, index=times), pd.DataFrame({"time": times, "x": A})):
        found, signature = one(frame.to_parquet(row_group_size=150))
        assert np.allclose(found, A) and (signature.channel_names, signature.sample_rate) == (["x"], 50)


def test_parquet_drops_an_index_that_only_numbers_rows():
    assert one(pd.DataFrame({"x": A}, index=np.arange(400) ** 2).to_parquet())[1].channel_names == ["x"]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array(["b", "a"]), "ba"),
        (pa.array(["b", "a"], pa.large_string()), "ba"),
        (pa.array(["b", "a"]).dictionary_encode(), "ba"),
        (pa.array([b"b", b"a"]), "ba"),
        (pa.array([7, 3], pa.uint8()).dictionary_encode(), "73"),
        (pa.array([True, False]), ["True", "False"]),
    ],
)
def test_parquet_labels_of_any_type(column, expected):
    content = parquet({"x": A, "label": column.take(np.repeat([0, 1], 200))}, row_group_size=150)
    assert list(map(str, labels(train(content, window=200)))) == list(expected)


def test_parquet_numbers_of_any_type_and_nulls():
    whole = A.round()
    whole[7] = (whole[6] + whole[8]) / 2
    cells = [None if at == 7 else int(one) for at, one in enumerate(whole)]
    columns = {
        "a": pa.array(cells, pa.int16()),
        "b": pa.array(cells, pa.float32()),
        "c": pa.array([one if one is None else decimal.Decimal(one) for one in cells]),
        "d": pa.array([one if one is None else str(one) for one in cells]),
        "e": pa.array([{"x": one} for one in cells]),
    }
    content = parquet(columns, use_dictionary=False, column_encoding={"d": "DELTA_BYTE_ARRAY"})
    found, signature = one(content)
    assert (found == whole).all() and signature.channel_names == ["a", "b", "c", "d", "e.x"]
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(at) for at in range(400)]
    assert one(parquet({"date": days, "x": A}))[1].sample_rate == pytest.approx(1 / 86400)
    assert "holds lists" in refusal(one, parquet({"x": [[1.0, 2.0]] * 9}))


def lines(items):
    return "".join(json.dumps(item) + "\r\n" for item in items) + "\n"


def test_json_lines_of_records_and_of_payloads():
    records = [{"timestamp": 1_700_000_000_000 + 20 * at, "x": x} for at, x in enumerate(A)]
    entries = [{"ts": record["timestamp"], "values": {"x": record["x"]}} for record in records]
    for items in (records, entries):
        found, signature = one(gzip.compress(lines(items).encode()))
        assert np.allclose(found, A) and signature.sample_rate == 50
    assert "line 3" in refusal(one, lines(records[:2])[:-1] + "{oops\n" + lines(records))


def test_json_lines_with_a_series_in_each():
    series = noise(6, 2, 30)
    data = train(
        lines({"label": label, "x": x, "y": y} for label, (x, y) in zip(AB, series.tolist(), strict=True))
    )
    assert (values(data), labels(data)) == (series.tolist(), AB)
    data = train(
        lines({"label": label, "series": one} for label, one in zip(AB, series.tolist(), strict=True))
    )
    assert (values(data), labels(data)) == (series.tolist(), AB)
    assert values(twice(lines(series.tolist()))) == series.tolist() * 2
    assert values(twice(lines(acquisition(one.T) for one in series))) == series.tolist() * 2


def test_edge_impulse_cbor():
    rows = np.stack([A, B, C], 1)
    for content in (
        cbor(rows),
        cbor(rows) + b"\xff" * 9,
        cbor2.dumps(acquisition(rows), indefinite_containers=True),
    ):
        found, signature = one(content)
        assert (found == rows.T).all() and (signature.channel_names, signature.sample_rate) == (
            list("xyz"),
            100,
        )


@pytest.mark.parametrize(
    ("start", "said"),
    [
        (b"MATLAB 7.3 MAT-file, Platform: GLNXA64", "-v7"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"TDSm\x0e\0\0\0", "TDMS"),
        (b"0".ljust(168) + b"02.03.0414.30.00", "EDF"),
        (b"ID3\x04", "MP3"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"Rar!\x1a\x07", "RAR"),
    ],
)
def test_a_format_that_is_not_read_is_named(start, said):
    assert said in refusal(one, start + bytes(600))


def shared_lists():
    value = [0]
    for _ in range(40):
        value = [value, value]
    return cbor2.dumps({"payload": value}, value_sharing=True)


BOMBS = {
    "flac": lambda: sound(np.zeros(2_000_000), kind="FLAC"),
    "npz": lambda: npz(x=np.zeros(2_000_000, np.uint8)),
    "mat": lambda: mat(True, x=np.zeros(2_000_000)),
    "parquet": lambda: parquet({"x": pa.nulls(2_000_000, pa.float64())}),
    "parquet text": lambda: parquet({"x": ["a" * 4 * MIB]}, compression="zstd"),
    "cbor": lambda: cbor2.dumps({"payload": [[]] * 100_000}),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_file_of_very_much_is_past_a_limit(kind):
    with pytest.raises(LimitExceeded):
        train(BOMBS[kind](), ["a"], limits=Limits(max_samples=10**6, max_unpacked_bytes=MIB))


def test_sizes_that_are_only_claimed_take_no_memory():
    assert "damaged" in refusal(one, npy(A).replace(b"(400,), }" + b" " * 12, b"(400000000000000,), }"))
    assert "damaged" in refusal(one, shared_lists())
