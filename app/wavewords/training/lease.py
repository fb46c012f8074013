"""How long a job's lease lasts, and when to renew it.

All jobs of a model renew in one record, and a bucket may allow one write a second to it. So they take
turns: a job writes once it has seen the record unchanged for that long, the one with the oldest lease first.
"""

import time

from wavewords.store.records import ModelRecord, VersionRecord

TURN_INTERVALS = 4  # the write intervals that a lease allows for each running job


class Lease:
    def __init__(self, seconds: float, write_interval: float) -> None:
        self.seconds, self.write_interval = seconds, write_interval
        self._revision, self._seen_at = "", 0.0

    def extend(self, record: ModelRecord, version: VersionRecord) -> None:
        version.lease = time.time() + self._duration(record, version)

    def is_due(self, record: ModelRecord, version: VersionRecord) -> bool:
        """Whether it is this job's turn to renew, or its lease is too near its end to wait."""
        if record.revision != self._revision:
            self._revision, self._seen_at = record.revision, time.monotonic()
        ahead = sum(lease < version.lease for lease in _other_leases(record, version))
        if time.monotonic() - self._seen_at >= self.write_interval * (1 + ahead / 2):
            return True
        return version.lease - time.time() < max(self.seconds / 4, self.write_interval)

    def _duration(self, record: ModelRecord, version: VersionRecord) -> float:
        running = 1 + len(_other_leases(record, version))
        return max(self.seconds, TURN_INTERVALS * self.write_interval * running)


def _other_leases(record: ModelRecord, version: VersionRecord) -> list[float]:
    return [one.lease for one in record.versions.values() if one is not version and one.lease > time.time()]
