"""From labelled recordings and series to a data set, to train on or to evaluate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wavewords.engine.arrays import Fingerprints, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.report import HeldOutUnit
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.budget import Budget
from wavewords.inputs.data.agreement import agree
from wavewords.inputs.data.columns import is_clean
from wavewords.inputs.data.labels import classes, numbered
from wavewords.inputs.data.recording import Collection, Recording
from wavewords.inputs.dataset import Dataset, Label
from wavewords.inputs.layout import StoredLayout
from wavewords.inputs.prepare.notes import Notes
from wavewords.inputs.prepare.pace import SortedRecording, even_rate
from wavewords.inputs.prepare.runs import make_even, split
from wavewords.inputs.prepare.series import cuts, fitted, need_rate, recording_rate, whole
from wavewords.inputs.prepare.windows import WindowSpec, cut, unused
from wavewords.inputs.schema.task import Task
from wavewords.inputs.signature import Signature
from wavewords.inputs.summary import Summary


@dataclass
class _Examples:
    values: list[Floats] = field(default_factory=list)  # blocks of memory, each with some series
    starts: list[Ints] = field(default_factory=list)  # within their block
    lengths: list[Ints] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    sources: list[Label | None] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # for windows: a name for the recording of each
    origins: list[str] = field(default_factory=list)
    fingerprints: list[Fingerprints] = field(default_factory=list)  # of windows
    notes: Notes = field(default_factory=Notes)

    def add(self, batch: Batch, labels: Sequence[Any], sources: Sequence[Any], origins: list[str]) -> None:
        self.values.append(batch.values)
        self.starts.append(batch.starts)
        self.lengths.append(batch.lengths)
        self.labels += labels
        self.sources += sources
        self.origins += origins

    def blocks(self) -> Ints:
        return np.arange(len(self.values)).repeat(list(map(len, self.starts)))

    def batch(self) -> Batch:
        offsets = np.cumsum([0, *(block.shape[1] for block in self.values)])
        values = np.concatenate(self.values, axis=1) if len(self.values) > 1 else self.values[0]
        starts = np.concatenate(self.starts) + offsets[self.blocks()]
        return Batch(np.ascontiguousarray(values), starts, np.concatenate(self.lengths))


def make_dataset(
    items: Sequence[Recording | Collection],
    settings: Mapping[str, Any],
    previous: Signature | None,
    task: Task,
    budget: Budget,
) -> Dataset:
    """`settings` are for the model to remember, and `previous` is the version that it is to follow."""
    # One series stands for a collection that needs nothing done, as all of them are alike.
    tidy = all(
        isinstance(one, Collection) and is_clean(one.batch.values) and None not in one.labels for one in items
    )
    tidy = tidy and not (
        task.layout.window
        or (task.model and (task.model.window or task.layout.sample_rate or task.layout.stride))
    )
    recordings = [
        r
        for one in items
        for r in ([one] if isinstance(one, Recording) else [next(iter(one))] if tidy else one)
    ]
    names, units = (None, None) if task.model else agree(recordings, previous)
    in_windows, ordered = cuts(recordings, task), [fitted(one, task) for one in recordings]
    rate = (
        _training_rate(ordered, task)
        if not task.model
        else recording_rate(ordered, task)
        if in_windows
        else task.rate
    )
    examples, spec = _Examples(), WindowSpec.of(rate, task) if in_windows else None
    if spec:
        _add_windows(ordered, spec, rate, examples, task, budget)
    for at, one in enumerate(() if spec else ordered):
        _add_series(one, items[at] if tidy else None, rate, examples, task, budget)
    batch, (labels, y), sources = (
        examples.batch(),
        classes(examples.labels, task.limits),
        numbered(examples.sources),
    )
    unit: HeldOutUnit = "sources"
    if spec and (sources is None or None in examples.sources):  # windows of one recording stay together
        unit = "files" if recordings[0].uncut else "series"
        own = [None] * len(y) if sources is None else examples.sources
        sources = numbered(
            [file if source is None else source for source, file in zip(own, examples.files, strict=True)]
        )
    coarse = next((one.pace.rate for one in ordered if one.pace.coarse), None)
    signature = task.model or Signature(
        channels=batch.channels,
        channel_names=names,
        channel_units=units,
        shortest=int(batch.lengths.min()),
        longest=int(batch.lengths.max()),
        sample_rate=rate,
        window=spec.window if spec else None,
        stride=spec.stride if spec else None,
        layout=StoredLayout.model_validate({**settings, "sample_rate": coarse}),
    )
    summary = Summary(
        channels=signature.channel_names or [str(at + 1) for at in range(batch.channels)],
        sample_rate=rate,
        window=spec.window if spec else None,
        series=len(y),
        labels=dict(zip(map(str, labels), np.bincount(y).tolist(), strict=True)),
        sources=int(sources.max()) + 1
        if sources is not None
        else int(bool(spec) or examples.sources[0] is not None),
        unused_rows=examples.notes.unused_rows,
    )
    runs, fingerprints = (examples.blocks(), np.concatenate(examples.fingerprints)) if spec else (None, None)
    notes = examples.notes.lines()
    return Dataset(
        batch, labels, y, sources, runs, examples.origins, signature, notes, unit, fingerprints, summary
    )


def _training_rate(ordered: list[SortedRecording], task: Task) -> float | None:
    paces = sorted((one.pace.rate, one.pace.declared) for one in ordered if one.pace.rate)
    for one in ordered:
        need_rate(one)
        if paces and not one.pace.rate:
            raise InvalidInput(
                f"{one.recording.where}: has no timestamps, while other series do. Give its rate as "
                "sample_rate.",
                setting="sample_rate",
            )
    if task.layout.sample_rate or not paces:
        return task.layout.sample_rate
    rate, declared = paces[(len(paces) - 1) // 2]
    return rate if declared else even_rate(rate)


def _add_series(
    one: SortedRecording,
    alike: Recording | Collection | None,
    rate: float | None,
    examples: _Examples,
    task: Task,
    budget: Budget,
) -> None:
    recording = one.recording
    if recording.label is None and recording.labels and len(recording.labels.starts) > 1:
        raise InvalidInput(
            f"{recording.where}: the label changes at time step {recording.labels.starts[1]:,}. "
            "Give `window` to cut it into windows, or id_column to say which rows form a series.",
            setting="window",
        )
    if (label := recording.label_at(0)) is None:
        raise _unlabelled(recording)
    reading = whole(one, rate, task, budget)
    if isinstance(alike, Collection):
        examples.add(alike.batch, alike.labels, alike.sources, alike.origins)
    else:
        examples.add(Batch.of([reading.values]), [label], [reading.source], [recording.where])
    examples.notes.add(recording.file or recording.where, reading.notes)


def _add_windows(
    ordered: list[SortedRecording],
    spec: WindowSpec,
    rate: float | None,
    examples: _Examples,
    task: Task,
    budget: Budget,
) -> None:
    """Overlapping windows share their run's samples."""
    from wavewords.engine.fingerprints import digest_steps, fingerprint_spans  # only this needs numba

    splits = []
    for one in ordered:
        recording, found = one.recording, split(one, rate, spec.window, budget)
        if recording.label is None and not (recording.labels and set(recording.labels.values) - {None}):
            raise _unlabelled(recording)
        bare = [run for run in found.runs if recording.label_at(run.first) is None]
        examples.notes.count(
            recording.where, len(recording), {"have no label": sum(run.grid.count for run in bare)}
        )
        splits.append(
            replace(found, runs=[run for run in found.runs if recording.label_at(run.first) is not None])
        )
    where = ordered[0].recording.where if len(ordered) == 1 else "The recordings"
    spec.check(splits, len(ordered[0].recording.values), where, "max_series", task.limits)
    for one, found in zip(ordered, splits, strict=True):
        # Taken before resampling, which gives two cuts of one recording different samples.
        recording, digests = one.recording, digest_steps(one.recording.values)
        values, runs = make_even(one, found, rate, budget)
        windows, done = cut(one, values, runs, spec, rate), 0
        for run in runs:
            count = spec.count(run)
            offsets, starts = np.arange(count) * spec.stride, windows.start[done : done + count]
            batch = Batch(
                values[:, run.at : run.at + offsets[-1] + spec.window], offsets, np.full(count, spec.window)
            )
            origins = [f"{recording.where}, from sample {at}" for at in starts.tolist()]
            examples.add(
                batch,
                [recording.label_at(run.first)] * count,
                [recording.source_at(run.first)] * count,
                origins,
            )
            done += count
        examples.files += [f"\0{len(examples.files)}"] * done
        examples.fingerprints.append(fingerprint_spans(digests, windows.start, windows.end - windows.start))
        examples.notes.count(recording.where, len(recording), unused(found, runs, windows))
        examples.notes.add(recording.where, recording.notes)
    if not examples.labels:
        spec.check([replace(splits[0], runs=[])], 1, where, "max_series", task.limits)
    filled = {*examples.labels, None}
    for recording in (one.recording for one in ordered):
        labels = (
            recording.labels.values if recording.labels and recording.label is None else [recording.label]
        )
        empty = [label for label in labels if label not in filled][:20]
        examples.notes.add(
            recording.where, [f"No stretch labelled {shown(one)} fills a window." for one in empty]
        )


def _unlabelled(recording: Recording) -> InvalidInput:
    return InvalidInput(
        f"{recording.where}: has no label. Give `labels`, one for each series or file, "
        "or say with label_column which column holds them.",
        setting="labels",
    )
