"""numba's cache of compiled kernels on disk, made to survive damaged files."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class CheckedCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. A damaged entry counts as absent, so numba compiles and saves it again."""

    def __init__(self, loop: Callable[..., Any]) -> None:
        super().__init__(loop)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Starts numba's runtime alone. Its own method first imports the whole compiler."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Stores each entry with its key and a checksum, as numba runs whatever machine code it can unpickle."""

    def save(self, key: Any, data: Any) -> None:
        content = dumps((key, data))
        with suppress(Exception):  # as on a full disk: the kernel is compiled, and runs without the cache
            super().save(key, (zlib.crc32(content), content))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything
            if (entry := super().load(key)) is None:
                return None
            checksum, content = entry
            if zlib.crc32(content) == checksum:
                stored_key, data = pickle.loads(content)
                # A new index uses the old file names again, so the file may still be another entry's.
                return data if stored_key == key else None
        with suppress(OSError):
            self.flush()  # saving reads the index, which may be the damaged file
        return None
