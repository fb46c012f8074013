"""Measures how fast binary formats and folders are read, against their libraries. The data is generated.

python -m benchmarks.formats [--only formats scale folder] [--megabytes 100] [--files 20000]

Times are CPU seconds on one thread. Memory is the peak that Python and numpy allocate.
"""

import argparse
import io
import tempfile
import time
import timeit
import tracemalloc
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.common import print_table
from wavewords.inputs.budget import Budget
from wavewords.inputs.dataset import Files, Upload
from wavewords.inputs.formats.detect import read_file
from wavewords.inputs.formats.options import Options
from wavewords.inputs.layout import Layout, StoredLayout
from wavewords.inputs.read import read_labelled
from wavewords.limits import Limits

LAYOUT = Layout(window=1024)


def parquet(path: Path, samples: np.ndarray) -> None:
    pq.write_table(pa.table(dict(zip("xyz", samples.T, strict=True))), path)


# Each format's channels, its writer, and its library's way to the samples.
FORMATS: dict[str, tuple[int, Callable, Callable]] = {
    "3 columns.parquet": (3, parquet, partial(pq.read_table, use_threads=False)),
    "mono.wav": (1, partial(soundfile.write, samplerate=16_000), soundfile.read),
    "stereo.wav": (2, partial(soundfile.write, samplerate=16_000), soundfile.read),
    "1 channel.npy": (1, np.save, np.load),
    "3 channels.npy": (3, np.save, np.load),
}


def make(folder: Path, name: str, megabytes: float) -> Path:
    """A file whose samples take half this much memory."""
    channels, write, _ = FORMATS[name]
    write(
        folder / name,
        np.random.default_rng(0).normal(0, 0.1, (int(megabytes * 1e6 / 16 / channels), channels)),
    )
    return folder / name


def to_table(path: Path) -> object:
    with path.open("rb") as file:
        return read_file(Upload(path.name, file), Options(LAYOUT, StoredLayout()), Budget(Limits()))


def to_dataset(path: Path) -> object:
    """A folder; or else a file twice over, as two classes."""
    with path.open("rb") as file:
        upload = Upload(path.name, file)
        if path.suffix == ".zip":
            return read_labelled(Files([upload]), None, None, Layout(), Limits())
        return read_labelled(Files([upload, upload]), ["a", "b"], None, LAYOUT, Limits())


def twice(read: Callable[[Path], object], path: Path) -> object:
    return read(path), read(path)


def seconds(work: Callable[[], object], repeat: int = 5) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def formats(folder: Path, megabytes: int) -> Iterator[list[str]]:
    for name, (_, _, library) in FORMATS.items():
        path = make(folder, name, megabytes)
        reads = partial(twice, library), partial(twice, to_table), to_dataset
        theirs, *ours = (seconds(partial(read, path)) for read in reads)
        yield [name, f"{theirs:.3f}", *(f"{one:.3f} ({one / theirs:.2f}x)" for one in ours)]


def scale(folder: Path, megabytes: int) -> Iterator[list[str]]:
    for name in FORMATS:
        found = []
        for size in (megabytes * 0.4, megabytes * 4):
            work = partial(to_dataset, make(folder, name, size))
            found.append(f"{seconds(work, 2):.3f} s, {peak_megabytes(work):.0f} MB")
        (folder / name).unlink()
        yield [name, *found]


def small_files(folder: Path, count: int) -> Iterator[list[str]]:
    """Two folders of clips, 200 steps each, as the command line sends them."""
    clip = np.random.default_rng(0).normal(0, 0.1, (200, 3))
    writers = {
        "csv": lambda out: np.savetxt(out, clip, "%.5f", ",", header="x,y,z", comments=""),
        "npy": lambda out: np.save(out, clip),
        "wav": lambda out: soundfile.write(out, clip, 8000, format="WAV"),
    }
    for ending, write in writers.items():
        write(out := io.BytesIO())
        found = []
        for files in (count // 10, count):
            with zipfile.ZipFile(path := folder / "data.zip", "w") as archive:
                for at in range(files):
                    archive.writestr(f"data/{'ab'[at % 2]}/{at}.{ending}", out.getvalue())
            found.append(f"{seconds(partial(to_dataset, path), 1):.2f}")
        yield [ending, *found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", default=["formats", "scale", "folder"])
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--files", type=int, default=20_000)
    options = parser.parse_args()
    size, files = options.megabytes, options.files
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        if "formats" in options.only:
            header = [f"{size} MB of samples", "Its library, s", "To a table, s", "To a data set, s"]
            print_table(header, formats(Path(name), size))
        if "scale" in options.only:
            print_table(["To a data set", f"{size * 0.4:g} MB", f"{size * 4} MB"], scale(Path(name), size))
        if "folder" in options.only:
            print_table(
                ["A folder", f"{files // 10:,} files, s", f"{files:,} files, s"],
                small_files(Path(name), files),
            )


if __name__ == "__main__":
    main()
