"""The process that mat.py starts. For each file that it is sent, it answers with a size and the variables."""

import io
import pickle
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.io import loadmat


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A struct's fields as `name.field`, and the items of a cell or struct array as `name.1` and so on."""
    if isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        items = value if isinstance(value, list) else list(value.ravel("F"))
        kinds = {(item.shape, item.dtype.kind) if type(item) is np.ndarray else type(item) for item in items}
        alike = len(kinds) == 1 and not kinds & {dict, list}
        value = np.array(items) if alike else dict(enumerate(items, 1))
    if isinstance(value, dict):
        for field, item in value.items():
            yield from _flat(f"{name}.{field}" if name else field, item)
    elif not name.startswith("__"):
        plain = type(value) in (np.ndarray, int, float, str) and not np.asarray(value).dtype.hasobject
        yield name, np.asarray(value) if plain else None


def _cap(memory: int) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such limits, and a lower one may be in force
        import resource

        caps = {resource.RLIMIT_CORE: 0, resource.RLIMIT_AS: memory}
        for kind, most in (caps | {resource.RLIMIT_CPU: int(time.process_time()) + 60}).items():
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))


def _answer(content: bytes, limit: int) -> None:
    _cap(len(content) + 2 * limit + (1 << 29))
    try:
        found = dict(_flat("", loadmat(io.BytesIO(content), simplify_cells=True)))
    except Exception:
        pickle.dump(0, sys.stdout.buffer)
        pickle.dump("damaged", sys.stdout.buffer)
    else:
        pickle.dump(sum(200 + getattr(one, "nbytes", 0) for one in found.values()), sys.stdout.buffer)
        pickle.dump(found, sys.stdout.buffer, protocol=5)
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        _answer(*pickle.load(sys.stdin.buffer))
