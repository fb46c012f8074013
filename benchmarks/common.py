"""What the speed benchmarks share. It needs numpy alone, so the peer's environment can import it."""

import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np

PEER_PYTHON = ".venv-peer/bin/python"  # made by `make peer`


def with_threads(threads: int) -> dict[str, str]:
    """This process's environment, with every library held to that many threads."""
    names = (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "MKL_NUM_THREADS",
        "NUMBA_NUM_THREADS",
        "WAVEWORDS_THREADS",
    )
    return {**os.environ, **dict.fromkeys(names, str(threads))}


def generated(
    count: int, channels: int, length: int, classes: int = 4, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Noisy waves on a drift, whose period depends on the class."""
    rng, y = np.random.default_rng(seed), np.arange(count) % classes
    phase = np.arange(length) / (2 + y[:, None, None] / 2) + rng.uniform(0, 7, (count, channels, 1))
    noise = rng.normal(size=(count, channels, length))
    return np.sin(phase) + noise + 0.1 * noise.cumsum(axis=2), y


def seconds_per_call(call: Callable[[], object], at_least: float = 0.2) -> float:
    """The median of as many calls as fit in `at_least` seconds."""
    times: list[float] = []
    while sum(times) < at_least:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row as soon as it is measured."""
    for cells in (header, ["---"] * len(header)):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    for cells in rows:
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()
