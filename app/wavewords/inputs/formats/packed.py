"""Archives and compressed files, as the files in them. Nothing is written under a path that they give."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO

from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.formats.damage import parsing
from wavewords.limits import MIB

Member = tuple[str, Callable[[], BinaryIO]]  # its path, and what unpacks it


def zipped(name: str, file: BinaryIO, budget: Budget) -> list[Member]:
    with parsing(name, "zip file or workbook"):
        # zipfile lists every entry before it can be asked how many there are, at ten times their size.
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        budget.limits.enforce("max_unpacked_bytes", 10 * end[5] if end else 0, f"{name}: its list of files")
        archive = zipfile.ZipFile(file)
    entries = [one for one in archive.infolist() if not one.filename.endswith(("/", "\\"))]
    # zipfile unpacks the other methods without a bound on memory.
    if any(one.flag_bits & 1 or one.compress_type not in (0, zipfile.ZIP_DEFLATED) for one in entries):
        raise InvalidInput(f"{name}: has a password, or an unusual compression. Send a plain zip or .tar.gz.")
    return [(_path(one), partial(_copy, name, partial(archive.open, one), budget)) for one in entries]


def _path(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without the flag that says so."""
    try:
        return entry.filename if entry.flag_bits & 0x800 else entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def tarred(name: str, file: BinaryIO, budget: Budget) -> list[Member]:
    """Links are listed too, as empty files."""
    most = 4 * budget.limits.max_files + 100  # with room for folders and litter
    with parsing(name, "tar file"):
        archive = tarfile.TarFile(fileobj=file)
        entries = list(islice(archive, most + 1))
        budget.limits.enforce(
            "max_files", len(entries) * (len(entries) > most), f"{name}: the number of files"
        )
        file.seek(archive.offset)
        if file.read(512) != bytes(512):  # tarfile takes a damaged header for the end
            raise ValueError("its list of files breaks off")

    def unpack(entry: tarfile.TarInfo) -> BinaryIO:
        opened = partial(archive.extractfile, entry) if entry.isfile() else io.BytesIO
        return _copy(name, opened, budget, counted=entry.issparse())  # a tar file is as large as the others

    return [(one.name, partial(unpack, one)) for one in entries if not one.isdir()]


def decompressed(name: str, file: BinaryIO, start: bytes, budget: Budget) -> BinaryIO | None:
    """None if the file is not compressed."""
    for magic, library in ((rb"\x1f\x8b", gzip), (rb"BZh\d1AY&SY", bz2), (rb"\xfd7zXZ\0", lzma)):
        if re.match(magic, start):
            return _copy(name, partial(library.open, file), budget, kind=f"{library.__name__} file")
    return None


def _copy(
    name: str,
    opened: Callable[[], IO[bytes] | Any],
    budget: Budget,
    kind: str = "archive",
    counted: bool = True,
) -> BinaryIO:
    """A file that can seek, for the caller to close. What comes out is counted, not what was declared."""
    out: BinaryIO = io.BytesIO()
    try:
        with parsing(name, kind), opened() as source:
            while block := source.read(MIB):
                budget.unpack(len(block) * counted)
                if isinstance(out, io.BytesIO) and out.tell():
                    first, out = out.getvalue(), TemporaryFile()  # noqa: SIM115
                    out.write(first)
                out.write(block)
    except BaseException:
        out.close()
        raise
    out.seek(0)
    return out
