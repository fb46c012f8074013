"""The windows of a recording that comes piece by piece. They are those of the whole recording."""

from dataclasses import dataclass, replace

import numpy as np

from wavewords.inputs.budget import Budget
from wavewords.inputs.data.recording import Recording
from wavewords.inputs.dataset import Windows
from wavewords.inputs.prepare.order import GAP, NONE
from wavewords.inputs.prepare.pace import Pace, with_gaps
from wavewords.inputs.prepare.resample import reach
from wavewords.inputs.prepare.runs import make_even, rate_ratio, smoothing, split
from wavewords.inputs.prepare.windows import WindowSpec, cut


@dataclass(frozen=True)
class Pending:
    """What is kept between pieces: the samples that later windows still need, as they came."""

    tail: Recording
    first: int  # the tail's first step, counted from the recording's first
    phase: float  # how far the next window starts after that, in own steps


def advance(
    pending: Pending | None,
    piece: Recording,
    pace: Pace,
    rate: float | None,
    spec: WindowSpec,
    budget: Budget,
    *,
    last: bool = False,
) -> tuple[Windows, Pending]:
    """The windows that `piece` settles, which holds the next steps of one source in time order.

    Their `start` and `end` count from the recording's first step. With `last`, no more will come.
    """
    before = pending or Pending(piece.take(NONE), 0, 0)
    raw = replace(piece, values=np.concatenate([before.tail.values, piece.values], axis=1))
    if piece.clock and before.tail.clock:
        raw.clock = replace(piece.clock, ticks=np.concatenate([before.tail.clock.ticks, piece.clock.ticks]))
    pace = replace(pace, spacing=pace.spacing or (1,) * len(raw.values))
    one = with_gaps(replace(raw, values=raw.values.copy(), notes=[]), NONE, pace, budget.limits)
    # Later samples still change what lies in an open hole, or within the filter's reach of the end.
    ratio, hole = rate_ratio(pace, rate, raw.where), int(GAP * max(pace.spacing or ()))
    near = (
        0 if ratio == 1 and not pace.step else reach(smoothing(ratio, pace)) + int(ratio * pace.density) + 3
    )
    open_hole = max(
        int(np.argmin(np.r_[np.isnan(channel[::-1][: hole + 1]), False])) for channel in raw.values
    )
    settled = len(raw) if last else len(raw) - open_hole - near

    found = split(one, rate, 1, budget, before.phase)
    long = replace(found, runs=[run for run in found.runs if run.grid.length >= spec.window])
    windows = cut(one, *make_even(one, long, rate, budget), spec, rate)
    done = int(np.count_nonzero(windows.end <= settled))

    keep, phase = max(0, settled - hole - 1), 0.0
    for run in found.runs:
        stop = run.first + run.grid.count
        if stop < settled:  # a gap or a long hole has closed it
            keep = max(keep, stop)
            continue
        position = (
            run.grid.phase + np.count_nonzero(windows.start[:done] >= run.first) * spec.stride * run.grid.step
        )
        times = np.arange(run.grid.count) if run.grid.ticks is None else run.grid.ticks - run.grid.ticks[0]
        row = max(0, min(int(times.searchsorted(position)), settled - run.first) - near - hole - 1)
        if run.first <= max(settled, 0):
            keep, phase = run.first + row, (position - times[row]) / run.grid.step * ratio
        break
    if (
        before.phase
        and not (found.runs and found.runs[0].first == 0)
        and not len(one.breaks[one.breaks < settled])
    ):
        keep, phase = (0, before.phase) if found.short or not keep else (keep, phase)
    times_of = windows.times
    return replace(
        windows,
        windows=windows.windows.take(slice(done)),
        start=windows.start[:done] + before.first,
        end=windows.end[:done] + before.first,
        times=times_of and (lambda steps, ends: times_of(steps - before.first, ends)),
        runs=windows.runs[:done],
        sources=windows.sources and windows.sources[:done],
    ), Pending(raw.take(np.arange(keep, len(raw))), before.first + keep, phase)
