"""What a fit may spend, and whom it tells of its progress."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeVar

from wavewords.limits import Limits

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Work:
    seed: int = 0
    threads: int = 1
    limits: Limits = field(default_factory=Limits)
    progress: Callable[[float], None] = lambda done: None  # from 0 to 1; safe to call from any thread

    def part(self, start: float, end: float) -> "Work":
        """The same work, whose progress fills only this share of the whole."""
        return replace(self, progress=lambda done: self.progress(start + done * (end - start)))


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def in_threads(task: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    if threads == 1 or len(items) < 2:
        return [task(item) for item in items]
    results: dict[int, Result] = {}
    waiting = enumerate(items)

    def drain() -> None:
        for at, item in waiting:
            results[at] = task(item)

    # The caller works too, so it never waits for a pool that others keep busy.
    others = [_pool(os.getpid()).submit(drain) for _ in range(threads - 1)]
    drain()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[at] for at in range(len(items))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Kept, since starting threads takes much of a short batch's time. A forked process needs its own."""
    return ThreadPoolExecutor(os.cpu_count())
