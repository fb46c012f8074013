"""An upload as UTF-8 lines, whatever its encoding and line ends, read a block at a time."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from wavewords.errors import InvalidInput
from wavewords.inputs.context import Context

BLOCK = 1 << 19
# Told apart by their structure. Among all code pages, a few accents in a sea of digits only allow a guess.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@dataclass(frozen=True)
class Text:
    name: str
    file: BinaryIO
    encoding: str
    size: int  # bytes
    lines: int  # at least as many as there are
    context: Context

    @classmethod
    def of(cls, name: str, file: BinaryIO, context: Context, *, packed: bool = False) -> "Text":
        """Surveys the file in one pass, so that limits are checked before memory is taken."""
        from chardet import detect

        file.seek(0)
        size, lines = 0, 1
        while block := file.read(BLOCK):
            size += len(block)
            if packed:
                context.unpack(len(block))
            codes = np.frombuffer(block, np.uint8)
            lines += int(np.count_nonzero(codes == 10))
            if b"\r" in block:
                lines += int(np.count_nonzero((codes[:-1] == 13) & (codes[1:] != 10))) + 1
        context.limits.enforce("max_samples", lines, f"{name}: the number of lines")
        file.seek(0)
        encoding = detect(file.read(BLOCK), max_bytes=BLOCK, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise _not_text(name)
        return cls(name, file, encoding.lower().replace("ascii", "utf-8"), size, lines, context)

    @property
    def notes(self) -> list[str]:
        return ["Read as Windows-1252. If names look wrong, save it as UTF-8."] * ("1252" in self.encoding)

    def blocks(self, size: int = BLOCK) -> Iterator[tuple[int, str]]:
        """Whole lines that each end in a newline, with the number of the first."""
        self.file.seek(0)
        reader = io.TextIOWrapper(self.file, self.encoding)
        limits, line = self.context.limits, 1
        try:
            while block := reader.read(size):
                rest = reader.readline(limits.max_line_bytes + 1)
                limits.enforce("max_line_bytes", len(rest), f"{self.name}: the length of a line")
                block += rest
                if '"' in block and block.count('"') % 2:  # a quoted cell goes on in the next line
                    block += reader.readline(BLOCK)
                block += "" if block.endswith("\n") else "\n"
                yield line, block
                line += count(block, "\n")
        except UnicodeError:
            raise _not_text(self.name) from None
        finally:
            if not self.file.closed:
                reader.detach()

    def each_line(self) -> Iterator[tuple[int, str]]:
        for first, block in self.blocks():
            yield from enumerate(block[:-1].split("\n"), first)

    def reserve(self, separator: str, width: int = 0) -> None:
        """Refuses a file with more cells than the request may still hold, without parsing one.

        `width` is the most cells that a line may have, where that is known.
        """
        context = self.context
        if context.samples + (self.lines * width or self.size) > context.limits.max_samples:
            cells = sum(count(block, separator) for _, block in self.blocks())
            context.limits.enforce("max_samples", context.samples + cells, "The number of samples")


def count(text: str, character: str) -> int:
    """`str.count`, several times as fast on long text."""
    if len(text) < 1024:
        return text.count(character)
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord(character)))


def _not_text(name: str) -> InvalidInput:
    return InvalidInput(
        f"{name}: is not text in a known encoding. Send CSV, .ts, .arff or JSON as UTF-8, or a workbook."
    )
