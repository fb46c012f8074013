"""Reading and writing the records and files of models."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from pydantic import ValidationError

from wavewords.errors import InvalidInput, Unavailable
from wavewords.store.blobs import Blobs
from wavewords.store.folder import Folder
from wavewords.store.keys import (
    FILE_KEY,
    FILES,
    JOB_KEY,
    JOBS,
    FileName,
    file_key,
    job_key,
    model_folder,
    record_key,
)
from wavewords.store.records import ModelRecord, new_id

Result = TypeVar("Result")


class Store:
    def __init__(self, location: str) -> None:
        self.blobs = _open(location)

    def record(self, name: str) -> ModelRecord:
        """Read a model's record. One that does not exist has no versions."""
        return self.record_in(name).with_name(name)

    def record_in(self, folder: str) -> ModelRecord:
        """Read the record in a folder, whatever the case of the model's name."""
        return _parse(folder, self.blobs.read(record_key(folder)))

    def records(self) -> list[ModelRecord]:
        """Read the record of every model that has versions, skipping damaged ones."""
        records = []
        for folder in sorted(self.blobs.folders()):
            with self.skipping_damaged():
                records.append(self.record_in(folder))
        return [record for record in records if record.versions]

    def is_current(self, record: ModelRecord) -> bool:
        """Whether the stored record still has this revision."""
        return record.revision.encode() in (self.blobs.read(record_key(record.name), 64) or b"")

    def change(self, name: str, edit: Callable[[ModelRecord], Result]) -> Result:
        """Apply `edit` to the record atomically. It may run again, on a fresh record, after a race."""
        results = []

        def apply(content: bytes | None) -> bytes | None:
            record = _parse(name, content).with_name(name)
            before = record.model_dump_json()
            results.append(edit(record))
            if record.model_dump_json() == before:
                return None
            record.revision = new_id()
            return record.model_dump_json().encode()

        self.blobs.update(record_key(name), apply)
        return results[-1]

    def highest_number(self, name: str) -> int:
        """Find the highest version that has a file. A record restored from a backup may not know of it."""
        folder = model_folder(name)
        files = [*map(FILE_KEY.fullmatch, self.blobs.files(folder))]
        files += map(JOB_KEY.fullmatch, self.blobs.files(JOBS))
        return max((int(one["number"]) for one in files if one and one["folder"] == folder), default=0)

    def read_file(self, name: str, number: int, file: FileName) -> bytes | None:
        return self.blobs.read(file_key(name, number, file))

    def write_files(self, name: str, number: int, files: dict[FileName, bytes]) -> None:
        for file, content in files.items():
            self.blobs.create(file_key(name, number, file), content)

    def delete_files(self, name: str, number: int) -> None:
        """Delete a version's files, and its job's data."""
        self.blobs.delete(job_key(name, number))
        for file in FILES:
            self.blobs.delete(file_key(name, number, file))

    @contextmanager
    def skipping_damaged(self) -> Iterator[None]:
        """Suppress errors that concern one model. A failed read does in a folder, but not in a bucket."""
        with suppress(InvalidInput) if self.blobs.remote else suppress(InvalidInput, Unavailable):
            yield


def _open(location: str) -> Blobs:
    if not location.startswith("s3://"):
        return Folder(location)
    try:
        from wavewords.store.s3 import Bucket
    except ImportError as error:
        raise Unavailable("A store on S3 needs the extra 'cluster': pip install '.[cluster]'.") from error
    return Bucket(location)


def _parse(name: str, content: bytes | None) -> ModelRecord:
    if content is None:
        return ModelRecord(name=name)
    try:
        return ModelRecord.model_validate_json(content)
    except ValidationError as error:
        raise InvalidInput(
            f"The record of the model '{name}' is damaged, or from a newer release. "
            f"Restore {record_key(name)} from a backup, or upgrade Wavewords.",
            code="invalid_record",
        ) from error
