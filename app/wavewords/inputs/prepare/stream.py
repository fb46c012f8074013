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
    """What is kept between pieces."""

    tail: Recording  # the samples that later windows still need, as they came
    first: int = 0  # the tail's first step, counted from the recording's first
    resume: int = 0  # the tail's step where the open run goes on. Those before only show how long holes are
    phase: float = 0  # how far the next window starts after that, in own steps


@dataclass(frozen=True)
class Stream:
    pace: Pace
    rate: float | None  # the model's
    spec: WindowSpec

    def advance(
        self, pending: Pending | None, piece: Recording, budget: Budget, *, last: bool = False
    ) -> tuple[Windows, Pending]:
        """The windows that `piece` settles, which holds the next steps of one source in time order.

        Their `start` and `end` count from the recording's first step. With `last`, no more will come.
        """
        before = pending or Pending(piece.take(NONE))
        raw, rate = _joined(before.tail, piece), self.rate
        pace = replace(self.pace, spacing=self.pace.spacing or (1,) * len(raw.values))
        one = with_gaps(
            replace(raw, values=raw.values.copy()), np.array([before.resume]), pace, budget.limits
        )
        found = split(one, rate, 0, budget, (before.resume, before.phase))
        runs = [run for run in found.runs if run.first >= before.resume]
        long = replace(found, runs=[run for run in runs if run.grid.length >= self.spec.window])
        windows = cut(one, *make_even(one, long, rate, budget), self.spec, rate)

        # Later samples still change what lies in an open hole, or within the filter's reach of the end.
        ratio, hole = rate_ratio(pace, rate, raw.where), int(GAP * max(pace.spacing or ())) + 1
        near = reach(smoothing(ratio, pace)) + int(ratio * pace.density) + 3 if pace.step or ratio != 1 else 0
        unfilled = (
            np.logical_and.accumulate(np.isnan(raw.values[:, ::-1][:, :hole]), axis=1).sum(axis=1).max()
        )
        settled = len(raw) if last else len(raw) - int(unfilled) - near
        done = int(np.count_nonzero(windows.end <= settled))

        resume, phase = len(raw), 0.0
        if run := next((run for run in runs if run.first + run.grid.count >= settled), None):
            grid, given = run.grid, np.count_nonzero(windows.start[:done] >= run.first)
            times = np.arange(grid.count) if grid.ticks is None else grid.ticks - grid.ticks[0]
            following = grid.phase + given * self.spec.stride * grid.step
            row = max(0, min(int(times.searchsorted(following)), settled - run.first) - near - hole)
            resume, phase = run.first + row, float(following - times[row]) / grid.step * ratio
        keep = max(0, resume - hole)
        after = Pending(raw.take(np.arange(keep, len(raw))), before.first + keep, resume - keep, phase)
        return _first(windows, done, before.first), after


def _joined(tail: Recording, piece: Recording) -> Recording:
    joined = replace(piece, values=np.concatenate([tail.values, piece.values], axis=1))
    if piece.clock and tail.clock:
        joined.clock = replace(piece.clock, ticks=np.concatenate([tail.clock.ticks, piece.clock.ticks]))
    return joined


def _first(windows: Windows, count: int, offset: int) -> Windows:
    """The first `count` windows, in a recording that has `offset` more steps before them."""
    times = windows.times
    return replace(
        windows,
        windows=windows.windows.take(slice(count)),
        start=windows.start[:count] + offset,
        end=windows.end[:count] + offset,
        times=times and (lambda steps, ends: times(steps - offset, ends)),
        runs=windows.runs[:count],
        sources=windows.sources and windows.sources[:count],
    )
