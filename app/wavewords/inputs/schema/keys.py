"""Columns that part the rows among sensors or devices, which must never be merged into one signal."""

import re
from collections.abc import Container
from typing import Literal

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.inputs.headers import words
from wavewords.inputs.names import listed, matches
from wavewords.inputs.schema.profile import SAMPLE, Profile
from wavewords.inputs.schema.schema import Draft, Role

_DEVICE = re.compile(
    r"(.*_)?(machine|asset|host|serial|device|node|station|patient|speaker|group|mac|imei|uuid|tag|topic)"
    r"(_?(id|name|no|number))?|(?!packet|message|msg|frame|seq|row).+_(id|no|nr)"
)
_SENSOR = re.compile(
    r"(kind|field|variable|metric|measurement|channel|signal|param(eter)?|axis|key|tag|var)(_?name)?"
)
_EITHER = re.compile(r"(sensor|entity|topic|tag|channel|signal|point|item).*")
_VALUE = re.compile(r"\w*value|val|v|reading|state|measurement|data|result|mean|last")
_REMARK = re.compile(r"(.*_)?(comment|note|remark|status|quality|unit|flag|marker|event|message|descr\w*)s?")
_FLAGS = {"", "none", "true", "false", "on", "off", "yes", "no"}

# A column's values share the same times or alternate, or they only follow each other.
Parting = Literal["turns", "runs"]


def find_keys(draft: Draft, wanted: set[int]) -> None:
    """Gives each such column a role, or asks for one."""
    found = [at for at in draft.candidates if at not in wanted and _may_be_key(draft, at)]
    found.sort(key=lambda at: (draft.profile(at).kind != "text", not _names_device(draft, at)))
    keys = {at: how for at in found if (how := _parting(draft, at))}
    values = _value_columns(draft, keys) if keys or draft.having("channel_name") else []
    for at in found:
        if at in keys:
            _assign(draft, at, keys[at], values)
        elif (
            _names_device(draft, at)
            and not any(map(len, draft.profile(at).changes))
            and not draft.having("source")
        ):
            draft.assign(at, "source", "its header names a device, and it holds one value")
    for at in values if draft.having("channel_name") else ():
        draft.roles.setdefault(at, Role("value", "it holds the sensors' readings"))


def _assign(draft: Draft, at: int, how: Parting, values: list[int]) -> None:
    name, profile, model = words(draft.names[at]), draft.profile(at), draft.task.model
    device, turns = _names_device(draft, at), how == "turns"
    long = len(values) == 1 and bool(_VALUE.fullmatch(words(draft.names[values[0]])))
    others = draft.having("id", "source", "channel_name", "" if turns or device else "label")
    if _repeats(draft, at, others):
        draft.assign(at, "ignored", "it only repeats what another column says")
    elif model and model.channel_names and _names_channels(profile, model.channel_names):
        draft.assign(at, "channel_name", "its values are the model's channels")
    elif not model and long and _SENSOR.fullmatch(name):
        draft.assign(at, "channel_name", f"it names the sensor of each {draft.title(values[0])}")
    elif (device or turns) if model else device and not (long and _EITHER.fullmatch(name)):
        draft.assign(at, "source", "it parts the rows, as a device's name does")
    elif not model and (turns or device or (profile.kind == "text" and not draft.task.layout.channels)):
        advice = (
            "Name it as channel_column for sensors, source_column for devices, or label_column for classes."
        )
        advice += "" if turns or device else " To leave it out, give `channels`."
        sensors = long or (
            turns and (len(values) == 1 or name in ("sensor", "type") or _SENSOR.fullmatch(name))
        )
        setting = "channel_column" if sensors else "source_column"
        why = f"it parts the rows among {listed(_labels(profile), 4)}"
        raise draft.ask(at, why, advice, setting, [draft.key(at)])


def _may_be_key(draft: Draft, at: int) -> bool:
    profile, model = draft.profile(at), draft.task.model
    if profile.kind == "number":
        needed = model.channels if model and not any(draft.names) else 1
        return not draft.tables[0].signals and profile.whole and draft.has_numbers(needed, at)
    cells = profile.columns[0].cells
    if profile.kind != "text" or not cells or _REMARK.fullmatch(words(draft.names[at])):
        return False
    flags = [code for code, cell in enumerate(cells.values[:1000]) if str(cell).strip().lower() in _FLAGS]
    return bool(np.mean(np.isin(cells.codes[:SAMPLE], [-1, *flags])) < 0.5)


def _names_device(draft: Draft, at: int) -> bool:
    """Whether its header does. Numbers must also be like ids, and not like that device's readings."""
    profile = draft.profile(at)
    if not _DEVICE.fullmatch(words(draft.names[at])):
        return False
    stated = profile.kind == "text" or re.search("(id|no|nr|number)$", words(draft.names[at]))
    return bool(
        stated or profile.behaviour in ("constant", "stacked", "still") or len(set(profile.values)) <= 8
    )


def _parting(draft: Draft, at: int) -> Parting | None:
    profile, task = draft.profile(at), draft.task
    part = max(range(len(profile.parts)), key=lambda part: len(profile.changes[part]))
    keys, changes = profile.parts[part][:SAMPLE], profile.changes[part]
    count = len(np.unique(profile.parts[part][np.r_[0, changes[:SAMPLE]]]))
    if not len(changes) or 2 * count > len(keys):
        return None
    named = profile.kind == "text" or _names_device(draft, at) or _SENSOR.fullmatch(words(draft.names[at]))
    for clock in (one for one in map(draft.profile, draft.having("time")) if not one.unbroken):
        ticks = clock.parts[part]
        others = [
            draft.profile(other).parts[part][:SAMPLE]
            for other in draft.having("id", "source", "channel_name")
        ]
        times, pairs = _distinct(ticks[:SAMPLE], *others), _distinct(ticks[:SAMPLE], *others, keys)
        if 1.25 * times < pairs >= 0.95 * len(keys) and count * times <= 4 * len(keys):  # it tells them apart
            return "turns" if named or count <= 8 or profile.behaviour != "counts" else None
        if np.mean(ticks[changes] < ticks[changes - 1]) >= 0.5 and 10 * np.count_nonzero(
            clock.steps < 0
        ) < len(clock.steps):
            return "turns" if 8 * len(changes) < len(ticks) else None
    cycles = 8 * count <= len(keys) < 2 * len(changes) and np.mean(keys[count:] == keys[:-count]) > 0.9
    if cycles and named:
        return "turns"
    if count <= 16 and 3 * len(changes) > len(keys) and not (task.model or task.layout.channels):
        # A short cycle of 1, 2, 3 may only count the samples of a packet.
        counts = count > 2 and profile.behaviour == "counts" and draft.having("time", "id", "source")
        if (cycles and count <= 8 and not counts) or _smooths(draft, at, part):
            return "turns"
    return "runs" if named or profile.behaviour in ("stacked", "still") else None


def _smooths(draft: Draft, at: int, part: int) -> bool:
    """Whether the other columns jump far less from row to row once the rows are grouped by this one."""
    keys = draft.profile(at).parts[part][:4096]
    order, sizes = np.argsort(keys, kind="stable"), np.unique(keys, return_counts=True)[1]
    others = [one for one in draft.free[:64] if one != at and draft.profile(one).kind == "number"]
    columns = [draft.profile(one).parts[part][:4096] for one in others if not draft.profile(one).whole]
    smooth = [np.abs(np.diff(one[order])).mean() < 0.25 * np.abs(np.diff(one)).mean() for one in columns]
    return bool(
        len(keys) >= 8 * len(sizes) and 3 * sizes.min() > sizes.max() and 2 * sum(smooth) > len(smooth)
    )


def _distinct(*columns: Array) -> int:
    """The number of different rows."""
    order = np.lexsort(columns)
    return 1 + int(np.count_nonzero(np.any([one[order[1:]] != one[order[:-1]] for one in columns], axis=0)))


def _repeats(draft: Draft, at: int, others: list[int]) -> bool:
    """Whether the other columns already tell its value."""
    own, known = draft.profile(at), [draft.profile(other) for other in others]
    for part, changes in enumerate(own.changes if known else ()):
        rows = np.r_[0, changes[:SAMPLE] - 1, changes[:SAMPLE]]
        columns = [one.parts[part][rows] for one in known]
        if _distinct(*columns, own.parts[part][rows]) > _distinct(*columns):
            return False
    return bool(known)


def _value_columns(draft: Draft, keys: Container[int]) -> list[int]:
    numeric = [at for at in draft.free if at not in keys and draft.profile(at).kind == "number"]
    generic = [at for at in numeric if _VALUE.fullmatch(words(draft.names[at]))]
    moving = (at for at in numeric if draft.profile(at).behaviour not in ("constant", "counts"))
    return draft.having("value") or generic[:1] or list(moving) or numeric


def _labels(profile: Profile) -> list[object]:
    cells = profile.columns[0].cells
    if cells and profile.kind == "text":
        return cells.values
    return [f"{value:g}" for value in np.unique(profile.values)]


def _names_channels(profile: Profile, channels: list[str]) -> bool:
    labels = [str(label).strip() for label in _labels(profile)[:1000]]
    return all(matches(name, labels) for name in channels)
