"""Accuracy of the published methods, each with its default search, beside published figures.

python -m benchmarks.papers DATA/ucr [--published DATA/published/ucr.csv] [--plot FILE.png]
                            [--variants NAME ...] [--sets NAME ...] [--seed 0] [--fresh]

Each result is kept in benchmarks/results/papers/, so a run resumes. `--fresh` measures them anew.
"""

import argparse
import csv
import json
import sys
import time
from pathlib import Path

import numpy as np
from scipy.stats import rankdata, ttest_rel
from threadpoolctl import threadpool_limits

from benchmarks.common import print_table
from benchmarks.data import DataSet, data_sets
from wavewords import WaveWordsClassifier

RESULTS = Path(__file__).parent / "results" / "papers"
PLAIN = ", normalized"  # the suffix of a variant with its paper's own descriptor

VARIANTS: dict[str, tuple[str, dict]] = {
    "1-BRIEF": ("brief", {"step": 1}),
    "2-BRIEF": ("brief", {"step": 2}),
    "1-SIFT": ("sift", {"step": 1, "encoder": "bossanova", "classifier": "svm"}),
    "1-VLAD": ("sift", {"step": 1, "encoder": "vlad", "classifier": "svm"}),
    "BoTSW": ("sift", {}),
    "wavelet nearest": ("wavelet", {}),
    "wavelet svm": ("wavelet", {"classifier": "svm"}),
    "wavelet forest": ("wavelet", {"classifier": "forest"}),
}
VARIANTS |= {
    name + PLAIN: (method, options | {"normalize": True}) for name, (method, options) in VARIANTS.items()
}
VARIANTS["1-BRIEF bow" + PLAIN] = ("brief", {"step": 1, "encoder": "bow", "normalize": True})
VARIANTS["multibrief"] = ("multibrief", {})
PUBLISHED = ("BOSS", "D-BoTSW", "COTE")

PAIRS = [
    ("1-BRIEF", "2-BRIEF"),
    ("1-BRIEF", "1-SIFT"),
    ("1-BRIEF", "BoTSW"),
    ("1-BRIEF", "1-VLAD"),
    ("1-BRIEF", "BOSS"),
    ("1-BRIEF", "COTE"),
    ("1-BRIEF", "1-BRIEF bow"),
    ("1-SIFT", "BOSS"),
    ("1-VLAD", "BoTSW"),
    ("1-VLAD", "BOSS"),
    ("1-VLAD", "COTE"),
    ("BoTSW", "D-BoTSW"),
    ("wavelet svm", "wavelet nearest"),
    ("wavelet svm", "wavelet forest"),
    ("wavelet svm", "BOSS"),
    ("multibrief", "1-BRIEF"),
    ("multibrief", "1-VLAD"),
]

Column = dict[str, float]  # accuracy by set


def measure(variant: str, data: DataSet, seed: int) -> dict:
    method, options = VARIANTS[variant]
    began = time.process_time()
    model = WaveWordsClassifier(method, seed, options=options).fit(data.train.series, data.train.labels)
    seconds = time.process_time() - began
    accuracy = model.score(data.test.series, data.test.labels)
    return {"accuracy": accuracy, "seconds": seconds, "options": model.options_}


def results(variant: str, sets: list[DataSet], arguments: argparse.Namespace) -> dict[str, dict]:
    folder = RESULTS / f"{arguments.folder.resolve().name}-seed-{arguments.seed}" / variant
    folder.mkdir(parents=True, exist_ok=True)
    found = {}
    for data in sets:
        path = folder / f"{data.name}.json"
        if arguments.fresh or not path.exists():
            path.write_text(json.dumps(measure(variant, data, arguments.seed)))
            print(variant, data.name, path.read_text(), file=sys.stderr)
        found[data.name] = json.loads(path.read_text())
    return found


def published(path: Path, names: list[str]) -> dict[str, Column]:
    with path.open() as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] in names]
    columns = {
        name: {row["dataset"]: float(row[name]) for row in rows if row.get(name)} for name in PUBLISHED
    }
    return {name: column for name, column in columns.items() if column}


def paired(left: Column, right: Column) -> np.ndarray:
    return np.array([(left[name], right[name]) for name in left if name in right]).T


def summary(columns: dict[str, Column], seconds: dict[str, float]) -> None:
    """Means and ranks over all sets, then over those that each shorter published column has."""
    header, cells = ["Method"], {name: [name] for name in columns}
    for sets in dict.fromkeys(map(frozenset, columns.values())):
        whole = [name for name, column in columns.items() if sets <= column.keys()]
        table = np.array([[columns[name][one] for one in sets] for name in whole])
        ranks = rankdata(-table.round(3), axis=0).mean(axis=1)  # some published figures have three digits
        figures = {name: [f"{table[i].mean():.3f}", f"{ranks[i]:.2f}"] for i, name in enumerate(whole)}
        header += [f"Accuracy, {len(sets)} sets", "Mean rank"]
        for name in columns:
            cells[name] += figures.get(name, ["", ""])
    rows = [[*row, f"{seconds[name]:.0f}" if name in seconds else "published"] for name, row in cells.items()]
    print_table([*header, "Training, CPU s"], rows)


def tests(columns: dict[str, Column]) -> None:
    rows = []
    for left, right in PAIRS:
        if left in columns and right in columns and (both := paired(columns[left], columns[right])).size > 2:
            gaps = np.subtract(*both.round(3))
            record = f"{(gaps > 0).sum()} / {(gaps == 0).sum()} / {(gaps < 0).sum()}"
            rows.append([left, right, f"{gaps.mean():+.3f}", record, f"{ttest_rel(*both).pvalue:.2g}"])
    if rows:
        print_table(["A", "B", "A - B", "Wins / ties / losses", "p, paired t-test"], rows)


def plot(families: dict[str, dict[str, Column]], path: Path) -> None:
    from matplotlib.figure import Figure

    pairs = [pair for pair in PAIRS if all(set(pair) <= columns.keys() for columns in families.values())]
    lines = -(-len(pairs) // 4)
    figure = Figure(figsize=(11, 2.75 * lines + 0.3), layout="constrained")
    for place, (left, right) in enumerate(pairs, 1):
        axes = figure.add_subplot(lines, 4, place, xlabel=right, ylabel=left, aspect="equal")
        axes.set(xlim=(0.3, 1.02), ylim=(0.3, 1.02))
        axes.axline((0, 0), slope=1, color="0.7", linewidth=1)
        for (family, columns), marker in zip(families.items(), "o+", strict=False):
            axes.scatter(*paired(columns[right], columns[left]), 16, marker=marker, alpha=0.7, label=family)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--published", type=Path, help="a CSV with the columns dataset, BOSS, D-BoTSW, COTE")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS), metavar="NAME")
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fresh", action="store_true")
    arguments = parser.parse_args()

    sets = list(data_sets(arguments.folder, arguments.sets))
    with threadpool_limits(1):
        measured = {variant: results(variant, sets, arguments) for variant in arguments.variants}
    others = published(arguments.published, [data.name for data in sets]) if arguments.published else {}
    families = {}
    for family, plain in (("Default options", False), ("normalize: true", True)):
        own = {
            name.removesuffix(PLAIN): runs for name, runs in measured.items() if name.endswith(PLAIN) == plain
        }
        if own:
            own |= {name: runs for name, runs in measured.items() if name == "multibrief"}
            columns = {
                name: {one: run["accuracy"] for one, run in runs.items()} for name, runs in own.items()
            }
            families[family] = columns | others
            print(f"{family}:\n")
            summary(families[family], {name: sum(r["seconds"] for r in own[name].values()) for name in own})
            tests(families[family])
    if arguments.plot:
        plot(families, arguments.plot)


if __name__ == "__main__":
    main()
