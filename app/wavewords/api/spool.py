"""The temporary files in which large bodies and replies wait, so that they take no memory."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from wavewords.errors import StorageFull
from wavewords.limits import MIB

IN_MEMORY = MIB  # bytes up to which a body or a reply needs no file
PIECE = 1 << 17  # bytes that the event loop copies before it lets other requests run


@contextmanager
def spooling(what: str) -> Iterator[None]:
    """Word a failed write to the temporary folder as `StorageFull`."""
    try:
        yield
    except OSError as error:
        raise StorageFull(f"The {what} does not fit in the temporary folder: {error.strerror}.") from None


def append(file: IO[bytes], content: bytes | memoryview, what: str) -> IO[bytes]:
    """Write to a spool that began as a `BytesIO`, and return it. Past `IN_MEMORY` it moves to disk.

    `SpooledTemporaryFile` would slow each /classify call, and copy a large reply in memory first.
    """
    if file.tell() + len(content) <= IN_MEMORY:
        file.write(content)
        return file
    with spooling(what):
        if isinstance(file, BytesIO):
            held, file = file.getvalue(), TemporaryFile()  # noqa: SIM115 (the caller closes it)
            file.write(held)
        file.write(content)
        file.flush()
    return file


def discard(file: IO[bytes]) -> None:
    """Close a spool that is on disk, in a thread, since freeing it takes milliseconds."""
    if not isinstance(file, BytesIO):
        asyncio.get_running_loop().run_in_executor(None, _close, file)


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # on a full disk, the write that failed is tried again
        file.close()


class SpooledResponse(Response):
    """A reply that is sent from a file as fast as the client reads it. It closes the file."""

    def __init__(self, file: IO[bytes], headers: Mapping[str, str]) -> None:
        super().__init__(headers=headers)
        self.file, self.size = file, int(headers["content-length"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            for start in range(0, self.size, PIECE):
                more = start + PIECE < self.size
                await send({"type": "http.response.body", "body": self.file.read(PIECE), "more_body": more})
                await asyncio.sleep(0)
        finally:
            discard(self.file)
