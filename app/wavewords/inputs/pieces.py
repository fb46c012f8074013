"""Long arrays are worked on in pieces, so that temporaries stay small."""

from collections.abc import Iterator

PIECE = 1 << 16


def pieces(stop: int, size: int = PIECE) -> Iterator[slice]:
    return (slice(start, min(start + size, stop)) for start in range(0, stop, size))
