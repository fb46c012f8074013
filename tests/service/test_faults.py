"""Nothing acknowledged is lost, and nothing broken is served."""

import io
import os
import re
import resource
import subprocess
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.servers import until
from tests.signals import UP, ZIG, slow_job, up_and_zig
from wavewords.model.archive import FORMAT
from wavewords.store import reserve
from wavewords.store.jobs import JobQueue
from wavewords.store.records import VersionRecord
from wavewords.store.store import Store
from wavewords.store.sweep import sweep


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_server_serves_on_and_finishes_its_jobs(start):
    server = start(job_lease_seconds=2)
    server.train("m", up_and_zig())
    before = server.classify("m", ZIG)
    (trainer,) = server.trainers()
    trainer.suspend()
    server.train("other", up_and_zig(), 202)
    server.train("other", up_and_zig(("a", "b")), 202, promote=True)
    server.await_status("other", 1, "training")
    server.kill()

    server = start()
    assert server.classify("m", ZIG) == before
    for number in (1, 2):
        server.await_status("other", number, "ready")
    assert server.classify("other", UP)["label"] == "a"


def test_no_child_outlives_a_killed_server(start):
    server = start(workers=2)
    server.train("m", slow_job(), 202)
    until(server.trainers)
    children = server.descendants()
    server.process.kill()
    until(lambda: all(map(gone, children)))


def test_sigterm_answers_a_waiting_caller_and_hands_the_job_back(start):
    server = start(job_attempts=1)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.http.post, "/models/m/train", json=up_and_zig())
        until(server.trainers)[0].suspend()
        assert server.stop() == 0
        assert waiting.result().status_code == 202
    assert start(job_attempts=1).await_status("m", 1, "ready", "failed")["status"] == "ready"


def test_a_job_survives_one_killed_worker_but_not_all(start):
    server = start(job_attempts=2)
    server.train("m", up_and_zig(), 202)
    until(server.trainers)[0].kill()
    server.await_status("m", 1, "ready")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.train, "m", slow_job(), 422)
        for _ in range(2):
            server.await_status("m", 2, "training")
            trainer = until(server.trainers)[0]
            trainer.kill()
            until(lambda trainer=trainer: gone(trainer))
            if waiting.done():
                break
        assert "after 2 attempts" in waiting.result()["detail"]
    assert "killed" in server.version("m", 2)["error"]
    assert server.classify("m", UP)["version"] == 1


def test_a_write_that_does_not_fit_fails_that_version_alone(start):
    """A limit on file size makes the kernel refuse a write as a full disk does, with no need for root."""
    first = start()
    first.train("m", up_and_zig())
    first.kill()
    server = start(options={"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000,) * 2)})
    assert server.train("m", up_and_zig(), 507, options={"groups": 2048})["code"] == "storage_full"
    assert "full" in server.version("m", 2)["error"]
    assert (
        server.train("m", {"series": [UP, ZIG] * 1500, "labels": [1, 2] * 1500}, 507)["code"]
        == "storage_full"
    )
    assert server.classify("m", UP)["version"] == 1
    assert len(server.http.get("/models/m").json()["versions"]) == 2
    assert not list((server.models / ".partial").iterdir())


@pytest.mark.packaging  # it needs root, as those do
def test_a_full_disk_can_be_freed_through_the_api(start, tmp_path):
    (tmp_path / "models").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", tmp_path / "models"], check=True)
    try:
        server = start()
        for name in ("m", "old", "older"):
            server.train(name, up_and_zig())
        until(lambda: not list((server.models / ".jobs").iterdir()))
        with pytest.raises(OSError, match="No space"):
            (server.models / "filler").write_bytes(bytes(5_000_000))
        assert server.http.delete("/models/old").status_code == 204
        assert server.train("m", up_and_zig(), 507, options={"groups": 2048})["code"] == "storage_full"
        assert server.classify("m", UP)["version"] == 1
        assert server.http.delete("/models/older").status_code == 204
        assert server.train("m", up_and_zig(), options={"groups": 64})["live"]
    finally:
        subprocess.run(["umount", "--lazy", tmp_path / "models"], check=True)


def test_a_version_that_can_never_be_written_does_not_hold_up_the_queue(server, name):
    server.train(name, up_and_zig())
    (server.models / name / "2").touch()
    assert "models folder" in server.train(name, up_and_zig(), 422)["detail"]
    assert server.train(name, up_and_zig())["live"]


def test_a_record_restored_from_a_backup_never_adopts_later_files(server, name):
    server.train(name, up_and_zig())
    record = server.models / name / "model.json"
    backup = record.read_bytes()
    server.train(name, up_and_zig(("old", "older")), promote=True)
    record.write_bytes(backup)
    assert server.train(name, up_and_zig(("new", "newer")), promote=True)["version"] == 3
    assert server.classify(name, UP)["label"] == "new"


def newer_format(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for member in old.namelist():
            new.writestr(member, old.read(member).replace(b'{"format":%d,' % FORMAT, b'{"format":99,'))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("damage", "code"), [(lambda content: content[:5000], "invalid_bundle"), (newer_format, "newer_format")]
)
def test_a_bad_bundle_harms_its_own_version_only(server, name, damage, code):
    server.train(name, up_and_zig())
    server.train(name, up_and_zig(), promote=False)
    file = server.models / name / "2" / "bundle.npz"
    file.write_bytes(damage(file.read_bytes()))
    problem = server.classify(name, UP, 422, version=2)
    assert problem["code"] == code and "Version 2" in problem["detail"]
    assert server.http.put(f"/models/{name}/live", json={"version": 2}).json()["code"] == code
    assert server.http.get(f"/models/{name}/versions/2/bundle").json()["code"] == code
    assert server.classify(name, UP)["version"] == 1


def test_a_damaged_model_does_not_keep_the_others_from_starting(start):
    first = start()
    (first.models / "unreadable" / "model.json").mkdir(parents=True)
    for name in ("a", "b", "c"):
        first.train(name, up_and_zig())
    first.kill()
    (first.models / "a" / "model.json").write_text("{")
    (first.models / "b" / "1" / "bundle.npz").unlink()
    server = start().await_ready()
    assert server.classify("a", UP, 422)["code"] == "invalid_record"
    assert server.classify("b", UP, 422)["code"] == "invalid_bundle"
    assert server.classify("c", UP)["label"] == "up"


def test_two_workers_give_no_torn_or_stale_answer_and_add_up_their_metrics(start):
    server = start(workers=2)
    server.train("m", up_and_zig(("up1", "zig1")))
    fresh = httpx.Client(base_url=server.url, limits=httpx.Limits(max_keepalive_connections=0), timeout=120)
    done, answers = threading.Event(), []

    def ask():
        reply = fresh.post("/classify", json={"model": "m", "series": UP, "vector": False})
        assert reply.status_code in (200, 404, 409), reply.text
        if reply.is_success:
            answers.append(reply.json())
        return reply.json().get("version")

    def keep_asking():
        while not done.wait(0.01):
            ask()

    with fresh, ThreadPoolExecutor() as pool:
        askers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            for number in (2, 3, 4):
                server.train("m", up_and_zig((f"up{number}", f"zig{number}")), promote=True)
                assert {ask() for _ in range(8)} == {number}
                if number != 3:
                    server.http.put("/models/m/live", json={"version": number - 1})
                    assert {ask() for _ in range(8)} == {number - 1}
                if number == 2:
                    server.http.delete("/models/m")
                    assert {ask() for _ in range(8)} == {None}
        finally:
            done.set()
        for asker in askers:
            asker.result()
    assert all(answer["label"] == f"up{answer['version']}" for answer in answers)
    text = server.http.get("/metrics").text
    assert sum(map(float, re.findall(r"wavewords_predictions_total\{.*\} (.*)", text))) == len(answers)
    assert 'wavewords_jobs{status="ready"} 2.0' in text
    assert 'wavewords_request_duration_seconds_count{route="/models/{name}/train"} 4.0' in text


def test_the_sweep_clears_what_a_crash_left_and_nothing_else(tmp_path):
    def two_reserved_one_recorded(record):
        record.last_number = 2
        record.versions[1] = VersionRecord(
            number=1, status="ready", method="m", options={}, labels=[], signature={}
        )

    store = Store(str(tmp_path))
    store.change("m", two_reserved_one_recorded)
    for name, number in [("m", 1), ("m", 2), ("lost-record", 1)]:
        store.write_files(name, number, {"bundle.npz": b"x"})
        JobQueue(store).write(name, number, b"x")
    (tmp_path / ".partial" / "half").touch()
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    JobQueue(store).write("m", 3, b"being accepted right now")
    sweep(store)
    assert JobQueue(store).claimable() == []
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert left - {".lock", *reserve.NAMES} == {
        "m/model.json",
        "m/1/bundle.npz",
        "lost-record/1/bundle.npz",
        ".jobs/m.3.npz",
    }
