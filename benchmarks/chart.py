"""The README's chart of accuracy against speed, and its table.

python -m benchmarks.chart DATA/ucr DATA/published/ucr.csv

Our accuracy is measured, over three seeds; the peers' is published. All speeds are measured, taking turns.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt
from threadpoolctl import threadpool_limits

from benchmarks import accuracy, speed
from benchmarks.common import PEER_PYTHON, print_table
from benchmarks.contender import PEERS, Contender
from benchmarks.data import data_sets
from wavewords.engine.methods import choose_method
from wavewords.engine.multibrief.method import MultiBrief

DEFAULT = MultiBrief().groups
GROUPS = (DEFAULT // 5, DEFAULT, DEFAULT * 3)
COLUMNS = dict(zip(PEERS, ("MiniROCKET", "MR-Hydra", "WEASEL-2", "QUANT"), strict=True))
Point = tuple[str, float, float]  # name, series a second, accuracy


def own_accuracy(folder: Path, groups: int) -> float:
    method = choose_method("multibrief", {"groups": groups})
    with threadpool_limits(1):
        return accuracy.mean([accuracy.measure(method, one, 3, 0) for one in data_sets(folder)])["Wavewords"]


def draw(ours: list[Point], peers: list[Point], best_published: float, path: Path) -> None:
    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    axes.axhline(best_published, color="#777", linestyle=":")
    axes.text(
        0.01, best_published, "HIVE-COTE 2", color="#555", va="bottom", transform=axes.get_yaxis_transform()
    )
    for points, style, colour in ((ours, "o-", "#0b7285"), (peers, "o", "#555")):
        axes.plot([one[1] for one in points], [one[2] for one in points], style, color=colour)
        for name, *place in points:
            axes.annotate(name, place, (7, 3), textcoords="offset points", color=colour, fontsize=9)
    axes.set(
        xscale="log", xlabel="Series classified a second, one thread", ylabel="Mean test accuracy, UCR sets"
    )
    axes.set_xlim(min(one[1] for one in peers) / 1.5, max(one[1] for one in ours) * 5)
    axes.margins(y=0.1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("published", type=Path)
    parser.add_argument("--timed-sets", nargs="+", default=["GunPoint", "OSULeaf", "ACSF1"])
    parser.add_argument("--image", type=Path, default=Path("docs/images/accuracy-speed.png"))
    parser.add_argument("--peer-python", default=PEER_PYTHON)
    given = parser.parse_args()

    with ExitStack() as stack:
        names = [*(f"Wavewords:{groups}" for groups in GROUPS), *PEERS]
        contenders = [stack.enter_context(Contender(name, given.peer_python)) for name in names]
        cases = speed.real(given.folder, given.timed_sets)
        times = [speed.measure(contenders, case, ["batch"])["batch"] for case in cases]
    rates = iter(1 / geometric_mean(column) for column in zip(*times, strict=True))
    print("Speeds are measured; the rest needs no quiet machine.\n", flush=True)
    ours = [
        (
            "Wavewords" if groups == DEFAULT else f"groups={groups}",
            next(rates),
            own_accuracy(given.folder, groups),
        )
        for groups in GROUPS
    ]
    published = accuracy.mean(list(accuracy.published(given.published).values()))
    peers = [(name, next(rates), published[column]) for name, column in COLUMNS.items()]
    draw(ours, peers, published["HC2"], given.image)
    rows = ([name, f"{score:.3f}", f"{rate:,.0f}"] for name, rate, score in ours + peers)
    print_table(["Method", "Accuracy", "Series a second"], rows)


if __name__ == "__main__":
    main()
