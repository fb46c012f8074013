"""A cache of loaded versions, bounded in number and in bytes."""

import time

from wavewords.service.loading import LoadedModel
from wavewords.store.records import ModelRecord

SPARE_VERSIONS = 2  # of each model, beside the live one


class ModelCache:
    """Keyed by the version's id. Any thread may read it, and one at a time may change it."""

    def __init__(self, max_models: int, max_bytes: int) -> None:
        self.max_models, self.max_bytes = max_models, max_bytes
        self._models: dict[str, LoadedModel] = {}

    def get(self, key: str) -> LoadedModel | None:
        """Look a version up, and mark it as used."""
        if loaded := self._models.get(key):
            loaded.last_used = time.monotonic()
        return loaded

    def peek(self, key: str) -> LoadedModel | None:
        return self._models.get(key)

    def add(self, key: str, loaded: LoadedModel) -> None:
        self._models[key] = loaded

    def names(self) -> set[str]:
        return {loaded.name for loaded in list(self._models.values())}

    def fullness(self) -> float:
        """The share in use of the nearer limit."""
        models = list(self._models.values())
        return max(len(models) / self.max_models, sum(one.size for one in models) / self.max_bytes)

    def evict(self, record: ModelRecord) -> None:
        """Drop this model's deleted and surplus versions, then the least recently used until all fit."""
        spare = SPARE_VERSIONS
        for key, loaded in sorted(self._models.items(), key=lambda item: -item[1].last_used):
            if loaded.name == record.name and loaded.number != record.live:
                spare -= 1
                if spare < 0 or loaded.number not in record.versions:
                    del self._models[key]
        while self.fullness() > 1 and len(self._models) > 1:
            del self._models[min(self._models, key=lambda key: self._models[key].last_used)]
