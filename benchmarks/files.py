"""Measures how fast files are read, and what a long recording costs the service. The data is generated.

python -m benchmarks.files [--only read growth calls recording untidy] [--megabytes 100] [--samples 10000000]

Memory is read from /proc, so that part needs Linux.
"""

import argparse
import json
import resource
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from pyarrow import csv
from threadpoolctl import threadpool_limits

from benchmarks.memory import peak_memory, reset_peak_memory
from benchmarks.refusals import CAP
from tests.servers import Server
from wavewords.inputs.arrays import read_arrays
from wavewords.inputs.dataset import Files, Upload
from wavewords.inputs.layout import Layout
from wavewords.inputs.read import read_labelled, read_series
from wavewords.inputs.signature import Signature
from wavewords.limits import MIB, Limits

RATE, WINDOW, EPOCH_NS = 100, 256, 1_700_000_000 * 10**9
MB = 1e6


def steps(
    rows: int, channels: Iterable[str] = "xyz", time_as: str | None = None, labelled: bool = False
) -> pd.DataFrame:
    """A table with a time step in each row."""
    rng = np.random.default_rng(0)
    table = {}
    ticks = EPOCH_NS + np.arange(rows) * (10**9 // RATE)
    if time_as == "dates":
        table["time"] = np.datetime_as_string(ticks.view("M8[ns]"), "ms")
    elif time_as == "local dates":
        table["time"] = pd.DatetimeIndex(ticks.view("M8[ns]")).strftime("%d.%m.%Y %H:%M:%S.%f")
    elif time_as:
        table["time"] = ticks + (rng.integers(-(10**6), 10**6, rows) if time_as == "jittered" else 0)
    kind = np.arange(rows) // (10 * WINDOW) % 2
    if labelled:
        table["label"] = np.array(["idle", "running"])[kind]
    for name in channels:
        table[name] = (rng.normal(size=rows) + kind * np.sin(np.arange(rows))).round(6)
    return pd.DataFrame(table)


def series_rows(rows: int, length: int = 500) -> pd.DataFrame:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, length)).round(6)).add_prefix("t")
    table.insert(0, "label", np.array(["idle", "running"])[np.arange(rows) % 2])
    return table


def cpu_seconds(work: Callable[[], object], number: int = 1) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=number, repeat=5)) / number


def read_file(path: Path, layout: Layout) -> None:
    with path.open("rb") as file:
        read_labelled(Files([Upload(path.name, file)]), None, None, layout, Limits())


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """The median time that five runs take on the clock, and of the processor."""
    times = []
    for _ in range(5):
        start = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return tuple(np.median(times, axis=0))


def reading(folder: Path, megabytes: int) -> Iterator[str]:
    """The whole way from a file to a dataset, against pandas' parsing alone."""
    yield "| CSV | MB | Wavewords, s | `pandas.read_csv`, s | Ratio | Of CPU time |\n" + "|---" * 6 + "|"
    windows, path, plain = Layout(window=WINDOW), folder / "table.csv", partial(steps, labelled=True)
    for name, make, layout, dialect in (
        ("Time steps: label, x, y, z", plain, windows, {}),
        ("With even timestamps", partial(plain, time_as="even"), windows, {}),
        ("With ISO dates", partial(plain, time_as="dates"), windows, {}),
        ("With dates such as 31.01.2024", partial(plain, time_as="local dates"), windows, {}),
        ("With jittered timestamps, resampled", partial(plain, time_as="jittered"), windows, {}),
        ("With semicolons and decimal commas", plain, windows, {"sep": ";", "decimal": ","}),
        ("With a unit that is not ASCII", partial(plain, channels=["x", "y", "t (°C)"]), windows, {}),
        ("A series of 500 in each row", series_rows, Layout(), {}),
        ("A series of 64 in each row", partial(series_rows, length=64), Layout(), {}),
    ):
        header, rows = make(20 * WINDOW).to_csv(index=False, **dialect).split("\n", 1)
        count = round(megabytes * MB / len(rows) * 20 * WINDOW)
        if "time" in header:
            make(count).to_csv(path, index=False, **dialect)
        else:  # repeating rows is quicker than writing them
            path.write_text(f"{header}\n{rows * (count // (20 * WINDOW))}", encoding="utf-8")
        ours, theirs = (
            seconds(partial(read_file, path, layout)),
            seconds(partial(pd.read_csv, path, **dialect)),
        )
        ratios = " | ".join(f"{one / other:.2f}" for one, other in zip(ours, theirs, strict=True))
        yield f"| {name} | {path.stat().st_size / MB:.0f} | {ours[0]:.2f} | {theirs[0]:.2f} | {ratios} |"


def growth(folder: Path, megabytes: int) -> Iterator[str]:
    """Time and traced memory, at a quarter of the size and at ten times that."""
    yield "| CSV | MB | CPU time, times | Peak memory, times |\n|---|---|---|---|"
    path, sizes = folder / "table.csv", (megabytes // 4, 10 * (megabytes // 4))
    for name, table, layout in (
        ("Time steps", steps(20 * WINDOW, labelled=True), Layout(window=WINDOW)),
        ("A series of 500 in each row", series_rows(200), Layout()),
    ):
        (header, rows), found = table.to_csv(index=False).split("\n", 1), []
        for size in sizes:
            path.write_text(f"{header}\n{rows * round(size * MB / len(rows))}", encoding="utf-8")
            spent = seconds(partial(read_file, path, layout))[1]
            tracemalloc.start()
            read_file(path, layout)
            found.append((spent, tracemalloc.get_traced_memory()[1]))
            tracemalloc.stop()
        ratios = " | ".join(f"{large / small:.1f}" for small, large in zip(*found, strict=True))
        yield f"| {name} | {sizes[0]} to {sizes[1]} | {ratios} |"


def calls() -> Iterator[str]:
    yield "| Checked and converted | Time |\n|---|---|"
    rng, layout, limits = np.random.default_rng(0), Layout(), Limits()
    one = Signature(channels=1, shortest=400, longest=400)
    three = Signature(channels=3, channel_names=list("xyz"), shortest=400, longest=400, sample_rate=RATE)
    array, lists = rng.normal(size=(1, 400)), rng.normal(size=(3, 400)).tolist()
    records = steps(400, time_as="even").to_dict("records")
    for name, work in (
        ("An array of 400 samples", partial(read_arrays, array, one, limits)),
        ("A list of 400 samples", partial(read_series, lists[0], one, layout, limits)),
        ("3 channels of 400", partial(read_series, lists, three, layout, limits)),
        ("400 records with a time and 3 channels", partial(read_series, records, three, layout, limits)),
    ):
        yield f"| {name} | {cpu_seconds(work, 1000) * 1e6:.0f} µs |"
    work = partial(
        read_labelled, rng.normal(size=(50_000, 256)).tolist(), [0, 1] * 25_000, None, layout, limits
    )
    yield f"| 50,000 lists of 256, to train on | {cpu_seconds(work):.2f} s |"


def server_seconds(server: Server) -> float:
    """The CPU time of a server and its bulk processes so far."""
    return sum(
        sum(one.cpu_times()[:2]) for one in (psutil.Process(server.process.pid), *server.descendants())
    )


def send(server: Server, path: Path) -> int:
    with path.open("rb") as file:
        body = {"content": file.read()} if path.suffix == ".json" else {"files": {"file": file}}
        reply = server.http.post("/classify/recording", params={"model": "m"}, **body)
    return len(reply.raise_for_status().json()["windows"])


def write(table: pd.DataFrame, path: Path) -> Path:
    if path.suffix == ".json":
        path.write_text(json.dumps({"series": table.to_numpy().T.tolist()}))
    else:
        table.to_csv(path, index=False)
    return path


def train(server: Server, channels: str) -> None:
    training = {"file": steps(40 * WINDOW, channels, labelled=True).to_csv(index=False).encode()}
    settings = {"window": WINDOW, "sample_rate": RATE}
    server.http.post("/models/m/train?wait=240", files=training, data=settings).raise_for_status()


def recordings(folder: Path, samples: int) -> Iterator[str]:
    """Each on a new server, once a short recording has loaded the model and the libraries."""
    yield (
        "| Recording | Samples | Body, MB | Server CPU, s | µs a sample | Peak memory rise, MB | "
        "As a multiple of float32 | Beyond the body |\n|---|---|---|---|---|---|---|---|"
    )
    for at, (name, channels, time_as, suffix, count) in enumerate((
        ("CSV, 3 channels", "xyz", None, ".csv", samples // 10),
        ("CSV, 3 channels", "xyz", None, ".csv", samples // 3),
        ("CSV, 3 channels", "xyz", None, ".csv", samples),
        ("CSV, 3 channels, jittered time", "xyz", "jittered", ".csv", samples),
        ("CSV, 1 channel", "x", None, ".csv", samples),
        ("CSV, 1 channel, jittered time", "x", "jittered", ".csv", samples),
        ("JSON, 1 channel", "x", None, ".json", samples),
        ("JSON, 3 channels", "xyz", None, ".json", samples),
    )):  # fmt: skip
        path = folder / f"recording{suffix}"
        with Server(folder / str(at)) as server:
            train(server, channels)
            send(server, write(steps(200 * WINDOW, channels, time_as), path))
            write(steps(count // len(channels), channels, time_as), path)
            reset_peak_memory(server)
            before, spent = peak_memory(server), server_seconds(server)
            assert abs(send(server, path) - count // len(channels) // WINDOW) <= 1
            rise, spent = (peak_memory(server) - before) * MIB, server_seconds(server) - spent
        body = path.stat().st_size
        yield (
            f"| {name} | {count:,} | {body / MB:.0f} | {spent:.2f} | {spent / count * 1e6:.2f} | "
            f"{rise / MB:.0f} | {rise / count / 4:.1f} | {max(0, rise - body) / count / 4:.1f} |"
        )


def untidy(folder: Path) -> Iterator[str]:
    """Long recordings that need mending, each sent to a new server with 1 GB for each process."""
    yield "| Recording | Body, MB | Windows | Server CPU, s | Summed peaks, MB |\n|---|---|---|---|---|"
    rng, path = np.random.default_rng(0), folder / "untidy.csv"
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))}
    digits = partial(rng.integers, 0, 10)
    with Server(folder / "untidy") as server:
        train(server, "x")
    for name, make in (
        (
            "40 million samples, every other one missing",
            lambda: {"x": np.where(np.arange(40_000_000) % 2, np.nan, digits(40_000_000))},
        ),
        (
            "30 million rows, shuffled",
            lambda: {"time_ms": rng.permutation(30_000_000) * (1000 // RATE), "x": digits(30_000_000)},
        ),
    ):
        csv.write_csv(pa.table(make()), path)
        with Server(folder / "untidy", options=capped) as server:
            spent = server_seconds(server.await_ready())
            windows = send(server, path)
            peak, spent = peak_memory(server) * MIB, server_seconds(server) - spent
        yield f"| {name} | {path.stat().st_size / MB:.0f} | {windows:,} | {spent:.1f} | {peak / MB:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = ["read", "growth", "calls", "recording", "untidy"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--samples", type=int, default=10_000_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        tables = {
            "read": reading(Path(folder), arguments.megabytes),
            "growth": growth(Path(folder), arguments.megabytes),
            "calls": calls(),
            "recording": recordings(Path(folder), arguments.samples),
            "untidy": untidy(Path(folder)),
        }
        for part in arguments.only:
            for line in tables[part]:
                print(line, flush=True)
            print()


if __name__ == "__main__":
    main()
