"""From labelled traces to a dataset, to train on or to evaluate."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median_low

import numpy as np

from wavewords.engine.arrays import Fingerprints, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.report import HeldOutUnit
from wavewords.errors import InvalidInput, shown
from wavewords.inputs.arrays import check_even
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Dataset, Label, Signature
from wavewords.inputs.labels import classes, numbered, spelling
from wavewords.inputs.layout import Layout
from wavewords.inputs.names import counted, listed, matches, unit_of
from wavewords.inputs.recordings.order import Paced, even_rate
from wavewords.inputs.recordings.series import cuts, need_rate, paced, recording_rate, whole
from wavewords.inputs.recordings.timeline import timeline
from wavewords.inputs.recordings.windows import Cut, own_spans
from wavewords.inputs.traces.trace import Trace
from wavewords.inputs.units import convert_units, declared_units

_MOST_NOTES = 10


@dataclass
class _Examples:
    """A label, a source and an origin for each series."""

    labels: list[Label] = field(default_factory=list)
    sources: list[Label | None] = field(default_factory=list)
    origins: list[str] = field(default_factory=list)
    notes: list[tuple[str, str]] = field(default_factory=list)  # where, and what
    source_unit: HeldOutUnit = "sources"
    fingerprints: list[Fingerprints] = field(default_factory=list)  # of windows


def dataset(traces: list[Trace], context: Context) -> Dataset:
    names, units = (None, None) if context.signature else (_agree(traces), _agree_on_units(traces))
    ordered = [paced(trace, context) for trace in traces]
    examples, runs, cut = _Examples(), None, None
    if cuts(traces, context):
        rate = recording_rate(ordered, context) if context.signature else _training_rate(ordered, context)
        cut = Cut.of(rate, context)
        batch, runs = _windows(ordered, cut, rate, examples, context)
    else:
        rate = context.model_rate if context.signature else _training_rate(ordered, context)
        batch = Batch.of([_series(one, rate, examples, context) for one in ordered])
    labels, y = classes(examples.labels, context.limits)
    if len(labels) < 2 and not context.signature:
        raise InvalidInput(
            f"labels: training needs at least two classes, got only {shown(labels[0])}. "
            "Add examples of another class."
        )
    signature = context.signature or Signature(
        channels=batch.channels,
        channel_names=names,
        channel_units=units,
        shortest=int(batch.lengths.min()),
        longest=int(batch.lengths.max()),
        sample_rate=rate,
        window=cut.window if cut else None,
        stride=cut.stride if cut else None,
        layout=_remembered(context),
    )
    return Dataset(
        batch=batch,
        labels=labels,
        y=y,
        sources=numbered(examples.sources),
        runs=runs,
        origins=examples.origins,
        signature=signature,
        notes=_summary(examples.notes),
        source_unit=examples.source_unit,
        fingerprints=np.concatenate(examples.fingerprints) if cut else None,
    )


def respell(traces: list[Trace]) -> None:
    """Labels in files are typed by hand: gives those that differ only in spelling their commonest one."""
    uses: Counter[Label | None] = Counter(trace.label for trace in traces)
    for trace in traces:
        if marks := trace.labels:
            steps = np.bincount(marks.codes, np.diff(marks.starts, append=len(trace)), len(marks.values))
            uses.update(dict(zip(marks.values, steps.tolist(), strict=True)))
    usual: dict[str, str] = {}
    texts = [label for label, _ in uses.most_common() if isinstance(label, str)]
    better = {text: best for text in texts if (best := usual.setdefault(spelling(text), text)) != text}
    for trace in traces if better else ():
        for label in trace.labels.values if trace.labels else [trace.label]:
            if isinstance(label, str) and label in better:
                trace.notes.append(f"Read the label {shown(label)} as {shown(better[label])}.")
        trace.label = better.get(trace.label, trace.label) if isinstance(trace.label, str) else trace.label
        trace.labels = trace.labels and trace.labels.renamed(better)


def _agree(traces: list[Trace]) -> list[str] | None:
    """Puts every trace's channels in the order of the first that names them."""
    first = next((trace for trace in traces if trace.names), traces[0])
    for trace in traces:
        check_even(len(trace.values), len(first.values), trace.where, first.where)
        if first.names and trace.names and trace.names != first.names:
            order = [at for name in first.names for at in matches(name, trace.names)]
            if sorted(order) != list(range(len(first.names))):
                raise InvalidInput(
                    f"{trace.where}: expected the channels {listed(first.names)} as in {first.where}, "
                    f"got {listed(trace.names)}. Name them alike, or choose some with `channels`."
                )
            trace.keep_channels(order)
    return first.names


def _agree_on_units(traces: list[Trace]) -> list[str] | None:
    """Converts each channel to its first declared unit. Returns the units, unless the names hold them."""
    named = [trace for trace in traces if trace.names or trace.units]
    if not named:
        return None
    units = declared_units(named[0])
    for trace in named[1:]:
        convert_units(trace, units, "the earlier data")
        units = [unit or own for unit, own in zip(units, declared_units(trace), strict=True)]
    in_names = [unit_of(name) for name in named[0].names or [""] * len(units)]
    return None if units == in_names else units


def _training_rate(ordered: list[Paced], context: Context) -> float | None:
    rates = [one.rate for one in ordered if one.rate]
    for one in ordered:
        need_rate(one)
        if rates and not one.rate:
            raise InvalidInput(
                f"{one.trace.where}: has no timestamps, while other series do. Give its rate as sample_rate."
            )
    return context.layout.sample_rate or (even_rate(median_low(rates)) if rates else None)


def _series(one: Paced, rate: float | None, examples: _Examples, context: Context) -> Floats:
    trace = one.trace
    if trace.label is None and trace.labels and len(trace.labels.starts) > 1:
        raise InvalidInput(
            f"{trace.where}: the label changes at time step {trace.labels.starts[1]:,}. "
            "Give `window` to cut it into windows, or id_column to say which rows form a series."
        )
    label = _label(trace, 0)
    if label is None:
        raise _unlabelled(trace)
    reading = whole(one, rate, context)
    examples.labels.append(label)
    examples.sources.append(_source(trace, 0))
    examples.origins.append(trace.where)
    examples.notes += [(trace.where, note) for note in reading.notes]
    return reading.values


def _windows(
    ordered: list[Paced], cut: Cut, rate: float | None, examples: _Examples, context: Context
) -> tuple[Batch, Ints]:
    """Overlapping windows share their run's samples. Also gives each window's run."""
    from wavewords.engine.fingerprints import digest_steps, fingerprint_spans  # only this needs numba

    # Taken before resampling, which gives two cuts of one recording different samples.
    digests = [digest_steps(one.trace.values) for one in ordered]
    lines = [timeline(one, rate, context, window=cut.window) for one in ordered]
    for line in lines:
        if line.trace.label is None and not (
            line.trace.labels and any(v is not None for v in line.trace.labels.values)
        ):
            raise _unlabelled(line.trace)
        kept = [run for run in line.runs if _label(line.trace, run.first) is not None]
        if len(kept) < len(line.runs):
            line.trace.notes.append("Left out the time steps that have no label.")
        line.runs[:] = kept
    cut.check(lines, "max_series", context)
    parts, starts, used = [], [], 0
    for line, steps in zip(lines, digests, strict=True):
        trace = line.trace
        for run in line.runs:
            offsets, label, source = cut.offsets(run), _label(trace, run.first), _source(trace, run.first)
            assert label is not None
            parts.append(line.values[:, run.at : run.at + offsets[-1] + cut.window])
            starts.append(used + offsets)
            used += parts[-1].shape[1]
            examples.labels += [label] * len(offsets)
            examples.sources += [trace.where if source is None else source] * len(offsets)
            if source is None:
                examples.source_unit = "files" if trace.uncut else "series"
            first, stop = own_spans(run, offsets, cut.window)
            examples.origins += [f"{trace.where}, from sample {at}" for at in first.tolist()]
            examples.fingerprints.append(fingerprint_spans(steps, first, stop - first))
        examples.notes += [(trace.where, note) for note in trace.notes]
    found = set(examples.labels)
    for trace in (line.trace for line in lines):
        for label in trace.labels.values if trace.labels and trace.label is None else [trace.label]:
            if label is not None and label not in found and len(examples.notes) < 1000:
                examples.notes.append((trace.where, f"No stretch labelled {shown(label)} fills a window."))
    runs = np.repeat(np.arange(len(starts)), [len(one) for one in starts])
    return Batch(np.concatenate(parts, axis=1), np.concatenate(starts), np.full(len(runs), cut.window)), runs


def _label(trace: Trace, step: int) -> Label | None:
    return trace.labels.at(step) if trace.label is None and trace.labels else trace.label


def _source(trace: Trace, step: int) -> Label | None:
    return trace.sources.at(step) if trace.source is None and trace.sources else trace.source


def _unlabelled(trace: Trace) -> InvalidInput:
    return InvalidInput(
        f"{trace.where}: has no label. Give `labels`, one for each series or file, "
        "or say with label_column which column holds them."
    )


def _remembered(context: Context) -> Layout:
    """The signature keeps the rate, window and stride itself, as they came out."""
    given = context.layout.model_dump(exclude={"window", "stride", "sample_rate"})
    return Layout.model_validate(given | context.learned)


def _summary(notes: list[tuple[str, str]]) -> list[str]:
    """Each note once, with where it first applies."""
    places: dict[str, list[str]] = {}
    for where, note in notes:
        kind = "Interpolated missing samples." if note.startswith("Interpolated") else note
        places.setdefault(kind, []).append(where)
    lines = [
        f"{where[0]}{f' and {len(where) - 1:,} more' if len(where) > 1 else ''}: {note}"
        for note, where in places.items()
    ]
    rest = len(lines) - _MOST_NOTES
    return lines if rest <= 0 else [*lines[:_MOST_NOTES], f"And {counted(rest, 'more note')}."]
