"""Finds the jobs that wait in the store, whoever accepted them and whatever has crashed since."""

import logging
import threading
import time
from collections.abc import Callable

from wavewords.errors import WavewordsError
from wavewords.logs import log, logger
from wavewords.store.store import ABANDONED_SECONDS, Store

POLL_SECONDS = 1.0


def watch_queue(
    store: Store, take: Callable[[list[tuple[str, int]]], bool], wake: threading.Event, stop: threading.Event
) -> None:
    """Offers the waiting jobs to `take`, which says whether to look again at once."""
    next_sweep = time.monotonic() + 5  # start-up has better things to do
    while not stop.is_set():
        wake.clear()
        try:
            if time.monotonic() > next_sweep:
                next_sweep = time.monotonic() + ABANDONED_SECONDS
                store.sweep()
            if (jobs := store.claimable_jobs()) and take(jobs):
                continue
        except WavewordsError as error:
            log("the queue cannot be worked", logging.WARNING, cause=error.detail)
        except Exception:
            logger.exception("the queue cannot be worked")
        if not stop.is_set():
            wake.wait(POLL_SECONDS)
