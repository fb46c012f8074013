"""From files and payloads to a model and its timeline, through a real server."""

import numpy as np
import pytest

from tests.inputs.helpers import csv, table, xlsx
from tests.inputs.test_devices import edge_impulse, senml, thingsboard
from tests.signals import UP, ZIG, up_and_zig


def motion(kind, time, seed):
    hertz = {"A": 1, "B": 3}[kind]
    swing = np.sin(2 * np.pi * hertz * time + seed)
    return (
        np.stack([swing, 9.8 + swing / 2]) + np.random.default_rng(seed).normal(0, 0.02, (2, len(time)))
    ).round(4)


def watch(person):
    """No header and no time, and a semicolon at the end of each line."""
    time = np.arange(400) / 20
    rows = [[person, kind, x, z] for kind in "AB" for x, z in motion(kind, time, person).T]
    return csv(rows).replace("\n", ";\n")


def post(server, path, *contents, status=200, **fields):
    parts = [
        ("file", (f"{at}.txt", content if isinstance(content, bytes) else content.encode()))
        for at, content in enumerate(contents)
    ]
    reply = server.http.post(path, files=parts, data=fields)
    assert reply.status_code == status, reply.text
    return reply.json()


@pytest.fixture(scope="module")
def activity(server):
    settings = {"columns": "source,label,x,z", "sample_rate": "20", "window": "2s"}
    post(server, "/models/activity/train?wait=240", *map(watch, range(3)), status=201, **settings)
    return "activity"


def test_another_persons_file_needs_no_setting(server, activity):
    segments = post(server, "/classify/recording", watch(7), model=activity)["segments"]
    assert [(one["label"], one["start"], one["end_time"]) for one in segments] == [
        ("A", 0, 20),
        ("B", 400, 40),
    ]
    assert post(server, f"/models/{activity}/evaluate", watch(7))["accuracy"] == 1


def test_a_phone_export_at_another_rate_needs_no_setting(server, activity):
    time = np.arange(2056) / 102.8 + 0.0035
    x, z = np.where(time < 10, motion("B", time, 1), motion("A", time, 1))
    rows = ([f"{value:.9E}" for value in row] for row in zip(time, z, x, strict=True))
    text = '"Time (s)","Z (m/s^2)","X (m/s^2)"\n' + csv(rows)
    reply = post(server, "/classify/recording", text, model=activity)
    assert [(one["label"], one["start"]) for one in reply["segments"]] == [("B", 0), ("A", 1028)]
    assert reply["segments"][0]["start_time"] == 0.0035
    assert reply["notes"] == ["Resampled from 102.8 Hz to 20 Hz."]


def test_long_json_lists_keep_their_nanoseconds(server, activity):
    time = 1_700_000_000_000_000_001 + np.arange(8000) * 50_000_000
    x, z = motion("A", np.arange(8000) / 20, 1).tolist()
    body = {"model": activity, "series": {"time": time.tolist(), "x": x, "z": z}}
    windows = server.http.post("/classify/recording", json=body).json()["windows"]
    assert [one["start_time"] for one in windows] == time[::40].tolist()


@pytest.mark.parametrize("route", ["/classify", "/classify/recording"])
def test_a_device_payload_may_be_the_whole_body(server, activity, route):
    x, z = motion("B", np.arange(200) / 100, 5).tolist()
    for body in (edge_impulse(list(zip(x, z, strict=True))), thingsboard(x, z), senml(x, z)):
        reply = server.http.post(route, params={"model": activity}, json=body).json()
        assert reply.get("windows", [reply])[0]["label"] == "B"


def test_a_workbook_and_a_ts_file_train_the_model_that_json_does(server, name):
    data = up_and_zig()
    rows = [
        [label, *np.round(one, 6).tolist()] for label, one in zip(data["labels"], data["series"], strict=True)
    ]
    server.train(name, {"series": [row[1:] for row in rows], "labels": data["labels"]})
    expected = server.classify(name, ZIG)["probabilities"]
    ts = "@classLabel true up zig\n@data\n" + "".join(f"{csv([row[1:]]).strip()}:{row[0]}\n" for row in rows)
    for content in (xlsx(data=rows), ts):
        number = post(server, f"/models/{name}/train?wait=240", content, status=201)["version"]
        assert server.classify(name, ZIG, version=number)["probabilities"] == expected
    results = post(server, "/classify/batch", csv([UP, ZIG]), model=name)["results"]
    assert [one["label"] for one in results] == ["up", "zig"]


def test_time_steps_without_a_window_are_refused_before_a_version_exists(server, name):
    problem = post(server, f"/models/{name}/train", table(label="aabb", x=range(4)), status=422)
    assert problem["code"] == "needs_window"
    assert server.http.get(f"/models/{name}").status_code == 404


def test_overlapping_windows_of_random_walks_score_near_chance(server, name):
    rng = np.random.default_rng(0)
    walks = rng.normal(size=(60, 120)).cumsum(axis=1).round(3)
    text = table(label=np.repeat(["a", "b"] * 30, 120), x=walks.ravel())
    version = post(server, f"/models/{name}/train?wait=240", text, status=201, window="50", stride="5")
    assert version["report"]["accuracy"] < 0.65
