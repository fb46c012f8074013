"""Looking at models and versions, and changing which there are and which is live."""

from contextlib import suppress

import orjson

from wavewords.errors import Conflict
from wavewords.logs import log
from wavewords.model.model import Model
from wavewords.service.registry import Registry, ready_entry, stored_file
from wavewords.service.replies import ModelList, ModelSummary, Version, VersionSummary
from wavewords.store.records import Record, VersionRecord
from wavewords.store.store import Store


class Catalog:
    def __init__(self, store: Store, registry: Registry) -> None:
        self.store, self.registry = store, registry

    def models(self) -> ModelList:
        return {"models": [_model(record) for record in self.store.records()]}

    def model(self, name: str) -> ModelSummary:
        return _model(self.store.record(name).require())

    def version(self, name: str, number: int) -> Version:
        record = self.store.record(name)
        entry = record.entry(number)
        details = {}
        if entry.status == "ready":
            self.registry.refresh(name)  # whoever has seen it ready must be answered by it
            with suppress(orjson.JSONDecodeError):  # the bundle may still serve, or be exported
                details = orjson.loads(self.store.read_file(name, number, "details.json") or b"")
        return {
            **_summary(record, entry),
            "report": details.get("report"),
            "search": details.get("search", []),
        }

    def examples(self, name: str, number: int) -> bytes:
        """JSON. An imported version has none."""
        ready_entry(self.store.record(name), number)
        return self.store.read_file(name, number, "examples.json") or b'{"examples":[],"mistakes":[]}'

    def export(self, name: str, number: int) -> bytes:
        ready_entry(self.store.record(name), number)
        content = stored_file(self.store, name, number, "bundle.npz")
        Model.from_bytes(content)  # a damaged file must not pass for a backup
        return content

    def promote(self, name: str, number: int) -> Version:
        def make_live(record: Record) -> None:
            ready_entry(record, number).promotion = None
            if record.live is not None and number < record.live:
                record.outranked = max(record.versions)
            record.live = number

        self.registry.get(name, number)  # what cannot be loaded must not go live
        self.store.change(name, make_live)
        log("version promoted", model=name, version=number)
        return self.version(name, number)

    def delete_version(self, name: str, number: int) -> Version | None:
        """Cancels a version that is still to be trained, and returns it. Deletes any other."""

        def remove(record: Record) -> Version | None:
            entry = record.entry(number)
            if number == record.live:
                raise Conflict(
                    f"Version {number} of '{name}' is live. Promote another first, or delete the model.",
                    code="version_is_live",
                )
            if entry.pending:
                entry.end("cancelled")
                return {**_summary(record, entry), "report": None, "search": []}
            del record.versions[number]
            return None

        self.store.record(name).entry(number)
        cancelled = self.store.change(name, remove)
        self._discard(name, [number])
        return cancelled

    def delete_model(self, name: str) -> None:
        def clear(record: Record) -> list[int]:
            numbers = list(record.require().versions)
            record.versions, record.live = {}, None
            return numbers

        self.store.record(name).require()
        self._discard(name, self.store.change(name, clear))

    def _discard(self, name: str, numbers: list[int]) -> None:
        self.registry.refresh(name)
        log("versions removed", model=name, versions=numbers)
        for number in numbers:
            self.store.delete_files(name, number)


def _model(record: Record) -> ModelSummary:
    versions = [_summary(record, entry) for _, entry in sorted(record.versions.items())]
    return {"model": record.name, "live": record.live, "versions": versions}


def _summary(record: Record, entry: VersionRecord) -> VersionSummary:
    return {
        "model": record.name,
        "version": entry.number,
        "status": entry.status,
        "live": entry.number == record.live,
        "progress": entry.progress,
        "method": entry.method,
        "options": entry.options,
        "labels": entry.labels,
        "signature": entry.signature,
        "accuracy": entry.accuracy,
        "created_at": entry.created_at,
        "finished_at": entry.finished_at,
        "promotion": entry.promotion,
        "error": entry.error,
        "error_code": entry.error_code,
        "notes": entry.notes,
    }
