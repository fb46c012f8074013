"""Activity of a person whom the model has not seen: each file in turn, after training on the others.

python -m benchmarks.people DATA/recordings/wisdm_*.txt
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import PEER_PYTHON, print_table
from benchmarks.contender import Contender
from tests.servers import WAVEWORDS
from wavewords.inputs.dataset import Files, Upload
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import read_labelled
from wavewords.limits import Limits

LAYOUT = {"columns": "source,label,x,y,z", "sample_rate": "20", "window": "5s"}


def windows(paths: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    """The very windows that the command line cuts."""
    series, labels = [], []
    for path in paths:
        with path.open("rb") as file:
            data = read_labelled(Files([Upload(path.name, file)]), None, None, Layout(**LAYOUT), Limits())
        series += list(data.batch)
        labels += [data.labels[k] for k in data.y]
    return np.array(series), np.array(labels)


def accuracies(paths: list[Path], peer: Contender, models: str) -> Iterator[list[float]]:
    def wavewords(*words: object) -> dict:
        command = [*WAVEWORDS, *map(str, words), "--json", "--models", models]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in LAYOUT.items()]
    for unseen in paths:
        others = [path for path in paths if path != unseen]
        reported = wavewords("train", "activity", *others, *flags, "--promote", "true")["report"]["accuracy"]
        X, y = windows([unseen])
        peer.load(*windows(others), X)
        peer.ask("fit")
        yield [
            reported,
            wavewords("evaluate", "activity", unseen)["accuracy"],
            np.mean(peer.ask("labels") == y),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--peer-python", default=PEER_PYTHON)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as models, Contender("MiniRocket", given.peer_python) as peer:
        table = list(accuracies(given.files, peer, models))
    rows = zip([*(path.stem for path in given.files), "Mean"], [*table, np.mean(table, axis=0)], strict=True)
    header = ["Unseen person", "Reported by training", "Real", "MiniRocket"]
    print_table(header, ([name, *(f"{one:.3f}" for one in row)] for name, row in rows))


if __name__ == "__main__":
    main()
