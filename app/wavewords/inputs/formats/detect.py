"""Which format a file is in, told by its content, since names are often wrong."""

import gzip
import json
import re
import zlib
from tempfile import TemporaryFile
from typing import BinaryIO

from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.dataset import Upload
from wavewords.inputs.formats import plotter, ts_arff, workbook
from wavewords.inputs.formats.delimited import read_delimited
from wavewords.inputs.formats.json_series import read_json
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.table import Part
from wavewords.inputs.formats.text import BLOCK, Text
from wavewords.inputs.names import tidy

_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(\[\s*[-\d\[{]|\{\s*")')


def read_file(upload: Upload, options: Options, budget: Budget) -> Part:
    name, file = tidy(upload.name) or "file", upload.file
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic in (_ZIP, _OLD_EXCEL):
        return workbook.read(name, file, options, budget)
    if not magic.startswith(_GZIP):
        return _read_text(name, file, options, budget)
    with TemporaryFile() as plain, gzip.GzipFile(fileobj=file, mode="rb") as packed:
        try:
            while block := packed.read(BLOCK):
                budget.unpack(len(block))
                plain.write(block)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InvalidInput(f"{name}: this gzip file is damaged or cut short. Send it again.") from None
        return _read_text(name, plain, options, budget)


def _read_text(name: str, file: BinaryIO, options: Options, budget: Budget) -> Part:
    text = Text.of(name, file, budget.limits)
    text.file.seek(0)
    start = text.file.read(1 << 16).decode(errors="ignore")
    if _JSON.match(start):
        budget.limits.enforce("max_classify_bytes", text.size, f"{name}: the size of a JSON file")
        text.file.seek(0)
        try:
            raw = json.load(text.file)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{name}: expected one JSON value, a series. {error}.") from None
        return read_json(raw, name, budget)
    if ts_arff.FIRST_TAG.match(start):
        return ts_arff.read(text, options, budget)
    return plotter.read(text, budget) if plotter.fits(start) else read_delimited(text, options, budget)
