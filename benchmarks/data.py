"""Data sets in the layout of the UCR and UEA archives: NAME/NAME_TRAIN.tsv and NAME_TEST.tsv, or .ts.

It needs numpy alone, so that the peer's environment reads the very same arrays.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Split:
    series: list[np.ndarray]  # each (channels, samples); NaN where a sample is missing
    labels: np.ndarray


@dataclass(frozen=True)
class DataSet:
    name: str
    train: Split
    test: Split


def data_sets(folder: Path, names: Sequence[str] = ()) -> Iterator[DataSet]:
    for name in names or sorted(path.name for path in folder.iterdir() if path.is_dir()):
        train, test = (next((folder / name).glob(f"*_{part}.ts*")) for part in ("TRAIN", "TEST"))
        yield DataSet(name, _read(train), _read(test))


def pooled(data: DataSet) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """The series of both splits, their classes from 0, and which are those of training."""
    y = np.unique(np.concatenate([data.train.labels, data.test.labels]), return_inverse=True)[1]
    return data.train.series + data.test.series, y, np.arange(len(y)) < len(data.train.labels)


def _read(path: Path) -> Split:
    lines = [line for line in path.read_text().splitlines() if line.strip() and line[0] not in "#@%"]
    if path.suffix == ".ts":
        rows = [line.replace("?", "nan").split(":") for line in lines]
        series = [np.array([channel.split(",") for channel in row[:-1]], float) for row in rows]
        return Split(series, np.array([row[-1] for row in rows]))
    rows = [line.split("\t") for line in lines]
    padded = [np.array([row[1:]], float) for row in rows]
    series = [one[:, : np.flatnonzero(np.isfinite(one[0]))[-1] + 1] for one in padded]
    return Split(series, np.array([row[0] for row in rows]))
