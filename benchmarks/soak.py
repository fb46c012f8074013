"""Classify calls on 64 connections while the model is retrained and rolled back.

python -m benchmarks.soak [--calls 200000]
"""

import argparse
import json
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import psutil

from benchmarks.common import generated, print_table
from benchmarks.wrk import Load, load
from tests.servers import Server

SECONDS, CONNECTIONS, MAX_TURNS = 10, 64, 60


def churn(server: Server, body: bytes, stop: threading.Event) -> int:
    cycles = 0
    while not stop.is_set():
        version = (
            server.http.post("/models/m/train?promote=true&wait=240", content=body).raise_for_status().json()
        )
        assert version["live"]
        server.http.put("/models/m/live", json={"version": 1}).raise_for_status()
        cycles += 1
    return cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=200_000)
    wanted = parser.parse_args().calls
    X, y = generated(200, 1, 400)
    data = {"series": X[:, 0].round(6).tolist(), "labels": y.tolist()}
    question = {"model": "m", "series": data["series"][0], "vector": False}

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, ThreadPoolExecutor() as pool:
        server.train("m", data)
        server.classify("m", question["series"])
        process, stop = psutil.Process(server.process.pid), threading.Event()
        quiet = [
            load(f"{server.url}/classify", question, SECONDS, CONNECTIONS, settle=True) for _ in range(3)
        ]
        cycles = pool.submit(churn, server, json.dumps(data).encode(), stop)
        busy: list[Load] = []
        memory = []
        while sum(one.calls for one in busy) < wanted and len(busy) < MAX_TURNS:
            busy.append(load(f"{server.url}/classify", question, SECONDS, CONNECTIONS, settle=True))
            memory.append(process.memory_info().rss >> 20)
        stop.set()
        print(f"{cycles.result()} times retrained and rolled back; MiB every {SECONDS} s: {memory}\n")

    print_table(
        ["", "Calls", "Failed", "Calls a second", "p99, ms: median of turns", "Worst turn"],
        (
            [
                name,
                f"{sum(one.calls for one in turns):,}",
                sum(one.failed for one in turns),
                f"{median(one.per_second for one in turns):,.0f}",
                f"{median(one.p99_ms for one in turns):.1f}",
                f"{max(one.p99_ms for one in turns):.1f}",
            ]
            for name, turns in (("Without training", quiet), ("With", busy))
        ),
    )
    sys.exit(any(one.failed for one in quiet + busy))


if __name__ == "__main__":
    main()
