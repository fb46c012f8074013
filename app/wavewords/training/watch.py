"""Polling the store for waiting jobs, whichever process accepted them."""

import logging
import threading
import time
from collections.abc import Callable

from wavewords.errors import WavewordsError
from wavewords.logs import log, logger
from wavewords.store.jobs import JobQueue
from wavewords.store.store import Store
from wavewords.store.sweep import ABANDONED_SECONDS, sweep

POLL_SECONDS = 1.0


def watch_queue(
    store: Store, take: Callable[[list[tuple[str, int]]], bool], wake: threading.Event, stop: threading.Event
) -> None:
    """Pass the waiting jobs to `take` until `stop` is set. It returns whether to look again at once."""
    next_sweep = time.monotonic() + 5  # start-up has better things to do
    while not stop.is_set():
        wake.clear()
        try:
            if time.monotonic() > next_sweep:
                next_sweep = time.monotonic() + ABANDONED_SECONDS
                sweep(store)
            if (jobs := JobQueue(store).claimable()) and take(jobs):
                continue
        except WavewordsError as error:
            log("the queue cannot be worked", logging.WARNING, cause=error.detail)
        except Exception:
            logger.exception("the queue cannot be worked")
        if not stop.is_set():
            wake.wait(POLL_SECONDS)
