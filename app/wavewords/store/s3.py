"""Blobs under an S3 prefix, made safe for many writers by conditional puts."""

import logging
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from obstore.exceptions import AlreadyExistsError, BaseError, PreconditionError
from obstore.store import S3Store

from wavewords.errors import StorageFull, Unavailable
from wavewords.logs import log

SWAP_ATTEMPTS = 60


class Bucket:
    remote = True

    def __init__(self, url: str) -> None:
        """Credentials, region and endpoint come from the usual `AWS_*` variables."""
        endpoint = os.environ.get("AWS_ENDPOINT_URL") or os.environ.get("AWS_ENDPOINT", "")
        with _explained():
            self.store = S3Store.from_url(
                url,
                client_options={"allow_http": endpoint.startswith("http://"), "timeout": "120s"},
                # obstore's own default retries for three minutes; a caller is better off with a 503.
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=3)},
            )

    def read(self, key: str, size: int = -1) -> bytes | None:
        return self._tagged(key)[0]

    def create(self, key: str, content: bytes) -> None:
        with _explained(), suppress(AlreadyExistsError):
            self.store.put(key, content, mode="create")

    def update(self, key: str, change: Callable[[bytes | None], bytes | None]) -> None:
        for attempt in range(SWAP_ATTEMPTS):
            before, tag = self._tagged(key)
            content = change(before)
            with _explained(), suppress(AlreadyExistsError, PreconditionError):
                if content is not None:
                    self.store.put(key, content, mode={"e_tag": tag} if tag else "create")
                return
            time.sleep(random.uniform(0, 0.005 * (attempt + 1)))
        raise Unavailable("Too many writers are changing this model. Try again.", code="store_unavailable")

    def delete(self, key: str) -> None:
        with _explained(), suppress(FileNotFoundError):
            self.store.delete(key)

    def files(self, folder: str) -> dict[str, float]:
        with _explained():
            return {
                one["path"]: one["last_modified"].timestamp() for one in self.store.list(folder).collect()
            }

    def folders(self) -> list[str]:
        with _explained():
            return list(self.store.list_with_delimiter()["common_prefixes"])

    def _tagged(self, key: str) -> tuple[bytes | None, str | None]:
        with _explained(), suppress(FileNotFoundError):
            found = self.store.get(key)
            tag = found.meta["e_tag"]
            return bytes(found.bytes()), tag
        return None, None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        cause = str(error).partition("\n")[0]
        log("S3 failed", logging.WARNING, cause=cause)
        if "507 Insufficient Storage" in cause:
            raise StorageFull("The bucket that holds the models is full. Free some space.") from error
        raise Unavailable(
            "The S3 store cannot be used; the log has the cause. Try again shortly.", code="store_unavailable"
        ) from error
