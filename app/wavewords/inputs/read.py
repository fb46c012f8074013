"""Every way in: what a request holds, as the series that a model learns from or classifies.

`data` is `Files`, or a parsed JSON value. `files` and `payloads` read each format into `traces`, which
`recordings` puts in order, makes even, and then takes whole or cuts into windows.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from wavewords.errors import InvalidInput, LimitExceeded, shown
from wavewords.inputs.arrays import read_arrays, signature_of
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Dataset, Files, Reading, Recording, Signature
from wavewords.inputs.files.upload import read_file
from wavewords.inputs.labelled import dataset, respell
from wavewords.inputs.labels import match_labels, one_each
from wavewords.inputs.layout import Layout
from wavewords.inputs.payloads.devices import is_device_payload
from wavewords.inputs.payloads.forms import is_one_series, read_json
from wavewords.inputs.recordings.series import by_id, cuts, needs_window, paced, recording_rate, whole
from wavewords.inputs.recordings.timeline import timeline
from wavewords.inputs.recordings.windows import Cut, recording
from wavewords.inputs.traces.trace import Trace
from wavewords.limits import Limits

__all__ = [
    "is_device_payload",
    "match_labels",
    "read_arrays",
    "read_batch",
    "read_labelled",
    "read_recording",
    "read_series",
    "signature_of",
]


def read_labelled(
    data: Any,
    labels: Any | None,
    sources: Any | None,
    layout: Layout,
    limits: Limits,
    signature: Signature | None = None,
) -> Dataset:
    """Data to train on or, with a model's signature, to evaluate that model on."""
    context = Context(layout, limits, signature, labelled=labels is None)
    items = _items(data, limits)
    each = partial(
        one_each, count=len(items), noun="file" if isinstance(data, Files) else "series", limits=limits
    )
    given_labels = None if labels is None else each(labels, "labels")
    given_sources = None if sources is None else each(sources, "sources")
    traces = []
    for at, item in enumerate(items):
        for trace in _traces(data, item, at, context):
            if given_labels:
                trace.label, trace.labels = given_labels[at], None
            if given_sources:
                trace.source = given_sources[at]
            traces.append(trace)
        limits.enforce("max_series", len(traces), "The number of series")
    if isinstance(data, Files) and labels is None:
        respell(traces)
    return dataset(traces, context)


def read_series(raw: Any, signature: Signature, layout: Layout, limits: Limits) -> Reading:
    context = Context(layout, limits, signature)
    return _reading(read_json(raw, "series", context), context)


def read_batch(
    data: Any, signature: Signature, layout: Layout, limits: Limits
) -> list[Reading | InvalidInput]:
    """A bad series fails alone. A file that cannot be read fails the request, as its series are unknown."""
    context = Context(layout, limits, signature)
    results: list[Reading | InvalidInput] = []
    for at, item in enumerate(_items(data, limits)):
        if not isinstance(data, Files):
            results.append(_attempt(item, f"series {at}", context))
            continue
        traces = list(_traces(data, item, at, context))
        if cuts(traces, context):
            found = [_recording(trace, context) for trace in traces]
            limits.enforce(
                "max_series", len(results) + sum(len(one.start) for one in found), "The number of windows"
            )
            results += [Reading(window, one.notes) for one in found for window in one.windows]
        else:
            results += [_attempt(trace, trace.where, context) for trace in traces]
        limits.enforce("max_series", len(results), "The number of series")
    return results


def read_recording(data: Any, signature: Signature, layout: Layout, limits: Limits) -> Recording:
    context = Context(layout, limits, signature, recording=True)
    if not isinstance(data, Files):
        return _recording(read_json(data, "series", context), context)
    traces = [trace for upload in _items(data, limits) for trace in read_file(upload, context)]
    if len(traces) > 1:
        raise InvalidInput(
            f"Expected one recording, got {len(traces):,} files or series. Send one at a time, use "
            "/classify/batch, or set rows=steps if each row of the table is a time step.",
            code="several_series",
        )
    return _recording(traces[0], context)


def _items(data: Any, limits: Limits) -> list[Any]:
    """The uploads, or the series."""
    if isinstance(data, Files):
        if not data.uploads:
            raise InvalidInput("file: expected at least one file, got none.")
        limits.enforce("max_files", len(data.uploads), "The number of files")
        return data.uploads
    if is_one_series(data):
        return [data]
    if isinstance(data, np.ndarray) and data.ndim > 1:
        limits.enforce("max_series", len(data), "The number of series")
        data = list(data)
    if not isinstance(data, list) or not any(isinstance(one, list | dict | np.ndarray) for one in data):
        raise InvalidInput(
            f"series: expected a list of series, such as [[1, 2, 3], [3, 2, 1]]; got {shown(data)}."
        )
    limits.enforce("max_series", len(data), "The number of series")
    return data


def _traces(data: Any, item: Any, at: int, context: Context) -> Iterator[Trace]:
    for trace in (
        read_file(item, context) if isinstance(data, Files) else [read_json(item, f"series {at}", context)]
    ):
        yield from by_id(trace, context)


def _attempt(series: Any, where: str, context: Context) -> Reading | InvalidInput:
    try:
        return _reading(series if isinstance(series, Trace) else read_json(series, where, context), context)
    except LimitExceeded:
        raise
    except InvalidInput as error:
        if isinstance(series, Trace) and series.uncut and error.code in ("series_too_long", "needs_window"):
            raise needs_window(series) from None
        return error.with_traceback(None)  # the traceback would keep the series in memory


def _reading(trace: Trace, context: Context) -> Reading:
    return whole(paced(trace, context), context.model_rate, context)


def _recording(trace: Trace, context: Context) -> Recording:
    if trace.ids:  # no window spans two ids
        trace.sources = trace.ids.within(trace.sources)
    one = paced(trace, context)
    rate = recording_rate([one], context)
    cut = Cut.of(rate, context)
    line = timeline(one, rate, context, window=cut.window)
    cut.check([line], "max_windows", context)
    return recording(one, line, cut, rate)
