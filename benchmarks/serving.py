"""/classify beside MiniRocket behind a minimal FastAPI app: requests a second, restart, and memory.

python -m benchmarks.serving [DATA/ucr/OSULeaf ...]
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from statistics import geometric_mean, median

import httpx
import numpy as np
import psutil

from benchmarks.common import PEER_PYTHON, generated, print_table, with_threads
from benchmarks.contender import Contender
from benchmarks.speed import real
from benchmarks.wrk import load
from tests.servers import WAVEWORDS, Process, Server, free_port, until

ROUNDS = 3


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


def measure(X: np.ndarray, y: np.ndarray, peer_python: str) -> dict[str, tuple[float, float]]:
    """Each figure, for Wavewords and for the rival."""
    question = {"model": "m", "series": X[0, 0].round(6).tolist(), "vector": False}

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        with Server(folder) as server, Contender("MiniRocket", peer_python) as peer:
            server.train("m", {"series": X.tolist(), "labels": y.tolist()})
            peer.load(X, y, X)
            peer.ask("fit")
            peer.ask("save", f"{folder}/peer.pickle")
        env = with_threads(1) | {"PEER_MODEL": f"{folder}/peer.pickle"}
        uvicorn = [peer_python, "-m", "uvicorn", "benchmarks.peer_app:app", "--no-access-log"]
        ours = Rival([*WAVEWORDS, "serve", "--models", str(server.models)], env, question, folder)
        theirs = Rival(uvicorn, env, {"series": question["series"]}, folder)

        restarts = [(ours.restart(), theirs.restart()) for _ in range(ROUNDS + 1)][
            1:
        ]  # the first fills caches
        processes = [stack.enter_context(rival.start()[0]) for rival in (ours, theirs)]
        calls = [(ours.url, question), (ours.url, {**question, "vector": True}), (theirs.url, theirs.body)]
        loads = [[load(url, body, 2, 16) for url, body in calls] for _ in range(ROUNDS)]
        assert not any(one.failed for turn in loads for one in turn)
        memory = [psutil.Process(one.process.pid).memory_info() for one in processes]

    plain, with_vector, rival = (
        median(one.per_second for one in column) for column in zip(*loads, strict=True)
    )
    return {
        "Requests a second": (plain, rival),
        "With the vector": (with_vector, rival),
        "Restart to first answer, ms": tuple(1000 * median(one) for one in zip(*restarts, strict=True)),
        "Resident MiB": tuple(one.rss / 2**20 for one in memory),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, help="univariate sets; by default, generated series")
    parser.add_argument("--peer-python", default=PEER_PYTHON)
    given = parser.parse_args()
    cases = [next(real(path.parent, [path.name]))[:3] for path in given.sets]
    table = {
        name: measure(X, y, given.peer_python)
        for name, X, y in cases or [("Generated", *generated(200, 1, 400))]
    }
    figures = list(next(iter(table.values())))
    rows = [
        [name, *(f"{a:,.0f} / {b:,.0f} = {a / b:.2f}x" for a, b in row.values())]
        for name, row in table.items()
    ]
    means = (geometric_mean(row[figure][0] / row[figure][1] for row in table.values()) for figure in figures)
    print_table(
        ["Wavewords / MiniRocket app", *figures],
        [*rows, ["Geometric mean", *(f"**{one:.2f}x**" for one in means)]],
    )


if __name__ == "__main__":
    main()
