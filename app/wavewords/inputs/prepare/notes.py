"""The notes on many files, each said once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from wavewords.inputs.names import counted
from wavewords.inputs.prepare.windows import unused_note

_MOST = 20


class Notes:
    def __init__(self) -> None:
        self._places: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._unused: defaultdict[str, list[tuple[str, int, int]]] = defaultdict(list)
        self.unused_rows = 0

    def add(self, where: str, notes: Iterable[str]) -> None:
        for note in notes:
            self._places["Interpolated missing samples." if note.startswith("Interpolated") else note][
                where
            ] = None

    def count(self, where: str, rows: int, unused: Mapping[str, int]) -> None:
        """Adds how many of a recording's `rows` went unused, by the reason."""
        for reason in filter(unused.get, unused):
            self._unused[reason].append((where, unused[reason], rows))
            self.unused_rows += unused[reason]

    def lines(self) -> list[str]:
        """Each note, with where it first applies."""
        found = []
        for reason, entries in self._unused.items():
            places, counts, rows = zip(*entries, strict=True)
            alike = len(set(counts)) == len(set(rows)) == 1
            note = (
                unused_note(counts[0], rows[0], reason)
                if alike
                else f"In all, {unused_note(sum(counts), sum(rows), reason)}"
            )
            found.append((places, note))
        found += [(tuple(places), note) for note, places in self._places.items()]
        lines = [f"{at[0]}{f' and {len(at) - 1:,} more' * (len(at) > 1)}: {note}" for at, note in found]
        return (
            lines
            if len(lines) <= _MOST
            else [*lines[:_MOST], f"And {counted(len(lines) - _MOST, 'more note')}."]
        )
