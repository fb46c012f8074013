"""Labels that lie in a second file."""

import numpy as np
import pytest

from tests.inputs.helpers import batch, csv, labels, noise, refusal, table, train, values
from tests.inputs.packing import folder, named, npy, sound
from wavewords.errors import InvalidInput

SERIES = noise(6, 30)
Y = ["tile", "wood", "wood", "tile", "tile", "wood"]
X = table(series_id=np.repeat(range(6), 30), x=SERIES.ravel())


def texts(data):
    return list(map(str, labels(data)))


def test_by_id_in_any_order():
    order = [3, 1, 5, 0, 2, 4]
    y = table(series_id=order, group_id=[at // 2 for at in order], surface=[Y[at] for at in order])
    for files in ({"X_train.csv": X, "y_train.csv": y}, {"b.csv": y, "a.csv": X}):
        data = train(named(files))
        assert (values(data), labels(data)) == (SERIES[:, None].tolist(), Y)
        assert data.sources.tolist() == [0, 0, 1, 1, 2, 2] and "by 'series_id'" in str(data.notes)
    assert labels(train(named(files), model=data.signature)) == Y


def test_ids_that_do_not_match_are_refused():
    assert "'0'" in refusal(train, named({"X.csv": X, "y.csv": table(series_id=range(1, 7), label=Y)}))
    twice = table(series_id=[*range(6), 0], label=[*Y, "wood"])
    assert "both" in refusal(train, named({"X.csv": X, "y.csv": twice}))


def test_two_columns_that_could_be_the_labels_are_a_question():
    files = {"X.csv": X, "y.csv": table(series_id=range(6), surface=Y, room=list("aabbcc"))}
    with pytest.raises(InvalidInput) as caught:
        train(named(files))
    assert (caught.value.setting, caught.value.choices) == ("label_column", ["surface", "room"])
    data = train(named(files), label_column="room")
    assert labels(data) == labels(train(named(files), model=data.signature)) == list("aabbcc")


@pytest.mark.parametrize("x", [csv(SERIES, " "), npy(SERIES), npy(SERIES[:, None])])
@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (csv([[1], [2]] * 3), list("121212")),
        (npy(np.array(Y)), Y),
        (npy(np.array([1.0, 2] * 3)), list("121212")),
        ("\n".join(Y), Y),
        ("\n".join(["rare", *Y[1:]]), ["rare", *Y[1:]]),
        (table(label=Y), Y),
        (table(surface=Y), Y),
        (table(id=range(6), label=Y), Y),
    ],
)
def test_by_row(x, y, expected):
    data = train(named({"body_acc": x, "y": y}))
    assert (values(data), texts(data)) == (SERIES[:, None].tolist(), expected)
    assert "by row" in str(data.notes)


def test_by_row_for_time_steps_and_with_sources():
    data = train(
        named({"data.csv": table(x=noise(60)), "labels.csv": table(label=np.repeat(Y, 10))}), window=10
    )
    assert labels(data) == Y
    files = {
        "X_train.npy": npy(SERIES),
        "y_train.npy": npy(Y),
        "subject_train.txt": csv([[1]] * 3 + [[2]] * 3),
    }
    assert train(folder(files)).sources.tolist() == [0, 0, 0, 1, 1, 1]


def test_rows_are_never_paired_on_a_guess():
    x = npy(SERIES)
    assert "5 labels" in refusal(train, named({"X.npy": x, "y.npy": npy(Y[:5])}))
    assert "7 labels" in refusal(train, named({"X.npy": x, "y.txt": csv([[1]] * 4 + [[2]] * 3)}))
    assert "order" in refusal(train, named({"X.npy": x, "y.csv": table(id=[1, 0, 2, 3, 4, 5], label=Y)}))
    assert "which" in refusal(train, named({"acc_x.npy": x, "acc_z.npy": x, "y.npy": npy(Y)}))
    assert "X_test.npy" in refusal(train, named({"X_train.npy": x, "X_test.npy": x, "y_train.npy": npy(Y)}))
    files = {"X_a.npy": x, "X_b.npy": x, "y_b.npy": npy(Y[::-1]), "y_a.npy": npy(Y)}
    assert labels(train(named(files))) == Y + Y[::-1]


@pytest.mark.parametrize("spelled", ["{}.wav", "{}", "audio/{}.wav", "C:\\sets\\d\\audio\\{}.wav"])
def test_by_file_name(spelled):
    clips = {f"d/audio/{at:03}.wav": sound(one / 40) for at, one in enumerate(SERIES)}
    names = [spelled.format(f"{at:03}") for at in range(7)]
    about = table(file=names[::-1], seconds=noise(7), label=[*Y, "x"][::-1], user=list("aabbccd")[::-1])
    data = train(folder(clips | {"d/metadata.csv": about}))
    assert labels(data) == Y and data.sources.tolist() == [0, 0, 1, 1, 2, 2]
    assert len(batch(folder(clips | {"d/metadata.csv": about}), data.signature)) == 6
    more = {"d/metadata.csv": about, "d/audio/new.wav": clips["d/audio/000.wav"]}
    assert "new.wav" in refusal(train, folder(clips | more))


NUMBERED = {f"d/{at}.npy": npy(one) for at, one in enumerate(SERIES)}


@pytest.mark.parametrize("index", ["", "index", "n"])
def test_row_numbers_are_not_taken_for_the_names_of_files(index):
    order = [3, 1, 5, 0, 2, 4]
    for columns in ({"clip": order}, {"audio": [f"{at}.npy" for at in order]}):
        about = table(**{index: range(6)}, **columns, label=[Y[at] for at in order])
        assert labels(train(folder(NUMBERED | {"d/train.csv": about}))) == Y
    about = table(n=range(6), key=order, label=Y)
    assert "several columns" in refusal(train, folder(NUMBERED | {"d/train.csv": about}))


def test_metadata_gives_sources_and_is_no_label_unasked():
    clips = {f"d/{label}/{at}.npy": npy(SERIES[at]) for at, label in enumerate(Y)}
    about = {"file": [f"{at}.npy" for at in range(6)], "seconds": noise(6), "speaker": "aabbcc"}
    data = train(folder(clips | {"d/metadata.csv": table(**about)}))
    assert labels(data) == sorted(Y) and data.sources.tolist() == [0, 1, 2, 0, 1, 2]
    clips["d/metadata.csv"] = table(**about, accent="ppqqpp")
    assert "'accent'" in refusal(train, folder(clips))
    assert train(folder(clips), path_pattern="{label}/*").sources.tolist() == data.sources.tolist()


def test_recordings_that_are_named_like_labels_are_recordings():
    counts = {
        name: npy(noise(400, seed=len(name)).round(1) * 10 // 1)
        for name in ("a/target_1.npy", "b/rest_1.npy")
    }
    assert labels(train(folder(counts), window=400)) == ["a", "b"]


def test_a_name_that_fits_two_files_is_refused():
    clips = {f"{part}/{at}.npy": npy(SERIES[at]) for part in "ab" for at in range(2)}
    assert "fits" in refusal(
        train, folder(clips | {"labels.csv": table(file=["0.npy", "1.npy"], label=Y[:2])})
    )


STEPS = noise(400)
WINDOWS = [[STEPS[at : at + 50].tolist()] for at in (0, 50, 200, 250, 300)]
DATES = np.datetime64("2024-05-01T10:00:00") + np.arange(400) * np.timedelta64(20, "ms")
EPOCH = 1_700_000_000_000 + 20 * np.arange(400)


@pytest.mark.parametrize(
    ("times", "spans"),
    [
        (np.arange(400) / 50, {"start": [0, 4], "end": [2, 7]}),
        (np.arange(400) / 50 + 100, {"start_time": [100, 104], "end_time": [102, 107]}),
        (EPOCH, {"start": EPOCH[[0, 200]], "end": EPOCH[[100, 350]]}),
        (EPOCH, {"start (s)": [0, 4], "end (s)": [2, 7]}),
        (EPOCH, {"start_ms": [0, 4000], "end_ms": [2000, 7000]}),
        (EPOCH, {"start_sample": [0, 200], "end_sample": [100, 350]}),
        (DATES, {"from": DATES[[0, 200]], "to": DATES[[100, 350]]}),
        (DATES, {"onset": [0, 4.0], "duration": [2, 3.0]}),
    ],
)
def test_by_spans_of_time(times, spans):
    data = train(named({"a.csv": table(time=times, x=STEPS), "b.csv": table(**spans, label="pq")}), window=50)
    assert labels(data) == list("ppqqq") and np.allclose(values(data), WINDOWS)


def test_an_audacity_track_for_each_recording():
    clip = sound(STEPS / 40, 50, depth="DOUBLE")
    track = "0.000000\t2.000000\t{}\n4.000000\t7.000000\tdry run\n"
    data = train(
        folder({"1.wav": clip, "1.txt": track.format("p"), "2.wav": clip, "2.txt": track.format("q")}),
        window=50,
    )
    assert labels(data) == ["p", "p", *["dry run"] * 3, "q", "q", *["dry run"] * 3]
    assert np.allclose(np.array(values(data)) * 40, WINDOWS * 2)
    spans = table(file=["2.wav", "1.wav"], start=[0.0, 4.5], end=[1.0, 5.5], label="qp")
    assert labels(train(folder({"1.wav": clip, "2.wav": clip, "events.csv": spans}), window=50)) == ["p", "q"]


@pytest.mark.parametrize(
    ("spans", "said"),
    [
        ({"start": [0, 1.5], "end": [2, 7]}, "overlap"),
        ({"start": [0, 7.5], "end": [2, 4]}, "ends before"),
        ({"start": [900, 950], "end": [950, 990]}, "outside"),
        ({"start": [1, 3], "end": [3, 7]}, "more than one way"),
    ],
)
def test_spans_that_could_misalign_are_refused(spans, said):
    recording = table(
        **{"time (s)": np.arange(400) / 50 + (0.5 if said == "more than one way" else 0)}, x=STEPS
    )
    assert said in refusal(
        train, named({"a.csv": recording, "labels.csv": table(**spans, label="pq")}), window=50
    )
