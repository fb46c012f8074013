"""What each column of a table, or field of a record, means."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.layout import TICKS
from wavewords.inputs.names import counted, listed, matches, parts
from wavewords.inputs.traces.clock import UNITS

Kind = Literal["number", "date", "text", "empty"]

# In order of preference.
_WORDS = {
    "label": "label labels class target class_label",
    "id": "id series series_id sample_id instance instance_id segment_id window_id recording_id",
    "source": "source source_id device device_id subject subject_id user user_id person participant",
    "time": "timestamp time_stamp datetime date_time time ts t unix_time epoch date elapsed elapsed_time "
    "seconds_elapsed seconds millis milliseconds micros microseconds timestep time_step step",
    "counter": "index idx row sample sample_index sample_no sample_number frame counter unnamed:_0",
}
ROLES = ("label", "id", "source", "time")
_MEANINGS = {word: (role, at) for role, words in _WORDS.items() for at, word in enumerate(words.split())}
_SUFFIX = re.compile(rf"_?({'|'.join(UNITS)}|utc)")
# Such a name may also be a measurement's, as in response_time, so its values must rise too.
_TIMELY = re.compile(r"(^|[\W_])(timestamp|(up|date)?time|unix|epoch|zeit)($|[\W_])|_at$|^([mun]s|m?secs?)$")


@dataclass(frozen=True)
class Column:
    name: str  # "" where there is none
    kind: Kind
    numbers: Sequence[float]  # its first few

    @property
    def steps(self) -> list[float]:
        """From each value to the next, except where they start again."""
        return [
            after - before
            for before, after in pairwise(self.numbers)
            if not before > after == self.numbers[0]
        ]

    @property
    def rises(self) -> bool:
        rising = [step >= 0 for step in self.steps]
        return sum(rising) >= 0.8 * len(rising) and len(set(self.numbers)) >= min(2, len(self.numbers))


@dataclass
class Roles:
    """Positions, from 0."""

    found: dict[str, int] = field(default_factory=dict)
    date: int | None = None  # the day, where `time` has only the time of day
    free: list[int] = field(default_factory=list)  # the columns that no role explains

    def to_read(self, context: Context) -> list[tuple[str, int]]:
        """The roles whose columns are read. Labels are not in data to classify, so they cannot steer it."""
        unread = "label" if context.signature and not context.labelled else None
        return [(role, at) for role, at in self.found.items() if role != unread]


def meaning(name: str) -> tuple[str, int] | None:
    """The role that a header suggests, and its rank among the headers that do."""
    base, unit = parts(name)
    for word in ("timestamp", "time", "t_", "ts_", "elapsed", "epoch"):
        if base.startswith(word) and _SUFFIX.fullmatch(base.removeprefix(word)):
            base = word.rstrip("_")
    return None if base == "t" and unit and unit not in UNITS else _MEANINGS.get(base)


def assign(columns: Sequence[Column], where: str, context: Context) -> Roles:
    """By the request's settings, then by the model's, then by the headers."""
    names, roles = [column.name for column in columns], Roles()
    for role in ROLES:
        if setting := getattr(context.layout, f"{role}_column"):
            at = locate(setting, names, where, f"{role}_column")
            if at in roles.found.values():
                raise InvalidInput(f"{where}: column {at + 1} was given two roles. Give each its own column.")
            roles.found[role] = at
    wanted = context.layout.channels or (context.signature and context.signature.channel_names) or []
    context.limits.enforce("max_channels", len(wanted), "channels: their number")
    taken = {at for name in wanted for at in matches(name, names)}
    # Remembered positions say nothing of a table with names, nor of one that has only the channels.
    by_position = not any(names) and not (context.signature and len(names) == context.signature.channels)
    for role in ROLES:
        setting = getattr(context.remembered, f"{role}_column")
        for at in _positions(setting, names) if isinstance(setting, str) or (setting and by_position) else ():
            if at not in taken and at not in roles.found.values():
                roles.found.setdefault(role, at)
    _by_headers(columns, roles, taken | set(roles.found.values()))
    return roles


def _by_headers(columns: Sequence[Column], roles: Roles, taken: set[int]) -> None:
    suggested = [
        (found, at) for at, column in enumerate(columns) if at not in taken and (found := _role(column))
    ]
    for (role, _), at in sorted(suggested):
        if role != "counter":
            roles.found.setdefault(role, at)
        if parts(columns[at].name)[0] == "date" and roles.found.get("time") != at:
            roles.date = at
    explained = {at for _, at in suggested} | set(roles.found.values())
    roles.free = [at for at in range(len(columns)) if at not in explained]


def _role(column: Column) -> tuple[str, int] | None:
    """A header's role, unless the values speak against it: `t` may be a temperature."""
    base, role = parts(column.name)[0], meaning(column.name)
    if not role:
        timely = _TIMELY.search(base) or (parts(column.name)[1] in TICKS and _even(column))
        ticking = timely and len(set(column.numbers)) > max(3, len(column.numbers) / 10) and column.rises
        return ("time", len(_MEANINGS)) if column.kind == "date" or ticking else None
    if role[0] == "counter":
        return role if set(column.steps) <= {0, 1} else None
    if base in ("t", "step") and not (column.rises or _even(column)):
        return None
    return None if base == "target" and any(number % 1 for number in column.numbers) else role


def _even(column: Column) -> bool:
    """Whether the values are evenly spaced once sorted, as shuffled timestamps are; some may be absent."""
    steps = [after - before for before, after in pairwise(sorted(column.numbers))]
    if len(steps) < 3 or not (least := min(steps)):
        return False
    on_grid = (all(abs(math.remainder(n * step / least, 1)) < 0.05 for step in steps) for n in (1, 2, 3))
    return max(steps) < 3 * least or (len(steps) > 15 and max(steps) < 1e6 * least and any(on_grid))


def _positions(setting: int | str, names: Sequence[str]) -> list[int]:
    found = matches(setting, names) if isinstance(setting, str) else []
    if not found and str(setting).isdecimal() and 1 <= int(setting) <= len(names):
        return [int(setting) - 1]
    return found


def locate(setting: int | str, names: Sequence[str], where: str, what: str) -> int:
    found = _positions(setting, names)
    if len(found) == 1:
        return found[0]
    if found:
        raise InvalidInput(
            f"{where}: {what} {shown(setting)} fits the columns {listed([at + 1 for at in found])}. "
            "Rename all but one, or name them anew with `columns`."
        )
    has = listed(names) if any(names) else f"{counted(len(names), 'column')} without names"
    raise InvalidInput(
        f"{where}: {what} {shown(setting)} is missing; there is {has}. "
        "Check the spelling, or say which to use with `columns` and `channels`."
    )


def names_of(columns: Sequence[Column], chosen: list[int], where: str, context: Context) -> list[str] | None:
    """The chosen channels' names, which a model can only remember if they differ."""
    names = [columns[at].name for at in chosen]
    context.limits.enforce("max_channels", len(names), f"{where}: the number of channels")
    if all(names) and len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InvalidInput(f"{where}: two channels are named {shown(twice)}. Rename one, or set `columns`.")
    return names if all(names) else None


def channels(
    columns: Sequence[Column], roles: Roles, where: str, context: Context
) -> tuple[list[int], list[str]]:
    """The channels' positions, in the model's order, and notes on what is left out."""
    names = [column.name for column in columns]
    known = context.signature.channel_names if context.signature else None
    asked = context.layout.channels
    if (
        not asked
        and not known
        and all(_positions(name, names) for name in context.remembered.channels or [""])
    ):
        asked = context.remembered.channels
    if asked:
        chosen = [locate(name, names, where, "the channel") for name in asked]
        # Naming channels that the model does not know maps them to its own, in order.
        if known and all(matches(name, [names[at] for at in chosen]) for name in known):
            return [chosen[_known(name, [names[at] for at in chosen], where)] for name in known], []
        return chosen, []
    free = [at for at in roles.free if names[at] or not any(names)]
    if known and any(names):
        chosen = [_known(name, names, where) for name in known]
    else:
        chosen = [
            at for at in free if columns[at].kind == "number" or (columns[at].kind == "empty" and names[at])
        ]
    if not chosen:
        raise InvalidInput(f"{where}: expected a column of numbers, found none. Name one with `channels`.")
    left = [names[at] or at + 1 for at in sorted(set(free) - set(chosen)) if columns[at].kind != "empty"]
    return chosen, [f"Ignored {listed(left)}: not among the channels."] if left else []


def _known(name: str, names: Sequence[str], where: str) -> int:
    if matches(name, names):
        return locate(name, names, where, "the channel")
    raise InvalidInput(
        f"{where}: the model's channel {shown(name)} is missing; there is {listed(names)}. "
        "Send it, or list the ones to use with `channels`, in the model's order."
    )
