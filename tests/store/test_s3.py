"""What S3 and its look-alikes get wrong loses nothing, and does nothing twice."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.servers import WAVEWORDS, environment, until
from tests.signals import UP, up_and_zig
from tests.store.bundle import BUNDLE
from tests.store.mock_s3 import URL, MockS3
from wavewords.errors import StorageFull, TrainingFailed, Unavailable
from wavewords.service.requests import ImportRequest, TrainRequest
from wavewords.service.service import Service
from wavewords.settings import Settings
from wavewords.store import s3 as s3_module
from wavewords.store.store import Store
from wavewords.training.runner import Attempt


@pytest.fixture
def s3(monkeypatch):
    with MockS3() as mock:
        for variable, value in mock.env.items():
            monkeypatch.setenv(variable, value)
        yield mock


@pytest.fixture
def service(s3):
    """It is not entered, so its jobs stay queued."""
    return Service(Settings(models=URL, job_lease_seconds=1), serving=False)


def queue(service):
    return service.intake.train("m", TrainRequest(**up_and_zig()))


def count(record):
    record.last_number += 1
    return record.last_number


@pytest.mark.parametrize("status", [409, 429, 500, 503, None])
def test_a_version_goes_live_with_its_bundle_after_a_put_that_failed(s3, service, status):
    s3.fail_once("PUT", "bundle.npz", status)
    s3.fail_once("PUT", "model.json", status, containing=b"ready")
    assert service.intake.import_bundle("m", BUNDLE, ImportRequest()) == 1
    assert not s3.faults and service.registry.get("m", None).number == 1


@pytest.mark.parametrize("status", [None, 500, 412])  # 412 is a proxy's second try
@pytest.mark.parametrize("overtaken", [False, True])
def test_a_cancel_whose_reply_is_lost_stays_a_cancel(s3, service, status, overtaken):
    queue(service)
    s3.fail_once("PUT", "model.json", status, applied=True, then=lambda: overtaken and queue(service))
    assert service.catalog.delete_version("m", 1)["status"] == "cancelled"
    statuses = [one["status"] for one in service.catalog.model("m")["versions"]]
    assert not s3.faults and statuses == ["cancelled", *["queued"] * overtaken]


@pytest.mark.parametrize("applied", [False, True])
@pytest.mark.parametrize("earlier", [0, 1])
def test_a_change_in_doubt_is_made_once_beside_another_writers(s3, applied, earlier):
    store, theirs = Store(URL), []
    for _ in range(earlier):
        store.change("m", count)
    s3.fail_once("PUT", "model.json", applied=applied, then=lambda: theirs.append(store.change("m", count)))
    ours = store.change("m", count)
    assert {ours, *theirs} == {earlier + 1, earlier + 2} and store.record("m").last_number == earlier + 2


def test_a_put_that_lands_after_its_retry_began_counts_once(s3):
    def land():
        s3.objects["m/model.json"] = held.pop()

    def hold():
        held.append(s3.objects["m/model.json"])
        s3.objects["m/model.json"] = before
        s3.fail_once("PUT", "model.json", 412, then=land)

    store, held = Store(URL), []
    store.change("m", count)
    before = s3.objects["m/model.json"]
    s3.fail_once("PUT", "model.json", applied=True, then=hold)
    assert store.change("m", count) == 2 == store.record("m").last_number and not s3.faults


def test_a_change_whose_fate_cannot_be_told_is_not_repeated(s3):
    def rewrite_as_the_first_release_does():
        record = json.loads(s3.objects["m/model.json"])
        del record["history"]
        s3.objects["m/model.json"] = json.dumps({**record, "revision": "other"}).encode()

    store = Store(URL)
    s3.fail_once("PUT", "model.json", applied=True, then=rewrite_as_the_first_release_does)
    with pytest.raises(Unavailable, match="did not confirm"):
        store.change("m", count)
    assert store.record("m").last_number == 1


def test_an_import_whose_put_may_still_land_keeps_its_files(s3, service, monkeypatch):
    monkeypatch.setattr(s3_module, "WRITE_RETRY_SECONDS", 0.2)
    for _ in range(100):
        s3.fail_once("PUT", "model.json", containing=b"ready")
    with pytest.raises(Unavailable):
        service.intake.import_bundle("m", BUNDLE, ImportRequest())
    assert "m/1/bundle.npz" in s3.objects


@pytest.mark.parametrize(("status", "error"), [(507, StorageFull), (403, Unavailable), (400, Unavailable)])
def test_a_lasting_refusal_is_not_retried(s3, status, error):
    s3.fail_once("PUT", "model.json", status)
    with pytest.raises(error):
        Store(URL).change("m", count)


def test_a_throttled_read_is_retried(s3):
    store = Store(URL)
    store.change("m", count)
    s3.fail_once("GET", "model.json", 429)
    assert store.record("m").last_number == 1 and not s3.faults


def test_a_server_trains_on_a_throttled_bucket_and_answers_when_it_hangs(s3, start):
    s3.write_interval = 0.3
    server = start(models=URL, admin_key="key", env=s3.env)
    assert server.train("m", up_and_zig())["live"]
    server.await_ready().classify("m", UP)
    s3.answering.clear()
    with ThreadPoolExecutor(42) as pool:  # the limit is the promise, and the service waits 3 s
        unloaded = [
            pool.submit(server.http.post, f"/classify?model=m{at}", json=UP, timeout=10) for at in range(40)
        ]
        models, metrics = pool.map(lambda path: server.http.get(path, timeout=5), ["/models", "/metrics"])
    assert {one.result().status_code for one in unloaded} == {503}
    assert models.json()["code"] == "store_unavailable" and "wavewords_requests_total" in metrics.text
    assert server.classify("m", UP)["label"] == "up" and server.http.get("/health/ready").is_success


def test_a_large_file_may_take_longer_to_move_than_a_read_may_be_silent(s3, monkeypatch):
    monkeypatch.setattr(s3_module, "SILENCE", timedelta(seconds=0.5))
    store, content = Store(URL), bytes(range(256)) * 4096 * 4
    s3.piece_seconds = 0.012
    store.write_files("m", 1, {"bundle.npz": content})
    assert store.read_file("m", 1, "bundle.npz") == content


def run_attempts(service, pool, train):
    """Runs each queued job, with `train` in place of the training process."""
    worker, stop = SimpleNamespace(settings=service.settings, train=train), threading.Event()
    numbers = service.store.record("m").versions
    return [pool.submit(Attempt(service.store, "m", number, worker, stop).run) for number in numbers]


def test_the_leases_of_a_models_jobs_share_one_write_a_second(s3, service):
    done = threading.Event()

    def train(job, live, tick):
        while not done.wait(0.05):
            tick(0.5)
        raise TrainingFailed("Enough.")

    def versions():
        return service.store.record("m").versions.values()

    for _ in range(2):
        queue(service)
    before = len(s3.times_written("m/model.json"))
    with ThreadPoolExecutor() as pool:
        run_attempts(service, pool, train)
        try:
            until(lambda: all(one.progress for one in versions()), 30)
            last_claim_and_renewals = s3.times_written("m/model.json")[before + 1 :]
            assert not any(one.claimable for one in versions())
        finally:
            done.set()
    assert min(later - at for at, later in itertools.pairwise(last_claim_and_renewals)) >= 1


def test_a_lease_is_renewed_while_a_file_is_on_its_way(s3, service):
    def train(job, live, tick):
        raise TrainingFailed("Enough.")

    def await_renewal():
        claimed = service.store.record("m").version(1).lease
        renewed.append(until(lambda: service.store.record("m").version(1).lease > claimed, 10))

    renewed = []
    queue(service)
    s3.fail_once("GET", "m.1.npz", 500, then=await_renewal)
    with ThreadPoolExecutor() as pool:
        run_attempts(service, pool, train)
    assert renewed


@pytest.mark.parametrize("header", ["If-Match", "If-None-Match"])
def test_a_server_that_ignores_a_condition_is_never_written_to(s3, header):
    s3.ignored = [header]
    store = Store(URL)
    for action in (store.prepare, lambda: store.change("m", count)):
        with pytest.raises(Unavailable, match=f"ignores {header}"):
            action()
    assert not s3.objects


def test_a_server_without_conditional_writes_is_refused(s3):
    s3.fail_once("PUT", "", 501)
    with pytest.raises(Unavailable, match="conditional writes"):
        Store(URL).prepare()


def test_a_bucket_that_may_only_be_read_can_be_served(s3):
    s3.fail_once("PUT", "", 403)
    Store(URL).prepare()


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_nothing_starts_on_a_server_that_ignores_a_condition(s3, command):
    s3.ignored = ["If-Match"]
    broker = s3.env["AWS_ENDPOINT_URL"].replace("http", "redis")  # never reached
    env = environment(s3.env, models=URL, admin_key="key", port=0, workers=2, broker_url=broker)
    ran = subprocess.run([*WAVEWORDS, command], env=env, capture_output=True, text=True, timeout=60)
    assert ran.returncode == 3 and "ignores If-Match" in ran.stderr


@pytest.mark.parametrize("allow_http", [None, "true"])
@pytest.mark.parametrize("variable", ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"])
def test_an_http_endpoint_works_under_either_name(s3, monkeypatch, variable, allow_http):
    monkeypatch.delenv(({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"} - {variable}).pop())
    if allow_http:
        monkeypatch.setenv("AWS_ALLOW_HTTP", allow_http)
    assert Store(URL).change("m", count) == 1 and "m/model.json" in s3.objects
