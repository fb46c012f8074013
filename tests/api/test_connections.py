"""Slow, stalled and unusual connections."""

import json
import resource
import select
import socket
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import httpx
import psutil
import pytest

from tests.servers import Server, until
from tests.signals import UP, up_and_zig

KEYS = {"admin_key": "admin", "classify_key": "device"}
BODY = json.dumps(UP).encode()
OFFER = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


def head(length=None, more=b"", path=b"/classify?model=m&vector=false"):
    size = b"Transfer-Encoding: chunked" if length is None else b"Content-Length: %d" % length
    return b"POST %b HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer device\r\n%b%b\r\n\r\n" % (
        path,
        more,
        size,
    )


def read_reply(connection):
    with HTTPResponse(connection) as reply:
        reply.begin()
        return json.loads(reply.read())


def read_all(connection):
    """What the server sends until it closes the connection."""
    received = bytearray()
    with suppress(ConnectionError):
        while piece := connection.recv(1 << 20):
            received += piece
    return bytes(received)


def trickle(connection, data, step, pause):
    """Sends `step` bytes at a time until the server answers or hangs up. Returns what is left unsent."""
    while data and not select.select([connection], [], [], pause)[0]:
        connection.sendall(data[:step])
        data = data[step:]
    return data


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def open_connection(server, data=b""):
            address = ("127.0.0.1", server.http.base_url.port)
            connection = stack.enter_context(socket.create_connection(address, timeout=30))
            connection.sendall(data)
            return connection

        yield open_connection


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    settings = {"header_timeout_seconds": 0.5, "body_timeout_seconds": 1, **KEYS}
    with Server(tmp_path_factory.mktemp("impatient"), **settings) as server:
        server.train("m", up_and_zig())
        yield server


def test_a_classification_comes_in_one_piece_and_may_close_the_connection(server, connect):
    server.classify("m", UP)
    for _ in range(20):
        connection = connect(server, head(len(BODY), b"Connection: close\r\n") + BODY)
        assert json.loads(connection.recv(9999).partition(b"\r\n\r\n")[2])["label"] == "up"
        assert read_all(connection) == b""


def test_an_offer_to_upgrade_is_ignored_however_the_body_comes(server, connect):
    connection = connect(server, head(len(BODY), OFFER + b"Expect: 100-continue\r\n"))
    assert connection.recv(99).startswith(b"HTTP/1.1 100")
    connection.sendall(BODY)
    assert read_reply(connection)["label"] == "up"
    chunked = head(None, OFFER) + b"%x\r\n%b\r\n0\r\n\r\n" % (len(BODY), BODY)
    last = head(len(BODY), b"Connection: close\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n") + BODY
    connection.sendall(chunked + head(len(BODY), OFFER) + BODY + last)
    assert read_all(connection).count(b'"label":"up"') == 3


@pytest.mark.parametrize("start", [b"nonsense\r\n\r\n", b"GET / HTTP/1.1\r\nX: " + b"x" * 70_000], ids=len)
def test_broken_or_endless_headers_are_refused(server, connect, start):
    assert read_reply(connect(server, start))["code"] == "bad_request"


def test_headers_must_come_in_time(impatient, connect):
    silent, half_sent = connect(impatient), connect(impatient, b"GET / HTTP/1.1\r\n")
    reused = connect(impatient, head(len(BODY)) + BODY)
    assert read_reply(reused)["label"] == "up"
    assert read_all(silent) == read_all(half_sent) == b""
    reused.sendall(head(len(BODY)) + BODY)  # between requests it may idle for longer
    assert read_reply(reused)["label"] == "up"
    with suppress(ConnectionError):
        assert trickle(reused, b"GET / HTTP/1.1\r\nX: " + b"x" * 300, 1, 0.05)
    assert read_all(reused) == b""


def test_a_body_must_keep_up_the_least_rate(impatient, connect):
    stalled = connect(impatient, head(10**6) + b" " * 100_000)
    dripping = connect(impatient, head(300))
    assert trickle(dripping, b" " * 300, 1, 0.1)
    assert read_reply(stalled)["code"] == read_reply(dripping)["code"] == "body_timeout"


def test_a_slow_device_gets_through(impatient, connect):
    """At 2,400 baud, for longer than either timeout."""
    connection = connect(impatient, head(360))
    assert not trickle(connection, BODY.ljust(360), 24, 0.1)
    assert read_reply(connection)["label"] == "up"


def test_a_reply_that_is_never_read_is_dropped(impatient, connect):
    body = json.dumps([UP] * 2000).encode()
    marked = head(len(body), b"X-Request-ID: unread\r\n", b"/classify/batch?model=m&vector=true")
    connection = connect(impatient, marked + body)
    impatient.await_log("unread")
    server_side = psutil.Process(impatient.process.pid).net_connections
    until(lambda: connection.getsockname() not in [one.raddr for one in server_side()], 30)


def test_stalled_callers_crowd_out_nobody_even_with_few_open_files(start, connect):
    server = start(
        options={"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))}, **KEYS
    )
    server.train("m", up_and_zig())

    def call(key, path="/classify?model=m"):
        return httpx.post(server.url + path, json=UP, headers={"Authorization": f"Bearer {key}"}).status_code

    for _ in range(300):
        connect(server, b"GET / HTTP/1.1\r\n")
    assert call("device") == call("admin") == 200
    for _ in range(300):
        connect(server, head(1000) + b"[")
    assert call("admin") == 200
    until(lambda: call("device") == 200, 30)  # long before their 60 s are over
