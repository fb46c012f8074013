"""Training beside the server, with nothing else to install."""

import threading

from wavewords.settings import Settings
from wavewords.store.store import Store
from wavewords.training.runner import Attempt
from wavewords.training.watch import watch_queue
from wavewords.training.worker import Worker


class EmbeddedTrainers:
    def __init__(self, store: Store, settings: Settings, *, own_jobs_only: bool = False) -> None:
        """`own_jobs_only` is for a command that should not stay to train what others have queued."""
        self.store, self.settings = store, settings
        self._own: set[tuple[str, int]] | None = set() if own_jobs_only else None
        self._wake, self._stop = threading.Event(), threading.Event()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(settings.trainers)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def announce(self, name: str, number: int) -> None:
        if self._own is not None:
            self._own.add((name, number))
        self._wake.set()

    def stop(self) -> None:
        """Stop training, and put running jobs back in the queue."""
        self._stop.set()
        self._wake.set()
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        worker = Worker(self.settings)

        def take(jobs: list[tuple[str, int]]) -> bool:
            jobs = [job for job in jobs if self._own is None or job in self._own]
            if jobs:
                Attempt(self.store, *jobs[0], worker, self._stop).run()
            return bool(jobs)

        try:
            watch_queue(self.store, take, self._wake, self._stop)
        finally:
            worker.stop()
