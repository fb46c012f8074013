"""/classify beside MiniRocket behind a minimal FastAPI app: requests a second, restart, and memory.

python -m benchmarks.serving [DATA/ucr/OSULeaf]
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil

from benchmarks.common import PEER_PYTHON, generated, print_table, with_threads
from benchmarks.contender import Contender
from benchmarks.data import data_sets
from benchmarks.wrk import load
from tests.servers import WAVEWORDS, Process, Server, free_port, until

ROUNDS = 5


class Rival:
    def __init__(self, command: list[str], env: dict[str, str], body: object, folder: str) -> None:
        port = free_port()
        self.url, self.body = f"http://127.0.0.1:{port}/classify", body
        self.command, self.env, self.log = [*command, "--port", str(port)], env, Path(folder, f"{port}.log")
        self.http = httpx.Client()

    def start(self) -> tuple[Process, float]:
        """The process, and the seconds from its start to its first answer."""

        def answers() -> bool:
            with suppress(httpx.ConnectError):
                return self.http.post(self.url, json=self.body, timeout=120).is_success
            return False

        began = time.perf_counter()
        process = Process(self.command, self.log, self.env)
        until(answers)
        return process, time.perf_counter() - began

    def restart(self) -> float:
        process, seconds = self.start()
        process.kill()
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", type=Path, help="one univariate set; by default, generated series")
    parser.add_argument("--peer-python", default=PEER_PYTHON)
    given = parser.parse_args()
    X, y = generated(200, 1, 400)
    if given.set:
        train = next(data_sets(given.set.parent, [given.set.name])).train
        X, y = np.array(train.series), train.labels
    question = {"model": "m", "series": X[0, 0].round(6).tolist(), "vector": False}

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        with Server(folder) as server, Contender("MiniRocket", given.peer_python) as peer:
            server.train("m", {"series": X.tolist(), "labels": y.tolist()})
            peer.load(X, y, X)
            peer.ask("fit")
            peer.ask("save", f"{folder}/peer.pickle")
        env = with_threads(1) | {"PEER_MODEL": f"{folder}/peer.pickle"}
        uvicorn = [given.peer_python, "-m", "uvicorn", "benchmarks.peer_app:app", "--no-access-log"]
        ours = Rival([*WAVEWORDS, "serve", "--models", str(server.models)], env, question, folder)
        theirs = Rival(uvicorn, env, {"series": question["series"]}, folder)

        restarts = [(ours.restart(), theirs.restart()) for _ in range(ROUNDS + 1)][
            1:
        ]  # the first fills caches
        processes = [stack.enter_context(rival.start()[0]) for rival in (ours, theirs)]
        calls = [(ours.url, question), (ours.url, {**question, "vector": True}), (theirs.url, theirs.body)]
        loads = [[load(url, body, 3, 16) for url, body in calls] for _ in range(ROUNDS)]
        assert not any(one.failed for turn in loads for one in turn)
        memory = [psutil.Process(one.process.pid).memory_info() for one in processes]

    plain, with_vector, rival = (
        median(one.per_second for one in column) for column in zip(*loads, strict=True)
    )
    rows = [
        ("Requests a second, without the vector", plain, rival, 0),
        ("Requests a second, with it", with_vector, rival, 0),
        ("Restart to first answer, s", *map(median, zip(*restarts, strict=True)), 2),
        ("Resident memory after the load, MiB", *(one.rss / 2**20 for one in memory), 0),
        ("Of that, not mapped from files, MiB", *((one.rss - one.shared) / 2**20 for one in memory), 0),
    ]
    print_table(
        [f"Length {X.shape[2]}", "Wavewords", "MiniRocket app", "Ratio"],
        ([name, f"{a:,.{digits}f}", f"{b:,.{digits}f}", f"{a / b:.2f}x"] for name, a, b, digits in rows),
    )


if __name__ == "__main__":
    main()
