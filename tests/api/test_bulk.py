"""Large calls: how they are weighed, refused and run beside small ones."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

from tests.servers import Server, until
from tests.signals import UP, ZIG, up_and_zig
from wavewords.api.bulk import NICENESS

BATCH, RECORDING, INFER = "/classify/batch?model=m", "/classify/recording?model=m", "/v2/models/m/infer"


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    """A server that works on one large call at a time."""
    with Server(tmp_path_factory.mktemp("single"), max_bulk_work=1, max_series=20_000) as server:
        server.train("m", up_and_zig())
        yield server


def bulk_processes(server):
    return [one for one in server.descendants() if one.nice() == NICENESS and one.status() != "zombie"]


@contextmanager
def stalled(server):
    """Stops the server's bulk process, so that no large call can end. Gives it, and threads to call from."""
    server.http.post(RECORDING, json=UP).raise_for_status()
    (process,) = bulk_processes(server)
    with ThreadPoolExecutor(16) as threads:
        process.suspend()
        try:
            yield process, threads
        finally:
            if process.is_running():
                process.resume()


def tensor(count, data):
    return {"inputs": [{"name": "series", "shape": [count, 32], "datatype": "FP32", "data": data}]}


def test_work_is_weighed_by_its_reply_and_its_cost(single):
    single.train("wide", up_and_zig(), options={"groups": 1024})
    large = [
        (f"{BATCH}&vector=true", [UP] * 1000),
        ("/classify/batch?model=wide&vector=true", [UP] * 60),
        (f"{BATCH}&explain=true", [UP] * 20),
        (INFER, tensor(100, UP * 100)),
        (f"{RECORDING}&stride=1", UP * 10),
    ]
    small = [
        (f"{BATCH}&vector=true", [UP]),
        (BATCH, [UP] * 20),
        ("/classify?model=m&explain=true", UP),
        (INFER, tensor(2, UP + ZIG)),
    ]
    with stalled(single) as (process, threads):
        waiting = [threads.submit(single.http.post, path, json=body) for path, body in large]
        for path, body in small * 10:
            assert single.http.post(path, json=body, timeout=30).is_success
        assert not any(one.done() for one in waiting)
        assert bulk_processes(single) == [process]
    assert [one.result().status_code for one in waiting] == [200] * len(large)
    results = waiting[0].result().json()["results"]
    assert len(results) == 1000 and results[-1]["vector"] == single.classify("m", UP)["vector"]


@pytest.mark.parametrize(
    ("path", "body", "setting"),
    [
        (BATCH, [ZIG[:4]] * 20_001, "MAX_SERIES"),
        (BATCH, {"series": [{"x": [1]}] * 20_001}, "MAX_SERIES"),
        (BATCH, [UP, [[1]] * 40_000], "MAX_CHANNELS"),
        ("/classify", {"model": "m", "series": [[1]] * 40_000}, "MAX_CHANNELS"),
        ("/models/new/train", {"labels": [1] * 20_001, "series": [[1, 2]] * 20_001}, "MAX_SERIES"),
        ("/models/m/evaluate", {"series": [[1, 2, 3]] * 20_001}, "MAX_SERIES"),
        (INFER, tensor(20_001, [1] * 100_000), "MAX_SERIES"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_json_past_a_limit_is_refused_without_being_parsed(single, path, body, setting):
    with stalled(single):
        reply = single.http.post(path, json=body, timeout=30)
    assert reply.status_code == 422 and f"WAVEWORDS_{setting}" in reply.text


def test_what_only_looks_like_too_many_series_is_answered(single):
    results = single.http.post(BATCH, json=[ZIG, UP] * 10_000).json()["results"]  # both ways through files
    assert [one["label"] for one in results] == ["zig", "up"] * 10_000
    records = [{"x": sample, "label": "zig"} for sample in ZIG * 700]
    assert single.http.post("/models/m/evaluate?window=32", json=records).json()["accuracy"] == 1
    good, transposed = single.http.post(BATCH, json=[UP, [[1, 2, 3]] * 19_000]).json()["results"]
    assert good["label"] == "up" and "expected 1 channel" in transposed["error"]["detail"]


def test_a_large_call_sees_the_live_version_and_counts_in_the_metrics(single, name):
    for labels in [("a", "b"), ("c", "d")]:
        single.train(name, up_and_zig(labels), promote=True)
        reply = single.http.post(f"/classify/batch?model={name}", json=[UP] * 100)
        assert reply.json()["results"][0]["label"] == labels[0]
    assert f'{{label="c",model="{name}"}} 100.0' in single.http.get("/metrics").text
    single.http.delete(f"/models/{name}")
    assert single.http.post(f"/classify/recording?model={name}", json=UP).json()["code"] == "model_not_found"


def test_a_killed_bulk_process_fails_one_call_at_most(single):
    with stalled(single) as (process, threads):
        first, second = (threads.submit(single.http.post, RECORDING, json=UP) for _ in range(2))
        for _ in range(10):
            single.classify("m", UP)
        process.kill()
    replies = sorted((one.result() for one in (first, second)), key=lambda reply: reply.status_code)
    assert replies[0].is_success and replies[1].json().get("code") in ("out_of_memory", None)


def test_work_is_dropped_when_its_caller_hangs_up(single):
    with stalled(single) as (process, _):
        for _ in range(2):  # one at work, and one that waits
            with pytest.raises(httpx.ReadTimeout):
                single.http.post(RECORDING, json=UP, timeout=0.3)
        until(lambda: not process.is_running(), 30)
    assert single.http.post(RECORDING, json=UP).is_success


def test_a_call_that_outlasts_a_shutdown_is_told_to_try_again(start):
    server = start()
    server.train("m", up_and_zig())
    with stalled(server) as (_, threads):
        waiting = threads.submit(server.http.post, RECORDING, json=UP)
        server.classify("m", UP)
        assert server.stop() == 0
    assert (waiting.result().status_code, waiting.result().headers["retry-after"]) == (503, "1")
    assert "Traceback" not in server.log
