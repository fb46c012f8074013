"""Where each file of a model lives. docs/format.md draws the layout."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Literal, TypeVar

from pydantic import ValidationError

from wavewords.errors import InvalidInput, Unavailable
from wavewords.names import check_name
from wavewords.store.blobs import Blobs
from wavewords.store.folder import PARTIAL, Folder
from wavewords.store.records import Record, token

Result = TypeVar("Result")
FileName = Literal["bundle.npz", "details.json", "examples.json"]

FILES: tuple[FileName, ...] = ("bundle.npz", "details.json", "examples.json")
JOBS = ".jobs"
ABANDONED_SECONDS = 600  # longer than any write that has yet to be recorded
_JOB_KEY = re.compile(r"\.jobs/(.+)\.(\d+)\.npz")
_FILE_KEY = re.compile(r"[^/]+/(\d+)/([^/]+)")


class Store:
    def __init__(self, location: str) -> None:
        self.blobs = _open(location)

    def record(self, name: str) -> Record:
        """A model that does not exist has a record without versions."""
        return _parse(name, self.blobs.read(_record_key(name))).called(name)

    def is_current(self, record: Record) -> bool:
        return record.revision.encode() in (self.blobs.read(_record_key(record.name), 64) or b"")

    def records(self) -> list[Record]:
        """Every model that has versions. One whose record is damaged does not hide the others."""
        records = []
        for folder in sorted(self.blobs.folders()):
            with self._passing_over_damage():
                records.append(self.record_in(folder))
        return [record for record in records if record.versions]

    def record_in(self, folder: str) -> Record:
        return _parse(folder, self.blobs.read(_record_key(folder)))

    def change(self, name: str, edit: Callable[[Record], Result]) -> Result:
        """Applies `edit` to the record atomically. It may run again, on a fresh record, after a race."""
        results = []

        def apply(content: bytes | None) -> bytes | None:
            record = _parse(name, content).called(name)
            before = record.model_dump_json()
            results.append(edit(record))
            if record.model_dump_json() == before:
                return None
            record.revision = token()
            return record.model_dump_json().encode()

        self.blobs.update(_record_key(name), apply)
        return results[-1]

    def highest_number(self, name: str) -> int:
        """By the files, which know of later versions than a record that was restored from a backup."""
        files = [_FILE_KEY.fullmatch(key) for key in self.blobs.files(_folder(name))]
        jobs = [_JOB_KEY.fullmatch(key) for key in self.blobs.files(JOBS)]
        numbers = [one[1] for one in files if one] + [
            one[2] for one in jobs if one and one[1] == _folder(name)
        ]
        return max(map(int, numbers), default=0)

    def read_file(self, name: str, number: int, file: FileName) -> bytes | None:
        return self.blobs.read(_file_key(name, number, file))

    def write_files(self, name: str, number: int, files: dict[FileName, bytes]) -> None:
        for file, content in files.items():
            self.blobs.create(_file_key(name, number, file), content)

    def delete_files(self, name: str, number: int) -> None:
        self.delete_job(name, number)
        for file in FILES:
            self.blobs.delete(_file_key(name, number, file))

    def read_job(self, name: str, number: int) -> bytes | None:
        return self.blobs.read(_job_key(name, number))

    def write_job(self, name: str, number: int, content: bytes) -> None:
        self.blobs.create(_job_key(name, number), content)

    def delete_job(self, name: str, number: int) -> None:
        self.blobs.delete(_job_key(name, number))

    def claimable_jobs(self) -> list[tuple[str, int]]:
        """The jobs that nobody is working on, oldest first. Clears away the data of those that ended."""
        jobs = []
        for key, written in sorted(self.blobs.files(JOBS).items(), key=lambda item: item[1]):
            with self._passing_over_damage():
                if match := _JOB_KEY.fullmatch(key):
                    record = self.record_in(match[1])
                    entry = record.versions.get(int(match[2]))
                    if entry and entry.claimable:
                        jobs.append((record.name, entry.number))
                    elif not entry.pending if entry else _abandoned(written):
                        self.blobs.delete(key)
        return jobs

    def queue_length(self) -> int:
        return len(self.blobs.files(JOBS))

    def sweep(self) -> None:
        """Deletes what a crash left behind: partial files, and those of versions that ended without them."""
        for key, written in self.blobs.files(PARTIAL).items():
            if _abandoned(written):
                self.blobs.delete(key)
        for folder in self.blobs.folders():
            with self._passing_over_damage():
                self._sweep_model(folder)

    @contextmanager
    def _passing_over_damage(self) -> Iterator[None]:
        """In a folder, a file that cannot be read is one model's trouble. In a bucket it is everyone's."""
        with suppress(InvalidInput) if self.blobs.remote else suppress(InvalidInput, Unavailable):
            yield

    def _sweep_model(self, folder: str) -> None:
        record = self.record_in(folder)
        kept = {
            number for number, entry in record.versions.items() if entry.pending or entry.status == "ready"
        }
        for key, written in self.blobs.files(folder).items():
            match = _FILE_KEY.fullmatch(key)
            # A number that this record never gave out is not ours to delete: the true record may be lost.
            ours = match and match[2] in FILES and record.inherited < int(match[1]) <= record.last_number
            if match and ours and int(match[1]) not in kept and _abandoned(written):
                self.blobs.delete(key)


def _open(location: str) -> Blobs:
    if not location.startswith("s3://"):
        return Folder(location)
    try:
        from wavewords.store.s3 import Bucket
    except ImportError as error:
        raise Unavailable("A store on S3 needs the extra 'cluster': pip install '.[cluster]'.") from error
    return Bucket(location)


def _parse(name: str, content: bytes | None) -> Record:
    if content is None:
        return Record(name=name)
    try:
        return Record.model_validate_json(content)
    except ValidationError as error:
        raise InvalidInput(
            f"The record of the model '{name}' is damaged, or from a newer release. "
            f"Restore {_record_key(name)} from a backup, or upgrade Wavewords.",
            code="invalid_record",
        ) from error


def _abandoned(written: float) -> bool:
    return time.time() - written > ABANDONED_SECONDS


def _folder(name: str) -> str:
    check_name(name)
    return name.lower()


def _record_key(name: str) -> str:
    return f"{_folder(name)}/model.json"


def _file_key(name: str, number: int, file: FileName) -> str:
    return f"{_folder(name)}/{number}/{file}"


def _job_key(name: str, number: int) -> str:
    return f"{JOBS}/{_folder(name)}.{number}.npz"
