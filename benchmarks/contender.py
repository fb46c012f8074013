"""One classifier in a process of its own, which fits and predicts when told to, so that rivals take turns.

It reads a JSON command from each line of its input, and prints the result.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np

from benchmarks.common import seconds_per_call, with_threads

PEERS = ("MiniRocket", "MultiRocket-Hydra", "WEASEL 2", "QUANT")


class Contender:
    def __init__(self, name: str, peer_python: str, threads: int = 1) -> None:
        python = peer_python if name in PEERS else sys.executable
        self.name, self._folder = name, tempfile.TemporaryDirectory()
        self._process = subprocess.Popen(
            [python, "-m", "benchmarks.contender", name, str(threads)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=with_threads(threads),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def load(self, X: np.ndarray, y: np.ndarray, X_test: np.ndarray) -> None:
        path = Path(self._folder.name, "data.npz")
        np.savez(path, X=X, y=y, X_test=X_test)
        self.ask("load", str(path))

    def ask(self, *command: object) -> Any:
        """`fit`, `batch` and `one` give seconds, the last two for each series. `labels` predicts."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps(command), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def build(name: str, threads: int) -> Any:
    if name not in PEERS:
        from wavewords import WaveWordsClassifier

        groups = name.partition(":")[2]
        return WaveWordsClassifier(n_jobs=threads, options={"groups": int(groups)} if groups else None)
    from aeon.classification import convolution_based, dictionary_based, interval_based

    if name == "QUANT":
        return interval_based.QUANTClassifier(random_state=0)
    kinds = {
        "MiniRocket": convolution_based.MiniRocketClassifier,
        "MultiRocket-Hydra": convolution_based.MultiRocketHydraClassifier,
        "WEASEL 2": dictionary_based.WEASEL_V2,
    }
    return kinds[name](random_state=0, n_jobs=threads)


class Turns:
    def __init__(self, name: str, threads: int) -> None:
        self.name, self.threads = name, threads

    def load(self, path: str) -> None:
        self.data = dict(np.load(path))

    def fit(self) -> float:
        self.model = build(self.name, self.threads)
        start = time.perf_counter()
        self.model.fit(self.data["X"], self.data["y"])
        return time.perf_counter() - start

    def batch(self, seconds: float = 0.2) -> float:
        X = self.data["X_test"]
        return seconds_per_call(lambda: self.model.predict(X), seconds) / len(X)

    def sustained(self) -> float:
        """A virtual machine's host takes a while to give a second busy thread a core of its own."""
        return self.batch(3)

    def one(self) -> float:
        X = self.data["X_test"]
        turn = iter(range(10**9))
        return seconds_per_call(lambda: self.model.predict(X[next(turn) % len(X)][None]), 0.1)

    def labels(self) -> list[Any]:
        return list(self.model.predict(self.data["X_test"]).tolist())

    def save(self, path: str) -> None:
        Path(path).write_bytes(pickle.dumps(self.model))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    turns = Turns(sys.argv[1], int(sys.argv[2]))
    for line in sys.stdin:
        action, *arguments = json.loads(line)
        print(json.dumps(getattr(turns, action)(*arguments)), flush=True)
