"""Clients that users already have."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from starlette.websockets import WebSocketDisconnect

from tests.signals import UP, up_and_zig
from wavewords.api.app import create_app
from wavewords.settings import Settings

CLIENTS = Path(__file__).with_name("clients")
GUIDE = Path(__file__).parents[2] / "docs" / "guide.md"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is missing")


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(
            ["curl", "-s", "--http2", "{url}", "{url}", "-d", "{body}", "-w", "\n"], marks=needs("curl")
        ),
        pytest.param(["java", str(CLIENTS / "Post.java"), "{url}", "{body}"], marks=needs("javac")),
    ],
    ids=["curl", "java"],
)
def test_a_client_that_offers_http2_is_answered(server, command):
    values = {"{url}": f"{server.url}/classify?model=m&vector=false", "{body}": json.dumps(UP)}
    replies = subprocess.check_output([values.get(part, part) for part in command], timeout=120)
    assert [json.loads(line).get("label") for line in replies.splitlines()] == ["up", "up"]


@pytest.mark.filterwarnings("ignore:Using `httpx` with `starlette.testclient`")
def test_the_app_runs_under_starlettes_test_client_and_opens_no_websocket(server, tmp_path):
    from starlette.testclient import TestClient

    app = create_app(Settings(models=str(tmp_path)))
    app.router.add_websocket_route("/later", lambda socket: socket.accept())
    bundle = server.http.get("/models/m/versions/1/bundle").content
    with TestClient(app) as client:
        assert client.post("/models/m/versions", files={"file": bundle}).status_code == 201
        assert client.post("/classify?model=m", json=UP).json()["label"] == "up"
        assert client.post("/classify/recording?model=m", json=UP).json()["windows"][0]["label"] == "up"
        assert client.get("/models", headers={"Origin": "https://example.com"}).status_code == 403
        with pytest.raises(WebSocketDisconnect), client.websocket_connect("/later"):
            pass


@pytest.fixture(scope="module")
def sketch(tmp_path_factory):
    program = tmp_path_factory.mktemp("sketch") / "sketch"
    source = re.search(r"(?s)```cpp\n(.*?)```", GUIDE.read_text())[1]
    subprocess.run(["g++", "-I", CLIENTS, "-o", program, "-x", "c++", "-"], input=source.encode(), check=True)
    return program


@needs("g++")
@pytest.mark.parametrize(
    ("labels", "expected"),
    [((-3, 10), "-3"), ((True, False), "true"), (('2" pipe, a\\b', "label"), '2" pipe, a\\b')],
)
def test_the_guides_sketch_reads_every_type_of_label(server, name, sketch, labels, expected):
    data = up_and_zig(labels)
    server.train(name, data)
    for series, label in [(data["series"][0], expected), ([900, -900, 5, 70] * 8, "")]:
        with subprocess.Popen([sketch, *map(str, series)], stdin=-1, stdout=-1) as device:
            reply = server.http.post(f"/classify?model={name}&vector=false", content=device.stdout.readline())
            assert device.communicate(reply.content)[0].decode() == label
