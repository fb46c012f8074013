"""Disk space that is held back, so that models can be deleted and rolled back on a full disk.

A record is written into a spare file, which is then renamed. Deleting the file to make room would
hand its space to whatever is filling the disk.
"""

import os
from contextlib import suppress
from pathlib import Path

NAMES = (".reserve", *(f".reserve.{number}" for number in range(1, 8)))
LEAST_BYTES = 1 << 17


def refill(root: str, record_bytes: int = 0) -> None:
    """Grow the spare files until each can hold such a record, as far as there is room."""
    size = max(LEAST_BYTES, 1 << record_bytes.bit_length())
    with suppress(OSError):
        for name in NAMES:
            with Path(root, name).open("ab") as file:
                file.write(os.urandom(max(0, size - file.tell())))  # random, so no disk compresses it


def write_into_spare(root: str, content: bytes) -> Path | None:
    """Overwrite a spare file with the content, and return its path. Returns None if none can take it."""
    for path in filter(Path.exists, (Path(root, name) for name in NAMES)):
        try:
            with path.open("r+b") as file:
                file.write(content)
                file.truncate()
                os.fsync(file.fileno())
        except OSError:  # it is too small, or the disk copies on write: the next one gets its room
            path.unlink()
        else:
            return path
    return None
