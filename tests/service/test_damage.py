"""A damaged file is reported, harms its own model only, and can be cleared away."""

import json
import shutil
import subprocess

import pytest

from tests.servers import WAVEWORDS, environment, until
from tests.signals import UP, up_and_zig
from tests.store.bundle import BUNDLE


def add_version(server, name):
    return server.http.post(f"/models/{name}/versions", files={"file": BUNDLE}).json()["version"]


def edited(**fields):
    return lambda content: json.dumps({**json.loads(content), **fields}).encode()


RECORD_DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[:40],
    "zeros": lambda content: bytes(len(content)),
    "a list": lambda content: b"[]",
    "only a name": lambda content: json.dumps({"name": json.loads(content)["name"]}).encode(),
    "newer": edited(format=2),
    "another model's": edited(name="other"),
    "live is no version": edited(live=7),
    "counter behind": edited(last_number=0),
}


@pytest.mark.parametrize("damage", RECORD_DAMAGE.values(), ids=RECORD_DAMAGE)
def test_a_damaged_model_is_listed_logged_and_deleted_and_its_numbers_stay_used(server, name, damage):
    def listed():
        return [one for one in server.http.get("/models").json()["models"] if one["model"] == name]

    assert [add_version(server, name) for _ in range(2)] == [1, 2]
    server.http.put(f"/models/{name}/live", json={"version": 1})
    assert server.http.delete(f"/models/{name}/versions/2").status_code == 204
    assert not listed()[0]["damaged"]
    record = server.models / name / "model.json"
    record.write_bytes(damage(record.read_bytes()))

    (model,) = listed()
    assert model["damaged"] and f"{name}/model.json" in model["error"] and model["versions"] == []
    assert server.classify(name, UP, 422)["code"] == "invalid_record"
    assert server.http.delete(f"/models/{name}").status_code == 204
    assert [one["model"] for one in server.events("a record is damaged")].count(name) == 1
    assert not listed() and not (server.models / name / "1").exists()
    assert add_version(server, name) == 3


def test_the_first_releases_numbers_stay_used_if_the_damaged_record_still_shows_them(server, name):
    (server.models / name).mkdir()
    (server.models / name / "model.json").write_text('{"revision":"a","name":"m","last_number":12,"inh')
    assert server.http.delete(f"/models/{name}").status_code == 204
    assert add_version(server, name) == 13


def test_the_command_lists_a_damaged_model(tmp_path):
    for folder in ("pump", "lost+found", "empty"):
        (tmp_path / folder).mkdir()
    (tmp_path / "pump" / "model.json").write_text("{")
    command = [*WAVEWORDS, "models", "--models", tmp_path, "--csv"]
    ran = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    assert [line.split(",")[:3] for line in ran.stdout.splitlines()[1:]] == [["pump", "", "damaged"]]
    assert "Restore pump/model.json" in ran.stderr


def test_damaged_details_come_from_the_bundle_and_damaged_examples_are_left_out(server, name):
    whole = server.train(name, up_and_zig()) | {"summary": None}  # which the bundle does not hold
    folder, url = server.models / name / "1", f"/models/{name}/versions/1"
    assert server.http.get(f"{url}/examples").json()["examples"]
    report = json.dumps(whole["report"])
    for text in [
        *("", "{", "[]", "{}", "null", "7", '"text"', "\0\0", "[" * 2000 + "]" * 2000),
        '{"report": [], "search": {}, "examples": {}, "mistakes": 1}',
        '{"report": {"accuracy": 1}, "search": [], "examples": [{"label": "up"}], "mistakes": []}',
        f'{{"report": {report}, "search": [{{"n": {10**30}}}], "examples": [null], "mistakes": []}}',
    ]:
        for file in ("details.json", "examples.json"):
            (folder / file).write_text(text)
        assert server.version(name, 1) == whole
        assert server.http.get(f"{url}/examples").json() == {"examples": [], "mistakes": []}
    (folder / "bundle.npz").unlink()
    assert server.version(name, 1) == {**whole, "report": None, "search": []}
    server.http.delete(f"/models/{name}")


def test_the_service_is_ready_unless_it_has_live_models_and_none_loads(server, start, tmp_path, name):
    def await_state(status, failed):
        until(lambda: own.http.get("/health/ready").status_code == status)
        assert f"wavewords_failed_models {failed}.0" in own.http.get("/metrics").text

    add_version(server, name)
    folder = shutil.copytree(server.models / name, tmp_path / "models" / name)
    (folder / "1" / "bundle.npz").write_bytes(BUNDLE[:5000])
    own = start()
    until(lambda: own.events("not ready"))
    assert "None of the live models" in own.http.get("/health/ready").json()["detail"]
    await_state(503, 1)
    add_version(own, "good")
    await_state(200, 1)
    (own.models / "good" / "model.json").write_text("{")
    own.classify("good", UP, 422)
    await_state(503, 2)
    (folder / "1" / "bundle.npz").write_bytes(BUNDLE)
    await_state(200, 1)
    for model in ("good", name):
        own.http.delete(f"/models/{model}")
    await_state(200, 0)
    assert len(own.events("a model cannot be loaded")) == 1
