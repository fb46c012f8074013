"""One attempt at a job, the same beside a server and on Celery.

The store alone says who has a job. An attempt claims it, renews a lease while it runs, and may finish it
only while the claim is still its own. So a job that is delivered twice, or outlives a crash, ends once.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from wavewords.errors import StorageFull, TrainingFailed, Unavailable, WavewordsError
from wavewords.logs import log
from wavewords.store.records import Record, VersionRecord, token
from wavewords.store.store import Store
from wavewords.training.promotion import make_ready
from wavewords.training.worker import Worker, WorkerDied

RENEW_SECONDS = 0.5
SLOWEST_WRITE = 2e6  # bytes a second: the lease is not renewed while the files are written


class _Lost(Exception):
    """The version was cancelled or deleted, or another attempt has it."""


class _Stopping(Exception):
    pass


class Attempt:
    def __init__(self, store: Store, name: str, number: int, worker: Worker, stop: threading.Event) -> None:
        self.store, self.name, self.number, self.worker, self.stop = store, name, number, worker, stop
        self.settings = worker.settings
        self.claim = token()
        self.renewed = time.monotonic()

    def run(self) -> None:
        attempts = self.store.change(self.name, self._claim)
        if attempts is None:
            return
        with suppress(_Lost):
            self._attempt(attempts)
        entry = self.store.record_in(self.name).versions.get(self.number)
        if entry is None or entry.status in ("failed", "cancelled"):
            self.store.delete_files(self.name, self.number)
        elif entry.status == "ready":
            self.store.delete_job(self.name, self.number)

    def _claim(self, record: Record) -> int | None:
        entry = record.versions.get(self.number)
        if entry is None or not (entry.claimable or entry.claim == self.claim):
            return None
        entry.status, entry.claim, entry.progress = "training", self.claim, 0
        entry.lease = time.time() + self.settings.job_lease_seconds
        entry.attempts += 1
        return entry.attempts

    def _attempt(self, attempts: int) -> None:
        allowed = self.settings.job_attempts
        if attempts > allowed:
            return self._fail(_gave_up(allowed, "The process that ran it was lost."))
        self._log("job started", attempt=attempts)
        try:
            self._train()
        except (WorkerDied, Unavailable) as cause:  # while the store is down, this cannot be recorded either
            self._log("attempt failed", logging.WARNING, cause=str(cause))
            return (
                self._fail(_gave_up(allowed, str(cause))) if attempts == allowed else self._release(attempts)
            )
        except _Stopping:
            self._release(attempts - 1)  # no fault of the job's
        except WavewordsError as error:
            self._fail(error)

    def _train(self) -> None:
        job = self.store.read_job(self.name, self.number)
        if job is None:
            raise TrainingFailed("The job's data is no longer in the store. Send it again.")
        card, files = self.worker.train(job, self._tick)
        self._renew(0.99, sum(map(len, files.values())) / SLOWEST_WRITE)
        self.store.write_files(self.name, self.number, files)
        self._edit(lambda record, entry: make_ready(record, entry, card))
        self._log("job finished")

    def _tick(self, progress: float) -> None:
        if self.stop.is_set():
            raise _Stopping
        if time.monotonic() - self.renewed > RENEW_SECONDS:
            with suppress(Unavailable, StorageFull):  # train on: the store may be back in time
                self._renew(progress)
            self.renewed = time.monotonic()

    def _renew(self, progress: float, extra_seconds: float = 0) -> None:
        def renew(record: Record, entry: VersionRecord) -> None:
            entry.progress = round(min(progress, 0.99), 3)
            entry.lease = time.time() + self.settings.job_lease_seconds + extra_seconds

        self._edit(renew)

    def _release(self, attempts: int) -> None:
        def release(record: Record, entry: VersionRecord) -> None:
            entry.status, entry.claim, entry.lease, entry.progress = "queued", None, 0, 0
            entry.attempts = attempts

        self._edit(release)

    def _fail(self, error: WavewordsError) -> None:
        def fail(record: Record, entry: VersionRecord) -> None:
            entry.end("failed")
            entry.error, entry.error_code = error.detail, error.code

        self._log("job failed", logging.WARNING, cause=error.detail)
        self._edit(fail)

    def _edit(self, edit: Callable[[Record, VersionRecord], None]) -> None:
        def if_ours(record: Record) -> None:
            entry = record.versions.get(self.number)
            if entry is None or entry.claim != self.claim:
                raise _Lost
            edit(record, entry)

        self.store.change(self.name, if_ours)

    def _log(self, event: str, level: int = logging.INFO, **fields: object) -> None:
        log(event, level, model=self.name, version=self.number, **fields)


def _gave_up(attempts: int, cause: str) -> TrainingFailed:
    return TrainingFailed(f"Training was given up after {attempts} attempts. {cause}")
