"""Payloads as devices and IoT platforms send them, each turned into named lists."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any

import numpy as np

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.layout import FASTEST, MAX_COLUMNS, SLOWEST
from wavewords.inputs.names import counted

_SENML_BASES = {"bn", "bt", "bu", "bv", "bs", "bver"}
_SENML_VERSION = 10
_SENML_ABSOLUTE = 2**28  # smaller times are relative to now
_JOINT = "\0"  # marks where a base name ends, which is where the device's part of a name may end

Measurement = tuple[float, str, Any]  # time, name, value


@dataclass(frozen=True)
class Payload:
    fields: dict[str, list[Any]]
    rate: float | None = None  # without one, a field holds the timestamps
    source: str | None = None
    units: dict[str, Any] = field(default_factory=dict)  # by the fields' names


def is_device_payload(body: object) -> bool:
    return _is_edge_impulse(body) or is_pack(body) or _is_thingsboard(body)


def is_pack(body: object) -> bool:
    """Whether `body` is a list of ThingsBoard entries or SenML records."""
    return isinstance(body, list) and bool(body) and (_is_thingsboard(body[0]) or _is_senml(body[0]))


def _is_edge_impulse(body: object) -> bool:
    return isinstance(body, dict) and (
        isinstance(body.get("payload"), dict) or {"sensors", "values"} <= set(body)
    )


def _is_thingsboard(entry: object) -> bool:
    return isinstance(entry, dict) and "ts" in entry and isinstance(entry.get("values"), dict)


def _is_senml(record: object) -> bool:
    # A record such as {"t": 0, "v": 1} means the same either way, but {"t", "u", "v", "w"} is not SenML.
    return isinstance(record, dict) and (
        isinstance(record.get("n", record.get("bn")), str) or (bool(record) and _only_senml(record))
    )


def _only_senml(record: dict[str, Any]) -> bool:
    return not _SENML_BASES.isdisjoint(record) and set(record) <= {*_SENML_BASES, "u", "v", "s", "t", "ut"}


def read(raw: Any, where: str, context: Context) -> Payload | None:
    """None if `raw` is no device's format."""
    if _is_edge_impulse(raw):
        return _edge_impulse(raw.get("payload", raw), where)
    if _is_thingsboard(raw):
        raw = [raw]
    if not is_pack(raw):
        return None
    if _is_thingsboard(raw[0]):
        return Payload(_by_time(_thingsboard(raw, where), "timestamp (ms)", where, context))
    return _senml(raw, where, context)


def _edge_impulse(payload: Any, where: str) -> Payload:
    """The data acquisition format. Its signature is not checked: the service's own key says who may call."""
    fields = payload if isinstance(payload, dict) else {}
    interval, sensors, rows = (fields.get(key) for key in ("interval_ms", "sensors", "values"))
    if not 1000 / FASTEST <= _number(interval, f"{where}, interval_ms") <= 1000 / SLOWEST:
        raise InvalidInput(f"{where}, interval_ms: expected a time above zero, got {shown(interval)}.")
    names = (
        [one.get("name") if isinstance(one, dict) else None for one in sensors]
        if isinstance(sensors, list)
        else []
    )
    if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InvalidInput(
            f'{where}, sensors: expected [{{"name": ...}}], each name once; got {shown(sensors)}.'
        )
    if isinstance(rows, np.ndarray):
        rows = rows.tolist()
    if not isinstance(rows, list) or not rows:
        raise InvalidInput(
            f"{where}, values: expected a list with an item for each interval, got {shown(rows)}."
        )
    if len(names) == 1 and not isinstance(rows[0], list):
        channels = [rows]  # a single sensor may be flattened
    else:
        for at, row in enumerate(rows):
            if not isinstance(row, list) or len(row) != len(names):
                raise InvalidInput(
                    f"{where}, values[{at}]: expected {counted(len(names), 'number')}, one for each sensor; "
                    f"got {shown(row)}."
                )
        channels = [[row[at] for row in rows] for at in range(len(names))]
    device = fields.get("device_name")
    named = {str(name): channel for name, channel in zip(names, channels, strict=True)}
    units = {one["name"]: one.get("units") for one in fields["sensors"] if one.get("units") != "N/A"}
    return Payload(named, 1000 / fields["interval_ms"], device if isinstance(device, str) else None, units)


def _thingsboard(entries: list[Any], where: str) -> Iterator[Measurement]:
    """Telemetry with the device's timestamps, which are always milliseconds."""
    for at, entry in enumerate(entries):
        if not _is_thingsboard(entry):
            raise InvalidInput(
                f'{where}, entry {at}: expected {{"ts": ..., "values": {{...}}}}, got {shown(entry)}.'
            )
        time = _number(entry["ts"], f"{where}, entry {at}, ts")
        for name, value in entry["values"].items():
            yield time, name, value


def _senml(records: list[Any], where: str, context: Context) -> Payload:
    """RFC 8428. Channels are named without the device's prefix, so that one model serves many devices."""
    units: dict[str, Any] = {}
    measurements = list(_resolved(records, where, units))
    if len({time < _SENML_ABSOLUTE for time, _, _ in measurements}) > 1:
        raise InvalidInput(f"{where}: some times are relative to now and some are absolute. Send one kind.")
    names = list(dict.fromkeys(name for _, name, _ in measurements))
    shared = commonprefix(names)  # noqa: RUF071 (these are not paths)
    device = shared[: max(map(shared.rfind, f":/{_JOINT}")) + 1]
    short = {name: name.removeprefix(device).replace(_JOINT, "") for name in names}
    renamed = ((time, short[name], value) for time, name, value in measurements)
    fields = _by_time(renamed, "timestamp (s)", where, context)
    return Payload(fields, None, device.replace(_JOINT, ""), {short[name]: units[name] for name in units})


def _resolved(records: list[Any], where: str, units: dict[str, Any]) -> Iterator[Measurement]:
    """Applies each base field until the next record that sets it, and fills in each name's unit."""
    base: dict[str, Any] = {}
    for at, record in enumerate(records):
        here = f"{where}, record {at}"
        if not isinstance(record, dict):
            raise InvalidInput(f"{here}: expected a SenML record, got {shown(record)}.")
        for key, value in record.items():
            if key.endswith("_") or (key == "bver" and _number(value, f"{here}, bver") > _SENML_VERSION):
                raise InvalidInput(f"{here}: {shown(key)} needs more than SenML {_SENML_VERSION} (RFC 8428).")
            if key in ("bn", "n") and not (isinstance(value, str) and len(value) <= 1000):
                raise InvalidInput(f"{here}, {key}: expected a name, got {shown(value)}.")
            if key in ("bt", "bv", "bs", "t", "v", "s") and not (key == "v" and value is None):
                _number(value, f"{here}, {key}")
            if key in _SENML_BASES:
                base[key] = value
        kind = next((key for key in ("v", "vs", "vb", "vd", "s") if key in record), None)
        if kind:
            value = record[kind]
            if kind in ("v", "s") and value is not None:
                value += base.get(f"b{kind}", 0)
            name = _JOINT.join(filter(None, (base.get("bn"), record.get("n")))).rstrip(":/") or "value"
            if (unit := record.get("u", base.get("bu"))) and units.setdefault(name, unit) != unit:
                raise InvalidInput(
                    f"{here}: {shown(name.replace(_JOINT, ''))} is in {shown(unit)} here, but in "
                    f"{shown(units[name])} before. Give each unit a name of its own."
                )
            yield base.get("bt", 0) + record.get("t", 0), name, value


def _by_time(
    measurements: Iterable[Measurement], clock: str, where: str, context: Context
) -> dict[str, list[Any]]:
    """Measurements of one time share a step. A name that repeats at one time starts another step."""
    steps: dict[tuple[float, int], int] = {}
    repeats: Counter[tuple[float, str]] = Counter()
    cells = []
    for time, name, value in measurements:
        cells.append((name, steps.setdefault((time, repeats[time, name]), len(steps)), value))
        repeats[time, name] += 1
    names = dict.fromkeys(name for name, _, _ in cells)
    check_size(len(names), len(steps), len(cells), where, context)
    fields: dict[str, list[Any]] = {name: [None] * len(steps) for name in names}
    for name, step, value in cells:
        fields[name][step] = value
    return fields | {clock: [time for time, _ in steps]}


def check_size(names: int, steps: int, given: int, where: str, context: Context) -> None:
    """Refuses fields that, laid out by name and step, would be far larger than what was sent."""
    if names > MAX_COLUMNS or names * steps > max(32 * given, 100_000):
        raise InvalidInput(
            f"{where}: {names:,} different names are too many for {counted(given, 'value')}. "
            "Use the same names at every time step."
        )
    context.limits.enforce("max_samples", names * steps, f"{where}: the number of values")


def _number(value: Any, where: str) -> float:
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise InvalidInput(f"{where}: expected a finite number, got {shown(value)}.")
    number: float = value
    return number
