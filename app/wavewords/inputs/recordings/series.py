"""From traces to the series that a model is given."""

from collections.abc import Iterator

import numpy as np

from wavewords.errors import InvalidInput, shown
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Reading
from wavewords.inputs.recordings.order import NONE, Paced, pace
from wavewords.inputs.recordings.timeline import timeline
from wavewords.inputs.samples import check_channels, check_length, empty, filled, is_clean, repair, unpadded
from wavewords.inputs.traces.trace import Trace
from wavewords.inputs.units import convert_units


def by_id(trace: Trace, context: Context) -> Iterator[Trace]:
    """The series of a table that has an id column, in order of first appearance."""
    if trace.ids is None:
        yield trace
        return
    ids = trace.ids.within(trace.sources)
    codes = ids.codes_at(np.arange(len(trace)))
    order = np.argsort(codes, kind="stable")
    edges = np.flatnonzero(np.diff(codes[order])) + 1
    context.limits.enforce("max_series", len(edges) + 1, f"{trace.where}: the number of ids")
    for steps in sorted(np.split(order, edges), key=lambda steps: steps[0]):
        one, name = trace.take(steps), ids.at(steps[0])
        if name is None:
            raise InvalidInput(f"{trace.where}: time step {steps[0]:,} has no id. Give every row one.")
        one.where, one.uncut = f"{trace.where}, id {shown(name)}", False
        yield one


def paced(trace: Trace, context: Context) -> Paced:
    """The trace in order, once its channels are known to fit the model."""
    if not trace.values.size:
        raise empty(trace.where)
    if context.signature:
        check_channels(trace.values.shape, context.signature, trace.where)
        if trace.names or trace.units:
            convert_units(trace, context.signature.units, "the model")
    else:
        context.limits.enforce("max_channels", len(trace.values), f"{trace.where}: the number of channels")
    if trace.clock is None and trace.sources is None:
        return Paced(trace, NONE, trace.rate or context.layout.sample_rate)
    return pace(trace, context)


def need_rate(one: Paced) -> None:
    if one.step not in (None, 1) and one.rate is None:
        raise InvalidInput(
            f"{one.trace.where}: the timestamps are {one.step:g} apart, but nothing says in what unit. "
            "Set time_unit to s, ms, us or ns. Save a spreadsheet's dates as dates, not as numbers."
        )


def whole(one: Paced, rate: float | None, context: Context) -> Reading:
    """The trace as one series, at `rate` if there is one."""
    trace = one.trace
    if rate:
        need_rate(one)
    if one.step is None and not len(one.breaks) and (rate is None or one.rate in (None, rate)):
        values, count = repair(trace.values, trace.where, trace.names)
        if count:
            trace.notes.append(filled(count))
    else:
        if not is_clean(trace.values) and (length := unpadded(trace.values)) < len(trace):
            trace = trace.take(np.arange(length))
            one = Paced(trace, one.breaks[one.breaks < length], one.rate, one.step)
        line = timeline(one, rate, context)
        values = np.ascontiguousarray(line.values[:, : line.runs[0].grid.length])
    if context.signature:
        check_length(values.shape[1], context.signature, trace.where)
    else:
        context.limits.enforce("max_length", values.shape[1], f"{trace.where}: without a window, the length")
    return Reading(values, trace.notes)


def cuts(traces: list[Trace], context: Context) -> bool:
    """Whether these are recordings, to be cut into windows, rather than series."""
    model = context.signature
    if context.layout.window:
        return True
    if model and (model.window or context.layout.stride):
        longest = model.accepted_lengths[-1]
        changing = any(trace.labels and len(trace.labels.starts) > 1 for trace in traces)
        return changing or any(trace.uncut or len(trace) > longest for trace in traces)
    if context.layout.stride:
        raise InvalidInput("stride: is the step between windows, but there is no window. Give `window` too.")
    for trace in traces:
        if trace.uncut and (context.labelled or (trace.labels and len(trace.labels.starts) > 1)):
            raise needs_window(trace)
    return False


def needs_window(trace: Trace) -> InvalidInput:
    return InvalidInput(
        f"{trace.where}: each row is a time step, but nothing says how to cut the rows into series. "
        "Give `window` (128, or 2.5s), or id_column if a column tells the series apart. "
        "If each row is a series after all, set rows=series.",
        code="needs_window",
    )


def recording_rate(ordered: list[Paced], context: Context) -> float | None:
    """The rate at which a model is given recordings. One without time is taken to be at that rate."""
    rate = context.model_rate
    for one in ordered:
        if one.rate and not rate:
            raise InvalidInput(
                f"{one.trace.where}: was recorded at {one.rate:.4g} Hz, but the model was trained without "
                "a rate. At what rate was it trained? Give that as sample_rate."
            )
        need_rate(one)
    return rate
