"""`fit` and `predict` beside aeon's classifiers: warm, with equal threads, taking turns in one run.

python -m benchmarks.speed DATA/ucr [--sets NAME ...]                on real sets
python -m benchmarks.speed --part predict|fit|threads|peers          on generated ones
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

from benchmarks.common import PEER_PYTHON, generated, print_table
from benchmarks.contender import PEERS, Contender
from benchmarks.data import data_sets

Case = tuple[str, np.ndarray, np.ndarray, np.ndarray]  # name, X, y, X_test
ROUNDS = 3
# Lengths from 24 to 2,000. To tune for speed, use other sets.
REPORTED = [
    "ItalyPowerDemand",
    "SyntheticControl",
    "TwoLeadECG",
    "MedicalImages",
    "SwedishLeaf",
    "PowerCons",
    "ArrowHead",
    "Lightning7",
    "Fish",
    "Car",
    "Worms",
    "Haptics",
    "PigCVP",
]
UNITS = {"batch": (1e6, "µs"), "one": (1e6, "µs"), "fit": (1e3, "ms"), "sustained": (1e6, "µs")}


def shaped(shapes: Sequence[tuple[int, int, int]]) -> Iterator[Case]:
    for count, channels, length in shapes:
        tests = int(np.clip(1_000_000 // (length * channels), 32, 512))
        X, y = generated(count + tests, channels, length)
        yield f"{count:,} x {channels} x {length:,}", X[:count], y[:count], X[count:]


def real(folder: Path, names: Sequence[str]) -> Iterator[Case]:
    for one in data_sets(folder, names):
        X = np.array(one.train.series)
        yield f"{one.name}, length {X.shape[2]:,}", X, one.train.labels, np.array(one.test.series)


def measure(contenders: list[Contender], case: Case, works: Sequence[str]) -> dict[str, list[float]]:
    """For each work, each contender's median seconds."""
    first = []
    for contender in contenders:
        contender.load(*case[1:])
        first.append(contender.ask("fit"))
    found = {}
    for work in works:
        if work == "fit" and max(first) > 5:  # warm already, and too long to repeat
            found[work] = first
            continue
        rounds = [[contender.ask(work) for contender in contenders] for _ in range(ROUNDS)]
        found[work] = [median(times) for times in zip(*rounds, strict=True)]
    return found


def race(contenders: list[Contender], cases: Iterator[Case], works: Sequence[str]) -> None:
    """Prints how many times as fast as each rival the first contender is."""
    ratios: list[list[float]] = []

    def rows() -> Iterator[list[str]]:
        for case in cases:
            times = measure(contenders, case, works)
            ratios.append([rival / times[work][0] for work in works for rival in times[work][1:]])
            own = [f"{times[work][0] * UNITS[work][0]:,.0f}" for work in works]
            yield [case[0], *own, *(f"{ratio:.1f}x" for ratio in ratios[-1])]
        means = (f"**{geometric_mean(column):.1f}x**" for column in zip(*ratios, strict=True))
        yield ["Geometric mean", *[""] * len(works), *means]

    for contender in contenders:  # compile everything first
        contender.load(*next(shaped([(20, 1, 64)]))[1:])
        for work in ("fit", "batch", "one"):
            contender.ask(work)
    against = [f"{work} against {rival.name}" for work in works for rival in contenders[1:]]
    print_table(
        ["Series x channels x length", *(f"{work}, {UNITS[work][1]}" for work in works), *against], rows()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "folder", nargs="?", type=Path, help="data sets of equal length, as in the UCR archive"
    )
    parser.add_argument("--sets", nargs="+", default=REPORTED)
    parser.add_argument("--part", choices=("predict", "fit", "threads", "peers"), default="predict")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--peer-python", default=PEER_PYTHON)
    given = parser.parse_args()

    rivals, works = [(PEERS[0], given.threads)], ["batch", "one"]
    shapes = [(50, channels, length) for length in (24, 150, 400, 1500, 10_000) for channels in (1, 3, 12)]
    if given.part == "fit":
        shapes = [(50, 1, 24), (50, 3, 400), (50, 1, 10_000), (500, 1, 150), (500, 12, 400), (500, 1, 1500)]
        shapes, works = [*shapes, (5000, 1, 24), (5000, 3, 150)], ["fit"]
    elif given.part == "threads":
        shapes, works = [(50, 1, length) for length in (24, 400, 10_000)], ["sustained"]
        rivals, given.threads = [("one thread", 1)], 2
    elif given.part == "peers":
        shapes, works = [(100, 1, 150), (100, 1, 400), (100, 1, 1500)], ["batch", "one", "fit"]
        rivals = [(name, given.threads) for name in PEERS[1:]]
    with ExitStack() as stack:
        contenders = [
            stack.enter_context(Contender(name, given.peer_python, threads))
            for name, threads in [("Wavewords", given.threads), *rivals]
        ]
        if given.folder:
            race(contenders, real(given.folder, given.sets), ["batch", "one", "fit"])
        else:
            race(contenders, shaped(shapes), works)


if __name__ == "__main__":
    main()
