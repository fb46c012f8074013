"""The loaded models: a bounded cache that never answers from a version which is no longer the right one."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from wavewords.engine.batch import Batch
from wavewords.errors import Conflict, InvalidBundle, Unavailable, WavewordsError
from wavewords.logs import log
from wavewords.model.model import Model
from wavewords.settings import Settings
from wavewords.store.records import Record, VersionRecord
from wavewords.store.store import FileName, Store

REFRESH_SECONDS = 0.5
QUICK_SECONDS = 0.002
WARM_UP_SAMPLES = 4096


@dataclass
class LoadedModel:
    name: str
    number: int
    model: Model
    size: int
    quick: bool  # an answer costs less than a hop to a thread and back is worth
    used: float = field(default_factory=time.monotonic)
    keys: list[str] = field(init=False)  # the labels, as JSON object keys

    def __post_init__(self) -> None:
        labels = self.model.card.labels
        self.keys = [str(label).lower() if isinstance(label, bool) else str(label) for label in labels]


class Registry:
    """A folder's record is checked on every call. A bucket's is refreshed in the background."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self._records: dict[str, tuple[float, Record]] = {}  # each with the time at which its read began
        self._served: dict[str, LoadedModel] = {}  # by the version's id
        self._loading, self._changing = threading.Lock(), threading.Lock()

    def loaded(self, name: str, number: int | None) -> LoadedModel | None:
        """The version, if it is at hand without loading."""
        _, record = self._records.get(name, (0, None))
        if record is None:
            return None
        if not (self.store.blobs.remote or self.store.is_current(record)):
            # Read here and now, once: a job changes it often, and each waiting call would read it again.
            began, record = time.monotonic(), self.store.record(name)
            self._remember(record, began)
        entry = record.versions.get((record.live or 0) if number is None else number)
        served = self._served.get(entry.id) if entry else None
        if served:
            served.used = time.monotonic()
        return served

    def get(self, name: str, number: int | None) -> LoadedModel:
        if served := self.loaded(name, number):
            return served
        began, record = time.monotonic(), self.store.record(name)
        try:
            served = self._load(record, ready_entry(record, number))
        except InvalidBundle:
            if self.store.is_current(record):
                raise
            return self.get(name, number)  # it was deleted under us
        self._remember(record, began)
        return served

    def refresh(self, name: str) -> None:
        """Catches up with a model that is in use, loading a new live version before it drops the old."""
        if name not in self._records:
            return
        began = time.monotonic()
        try:
            record = self.store.record(name)
            if record.live:
                self._load(record, record.entry(record.live))
            self._remember(record, began)
        except Unavailable:
            return  # serve on from what is loaded
        except (WavewordsError, MemoryError):
            with self._changing:
                self._records.pop(name, None)  # the next call finds out why

    def preload(self) -> bool:
        """Loads the live versions while there is room. Says whether any was loaded."""
        for record in self.store.records():
            if record.live and self._room() > 0.5:
                try:
                    self.get(record.name, None)
                except (WavewordsError, MemoryError) as error:
                    log("a model cannot be loaded", logging.WARNING, model=record.name, cause=repr(error))
        return bool(self._served)

    def follow(self, stop: threading.Event) -> None:
        """Keeps up with what other replicas change."""
        with ThreadPoolExecutor(8) as pool:
            while not stop.wait(REFRESH_SECONDS):
                list(pool.map(self.refresh, list(self._records)))

    def _remember(self, record: Record, began: float) -> None:
        with self._changing:
            if began >= self._records.get(record.name, (0, None))[0]:  # a slow read must not undo a later one
                self._records[record.name] = began, record
                self._evict(record)

    def _load(self, record: Record, entry: VersionRecord) -> LoadedModel:
        if served := self._served.get(entry.id):
            return served
        with self._loading:
            if served := self._served.get(entry.id):
                return served
            content = stored_file(self.store, record.name, entry.number, "bundle.npz")
            try:
                model = Model.from_bytes(content)
            except InvalidBundle as error:
                raise _unusable(record.name, entry.number, error.detail, error.code) from error
            served = LoadedModel(
                record.name, entry.number, model, len(content), warm_up(model) < QUICK_SECONDS
            )
            with self._changing:
                self._served[entry.id] = served
            return served

    def _room(self) -> float:
        """The share of the cache that is free."""
        served = list(self._served.values())
        by_count = len(served) / self.settings.max_cached_models
        return 1 - max(by_count, sum(one.size for one in served) / self.settings.max_cached_bytes)

    def _evict(self, record: Record) -> None:
        """Drops this model's versions but the live and the two last used; then the least used of all."""
        spare = 2
        for key, served in sorted(self._served.items(), key=lambda item: -item[1].used):
            if served.name == record.name and served.number != record.live:
                spare -= 1
                if spare < 0 or served.number not in record.versions:
                    del self._served[key]
        while self._room() < 0 and len(self._served) > 1:
            del self._served[min(self._served, key=lambda key: self._served[key].used)]
        for name in set(self._records) - {served.name for served in self._served.values()}:
            del self._records[name]


def ready_entry(record: Record, number: int | None) -> VersionRecord:
    """That version, or the live one."""
    number = record.require().live if number is None else number
    if number is None:
        raise Conflict(
            f"The model '{record.name}' has no live version yet. GET /models/{record.name} shows its "
            f"versions; wait for one, or promote one with PUT /models/{record.name}/live.",
            code="no_live_version",
        )
    entry = record.entry(number)
    if entry.status != "ready":
        raise Conflict(
            f"Version {number} of '{record.name}' is {entry.status}, not ready.", code="version_not_ready"
        )
    return entry


def stored_file(store: Store, name: str, number: int, file: FileName) -> bytes:
    content = store.read_file(name, number, file)
    if content is None:
        raise _unusable(name, number, f"Its {file} is missing from the store.", InvalidBundle.code)
    return content


def warm_up(model: Model) -> float:
    """Loads the compiled code that the model needs. Returns the seconds that an answer then takes."""
    signature = model.card.signature
    samples = np.arange(min(signature.longest, WARM_UP_SAMPLES), dtype=np.float64)
    batch = Batch.of([np.tile(np.sin(samples), (signature.channels, 1))])
    model.bundle.answer(batch)
    start = time.thread_time()
    model.bundle.answer(batch)
    return (time.thread_time() - start) * signature.longest / len(samples)


def _unusable(name: str, number: int, cause: str, code: str) -> InvalidBundle:
    return InvalidBundle(
        f"Version {number} of '{name}' cannot be used. {cause} Other versions are not affected: "
        "promote one, or restore this one from a backup.",
        code=code,
    )
