"""The version numbers that a model has used, known without its record, which may be damaged or restored."""

import re

from wavewords.store.blobs import Blobs
from wavewords.store.keys import FILE_KEY, JOB_KEY, JOBS, last_number_key, model_folder


def note_number(blobs: Blobs, name: str, number: int) -> None:
    """Keep the highest number in a file of its own, since a version's files may be deleted."""

    def raise_to_number(content: bytes | None, in_doubt: bool) -> bytes | None:
        return b"%d" % number if number > _parse(content) else None

    blobs.update(last_number_key(name), raise_to_number)


def highest_number(blobs: Blobs, name: str) -> int:
    return max([_parse(blobs.read(last_number_key(name))), *numbers_with_files(blobs, name)])


def numbers_with_files(blobs: Blobs, name: str) -> set[int]:
    folder = model_folder(name)
    files = [*map(FILE_KEY.fullmatch, blobs.files(folder)), *map(JOB_KEY.fullmatch, blobs.files(JOBS))]
    return {int(one["number"]) for one in files if one and one["folder"] == folder}


def _parse(content: bytes | None) -> int:
    return int(content) if content and re.fullmatch(rb"\d{1,18}", content) else 0
