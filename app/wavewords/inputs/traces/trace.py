"""What every format is read into: channels as they came, before sorting, repair and resampling."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.inputs.dataset import Label
from wavewords.inputs.traces.clock import Clock

PIECE = 1 << 16  # long arrays are worked on in pieces, so that temporaries stay small


def pieces(stop: int, size: int = PIECE) -> Iterator[slice]:
    return (slice(start, min(start + size, stop)) for start in range(0, stop, size))


@dataclass(frozen=True)
class Marks:
    """A label, source or id at each step, kept as the steps where it changes."""

    starts: Ints  # from 0
    codes: Ints  # positions in `values`
    values: list[Label | None]

    @classmethod
    def of(cls, codes: Array, values: list[Label | None]) -> "Marks":
        starts = np.concatenate([[0], np.flatnonzero(codes[1:] != codes[:-1]) + 1])
        return cls(starts, codes[starts].astype(np.int64), values)

    def codes_at(self, steps: Ints) -> Ints:
        return self.codes[np.searchsorted(self.starts, steps, side="right") - 1]

    def at(self, step: int) -> Label | None:
        return self.values[int(self.codes[np.searchsorted(self.starts, step, side="right") - 1])]

    def take(self, steps: Ints) -> "Marks":
        return Marks.of(self.codes_at(steps), self.values)

    def renamed(self, names: Mapping[Any, Label]) -> "Marks":
        codes: dict[Label | None, int] = {}
        new = [codes.setdefault(names.get(value, value), len(codes)) for value in self.values]
        merged = Marks.of(np.array(new)[self.codes], list(codes))
        return replace(merged, starts=self.starts[merged.starts])

    def within(self, outer: "Marks | None") -> "Marks":
        """These marks, told apart by `outer` too: ids often start again for each source."""
        if outer is None:
            return self
        starts = np.union1d(self.starts, outer.starts)
        pairs = outer.codes_at(starts) * len(self.values) + self.codes_at(starts)
        found, codes = np.unique(pairs, return_inverse=True)
        return Marks(starts, codes, [self.values[pair % len(self.values)] for pair in found.tolist()])


@dataclass(slots=True)
class Trace:
    """One series or recording."""

    where: str
    values: Floats  # (channels, steps), with NaN for a missing sample; later steps may change it in place
    names: list[str] | None = None
    units: list[str] | None = None  # where the format states them apart from the names; "" for none
    clock: Clock | None = None
    rate: float | None = None  # where the format states it
    label: Label | None = None
    source: Label | None = None
    labels: Marks | None = None
    sources: Marks | None = None
    ids: Marks | None = None
    uncut: bool = False  # a table of time steps, which nothing has yet cut into series
    sparse: bool = False  # each channel has its own timestamps, so an absent sample is not a missing one
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def keep_channels(self, order: list[int]) -> None:
        self.values = self.values[order]
        self.names = self.names and [self.names[at] for at in order]
        self.units = self.units and [self.units[at] for at in order]

    def take(self, steps: Ints) -> "Trace":
        return replace(
            self,
            values=self.values.take(steps, axis=1),
            clock=self.clock and replace(self.clock, ticks=self.clock.ticks[steps]),
            labels=self.labels and self.labels.take(steps),
            sources=self.sources and self.sources.take(steps),
            ids=None,
            notes=list(self.notes),
        )
