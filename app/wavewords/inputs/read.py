"""Every way in. What a request holds goes one way: `formats`, `schema`, `data`, `prepare`.

`data` is `Files`, or a parsed JSON value.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wavewords.errors import InvalidInput, LimitExceeded, shown
from wavewords.inputs.budget import Budget
from wavewords.inputs.data.agreement import respell
from wavewords.inputs.data.build import by_id, from_arrays, from_table
from wavewords.inputs.data.labels import match_labels, one_each
from wavewords.inputs.data.recording import Collection, Recording
from wavewords.inputs.dataset import Dataset, Files, Reading, Windows
from wavewords.inputs.formats.cells import with_missing
from wavewords.inputs.formats.json_series import is_one_series, read_json, read_lists
from wavewords.inputs.formats.options import Options
from wavewords.inputs.formats.payloads import is_device_payload
from wavewords.inputs.formats.table import Table
from wavewords.inputs.gather import Item, gather
from wavewords.inputs.layout import Layout
from wavewords.inputs.prepare.labelled import make_dataset
from wavewords.inputs.prepare.series import cuts, fitted, in_windows, needs_window, whole
from wavewords.inputs.schema.infer import infer
from wavewords.inputs.schema.inherit import inherit
from wavewords.inputs.schema.schema import Schema
from wavewords.inputs.schema.task import Task
from wavewords.inputs.show import columns_of, inspection
from wavewords.inputs.signature import Signature
from wavewords.inputs.summary import Inspection
from wavewords.limits import Limits

__all__ = [
    "inspect",
    "is_device_payload",
    "match_labels",
    "read_batch",
    "read_labelled",
    "read_recordings",
    "read_series",
]


@dataclass(slots=True)
class Reader:
    """Takes one request as far as recordings, and keeps what it has seen for `inspect`."""

    task: Task
    budget: Budget
    schemas: list[Schema] = field(default_factory=list)
    found: list[Recording | Collection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # these two as in `Gathered`
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, layout: Layout, limits: Limits, model: Signature | None, recording: bool = False) -> "Reader":
        task = Task(layout, limits, model, model.layout, False, recording) if model else Task(layout, limits)
        return cls(task, Budget(limits))

    def items(
        self, data: Any, labels: Any = None, sources: Any = None, previous: Signature | None = None
    ) -> list[Item]:
        limits, model = self.task.limits, self.task.model
        entries, noun = (
            (data.uploads, "file") if isinstance(data, Files) else (_series(data, limits), "series")
        )
        if not entries:
            raise InvalidInput("file: expected at least one file, got none.")
        given = [
            [None] * len(entries) if values is None else one_each(values, name, len(entries), noun, limits)
            for name, values in (("labels", labels), ("sources", sources))
        ]
        if not isinstance(data, Files):
            parts = [read_json(raw, f"series {at}", self.budget) for at, raw in enumerate(entries)]
            return [
                Item(part, None, label, source) for part, label, source in zip(parts, *given, strict=True)
            ]
        width = 2 if model and model.channels == 2 else None
        options = Options(self.task.layout, previous.layout if previous else self.task.remembered, width)
        uploads = [
            replace(one, label=label, source=source)
            for one, label, source in zip(entries, *given, strict=True)
        ]
        found = gather(uploads, options, self.task, self.budget)
        self.task, self.notes, self.settings = found.task, found.notes, found.settings
        if not self.task.labelled:
            found.items[0].part.notes += found.notes
        return found.items

    def recordings(self, items: list[Item]) -> list[Recording | Collection]:
        """Tables of one layout share a schema."""
        task, groups = self.task, defaultdict[Any, list[int]](list)
        tables = {at: item.part for at, item in enumerate(items) if isinstance(item.part, Table)}
        for at, table in tables.items():
            if missing := task.layout.missing or task.remembered.missing:
                tables[at] = table = with_missing(table, missing)
            labelled = task.labelled and items[at].label is None and not table.labels
            groups[
                tuple(table.names or [table.width]), table.rows, table.origin, table.signals, labelled
            ].append(at)
        built: dict[int, Recording | Collection] = {}
        for (*_, labelled), members in groups.items():
            own = replace(task, labelled=labelled) if labelled != task.labelled else task
            self.schemas.append(schema := infer([tables[at] for at in members], own))
            if schema.question:
                raise schema.question
            for index, at in enumerate(members):
                built[at] = from_table(tables.pop(at), schema, index, own, self.budget)
        self.found = []
        for at, item in enumerate(items):
            for one in [built[at]] if isinstance(item.part, Table) else from_arrays(item.part, task):
                self.found.append(_described(one, item))
        items.clear()  # the columns that were not used take memory
        return self.found

    def series(self, items: list[Item]) -> list[Recording | Collection]:
        """The same, with a recording for each id."""
        limits = self.task.limits
        found = [
            r
            for one in self.recordings(items)
            for r in (by_id(one, limits) if isinstance(one, Recording) else [one])
        ]
        count = sum(len(one.batch) if isinstance(one, Collection) else 1 for one in found)
        limits.enforce("max_series", count, "The number of series")
        return found

    def one(self, raw: Any, where: str) -> Recording:
        """A JSON series. The usual forms need no schema, which keeps a device's call quick."""
        layout, model = self.task.layout, self.task.model
        if (
            model
            and isinstance(raw, dict)
            and list(raw) == model.channel_names
            and not (layout.channels or layout.missing)
        ):
            return Recording(where, read_lists(list(raw.values()), where, self.budget, model.channel_names))
        part = read_json(raw, where, self.budget)
        if not isinstance(part, Table) and not (layout.axes or self.task.remembered.axes):
            return Recording(where, part.series[0])
        (found,) = _each(self.recordings([Item(part)]))
        return found

    def dataset(self, data: Any, labels: Any, sources: Any, previous: Signature | None) -> Dataset:
        self.task = replace(self.task, labelled=True)
        items = self.items(data, labels, sources, previous)
        testing, model = [one for one in items if one.testing], self.task.model
        if 0 < len(testing) < len(items):
            self.notes.append(
                f"{'Used only' if model else 'Set aside'} the export's {len(testing):,} testing files."
            )
            items[:] = testing if model else [one for one in items if not one.testing]
        elif testing and not model:
            raise InvalidInput("info.labels: every file is for testing. Send the export's training part.")
        dataset = self._dataset(items, isinstance(data, Files), labels, previous)
        if model or not testing:
            return dataset
        layout = self.task.layout.model_copy(update=dict.fromkeys(("window", "stride", "sample_rate")))
        reader = Reader(
            Task(layout, self.task.limits, dataset.signature, dataset.signature.layout, True), self.budget
        )
        return replace(dataset, test=reader._dataset(testing, True, labels, None))

    def _dataset(self, items: list[Item], files: bool, labels: Any, previous: Signature | None) -> Dataset:
        notes: list[str] = []
        if previous and files:
            self.task, notes = inherit(
                replace(self.task, labelled=items[0].label is None), previous, items[0].part
            )
            self.task = replace(self.task, labelled=True)
        found, task = self.series(items), self.task
        if files and labels is None:
            respell(found)
        settings = task.remembered.model_dump(exclude={"sample_rate"}, exclude_none=True)
        settings |= task.layout.model_dump(exclude={"window", "stride", "sample_rate"}, exclude_none=True)
        settings |= self.schemas[0].settings if self.schemas else {}
        dataset = make_dataset(found, settings | self.settings, previous, task, self.budget)
        assert dataset.summary
        dataset.summary.columns = columns_of(self.schemas[0]) if self.schemas else []
        dataset.notes[:0] = [*self.notes, *notes]
        if not task.model:
            _check_classes(dataset, found[0], task)
        return dataset


def _described(one: Recording | Collection, item: Item) -> Recording | Collection:
    """What the request or the path says outranks the file's own columns."""
    one.file = item.file
    if isinstance(one, Collection):
        one.labels = one.labels if item.label is None else [item.label] * len(one.batch)
        one.sources = one.sources if item.source is None else [item.source] * len(one.batch)
        return one
    if item.label is not None:
        one.label, one.labels = item.label, None
    one.source = one.source if item.source is None else item.source
    one.uncut |= bool(item.file) and one.where == item.file
    return one


def _check_classes(dataset: Dataset, first: Recording | Collection, task: Task) -> None:
    if len(dataset.labels) < 2:
        raise InvalidInput(
            f"labels: training needs at least two classes, got only {shown(dataset.labels[0])}. "
            "Add examples of another class.",
            setting="labels",
        )
    lone = len(dataset.labels) == len(dataset.y) and not (
        task.layout.rows or task.layout.window or task.remembered.rows
    )
    if lone and isinstance(first, Recording) and first.uncut:
        if first.names or first.clock or len(first.values) <= 8:
            raise needs_window(first, "each class would have just one series (rows=steps allows that)")
        raise InvalidInput(
            f"{first.where}: with a time step in each row, each class would have just one series, of "
            f"{len(first.values):,} channels. Set rows=series if each row is a series, or else rows=steps.",
            setting="rows",
            choices=["series", "steps"],
        )


def read_labelled(
    data: Any,
    labels: Any | None,
    sources: Any | None,
    layout: Layout,
    limits: Limits,
    signature: Signature | None = None,
    previous: Signature | None = None,
) -> Dataset:
    """Data to evaluate a model on, given its `signature`; or else to train on, after a `previous` version."""
    return Reader.of(layout, limits, signature).dataset(data, labels, sources, previous)


def inspect(
    data: Any,
    labels: Any | None,
    sources: Any | None,
    layout: Layout,
    limits: Limits,
    previous: Signature | None = None,
) -> Inspection:
    """What training would read, or as much of it as comes before a question."""
    reader = Reader.of(layout, limits, None)
    try:
        return inspection(
            reader.dataset(data, labels, sources, previous), reader.schemas, reader.found, reader.task
        )
    except InvalidInput as error:
        if not error.setting:
            raise
        return inspection(error, reader.schemas, reader.found, reader.task)


def read_series(raw: Any, signature: Signature, layout: Layout, limits: Limits) -> Reading:
    reader = Reader.of(layout, limits, signature)
    return whole(fitted(reader.one(raw, "series"), reader.task), reader.task.rate, reader.task, reader.budget)


def read_batch(
    data: Any, signature: Signature, layout: Layout, limits: Limits
) -> list[Reading | InvalidInput]:
    """A bad series fails alone. A file that cannot be read fails the request, as its series are unknown."""
    reader = Reader.of(layout, limits, signature)
    if not isinstance(data, Files):
        return [_attempt(raw, f"series {at}", reader) for at, raw in enumerate(_series(data, limits))]
    results: list[Reading | InvalidInput] = []
    for item in reader.items(data):
        recordings = _each(reader.series([item]))
        if not cuts(recordings, reader.task):
            results += [_attempt(one, one.where, reader) for one in recordings]
            recordings = []
        for found in (in_windows(one, reader.task, reader.budget) for one in recordings):
            limits.enforce("max_series", len(results) + len(found.start), "The number of windows")
            sources = found.sources or [None] * len(found.start)
            results += [
                Reading(one, found.notes, source, found.file)
                for one, source in zip(found.windows, sources, strict=True)
            ]
        limits.enforce("max_series", len(results), "The number of series")
    return results


def read_recordings(data: Any, signature: Signature, layout: Layout, limits: Limits) -> list[Windows]:
    """The windows of a JSON series, or of the one recording in each file."""
    reader = Reader.of(layout, limits, signature, recording=True)
    found = (
        _each(reader.recordings(reader.items(data)))
        if isinstance(data, Files)
        else [reader.one(data, "series")]
    )
    ((file, most),) = Counter(one.file for one in found).most_common(1)
    if most > 1:
        raise InvalidInput(
            f"{file}: expected one recording, got {most:,} files or series. Send one at a time, use "
            "/classify/batch, or set rows=steps if each row of the table is a time step.",
            code="several_series",
        )
    each, count, samples = [], 0, 0
    for one in found:
        each.append(cut := in_windows(one, reader.task, reader.budget))
        count, samples = count + len(cut.start), samples + int(cut.windows.lengths.sum()) * signature.channels
        limits.enforce("max_windows", count, "The number of windows")
        limits.enforce("max_window_samples", samples, "The number of samples in all windows")
    return each


def _each(found: list[Recording | Collection]) -> list[Recording]:
    return [recording for one in found for recording in ([one] if isinstance(one, Recording) else one)]


def _series(data: Any, limits: Limits) -> Any:
    """The series that a JSON value lists."""
    if is_one_series(data):
        return [data]
    stacked = isinstance(data, np.ndarray) and data.ndim > 1 and len(data)
    if not stacked and not (
        isinstance(data, list) and any(isinstance(one, list | dict | np.ndarray) for one in data)
    ):
        raise InvalidInput(
            f"series: expected a list of series, such as [[1, 2, 3], [3, 2, 1]]; got {shown(data)}."
        )
    limits.enforce("max_series", len(data), "The number of series")
    return list(data) if stacked else data


def _attempt(series: Any, where: str, reader: Reader) -> Reading | InvalidInput:
    try:
        recording = series if isinstance(series, Recording) else reader.one(series, where)
        return whole(fitted(recording, reader.task), reader.task.rate, reader.task, reader.budget)
    except LimitExceeded:
        raise
    except InvalidInput as error:
        if (
            isinstance(series, Recording)
            and series.uncut
            and error.code in ("series_too_long", "needs_window")
        ):
            raise needs_window(series) from None
        return error.with_traceback(None)  # the traceback would keep the series in memory
