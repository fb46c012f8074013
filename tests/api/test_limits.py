"""Limits, overload and the one error shape."""

import gzip
import json
import socket
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.servers import Server, until
from tests.signals import UP, ZIG, up_and_zig
from wavewords.api.json_body import parse_json
from wavewords.errors import BadRequest, LimitExceeded
from wavewords.limits import Limits

SMALL = {
    "max_classify_bytes": 2000,
    "max_command_bytes": 20,
    "max_upload_bytes": 100_000,
    "max_series": 20,
    "max_length": 100,
    "max_channels": 4,
    "max_samples": 1000,
    "max_classes": 3,
    "max_model_bytes": 1_000_000,
    "max_reply_values": 50_000,
    "max_versions": 2,
    "max_in_flight": 4,
    "max_queued_jobs": 1,
    "max_cached_models": 1,
    "max_metric_series": 2,
}


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("tight"), **SMALL) as server:
        server.train("m", up_and_zig())
        yield server


@pytest.mark.parametrize(
    ("setting", "data"),
    [
        ("MAX_SERIES", up_and_zig(copies=11)),
        ("MAX_LENGTH", {"series": [UP * 4, ZIG * 4], "labels": [1, 2]}),
        ("MAX_CHANNELS", {"series": [[UP] * 5, [ZIG] * 5], "labels": [1, 2]}),
        ("MAX_SAMPLES", {"series": [UP * 3, ZIG * 3] * 6, "labels": [1, 2] * 6}),
        ("MAX_CLASSES", {"series": [UP] * 4, "labels": [1, 2, 3, 4]}),
        ("MAX_MODEL_BYTES", {**up_and_zig(), "options": {"groups": 4096}}),
        ("MAX_NESTING", {"series": json.loads("[" * 40 + "]" * 40), "labels": [1]}),
    ],
)
def test_training_past_a_limit_names_the_setting(tight, name, setting, data):
    problem = tight.train(name, data, 422)
    assert problem["code"] == "limit_exceeded" and f"WAVEWORDS_{setting}" in problem["detail"]


def test_a_reply_has_a_limit_too(tight):
    reply = tight.http.post("/classify/batch", json={"model": "m", "series": [UP] * 9, "vector": True})
    assert "WAVEWORDS_MAX_REPLY_VALUES" in reply.json()["detail"]


@pytest.mark.parametrize("how", ["declared", "chunked", "gzip"])
def test_a_body_past_its_routes_limit_is_refused(tight, how):
    body = json.dumps({"model": "m", "series": [UP]}).encode() + b" " * 3000

    def post(path):
        content = {"declared": body, "chunked": iter([body]), "gzip": gzip.compress(body)}[how]
        return tight.http.post(
            path, content=content, headers={"Content-Encoding": "gzip"} if how == "gzip" else {}
        )

    assert (post("/classify").status_code, post("/classify").json()["code"]) == (413, "body_too_large")
    assert post("/classify/batch").json()["results"][0]["label"] == "up"


def test_a_promotion_has_a_limit_of_its_own(tight):
    assert tight.http.put("/models/m/live", content=b'{"version": 1}'.ljust(20)).is_success
    refused = tight.http.put("/models/m/live", content=b'{"version": 1}'.ljust(21))
    assert refused.status_code == 413 and "WAVEWORDS_MAX_COMMAND_BYTES" in refused.json()["detail"]


def test_too_many_requests_in_flight_get_a_503_but_the_probes_do_not(tight):
    with ExitStack() as stack:

        def refusal():
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(tight.url).port)))
            stalled.sendall(b"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            reply = tight.http.get("/models")
            return reply.status_code == 503 and reply

        refused = until(refusal, 5)
        assert refused.headers["Retry-After"] and tight.http.get("/health/live").status_code == 200
    until(lambda: tight.http.get("/models").status_code == 200)


def test_a_full_queue_gets_a_429(tight, name):
    until(lambda: not list((tight.models / ".jobs").iterdir()))
    (trainer,) = tight.trainers()
    trainer.suspend()
    try:
        tight.train(name, up_and_zig(), 202)
        refused = tight.http.post(f"/models/{name}/train", json=up_and_zig())
    finally:
        trainer.resume()
    assert (refused.status_code, refused.json()["code"]) == (429, "queue_full") and refused.headers[
        "Retry-After"
    ]
    tight.await_status(name, 1, "ready")


def test_models_past_the_cache_and_the_metrics_still_answer(tight, name):
    bundle = tight.http.get("/models/m/versions/1/bundle").content
    statuses = [
        tight.http.post(f"/models/{name}/versions", files={"file": bundle}).status_code for _ in range(3)
    ]
    assert statuses == [201, 201, 422]
    for model, shape in [("m", UP), (name, UP), ("m", ZIG), (name, ZIG)]:
        assert tight.classify(model, shape)["label"] == ("up" if shape is UP else "zig")
    lines = [
        line for line in tight.http.get("/metrics").text.splitlines() if line.startswith("wavewords_predic")
    ]
    assert len(lines) == 3 and '"(other)"' in lines[-1]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("GET", "/nowhere", None, 404, "not_found"),
        ("GET", "/classify", None, 405, "method_not_allowed"),
        ("GET", "/models/m/versions/one", None, 422, "invalid_input"),
        ("POST", "/classify", b"", 400, "invalid_json"),
        ("POST", "/classify", b"\xff{", 400, "invalid_json"),
        ("POST", "/classify", b'{"model": "\\ud800"}', 400, "invalid_json"),
        ("POST", "/classify", b'{"model": NaN, "series": [1]}', 422, "invalid_input"),
        ("POST", "/classify?model=a", b'{"model": "m", "series": [1]}', 422, "invalid_input"),
        ("POST", "/classify", b"[" * 100_000, 422, "limit_exceeded"),
        ("POST", "/models/m/versions", b"{}", 422, "invalid_input"),
        ("PUT", "/models/m/live", b'{"version": 9}', 404, "version_not_found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_every_error_is_a_problem_document(server, method, path, body, status, code):
    reply = server.http.request(method, path, content=body)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert (reply.status_code, reply.json()["status"], reply.json()["code"]) == (status, status, code)


@pytest.mark.parametrize("kind", ["multipart/form-data", "multipart/form-data; boundary=b; charset=no"])
def test_a_broken_form_is_refused(server, kind):
    reply = server.http.post(
        "/classify/batch?model=m", content=b"--b\r\njunk", headers={"Content-Type": kind}
    )
    assert reply.status_code in (400, 422)


def test_a_form_that_is_cut_short_is_refused(server):
    file = ("file", ("a.csv", ",".join(map(str, ["up", *UP]))))
    request = httpx.Request("POST", "http://unsent", files=[file, file])
    kind = {"Content-Type": request.headers["Content-Type"]}
    assert server.http.post("/classify/batch?model=m", content=request.read(), headers=kind).is_success
    assert (
        server.http.post("/classify/batch?model=m", content=request.read()[:-45], headers=kind).status_code
        == 400
    )


def test_a_repeated_field_is_a_list_or_must_agree(server, name):
    table = "label,x,y,z\n" + "".join(f"{t // 32},{t % 5},{t % 3},{t}\n" for t in range(64))
    form = {"data": {"channels": ["x", "y"], "window": 16}, "files": {"file": ("a.csv", table)}}
    assert server.http.post(f"/models/{name}/train", **form).json()["signature"]["channel_names"] == [
        "x",
        "y",
    ]
    assert server.http.post(f"/models/{name}/train?seed=1&seed=2", **form).status_code == 422
    assert server.http.post(
        "/classify?vector=0", json={"model": "m", "series": UP, "vector": False}
    ).is_success
    assert server.http.put(f"/models/{name}/live?version=1").is_success


def test_a_string_that_never_ends_is_refused():
    """Searched anew from each quote, this one would take hours."""
    with pytest.raises(BadRequest):
        parse_json(b'"' + b'\\"' * 50_000 + b"," * 51_000_000, Limits(max_unpacked_bytes=2**32))


@given(st.integers(1, 30), st.text('[]{}"\\a', max_size=30))
def test_depth_counts_brackets_outside_strings_only(depth, text):
    body = ("[" * depth + json.dumps(text) + "]" * depth).encode()
    if depth > 16:
        with pytest.raises(LimitExceeded):
            parse_json(body, Limits())
    else:
        assert parse_json(body, Limits()) == json.loads(body)


def test_long_lists_of_numbers_become_arrays_but_labels_and_text_do_not():
    numbers = [*np.random.default_rng(0).normal(size=40_000).tolist(), None, 3]
    body = {"series": {"x": numbers}, "labels": [1, 2] * 30_000, "note": json.dumps([1] * 30_000)}
    parsed = parse_json(json.dumps(body).encode(), Limits())
    np.testing.assert_array_equal(parsed["series"]["x"], np.array(numbers, float), strict=True)
    assert (parsed["labels"], parsed["note"]) == (body["labels"], body["note"])


@pytest.mark.parametrize("end", [b",]", b",,1]", b" 1]", b",-]"])
def test_a_long_list_is_held_to_the_rules_of_json(end):
    with pytest.raises(BadRequest):
        parse_json(b"[1" + b",1" * 32_768 + end, Limits())


def test_a_long_list_of_nanoseconds_loses_no_digit():
    times = [1_800_000_000_000_000_001 + step for step in range(9000)]
    assert parse_json(json.dumps({"time": times}).encode(), Limits())["time"].tolist() == times


def test_json_that_would_unpack_too_large_is_refused_unparsed():
    with pytest.raises(LimitExceeded, match="MAX_UNPACKED_BYTES"):
        parse_json(b"[" + b"[]," * 100_000 + b"not JSON", Limits(max_unpacked_bytes=1_000_000))
