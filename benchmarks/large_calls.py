"""The latency of small /classify calls while one large call runs, beside their latency on an idle server.

python -m benchmarks.large_calls [WORD...]
"""

import argparse
import gzip
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import generated, print_table
from benchmarks.memory import peak_memory, reset_peak_memory
from tests.servers import Server

LENGTH, PERIOD, IDLE_SECONDS = 64, 0.004, 2
BATCH, RECORDING, INFER = "/classify/batch?model=m", "/classify/recording?model=m", "/v2/models/m/infer"
X, Y = generated(200, 1, LENGTH)
SERIES = X[:, 0].round(2)


def repeated(items: object, times: int) -> bytes:
    """A JSON list of these items, so many times over."""
    return b"[%b]" % b",".join([json.dumps(items, separators=(",", ":"))[1:-1].encode()] * times)


def batch(count: int) -> bytes:
    return repeated(SERIES.tolist(), count // 200)


def labelled(count: int) -> bytes:
    return b'{"series":%b,"labels":%b}' % (batch(count), repeated(Y.tolist(), count // 200))


def tensor(count: int, rest: bytes) -> bytes:
    return (
        b'{"outputs":[{"name":"label"}],"inputs":[{"name":"series","datatype":"FP32","shape":[%d,%d],%b}]}'
        % (count, LENGTH, rest)
    )


def cases() -> Iterator[tuple[str, str, Callable[[], bytes], list[str]]]:
    """A name, a path, what makes the body, and curl's options for it."""
    plain, samples = ["-X", "POST", "-T", "body"], SERIES.ravel().tolist()
    yield "Refused: 200,001 series", BATCH, lambda: b"[[1]," + batch(200_000)[1:], plain
    yield "Refused: 4 million channels", "/classify?model=m", lambda: repeated([[1]], 4 * 10**6), plain
    yield (
        "Refused: a tensor of 200,200 series",
        INFER,
        lambda: tensor(200_200, b'"data":' + repeated(samples, 1001)),
        plain,
    )
    yield "Batch of 50,000", BATCH, lambda: batch(50_000), plain
    yield "Batch of 200,000", BATCH, lambda: batch(200_000), plain
    yield (
        "Batch of 50,000, gzip",
        BATCH,
        lambda: gzip.compress(batch(50_000), 1),
        [*plain, "-H", "Content-Encoding: gzip"],
    )
    yield "Batch of 1,000, with vectors", f"{BATCH}&vector=true", lambda: batch(1000), plain
    yield "Batch of 2,000, explained", f"{BATCH}&explain=true", lambda: batch(2000), plain
    yield "Recording of 5 million samples", RECORDING, lambda: repeated(samples, 400), plain
    yield (
        "Recording of 5 million, CSV",
        RECORDING,
        lambda: b"x\n" + repeated(samples, 400)[1:-1].replace(b",", b"\n"),
        ["-F", "file=@body"],
    )
    yield "Evaluate 50,000", "/models/m/evaluate", lambda: labelled(50_000), plain
    yield "Infer 50,000, JSON", INFER, lambda: tensor(50_000, b'"data":' + batch(50_000)), plain
    head = tensor(50_000, b'"parameters":{"binary_data_size":%d}' % (50_000 * LENGTH * 4))
    binary = [*plain, "-H", f"Inference-Header-Content-Length: {len(head)}"]
    yield "Infer 50,000, binary", INFER, lambda: head + SERIES.astype("<f4").tobytes() * 250, binary
    yield "Train 100,000, until queued", "/models/new/train?wait=0", lambda: labelled(100_000), plain


def latencies(server: Server, go_on: Callable[[], bool]) -> np.ndarray:
    """Milliseconds. A call is due every PERIOD, and one that the last held up counts from when it was due."""
    body = json.dumps({"model": "m", "series": SERIES[0].tolist(), "vector": False}).encode()
    connection, found = HTTPConnection("127.0.0.1", server.http.base_url.port), []
    due, behind = time.perf_counter(), 0.0
    while go_on() or behind:
        time.sleep(max(0, due - time.perf_counter()))
        began = time.perf_counter()
        connection.request("POST", "/classify", body)
        reply = connection.getresponse()
        assert reply.read() and reply.status == 200
        found.append(behind + time.perf_counter() - began)
        due, behind = began - behind + PERIOD, max(0, found[-1] - PERIOD)
    connection.close()
    return np.array(found) * 1000


def measure(server: Server, folder: str, path: str, options: list[str]) -> list[object]:
    end = time.perf_counter() + IDLE_SECONDS
    idle = np.percentile(latencies(server, lambda: time.perf_counter() < end), 99)
    reset_peak_memory(server)
    command = [
        "curl",
        "-s",
        "-o",
        "/dev/null",
        "-w",
        "%{http_code} %{time_total}",
        *options,
        server.url + path,
    ]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as curl:
        psutil.Process(curl.pid).nice(19)  # it stands for a caller on another machine
        busy = latencies(server, lambda: curl.poll() is None)
        status, seconds = curl.communicate()[0].split()
    peak = peak_memory(server)
    p99 = np.percentile(busy, 99)
    return [status, f"{float(seconds):.2f}", peak, *(f"{x:.1f}" for x in (idle, p99, p99 / idle, busy.max()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="run only the cases whose name holds one")
    words = parser.parse_args().words
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        server.train("m", {"series": SERIES.tolist(), "labels": Y.tolist()})
        server.await_ready().classify("m", SERIES[0].tolist())

        def rows() -> Iterator[list[object]]:
            for name, path, make_body, options in cases():
                if any(word in name for word in words):
                    size = Path(folder, "body").write_bytes(make_body())
                    yield [name, f"{size / 1e6:.1f}", *measure(server, folder, path, options)]

        latency = ["Idle p99, ms", "p99 meanwhile", "Ratio", "Slowest"]
        print_table(["Large call", "MB", "Status", "Seconds", "Peak MiB", *latency], rows())


if __name__ == "__main__":
    main()
