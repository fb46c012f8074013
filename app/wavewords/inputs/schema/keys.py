"""Columns that part the rows among sensors or devices, which must never be merged into one signal."""

import re
from typing import Literal

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.inputs.headers import words
from wavewords.inputs.names import listed, matches
from wavewords.inputs.schema.profile import SAMPLE, Profile
from wavewords.inputs.schema.schema import Draft

_DEVICE = re.compile(
    r"(.*_)?(machine|asset|host|serial|device|node|station|patient|speaker|group|mac|imei|uuid|tag|topic)"
    r"(_?(id|name|no|number))?|.+_(id|no|nr)"
)
_SENSOR = re.compile(
    r"(kind|field|variable|metric|measurement|channel|signal|param(eter)?|axis|key|tag)(_?name)?"
)
_EITHER = re.compile(r"(sensor|entity|topic|tag|channel|signal|point|item).*")
_VALUE = re.compile(r"value|val|v|reading|state|measurement|data|result|mean|last")
_REMARK = re.compile(
    r"(.*_)?(comment|note|remark|status|quality|unit|flag|marker|event|message|description)s?"
)


def find_keys(draft: Draft, wanted: set[int]) -> None:
    """Gives each such column a role, or asks for one."""
    found = [at for at in draft.free if at not in wanted and _may_be_key(draft, at)]
    found.sort(
        key=lambda at: (draft.profile(at).kind != "text", not _DEVICE.fullmatch(words(draft.names[at])))
    )
    parting = {at: _parting(draft, at) for at in found}
    long = any(parting.values()) or draft.having("channel_name")
    values = _value_columns(draft, {at for at, how in parting.items() if how}) if long else []
    for at, how in parting.items():
        name, profile, model = words(draft.names[at]), draft.profile(at), draft.task.model
        device = bool(_DEVICE.fullmatch(name)) and (profile.kind == "text" or _is_id(profile, how))
        generic = len(values) == 1 and bool(_VALUE.fullmatch(words(draft.names[values[0]])))
        keys = draft.having("id", "source", "channel_name")
        if not how:
            if device and not any(map(len, profile.changes)) and not draft.having("source"):
                draft.assign(at, "source", "its header names a device, and it holds one value")
        elif _repeats(draft, at, keys + (draft.having("label") if how == "runs" and not device else [])):
            draft.assign(at, "ignored", "it only repeats what another column says")
        elif model and model.channel_names and _names_channels(profile, model.channel_names):
            draft.assign(at, "channel_name", "its values are the model's channels")
        elif not model and generic and _SENSOR.fullmatch(name):
            draft.assign(at, "channel_name", f"it names the sensor of each {draft.title(values[0])}")
        elif (device and (model or not (generic and _EITHER.fullmatch(name)))) or (model and how == "turns"):
            draft.assign(at, "source", "it parts the rows, as a device's name does")
        elif not model and (how == "turns" or (profile.kind == "text" and not draft.task.layout.channels)):
            sensors = not device and len(values) == 1 if how == "runs" else len(values) == 1
            why = f"it parts the rows among {listed(_labels(profile), 4)}"
            advice = (
                "Name it as channel_column if they are sensors, as source_column if they are devices, or as "
                f"label_column if they are classes{'. To leave it out, give `channels`' * (how == 'runs')}."
            )
            setting = "channel_column" if sensors and (how == "turns" or generic) else "source_column"
            raise draft.ask(at, why, advice, setting, [draft.key(at)])
    for at in values if draft.having("channel_name") and not draft.having("value") else ():
        if at not in draft.roles:
            draft.assign(at, "value", "it holds the sensors' readings")


def _may_be_key(draft: Draft, at: int) -> bool:
    profile = draft.profile(at)
    if profile.kind == "number":
        others = any(draft.profile(other).kind == "number" for other in draft.free if other != at)
        return others and not draft.tables[0].signals and len(profile.values) > 0 and profile.whole
    if profile.kind != "text" or _REMARK.fullmatch(words(draft.names[at])):
        return False
    cells = profile.columns[0].cells
    blank = [code for code, cell in enumerate(cells.values[:1000]) if cell in ("", None)] if cells else []
    flags = cells and all(isinstance(cell, bool | None) for cell in cells.values[:3])
    return not flags and bool(np.mean(np.isin(profile.parts[0][:SAMPLE], blank)) < 0.5)


def _parting(draft: Draft, at: int) -> Literal["turns", "runs"] | None:
    """ "turns" if its values share the same times or alternate, and "runs" if they only follow each other."""
    profile = draft.profile(at)
    part = max(range(len(profile.parts)), key=lambda part: len(profile.changes[part]))
    keys, changes = profile.parts[part][:SAMPLE], profile.changes[part]
    count = len(np.unique(profile.parts[part][np.r_[0, changes[:SAMPLE]]]))
    if not len(changes) or 2 * count > min(len(profile.parts[part]), SAMPLE):
        return None
    for time in draft.having("time"):
        ticks = draft.profile(time).parts[part]
        times, pairs = len(np.unique(ticks[:SAMPLE])), _distinct(ticks[:SAMPLE], keys)
        shared = 1.25 * times < pairs >= 0.95 * len(keys) and count * times <= 4 * len(keys)
        others = [
            draft.profile(other).parts[part][:SAMPLE]
            for other in draft.having("id", "source", "channel_name")
        ]
        if shared and (not others or _distinct(ticks[:SAMPLE], *others) < 0.8 * len(keys)):
            return "turns" if profile.kind == "text" or count <= 8 or profile.behaviour != "counts" else None
        if (
            np.mean(ticks[changes] < ticks[changes - 1]) >= 0.5
            and np.mean(draft.profile(time).steps < 0) < 0.1
        ):
            return "turns" if 8 * len(changes) < len(ticks) else None
    cycles = (
        len(keys) >= 8 * count
        and np.mean(keys[count:] == keys[:-count]) > 0.9
        and 2 * len(changes) > len(keys)
    )
    named = _DEVICE.fullmatch(words(draft.names[at])) or _SENSOR.fullmatch(words(draft.names[at]))
    if cycles and (
        profile.kind == "text" or named or (count <= 4 and not draft.having("time", "id", "source"))
    ):
        return "turns"
    return "runs" if profile.kind == "text" or named or profile.behaviour in ("stacked", "still") else None


def _is_id(profile: Profile, how: str | None) -> bool:
    """Whether numbers under a device's header are its id, and not its readings."""
    return (
        how == "turns"
        or profile.behaviour in ("constant", "stacked", "still")
        or len(np.unique(profile.values)) <= 8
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


def _value_columns(draft: Draft, keys: set[int]) -> list[int]:
    found = draft.having("value") or [
        at for at in draft.free if at not in keys and draft.profile(at).kind == "number"
    ]
    generic = [at for at in found if _VALUE.fullmatch(words(draft.names[at]))]
    return (
        generic[:1]
        or [at for at in found if draft.profile(at).behaviour not in ("constant", "counts")]
        or found
    )


def _labels(profile: Profile) -> list[object]:
    cells = profile.columns[0].cells
    return (
        cells.values if cells and profile.kind == "text" else np.unique(profile.values).astype(int).tolist()
    )


def _names_channels(profile: Profile, channels: list[str]) -> bool:
    labels = [str(label).strip() for label in _labels(profile)[:1000]]
    return all(matches(name, labels) for name in channels)
