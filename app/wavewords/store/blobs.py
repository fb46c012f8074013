"""The few things that the store needs of a folder or a bucket."""

from collections.abc import Callable
from typing import Protocol


class Blobs(Protocol):
    """Keys are paths with slashes. A write is whole or absent, and durable once it returns."""

    remote: bool

    def read(self, key: str, size: int = -1) -> bytes | None:
        """The content, or at least its first `size` bytes."""

    def create(self, key: str, content: bytes) -> None:
        """Writes the key unless it exists."""

    def update(self, key: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Replaces the content atomically, unless `change` returns None. It may be called again."""

    def delete(self, key: str) -> None: ...

    def files(self, folder: str) -> dict[str, float]:
        """The keys at any depth below a folder, with the time each was written."""

    def folders(self) -> list[str]:
        """The top-level folders."""
