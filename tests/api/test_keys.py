"""Who may call what."""

import socket
import subprocess

import httpx
import pytest

from tests.servers import WAVEWORDS, Server, environment
from tests.signals import UP, up_and_zig


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("keyed"), admin_key="admin-s3cret", classify_key="device-s3cret"
    ) as server:
        server.train("m", up_and_zig())
        yield server


@pytest.mark.parametrize(
    ("method", "path", "statuses"),
    [
        ("POST", "/classify", (401, 401, 200, 200)),
        ("POST", "/classify/recording", (401, 401, 200, 200)),
        ("GET", "/v2/models/m/ready", (401, 401, 200, 200)),
        ("GET", "/models", (401, 401, 403, 200)),
        ("GET", "/metrics", (401, 401, 403, 200)),
        ("GET", "/models/m/versions/1/bundle", (401, 401, 403, 200)),
        ("POST", "/models/m/train", (401, 401, 403, 422)),
        ("DELETE", "/models/none", (401, 401, 403, 404)),
        ("GET", "/health/live", (200, 200, 200, 200)),
        ("GET", "/docs", (200, 200, 200, 200)),
    ],
)
def test_each_key_opens_only_its_own_routes(keyed, method, path, statuses):
    callers = ({}, bearer("wrong"), bearer("device-s3cret"), bearer("admin-s3cret"))
    body = {"model": "m", "series": UP}
    found = [httpx.request(method, keyed.url + path, json=body, headers=one).status_code for one in callers]
    assert tuple(found) == statuses


def test_the_key_is_checked_before_the_body_is_read(keyed):
    with socket.create_connection(("127.0.0.1", httpx.URL(keyed.url).port), timeout=30) as connection:
        connection.sendall(b"POST /models/m/train HTTP/1.1\r\nHost: x\r\nContent-Length: 99999\r\n\r\n")
        assert connection.recv(99).startswith(b"HTTP/1.1 401")


def test_the_log_has_the_request_id_and_never_a_key(keyed):
    reply = keyed.http.get("/models?key=admin-s3cret", headers={"X-Request-ID": "trace-7"})
    keyed.await_log("trace-7")
    (line,) = [one for one in keyed.events("request") if one["request_id"] == "trace-7"]
    assert (reply.headers["X-Request-ID"], line["path"], line["status"]) == ("trace-7", "/models", 200)
    assert "s3cret" not in keyed.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "127.0.0.1.example.com"},
        {"Origin": "https://example.com"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"X-Forwarded-For": "203.0.113.9"},
        {"Forwarded": "for=203.0.113.9"},
    ],
)
def test_without_a_key_only_direct_local_calls_are_answered(server, headers):
    assert server.http.get("/models", headers=headers).json()["code"] == "not_local"
    assert server.http.get("/health/live", headers=headers).status_code == 200
    assert server.http.get("/models", headers={"Origin": server.url}).status_code == 200


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0", "admin_key": ""}, {"classify_key": "device"}])
def test_a_service_that_needs_a_key_makes_one_and_keeps_it_private(start, settings):
    server = start(**settings)
    file = server.models / ".admin-key"
    key = file.read_text().strip()
    assert file.stat().st_mode & 0o777 == 0o600
    assert str(file) in server.log and key not in server.log
    assert server.http.get("/models").status_code == 401
    server.kill()
    assert start(**settings).http.get("/models", headers=bearer(key)).status_code == 200


def test_a_store_on_s3_needs_a_key_that_is_set():
    command = [*WAVEWORDS, "serve", "--models", "s3://bucket/models"]
    ended = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and "WAVEWORDS_ADMIN_KEY" in ended.stderr
