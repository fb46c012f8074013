"""Parsing a JSON body, once its outline has shown that it is within the limits."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import IO, Any

import numpy as np
from pydantic_core import from_json

from wavewords.api.json_outline import LONG, LongList, outline_of
from wavewords.engine.arrays import Array
from wavewords.errors import BadRequest
from wavewords.limits import Limits

_NOT_INT64 = re.compile(rb"[.eEnN]|[1-8]\d{19}|9\d{18}")


def parse_json(text: bytes, limits: Limits) -> Any:
    """Parse JSON, with the bare NaN that Python clients send. Long lists of numbers come back as arrays."""
    text = text.removeprefix(b"\xef\xbb\xbf")
    if len(text) <= LONG and text.count(b"[") + text.count(b"{") <= limits.max_nesting:
        return _loads(text)
    outline = outline_of(BytesIO(text), len(text))
    outline.enforce(limits)
    if not (arrays := outline.arrays):
        return _loads(text)
    spans = {f"\0list {one.start}": (one.start, one.end) for one in arrays}
    return _with_arrays(_loads(without_lists(BytesIO(text), len(text), arrays)), text, spans)


def without_lists(file: IO[bytes], size: int, lists: Iterable[LongList]) -> bytes:
    """Return the file's first `size` bytes, with a marker string in place of each of these lists."""
    pieces, position = [], file.seek(0)
    for one in lists:
        pieces += [file.read(one.start - position), b'"\\u0000list %d"' % one.start]
        position = file.seek(one.end)
    return b"".join([*pieces, file.read(size - position)])


def _loads(text: bytes) -> Any:
    try:
        return from_json(text, allow_inf_nan=True, cache_strings="keys")
    except ValueError as error:
        raise BadRequest(f"The body is not valid JSON: {error}.", code="invalid_json") from None


def _with_arrays(value: Any, text: bytes, arrays: dict[str, tuple[int, int]]) -> Any:
    if isinstance(value, dict):
        return {key: _with_arrays(item, text, arrays) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_arrays(item, text, arrays) for item in value]
    return _array(text, *arrays.pop(value)) if isinstance(value, str) and value in arrays else value


def _array(text: bytes, start: int, end: int) -> Array:
    """Parse a list of numbers a piece at a time, so that they are never all Python objects at once."""
    whole = not _NOT_INT64.search(text, start, end)  # a float would round a time in nanoseconds
    array, filled = np.empty(text.count(b",", start, end) + 1, np.int64 if whole else np.float64), 0
    while start < end - 1:
        stop = text.find(b",", start + LONG, end)
        stop = end - 1 if stop < 0 else stop
        numbers = _loads(b"[%b]" % text[start + 1 : stop])
        try:
            array[filled : filled + len(numbers)] = numbers
        except OverflowError:  # a whole number past 1e308; the readers refuse infinity in their own words
            array[filled : filled + len(numbers)] = np.inf
        start, filled = stop, filled + len(numbers)
    if filled < len(array):
        raise BadRequest("The body is not valid JSON: a list has a value missing.", code="invalid_json")
    return array
