import json

import numpy as np
import pytest

from tests.inputs.helpers import files, labels, model, recording, refusal, series, train
from wavewords.inputs.read import is_device_payload

X, Z = [1.0, 2.0, 3.0, 4.0], [9.5, 8.5, 7.5, 6.5]
XZ = model(4, "xz", rate=100)
NOW = 1_700_000_000


def edge_impulse(rows, names="xz", interval=10, device="pump"):
    sensors = [{"name": name, "units": "m/s2"} for name in names]
    payload = {"device_name": device, "interval_ms": interval, "sensors": sensors, "values": rows}
    return {"protected": {"ver": "v1", "alg": "none"}, "signature": "0", "payload": payload}


def thingsboard(x=X, z=Z):
    return [{"ts": NOW * 1000 + 10 * at, "values": {"x": x[at], "z": z[at]}} for at in range(len(x))]


def senml(x=X, z=Z, device="urn:dev:mac:0024befffe804ff1:"):
    records = [{"n": n, "t": at / 100, "v": v[at]} for n, v in (("x", x), ("z", z)) for at in range(len(x))]
    return [{"bn": device, "bt": NOW, **records[0]}, *records[1:]]


PAYLOADS = {
    "edge impulse": edge_impulse([[x, z] for x, z in zip(X, Z, strict=True)]),
    "thingsboard": thingsboard(),
    "thingsboard, newest first": thingsboard()[::-1],
    "thingsboard, an entry for each key": [
        {"ts": entry["ts"], "values": {key: value}}
        for entry in thingsboard()
        for key, value in entry["values"].items()
    ],
    "senml": senml(),
    "senml, a base name without a separator": senml(device="pump7-"),
    "senml, resolved": [{"n": f"dev/{r['n']}", "t": NOW + r["t"], "v": r["v"]} for r in senml()],
    "senml, relative times": [{"n": r["n"], "t": r["t"] - 0.03, "v": r["v"]} for r in senml()],
    "senml, bases that change": [
        {"bn": "dev:x", "bt": NOW, "bv": 1, "bver": 10, "v": 0},
        *({"t": at / 100, "v": at} for at in (1, 2, 3)),
        {"bn": "dev:z", "bv": 9.5},
        *({"t": at / 100, "v": -at, "unknown": 1} for at in range(4)),
    ],
}


@pytest.mark.parametrize("payload", PAYLOADS.values(), ids=PAYLOADS)
def test_each_payload_gives_the_same_series(payload):
    assert is_device_payload(payload)
    assert series(payload, XZ).values.tolist() == [X, Z]
    assert series(payload, model(4, channels=2)).values.tolist() == [X, Z]
    assert recording(json.dumps(payload), XZ).windows[0].tolist() == [X, Z]


@pytest.mark.parametrize("body", [{"model": "m", "series": X}, X, [{"t": 0, "u": 1, "v": 2, "w": 3}], []])
def test_other_bodies_are_no_payloads(body):
    assert not is_device_payload(body)


def test_a_single_sensor_may_be_flattened_and_its_interval_is_its_rate():
    reading = series(edge_impulse([0, 2, 4], "x", interval=20), model(4, rate=100))
    assert reading.values.tolist() == [[0, 1, 2, 3, 4, 4]]
    assert reading.notes == ["Resampled from 50 Hz to 100 Hz."]


def test_a_slow_channel_is_aligned_with_a_fast_one():
    entries = [{"ts": 10 * at, "values": {"x": at}} for at in range(41)]
    entries += [{"ts": 10 * at + 5, "values": {"z": at + 0.5, "state": "on"}} for at in (0, 13, 26, 39)]
    x, z = series(entries, model(40, "xz", rate=100)).values
    np.testing.assert_allclose(x, np.arange(41))
    np.testing.assert_allclose(z[1:40], np.arange(1, 40))


def test_one_model_learns_from_many_devices_and_knows_them_apart():
    data = train([senml(device="a:"), senml(device="b:"), senml(Z, X, device="a:")], ["ok", "ok", "worn"])
    assert (data.signature.channel_names, data.signature.sample_rate) == (["x", "z"], 100)
    assert data.sources.tolist() == [0, 1, 0]


def test_payload_files_take_a_label_each():
    data = train(
        files(json.dumps(thingsboard()), *[json.dumps(thingsboard(Z, X))] * 2), ["ok", "worn", "worn"]
    )
    assert labels(data) == ["ok", "worn", "worn"]


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        (edge_impulse([[1, 2], [3]]), "values[1]: expected 2 numbers"),
        (edge_impulse([[1, 2]], interval=0), "interval_ms"),
        (edge_impulse([[1, 2]], "xx"), "each name once"),
        ([*thingsboard(), {"x": 1}], "entry 4"),
        ([{"ts": "now", "values": {"x": 1}}], "entry 0, ts"),
        ([*senml(), {"n": "x", "v": 1, "must_": 1}], "record 8: 'must_'"),
        ([{"bver": 11}, *senml()], "'bver'"),
        ([*senml(), {"bt": 0, "n": "x", "v": 1}], "relative"),
        ([*senml(), {"n": "x", "t": 0.04, "vb": True}], "field 'x', step 4: expected a number, got true"),
        ([{"n": name, "v": value} for value in X for name in "xz"], "too coarse"),
    ],
)
def test_a_bad_payload_is_refused_with_its_place(payload, said):
    assert said in refusal(series, payload, XZ)
