"""Cutting a timeline into windows, and finding them again in the recording."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wavewords.engine.arrays import Ints
from wavewords.engine.batch import Batch
from wavewords.errors import InvalidInput
from wavewords.inputs.context import Context
from wavewords.inputs.dataset import Recording, Time
from wavewords.inputs.layout import seconds
from wavewords.inputs.recordings.order import Paced
from wavewords.inputs.recordings.timeline import Run, Timeline
from wavewords.inputs.samples import check_length
from wavewords.inputs.traces.trace import PIECE, pieces


@dataclass(frozen=True)
class Cut:
    """A window and a stride, in samples at the model's rate."""

    window: int
    stride: int

    @classmethod
    def of(cls, rate: float | None, context: Context) -> "Cut":
        layout, model = context.layout, context.signature
        window = _samples(layout.window, "window", rate)
        stride = _samples(layout.stride, "stride", rate)
        if model and window:
            check_length(window, model, "window")
        elif model:
            window, stride = model.window or (model.shortest + model.longest) // 2, stride or model.stride
        assert window
        context.limits.enforce("max_length", window, "The window, in samples,")
        return cls(window, stride or window)

    def count(self, run: Run) -> int:
        return (run.grid.length - self.window) // self.stride + 1

    def offsets(self, run: Run) -> Ints:
        return np.arange(self.count(run)) * self.stride

    def check(self, timelines: list[Timeline], setting: str, context: Context) -> None:
        """Refuses a cut that gives no windows, or too many for the limit `setting`."""
        count = sum(self.count(run) for timeline in timelines for run in timeline.runs)
        if not count:
            where = timelines[0].trace.where if len(timelines) == 1 else "The recordings"
            raise InvalidInput(
                f"{where}: a window takes {self.window:,} samples, but the longest stretch without a gap or "
                f"a change of label or source has {max(one.longest for one in timelines):,}. "
                "Send more, or set a shorter window."
            )
        context.limits.enforce(setting, count, "The number of windows, which a longer stride lowers,")
        samples = count * self.window * len(timelines[0].values)
        context.limits.enforce("max_window_samples", samples, "The number of samples over all windows")


def _samples(span: int | str | None, setting: str, rate: float | None) -> int | None:
    if not isinstance(span, str):
        return span
    if rate is None:
        raise InvalidInput(
            f"{setting}: {span} is a time, but the data's rate is not known. "
            f"Give sample_rate or time_unit, or give {setting} in samples."
        )
    samples = round(seconds(span) * rate)
    if not 1 <= samples <= 10**9:
        raise InvalidInput(f"{setting}: {span} is {samples:,} samples at {rate:g} Hz. Expected 1 to 10^9.")
    return samples


def own_spans(run: Run, offsets: Ints, window: int) -> tuple[Ints, Ints]:
    """The start and the end, in the trace's own steps, of the run's windows at `offsets`."""
    start = _own_steps(run, offsets)
    return start, np.maximum(_own_steps(run, offsets + window), start + 1)


def _own_steps(run: Run, offsets: Ints) -> Ints:
    """The trace's own step that is nearest to each of a run's even samples at `offsets`."""
    stride = int(offsets[1] - offsets[0]) if len(offsets) > 1 else 1
    parts = [run.grid.positions(offsets[piece]) for piece in pieces(len(offsets), PIECE // stride + 1)]
    nearest = np.rint(np.concatenate(parts)).astype(np.int64)
    return run.first + np.where(offsets < run.grid.length, nearest, run.grid.count)


def recording(paced: Paced, timeline: Timeline, cut: Cut, rate: float | None) -> Recording:
    columns = []
    for run in timeline.runs:
        offsets = cut.offsets(run)
        start, end = own_spans(run, offsets, cut.window)
        columns.append(np.stack([run.at + offsets, start, end, np.full(len(end), run.stretch)]))
    at, start, end, stretches = np.concatenate(columns, axis=1)
    batch = Batch(timeline.values, at, np.full(len(at), cut.window))
    times = partial(_times, paced, paced.rate or rate) if paced.trace.clock or paced.rate or rate else None
    return Recording(batch, start, end, times, stretches, timeline.trace.notes)


def _times(paced: Paced, rate: float | None, positions: Ints, ends: bool) -> list[Time]:
    clock = paced.trace.clock
    if clock is None:
        return list((positions / (rate or 1)).tolist())
    # A window ends when the next sample was taken or, before a gap, would have been.
    last = (positions == len(clock.ticks)) | (np.isin(positions, paced.breaks) & ends)
    step = min(paced.step or ((clock.per_second or 0) / rate if rate else 0), 2.0**61)
    return clock.written(clock.ticks[positions - last] + last * (round(step) if clock.is_whole else step))
