"""Speed of the published methods on one core, in CPU time.

python -m benchmarks.papers_speed DATA/ucr [--peer-python PYTHON] [--sets NAME ...]

It times BRIEF and SIFT describing every training series of the folder. With an interpreter that has
aeon, it also races `brief` and `wavelet` against BOSSEnsemble on `--sets`.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.common import print_table
from benchmarks.data import data_sets
from benchmarks.papers_peer import clock
from wavewords import WaveWordsClassifier
from wavewords.engine.batch import Batch
from wavewords.engine.descriptor import ChannelScaling
from wavewords.engine.methods import choose_method

MID_SIZED = ["Ham", "PowerCons", "SwedishLeaf", "OSULeaf"]
SIZES = [(32, 4, 4), (128, 12, 4), (256, 12, 8), (1024, 20, 8)]  # pairs; blocks and block size
REPEATS = 3


def describing(batches: list[Batch], method: str, **settings: int) -> float:
    """The least time that it takes, with the paper's own descriptor."""
    maker = choose_method(method, {"normalize": True})
    descriptors = [
        maker.descriptor(settings, ChannelScaling.learn(batch, True), batch, 0) for batch in batches
    ]
    times = []
    for _ in range(REPEATS):
        began = time.process_time()
        for descriptor, batch in zip(descriptors, batches, strict=True):
            for series in batch:
                list(descriptor.describe(series))
        times.append(time.process_time() - began)
    return min(times)


def timing_table(folder: Path) -> None:
    batches = [Batch.of(data.train.series) for data in data_sets(folder)]
    samples, rows = sum(int(batch.lengths.sum()) for batch in batches), []
    for pairs, blocks, block_size in SIZES:
        sift = describing(batches, "sift", step=1, blocks=blocks, block_size=block_size)
        briefs = [
            describing(batches, "brief", step=step, width=blocks * block_size, pairs=pairs) for step in (1, 2)
        ]
        each = [f"{1e9 * seconds / samples:.0f}" for seconds in (sift, *briefs)]
        rows.append(
            [f"{blocks} x {block_size}", str(pairs), *each, *(f"{sift / one:.1f}x" for one in briefs)]
        )
    names = ["1-SIFT, ns", "1-BRIEF, ns", "2-BRIEF, ns", "1-BRIEF's speed", "2-BRIEF's speed"]
    print_table(["SIFT blocks", "BRIEF pairs", *names], rows)


def laps(folder: Path, names: list[str], python: str) -> Iterator[list[str]]:
    for data in data_sets(folder, names):
        command = [python, "-m", "benchmarks.papers_peer", str(folder.resolve()), data.name]
        boss = json.loads(subprocess.check_output(command, cwd=Path(__file__).parents[1]))
        ours = {method: clock(partial(WaveWordsClassifier, method), data) for method in ("brief", "wavelet")}
        for method, run in {"BOSSEnsemble": boss, **ours}.items():
            cells = [f"{run['accuracy']:.3f}", f"{run['train']:.2f}", f"{run['train'] / boss['train']:.3f}"]
            each = f"{1e6 * run['predict'] / len(data.test.series):,.0f}"
            yield [data.name, method, *cells, each, f"{boss['predict'] / run['predict']:.0f}x"]


def race(folder: Path, names: list[str], python: str) -> None:
    header = [
        "Set",
        "Method",
        "Accuracy",
        "Training, s",
        "Of BOSS's time",
        "Prediction, µs a series",
        "Speed",
    ]
    print_table(header, laps(folder, names, python))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-python")
    parser.add_argument("--sets", nargs="+", default=MID_SIZED)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        timing_table(arguments.folder)
        if arguments.peer_python:
            race(arguments.folder, arguments.sets, arguments.peer_python)


if __name__ == "__main__":
    main()
