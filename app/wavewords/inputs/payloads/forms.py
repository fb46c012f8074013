"""The forms of a series in JSON: plain lists, named channels, records and device payloads."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Label
from wavewords.inputs.labels import checked
from wavewords.inputs.names import tidy
from wavewords.inputs.payloads import devices
from wavewords.inputs.samples import FORMS, check_channels, empty, owned, place, unpack
from wavewords.inputs.traces.clock import read_clock
from wavewords.inputs.traces.dates import is_date
from wavewords.inputs.traces.roles import Column, Kind, assign, channels, names_of
from wavewords.inputs.traces.trace import Marks, Trace

_PEEK = 32
_NUMERIC = re.compile(r"-?(\d+\.?\d*|inf)|nan")


def is_list(value: object) -> bool:
    """The service hands over long lists of numbers as arrays, which are read in place and may be changed."""
    return isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1)


def is_one_series(data: object) -> bool:
    """Whether `data`, which should list series, is itself records or a device payload."""
    if isinstance(data, list) and data and isinstance(data[0], dict) and data[0]:
        nested = any(map(is_list, data[0].values()))
        return devices.is_pack(data) or not (nested or devices.is_device_payload(data[0]))
    return isinstance(data, dict)


def read_json(raw: Any, where: str, context: Context) -> Trace:
    if isinstance(raw, list) and raw and not isinstance(raw[0], dict):
        return _plain(raw if is_list(raw[0]) else [raw], where, context)
    if isinstance(raw, np.ndarray) and raw.ndim in (1, 2):
        context.spend(raw.size)
        return Trace(where, owned(np.atleast_2d(raw)))
    if not isinstance(raw, list | dict):
        raise InvalidInput(f"{where}: expected a series, got {shown(raw)}. {FORMS}")
    if not raw:
        raise empty(where)
    known = context.signature.channel_names if context.signature and not context.layout.channels else None
    if isinstance(raw, dict) and list(raw) == known:
        return _plain(list(raw.values()), where, context, known)
    if payload := devices.read(raw, where, context):
        trace = _named(payload.fields, where, context)
        trace.rate, trace.sparse = payload.rate, payload.rate is None
        trace.source = tidy(payload.source or "") or None
        units = {tidy(name): tidy(unit) for name, unit in payload.units.items() if isinstance(unit, str)}
        trace.units = trace.names and [units.get(name, "") for name in trace.names]
        return trace
    return _named(raw if isinstance(raw, dict) else _pivot(raw, where, context), where, context)


def _plain(lists: list[Any], where: str, context: Context, names: list[str] | None = None) -> Trace:
    for at, channel in enumerate(lists):
        if not is_list(channel):
            raise InvalidInput(f"{place(where, at, names)}: expected a list, got {shown(channel)}. {FORMS}")
    if len(lists) > context.limits.max_channels:  # unpacking each would be slow, and most likely in vain
        if context.signature:
            check_channels((len(lists), len(lists[0])), context.signature, where)
        else:
            context.limits.enforce("max_channels", len(lists), f"{where}: the number of channels")
    context.spend(len(lists) * len(lists[0]))
    return Trace(where, unpack(lists, where, names), names)


def _pivot(records: list[Any], where: str, context: Context) -> dict[str, list[Any]]:
    keys: dict[str, Any] = {}
    for at, record in enumerate(records):
        if not isinstance(record, dict):
            raise InvalidInput(f"{where}, step {at}: expected a record, got {shown(record)}. {FORMS}")
        keys |= record
    devices.check_size(len(keys), len(records), sum(map(len, records)), where, context)
    return {key: [record.get(key) for record in records] for key in keys}


def _named(fields: dict[str, Any], where: str, context: Context) -> Trace:
    length = max((len(cells) for cells in fields.values() if is_list(cells)), default=0)
    if not length:
        raise InvalidInput(f"{where}: expected named lists of samples, got {shown(fields)}. {FORMS}")
    devices.check_size(len(fields), 1, len(fields), where, context)
    cells = list(fields.values())
    columns = [_column(name, values) for name, values in fields.items()]
    roles = assign(columns, where, context)
    for at, values in enumerate(cells):
        if not is_list(values) and (at in roles.free or at == roles.found.get("time")):
            raise InvalidInput(
                f"{where}, field {shown(columns[at].name)}: expected a list, got {shown(values)}. {FORMS}"
            )
    chosen, notes = channels(columns, roles, where, context)
    trace = _plain([cells[at] for at in chosen], where, context, names_of(columns, chosen, where, context))
    trace.notes = notes
    if not len(trace):
        raise empty(where)
    for role, at in roles.to_read(context):
        name, values = columns[at].name, cells[at]
        if is_list(values) and len(values) != len(trace):
            raise InvalidInput(
                f"{where}, field {shown(name)}: expected one value for each of the {len(trace):,} samples, "
                f"got {len(values):,}."
            )
        if role == "time":
            trace.clock, notes = read_clock(values, name, where, context)
            trace.notes += notes
        else:
            values = _listed(values) if is_list(values) else [values]
            setattr(trace, f"{role}s", _marks(values, f"{where}, field {shown(name)}", context))
    return trace


def _column(name: str, cells: Any) -> Column:
    head = _listed(cells[:_PEEK]) if is_list(cells) else []
    numbers = [cell for cell in head if type(cell) in (int, float) and abs(cell) < 1e300]
    # Numbers in quotes count, so that they are refused rather than passed over as text.
    numeric = numbers or all(cell is None or _NUMERIC.fullmatch(_text(cell)) for cell in head)
    kind: Kind = "number" if numeric else "date" if is_date(_text(head[0])) else "text"
    return Column(tidy(name), kind, numbers)


def _text(cell: object) -> str:
    return str(cell)[:80] if isinstance(cell, str | float) else ""


def _listed(cells: list[Any] | Array) -> list[Any]:
    return cells if isinstance(cells, list) else list(cells.tolist())


def _marks(cells: Sequence[Any], where: str, context: Context) -> Marks:
    cells = [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in cells]
    codes: dict[tuple[type, Label | None], int] = {}
    try:
        steps = [codes.setdefault((type(cell), cell), len(codes)) for cell in cells]
    except TypeError:
        raise InvalidInput(f"{where}: expected text or numbers, got a list or an object.") from None
    values = [None if value in (None, "") else checked(value, where, context.limits) for _, value in codes]
    return Marks.of(np.array(steps), values)
