"""The training queue: one file of data for each version that is still to be trained."""

from wavewords.store.keys import JOB_KEY, JOBS, job_key
from wavewords.store.store import Store
from wavewords.store.sweep import is_abandoned


class JobQueue:
    def __init__(self, store: Store) -> None:
        self.store, self.blobs = store, store.blobs

    def length(self) -> int:
        return len(self.blobs.files(JOBS))

    def read(self, name: str, number: int) -> bytes | None:
        return self.blobs.read(job_key(name, number))

    def write(self, name: str, number: int, content: bytes) -> None:
        self.blobs.create(job_key(name, number), content)

    def delete(self, name: str, number: int) -> None:
        self.blobs.delete(job_key(name, number))

    def claimable(self) -> list[tuple[str, int]]:
        """List the jobs that nobody is working on, oldest first, and delete the data of those that ended."""
        jobs = []
        for key, written in sorted(self.blobs.files(JOBS).items(), key=lambda item: item[1]):
            with self.store.skipping_damaged():
                if match := JOB_KEY.fullmatch(key):
                    record = self.store.record_in(match["folder"])
                    version = record.versions.get(int(match["number"]))
                    if version and version.claimable:
                        jobs.append((record.name, version.number))
                    elif not version.pending if version else is_abandoned(written):
                        self.blobs.delete(key)
        return jobs
