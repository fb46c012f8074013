"""What users send as series and labels, and the right result, over HTTP."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.signals import UP, ZIG, noisy, up_and_zig


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def three_channels(seed, first):
    return {"x": noisy(first, seed), "y": noisy([1] * 32, seed + 50), "z": noisy(UP[::-1], seed + 99)}


@pytest.fixture(scope="module")
def xyz(server):
    series = [three_channels(seed, shape) for seed, shape in enumerate([UP] * 4 + [ZIG] * 4)]
    server.train("xyz", {"series": series, "labels": ["up"] * 4 + ["zig"] * 4})
    return "xyz"


def test_an_answer_has_the_class_and_whole_word_counts(server):
    answer = server.classify("m", ZIG)
    assert (answer["model"], answer["version"], answer["label"], answer["encoder"]) == ("m", 1, "zig", "bow")
    assert answer["confidence"] == answer["probabilities"]["zig"] > 0.5
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    assert {type(count) for count in answer["vector"]} == {int}
    assert sum(answer["vector"]) > 0
    assert answer["notes"] == []
    assert "vector" not in server.classify("m", ZIG, vector=False)


def test_unequal_lengths_train_as_they_are_with_one_vector_length(server, name):
    lengths = (30, 31, 33, 40)
    series = [list(range(n)) for n in lengths] + [([0, 5] * 20)[:n] for n in lengths]
    version = server.train(name, {"series": series, "labels": ["up"] * 4 + ["zig"] * 4})
    answers = [server.classify(name, one) for one in series]
    assert (version["signature"]["shortest"], version["signature"]["longest"]) == (30, 40)
    assert [answer["label"] for answer in answers] == ["up"] * 4 + ["zig"] * 4
    assert len({len(answer["vector"]) for answer in answers}) == 1


@pytest.mark.parametrize("length", [17, 31, 60])
def test_a_zigzag_of_another_length_is_known(server, length):
    answer = server.classify("m", (ZIG * 2)[:length])
    assert (answer["label"], answer["novel"]) == ("zig", False)


@pytest.mark.parametrize("length", [3, 3200])
def test_a_length_out_of_range_is_told_the_range(server, length):
    detail = server.classify("m", (ZIG * 100)[:length], 422)["detail"]
    assert "16" in detail and "64" in detail
    assert ("/classify/recording" in detail) == (length == 3200)


@pytest.mark.parametrize("missing", [None, float("nan")])
def test_missing_samples_are_filled_and_noted(server, missing):
    answer = server.classify("m", [missing, *UP[1:9], missing, *UP[10:]])
    assert answer["vector"] == server.classify("m", [1, *UP[1:]])["vector"]
    assert answer["notes"]


def test_missing_samples_at_the_end_are_padding(server):
    assert server.classify("m", UP + [None] * 40)["vector"] == server.classify("m", UP)["vector"]


@pytest.mark.parametrize(
    "channel", ["[1" + ",null" * 30 + ",1]", "[]", "[1e999" + ",1" * 31 + "]", "[true" + ",1" * 31 + "]"]
)
def test_a_bad_channel_is_named_with_its_series(server, name, channel):
    good = json.dumps(UP)
    body = f'{{"series": [[{good}, {good}], [{good}, {channel}]], "labels": ["a", "b"]}}'
    reply = server.http.post(f"/models/{name}/train", content=body)
    assert reply.status_code == 422
    assert "series 1" in reply.json()["detail"] and "channel 1" in reply.json()["detail"]
    assert server.http.get(f"/models/{name}").status_code == 404


@pytest.mark.parametrize("size", [1e38, 1e99, 1.7e308])
def test_huge_values_give_a_finite_answer_or_a_422(server, size):
    reply = server.http.post("/classify", json={"model": "m", "series": [size, -size] * 16, "explain": True})
    body = strict_json(reply.text)
    assert reply.status_code == 422 or np.isfinite([body["confidence"], body["novelty"]]).all()
    assert reply.status_code == 422 or np.isfinite(np.array(body["relevance"], float)).all()


def test_flat_series_are_classified_and_learnable(server, name):
    assert server.classify("m", [3] * 32)["label"] in ("up", "zig")
    data = up_and_zig()
    server.train(name, {"series": data["series"] + [[0] * 32] * 4, "labels": data["labels"] + ["off"] * 4})
    answer = server.classify(name, [0] * 32)
    assert (answer["label"], answer["novel"]) == ("off", False)


@pytest.mark.parametrize("change", [lambda x: x * 1e-9, lambda x: x + 1e6], ids=["tiny", "offset"])
def test_units_do_not_change_the_labels(server, name, change):
    data, rng = up_and_zig(), np.random.default_rng(0)
    server.train(name, {**data, "series": change(np.array(data["series"])).tolist()})
    mixes = [share * np.array(UP) + (1 - share) * np.array(ZIG) for share in rng.random(12)]
    changed = [server.classify(name, change(mix).tolist())["label"] for mix in mixes]
    assert changed == [server.classify("m", mix.tolist())["label"] for mix in mixes]
    assert set(changed) == {"up", "zig"}


def test_integer_samples_count_as_floats(server):
    samples = [32767, -32768] * 16
    assert server.classify("m", samples) == server.classify("m", [float(one) for one in samples])


@pytest.mark.parametrize("change", [lambda x: x + 3, lambda x: x * 3], ids=["level", "amplitude"])
def test_level_and_amplitude_tell_classes_apart_unless_normalized(server, name, change):
    waves = [np.array(noisy(np.sin(np.arange(32) / 2), seed)) for seed in range(13)]
    series = [wave.tolist() for wave in waves[:6]] + [change(wave).tolist() for wave in waves[6:12]]
    data, probes = {"series": series, "labels": ["a"] * 6 + ["b"] * 6}, (waves[12], change(waves[12]))
    server.train(name, data)
    assert [server.classify(name, probe.tolist())["label"] for probe in probes] == ["a", "b"]
    server.train(name, data, options={"normalize": True}, promote=True)
    plain, changed = (server.classify(name, probe.tolist()) for probe in probes)
    assert plain["confidence"] == pytest.approx(changed["confidence"], abs=0.02)
    assert plain["label"] == changed["label"]


@pytest.mark.parametrize("labels", [("007", "7"), ("Überlast", "7"), (10, -1), (True, False)])
def test_labels_come_back_as_they_were_sent(server, name, labels):
    server.train(name, up_and_zig(labels))
    found = [server.classify(name, shape)["label"] for shape in (UP, ZIG)]
    assert [(type(one), one) for one in found] == [(type(one), one) for one in labels]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"labels": [1, "1"] * 4}, "type"),
        ({"labels": [1, True] * 4}, "type"),
        ({"labels": ["up"] * 8}, "class"),
        ({"labels": ["up", "zig"]}, "label"),
        ({"series": [UP, [UP, UP]] * 4}, "channel"),
        ({"options": {"groups": 10**8}}, "4096"),
        ({"method": "brief", "options": {"words": 10**8}}, "words"),
        ({"method": "magic"}, "multibrief"),
        ({"lables": []}, "lables"),
        ({"seed": True}, "seed"),
    ],
)
def test_bad_training_data_is_refused_before_a_version_exists(server, name, change, cause):
    assert cause in server.train(name, up_and_zig() | change, 422)["detail"].replace(",", "")
    assert server.http.get(f"/models/{name}").status_code == 404


def test_a_class_of_one_example_trains_but_is_not_validated(server, name):
    data = up_and_zig()
    report = server.train(name, {"series": [*data["series"], UP[::-1]], "labels": [*data["labels"], "down"]})[
        "report"
    ]
    assert {one["label"]: one["validated"] for one in report["classes"]} == {
        "down": False,
        "up": True,
        "zig": True,
    }
    assert "Not validated: 'down'" in report["notes"][0]
    assert server.classify(name, UP[::-1])["label"] == "down"


def test_rows_for_channels_are_told_both_shapes(server, xyz):
    detail = server.classify(xyz, [[0, 1, 2]] * 32, 422)["detail"]
    assert "32" in detail and "3 channels" in detail and "records" in detail


def test_named_channels_match_in_any_order_and_case(server, xyz):
    series = three_channels(70, ZIG)
    expected = server.classify(xyz, list(series.values()))
    shuffled = {"Z": series["z"], "X (m/s^2)": series["x"], "y": series["y"]}
    assert server.classify(xyz, shuffled) == expected
    extra = server.classify(xyz, {**series, "heat": UP})
    assert extra["vector"] == expected["vector"] and "heat" in extra["notes"][0]
    assert "'y'" in server.classify(xyz, {"x": UP, "z": UP}, 422)["detail"]


def test_a_bad_series_in_a_batch_fails_alone(server):
    reply = server.http.post("/classify/batch", json={"model": "m", "series": [UP, [], ZIG]})
    first, second, third = reply.json()["results"]
    assert (reply.status_code, first["label"], third["label"]) == (200, "up", "zig")
    assert set(second["error"]) == {"code", "detail"}
    assert "vector" not in first


def test_an_answer_is_the_same_alone_in_a_batch_and_at_once(server):
    series = [noisy(ZIG[: 20 + n], n) for n in range(12)] * 3
    alone = [server.classify("m", one) for one in series]
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(lambda one: server.classify("m", one), series)) == alone
    batch = server.http.post("/classify/batch?model=m&vector=true", json={"series": series}).json()
    assert [{"model": "m", "version": 1, **result} for result in batch["results"]] == alone


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", None])
def test_json_works_under_any_content_type(server, kind):
    body, headers = json.dumps({"model": "m", "series": UP}), {"Content-Type": kind} if kind else {}
    assert server.http.post("/classify", content=body, headers=headers).json()["label"] == "up"


@pytest.mark.parametrize("bad", ["..%2Fx", "%2E%2E", "a%20b", "x" * 65, "M", "a%09"])
def test_a_name_is_one_folder(server, bad):
    assert server.train(bad, up_and_zig(), 422)["code"] == "invalid_name"


def test_an_explanation_has_a_number_for_each_sample(server, xyz):
    answer = server.classify(xyz, three_channels(71, ZIG), explain=True)
    assert np.shape(answer["relevance"]) == np.shape(answer["series"]) == (3, 32)


ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from([UP, ZIG]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["x", "time", "n", "v", ""]), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=150)
@given(ANY_JSON, st.sampled_from(["/classify", "/classify/batch", "/classify/recording"]))
def test_no_series_gives_a_500(server, series, route):
    reply = server.http.post(route, content=json.dumps({"model": "m", "series": series}))
    assert reply.status_code in (200, 422)
    strict_json(reply.text)
