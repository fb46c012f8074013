"""Turning the paths that a user names into uploads, the same for a server and for the local store."""

import io
import os
import shutil
import stat
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from wavewords.errors import InvalidInput, shown
from wavewords.limits import MIB, Limits

HELD_OPEN = 100  # files; macOS allows a process 256
STORE_MARK = ".reserve"  # a folder that holds this is a store of models


@contextmanager
def open_uploads(
    paths: Sequence[str | os.PathLike[str]], path_pattern: str | None = None, limits: Limits | None = None
) -> Iterator[list[tuple[str, BinaryIO]]]:
    """Open each file, and pack each folder. Gives their names and contents.

    With `limits`, a folder that is past them is refused before it is packed.
    """
    given = [Path(path) for path in paths]
    depth = str(path_pattern or "").count("/") + 1
    uploads: list[tuple[str, BinaryIO]] = []
    with ExitStack() as stack:
        for path, parts in zip(given, _names(given, depth), strict=True):
            if path.is_dir():
                file = stack.enter_context(TemporaryFile())
                uploads.append((_pack(path, file, limits), file))
            elif len(uploads) < HELD_OPEN or not path.is_file():
                uploads.append((_unicode("/".join(parts)), stack.enter_context(path.open("rb"))))
            else:
                uploads.append((_unicode("/".join(parts)), io.BufferedReader(_Reopened(path), 512)))
        yield uploads


def _names(paths: list[Path], depth: int) -> Iterator[tuple[str, ...]]:
    """Each path as typed, with at least `depth` parts. Absolute ones lose the folders that they all share."""
    parents = [path.parent for path in paths if path.is_absolute()]
    shared = len(Path(os.path.commonpath(parents)).parts) if parents else 0
    for path in paths:
        parts = path.parts[shared:] if path.is_absolute() else path.parts
        if len(parts) < depth or ".." in parts[-depth:]:
            parts = Path(os.path.abspath(path)).parts[1:][-depth:]
        yield parts


def _pack(folder: Path, file: BinaryIO, limits: Limits | None) -> str:
    """Write the folder to `file` as a zip, which the same content always makes the same. Returns its name."""
    top = (folder.resolve() if folder.name in ("", "..") else folder).name.lstrip(".") or "folder"
    members, total = [], 0
    for path, name, size in _walk(os.fspath(folder), top, ()):
        members.append((path, _unicode(name), size))
        total += size
        if limits:
            limits.enforce("max_files", len(members), "The number of files so far")
            limits.enforce("max_unpacked_bytes", total, "The folder's size so far, in bytes,")
    if not members:
        raise InvalidInput(f"The folder {shown(os.fspath(folder), 200)} holds no files but hidden ones.")
    with zipfile.ZipFile(file, "w") as archive:
        for path, name, size in members:
            member = zipfile.ZipInfo(name)
            member.file_size = size  # by which zipfile knows that it needs ZIP64
            with open(path, "rb", buffering=0) as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target, min(size + 1, MIB))
    file.seek(0)
    return f"{top}.zip"


def _walk(folder: str, name: str, above: tuple[Path, ...]) -> Iterator[tuple[str, str, int]]:
    """The path, name and size of each ordinary file, sorted. Links are followed, unless they lead back up."""
    real = Path(folder).resolve()
    if above and (any(one.is_relative_to(real) for one in above) or (real / STORE_MARK).exists()):
        return
    with os.scandir(folder) as found:
        entries = sorted((one for one in found if not one.name.startswith(".")), key=lambda one: one.name)
    for entry in entries:
        status = entry.stat()  # raises for a broken link, which is data that is missing
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(entry.path, f"{name}/{entry.name}", (*above, real))
        elif stat.S_ISREG(status.st_mode):
            yield entry.path, f"{name}/{entry.name}", status.st_size


def _unicode(name: str) -> str:
    try:
        name.encode()
    except UnicodeEncodeError:
        raise InvalidInput(f"The path {shown(name, 200)} is not valid UTF-8. Rename it.") from None
    return name


class _Reopened(io.RawIOBase):
    """A file that is open only during each read, so that there may be any number of them."""

    def __init__(self, path: Path) -> None:
        self._path, self._position = path, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        end = self._path.stat().st_size if whence == os.SEEK_END else 0
        self._position = offset + (0, self._position, end)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._path.open("rb", buffering=0) as file:
            file.seek(self._position)
            count = file.readinto(buffer) or 0
        self._position += count
        return count
