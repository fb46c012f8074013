"""Which kind of file an upload is, told by its content, since names are often wrong."""

import gzip
import json
import re
import shutil
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import BinaryIO, cast

from wavewords.errors import InvalidInput, LimitExceeded
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Upload
from wavewords.inputs.files import workbook
from wavewords.inputs.files.archives import is_archive, read_archive
from wavewords.inputs.files.orientation import read_table
from wavewords.inputs.files.table import Table
from wavewords.inputs.files.text import BLOCK, Text
from wavewords.inputs.names import tidy
from wavewords.inputs.payloads.forms import read_json
from wavewords.inputs.traces.trace import Trace
from wavewords.limits import MIB

_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(\[\s*[-\d\[{]|\{\s*")')


def read_file(upload: Upload, context: Context) -> Iterator[Trace]:
    name = tidy(upload.name) or "file"
    upload.file.seek(0)
    magic = upload.file.read(4)
    if magic in (_ZIP, _OLD_EXCEL):
        with TemporaryFile() as sheet:
            _convert(name, upload.file, sheet, context)
            yield from read_table(Table.of(Text.of(name, sheet, context), context, "\t"), context)
    elif magic.startswith(_GZIP):
        upload.file.seek(0)
        try:
            with gzip.GzipFile(fileobj=upload.file, mode="rb") as unpacked:
                yield from _read_text(Text.of(name, cast(BinaryIO, unpacked), context, packed=True), context)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InvalidInput(f"{name}: this gzip file is damaged or cut short. Send it again.") from None
    else:
        yield from _read_text(Text.of(name, upload.file, context), context)


def _read_text(text: Text, context: Context) -> Iterator[Trace]:
    start = next(text.blocks(256), (1, ""))[1]
    if _JSON.match(start):
        yield _read_json(text, context)
    elif is_archive(text):
        yield from read_archive(text)
    else:
        yield from read_table(Table.of(text, context), context)


def _read_json(text: Text, context: Context) -> Trace:
    """One series or recording, in any of the JSON forms."""
    context.limits.enforce("max_classify_bytes", text.size, f"{text.name}: the size of a JSON file")
    try:
        raw = json.loads("".join(block for _, block in text.blocks()))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{text.name}: expected one JSON value, a series. {error}.") from None
    trace = read_json(raw, text.name, context)
    trace.uncut = True
    return trace


def _convert(name: str, file: BinaryIO, out: BinaryIO, context: Context) -> None:
    """Writes a workbook's sheet to `out` as text, so that one reader serves both."""
    limits = context.limits
    limits.enforce(
        "max_unpacked_bytes", context.unpacked + _declared_size(file), f"{name}: the unpacked size"
    )
    memory = limits.max_unpacked_bytes + 128 * MIB
    sheet = context.layout.sheet or context.remembered.sheet or ""
    with TemporaryFile() as source, TemporaryFile() as errors:
        file.seek(0)
        shutil.copyfileobj(file, source)
        source.seek(0)
        command = [sys.executable, "-P", "-Wignore", workbook.__file__, str(memory), str(sheet)]
        with subprocess.Popen(command, stdin=source, stdout=subprocess.PIPE, stderr=errors) as process:
            assert process.stdout
            try:
                while block := process.stdout.read(BLOCK):
                    context.unpack(len(block))
                    out.write(block)
            except BaseException:
                process.kill()
                raise
        errors.seek(0)
        said = errors.read(500).decode(errors="replace")
    if process.returncode == workbook.REFUSED:
        raise InvalidInput(f"{name}: {said}.")
    if process.returncode:
        raise LimitExceeded(
            f"{name}: the workbook is damaged, or its sheet needs more than {memory:,} bytes of memory. "
            "Clear stray cells far from the data, save it as CSV, or raise WAVEWORDS_MAX_UNPACKED_BYTES."
        )


def _declared_size(file: BinaryIO) -> int:
    try:
        with zipfile.ZipFile(file) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return 0  # an .xls file is no zip, and calamine says what is wrong with a damaged one
