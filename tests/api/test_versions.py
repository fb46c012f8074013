"""Training, promoting, cancelling and deleting versions."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tests.servers import until
from tests.signals import UP, ZIG, slow_job, up_and_zig


def live(server, name):
    return server.http.get(f"/models/{name}").json()["live"]


def promote(server, name, number):
    return server.http.put(f"/models/{name}/live", json={"version": number})


def noise():
    """Series that are all one flat line, so that nothing can be learned."""
    return {"series": [[0] * 32] * 40, "labels": ["up", "zig"] * 20}


def test_training_answers_with_the_live_version_and_its_location(server, name):
    reply = server.http.post(f"/models/{name}/train", json=up_and_zig())
    version = reply.json()
    assert (reply.status_code, version["status"], version["live"], version["progress"]) == (
        201,
        "ready",
        True,
        1,
    )
    assert (version["method"], version["labels"], version["report"]["accuracy"]) == (
        "multibrief",
        ["up", "zig"],
        1,
    )
    assert server.http.get(reply.headers["Location"]).json() == version
    assert name in [model["model"] for model in server.http.get("/models").json()["models"]]


def test_the_same_data_and_seed_give_the_same_bundle(server, name):
    for seed in (1, 1, 2):
        server.train(name, up_and_zig(), seed=seed)
    first, again, other = (server.http.get(f"/models/{name}/versions/{n}/bundle").content for n in (1, 2, 3))
    assert first == again != other


def test_retries_with_one_idempotency_key_make_one_version(server, name):
    def post(data):
        return server.http.post(f"/models/{name}/train", json=data, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(post, [up_and_zig()] * 4))
    assert {(reply.status_code, reply.json()["version"]) for reply in replies} == {(201, 1)}
    assert post(up_and_zig(("a", "b"))).json()["code"] == "idempotency_key_reused"


def test_a_job_reports_progress_and_can_be_cancelled(server, name):
    def inched_forward():
        """The worker runs only for moments, so that on no machine does the job end too soon."""
        trainer.resume()
        version = server.version(name, 1)
        trainer.suspend()
        time.sleep(0.03)
        return version["progress"] > 0

    assert server.train(name, slow_job(), 202)["status"] in ("queued", "training")
    (trainer,) = until(server.trainers)
    until(inched_forward)
    assert server.classify(name, UP, 409)["code"] == "no_live_version"
    assert server.http.delete(f"/models/{name}/versions/1").json()["status"] == "cancelled"
    assert promote(server, name, 1).status_code == 409
    assert server.train(name, up_and_zig())["live"]
    assert server.version(name, 1)["status"] == "cancelled"
    assert not (server.models / name / "1").exists()


def test_rolling_back_and_deleting(server, name):
    server.train(name, up_and_zig())
    server.train(name, up_and_zig(("a", "b")), promote=True)
    assert server.classify(name, UP)["label"] == "a"
    assert server.classify(name, UP, version=1)["label"] == "up"
    assert promote(server, name, 1).json()["live"]
    assert server.classify(name, UP)["label"] == "up"
    assert server.http.delete(f"/models/{name}/versions/1").status_code == 409
    assert server.http.delete(f"/models/{name}/versions/2").status_code == 204
    assert server.classify(name, UP, 404, version=2)["code"] == "version_not_found"
    assert server.http.delete(f"/models/{name}").status_code == 204
    assert server.classify(name, UP, 404)["code"] == "model_not_found"
    assert {path.name for path in (server.models / name).iterdir()} == {"model.json", "last-number"}


def test_a_deleted_name_never_reuses_a_number_or_an_answer(server, name):
    server.train(name, up_and_zig())
    server.classify(name, UP)
    server.http.delete(f"/models/{name}")
    assert server.train(name.upper(), up_and_zig(("a", "b")))["version"] == 2
    assert server.classify(name.upper(), UP)["label"] == "a"


def test_promote_false_leaves_even_the_first_version_off(server, name):
    assert not server.train(name, up_and_zig(), promote=False)["live"]
    assert live(server, name) is None


def test_an_older_job_never_displaces_a_newer_version(start):
    server = start(trainers=2)
    server.train("m", slow_job(), 202)
    (trainer,) = until(server.trainers)
    trainer.suspend()
    server.train("m", up_and_zig())
    trainer.resume()
    assert "newer" in server.await_status("m", 1, "ready")["promotion"]
    assert live(server, "m") == 2


def test_a_rollback_outranks_a_running_job(server, name):
    for _ in range(2):
        server.train(name, up_and_zig())
    (trainer,) = server.trainers()
    trainer.suspend()
    try:
        server.train(name, up_and_zig(), 202, promote=True)
        promote(server, name, 1)
    finally:
        trainer.resume()
    assert "rolled back" in server.await_status(name, 3, "ready")["promotion"]
    assert live(server, name) == 1
    assert server.train(name, up_and_zig())["live"]


def test_a_model_of_noise_says_that_it_is_no_better_than_the_baseline(server, name):
    report = server.train(name, noise())["report"]
    assert report["beats_baseline"] is False and "no better than the baseline" in report["notes"][0]


def test_sources_keep_a_device_from_validating_itself(server, name):
    rng = np.random.default_rng(0)
    devices = rng.normal(size=(20, 1, 32)).cumsum(axis=2) + rng.normal(0, 0.05, (20, 5, 32))
    data = {"series": devices.reshape(100, 32).tolist(), "labels": [n // 5 % 2 for n in range(100)]}
    assert server.train(name, data)["report"]["accuracy"] > 0.95
    report = server.train(name, data, sources=[f"pump-{n // 5}" for n in range(100)])["report"]
    assert report["accuracy"] < 0.75 and "sources" in report["validation"]


def test_one_source_for_each_class_gives_a_sound_model_but_no_figure(server, name):
    server.train(name, up_and_zig())
    version = server.train(name, up_and_zig(), sources=["a"] * 4 + ["b"] * 4, promote=True)
    assert version["live"] and version["report"]["accuracy"] is None
    assert server.classify(name, ZIG) == server.classify(name, ZIG, version=1) | {"version": 2}


def test_evaluation_reports_each_figure_and_finds_the_wrong_label(server, name):
    server.train(name, up_and_zig((1, 2)))
    data = {"series": [UP, UP, UP, ZIG, ZIG], "labels": ["1.0", "1.0", "1.0", "2", "1.0"]}
    report = server.http.post(f"/models/{name}/evaluate", json=data).json()
    assert (report["accuracy"], report["balanced_accuracy"], report["baseline"]) == (0.8, 0.875, 0.8)
    assert report["confusion"] == [[3, 1], [0, 1]]
    assert [(one["precision"], one["recall"]) for one in report["classes"]] == [(1, 0.75), (0.5, 1)]
    assert [(one["index"], one["label"], one["predicted"]) for one in report["mistakes"]] == [(4, 1, 2)]


def test_evaluation_counts_an_unknown_label_as_a_mistake(server):
    report = server.http.post(
        "/models/m/evaluate", json={"series": [UP, ZIG], "labels": ["up", "odd"]}
    ).json()
    assert report["accuracy"] == 0.5 and any("'odd'" in note for note in report["notes"])
    assert server.http.post("/models/m/evaluate", json={"series": [UP], "labels": ["odd"]}).status_code == 422


def test_only_a_few_examples_outlive_the_job(server, name):
    server.train(name, up_and_zig(copies=10))
    until(lambda: not list((server.models / ".jobs").glob(f"{name}.*")))
    examples = server.http.get(f"/models/{name}/versions/1/examples").json()["examples"]
    assert [one["label"] for one in examples] == ["up"] * 3 + ["zig"] * 3
    files = {path.name for path in (server.models / name / "1").iterdir()}
    assert files == {"bundle.npz", "details.json", "examples.json", "seen.npz"}


def test_an_exported_bundle_gives_the_same_answers_under_another_name(server, name):
    bundle = server.http.get("/models/m/versions/1/bundle").content
    reply = server.http.post(f"/models/{name}/versions", files={"file": bundle})
    assert (reply.status_code, reply.json()["live"]) == (201, True)
    assert reply.json()["report"] == server.version("m", 1)["report"]
    assert server.classify(name, ZIG) == {**server.classify("m", ZIG), "model": name}
    assert server.http.get(f"/models/{name}/versions/1/examples").json()["examples"] == []
    cut = server.http.post(f"/models/{name}/versions", files={"file": bundle[:-99]})
    assert (cut.status_code, cut.json()["code"]) == (422, "invalid_bundle")
