"""JSON text to Python values, with its cost known before it is paid."""

import re
from typing import Any

import numpy as np
from pydantic_core import from_json

from wavewords.engine.arrays import Array
from wavewords.errors import BadRequest
from wavewords.limits import Limits

LONG = 1 << 16  # bytes of text from which a list of numbers goes straight into an array
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
# Strings match too, closed or not, so that no part of the text is searched twice.
_LONG_LIST = re.compile(
    rb'"(?:labels|sources|shape)"\s*+:\s*+\[|"(?:[^"\\]++|\\.)*+"?|(\[[-+.,\deE\snulNa]{%d,}+\])' % LONG,
    re.DOTALL,
)
_NOT_INT64 = re.compile(rb"[.eEnN]|[1-8]\d{19}|9\d{18}")
_MARK = "\0array "


def parse_json(text: bytes, limits: Limits) -> Any:
    """Accepts the bare NaN that Python clients send. Long lists of numbers come back as arrays."""
    text = text.removeprefix(b"\xef\xbb\xbf")
    containers = text.count(b"[") + text.count(b"{")
    arrays: dict[str, tuple[int, int]] = {}
    rest = text
    if len(text) > LONG:
        values = text.count(b",")
        if values > 1000 * (containers + text.count(b'"')):
            rest = _without_long_lists(text, arrays)
        limits.enforce_json(rest, sum(text.count(b",", *span) for span in arrays.values()))
    if containers > limits.max_nesting:
        limits.enforce("max_nesting", _depth(rest), "The JSON's depth of nesting")
    parsed = _loads(rest)
    return _with_arrays(parsed, text, arrays) if arrays else parsed


def _depth(text: bytes) -> int:
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(text.translate(None, _NOT_STRUCTURE), np.uint8)
    quoted = np.logical_xor.accumulate(marks == ord('"'))
    return int(_STEP[marks[~quoted]].cumsum(dtype=np.int32).max(initial=0))


def _loads(text: bytes) -> Any:
    try:
        return from_json(text, allow_inf_nan=True, cache_strings="keys")
    except ValueError as error:
        raise BadRequest(f"The body is not valid JSON: {error}.", code="invalid_json") from None


def _without_long_lists(text: bytes, arrays: dict[str, tuple[int, int]]) -> bytes:
    def mark(match: re.Match[bytes]) -> bytes:
        if match.lastindex is None:
            return match[0]
        arrays[f"{_MARK}{match.start()}"] = match.span()
        return b'"\\u0000array %d"' % match.start()

    return _LONG_LIST.sub(mark, text)


def _with_arrays(value: Any, text: bytes, arrays: dict[str, tuple[int, int]]) -> Any:
    if isinstance(value, dict):
        return {key: _with_arrays(item, text, arrays) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_arrays(item, text, arrays) for item in value]
    return _array(text, *arrays.pop(value)) if isinstance(value, str) and value in arrays else value


def _array(text: bytes, start: int, end: int) -> Array:
    """Parsed a piece at a time, so that its numbers are never all Python objects at once."""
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
