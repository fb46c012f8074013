"""The one step between every format and a model: split at gaps, align the channels, and resample."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.errors import InvalidInput
from wavewords.inputs.context import Context
from wavewords.inputs.recordings.order import GAP, NONE, Paced
from wavewords.inputs.recordings.resample import Grid, resample
from wavewords.inputs.samples import (
    check_length,
    check_range,
    filled,
    interpolate,
    is_clean,
    mostly_missing,
    place,
    unpadded,
)
from wavewords.inputs.traces.trace import PIECE, Trace, pieces

MOST_UP, MOST_DOWN = 20, 1000  # the furthest that a rate is raised or lowered


@dataclass(frozen=True)
class Run:
    """Samples that follow on from each other, under one label and source."""

    first: int  # in the trace's own steps
    at: int  # in the timeline's values
    grid: Grid
    stretch: int  # runs that only a label sets apart share one


@dataclass(frozen=True)
class Timeline:
    trace: Trace
    values: Floats  # C-contiguous, and finite within the runs
    runs: list[Run]
    longest: int  # the longest run, including those that were too short to keep


def timeline(paced: Paced, rate: float | None, context: Context, *, window: int | None = None) -> Timeline:
    """The trace at `rate`. With a window, as the runs that hold one; without, as a single run."""
    trace = paced.trace
    ratio = _ratio(paced, rate)
    holes = _holes(trace, paced.step is not None)
    firsts, stops, stretches = _spans(paced, holes) if window else _whole(paced)
    ticks = trace.clock.ticks if trace.clock and paced.step else None
    own = stops - firsts if ticks is None else (ticks[stops - 1] - ticks[firsts]) / paced.step + 1
    lengths = np.maximum(np.rint(own / ratio), 1).astype(np.int64)
    kept = np.flatnonzero(lengths >= (window or 1))
    context.limits.enforce("max_series", len(kept), f"{trace.where}: the number of stretches between gaps")
    total = int(lengths[kept].sum())
    if context.signature and not window:
        check_length(total, context.signature, trace.where)
    context.spend(max(0, total - len(trace)) * len(trace.values))
    step, runs = ratio * (paced.step or 1), []
    for first, stop, length, stretch in zip(
        *(a[kept].tolist() for a in (firsts, stops, lengths, stretches)), strict=True
    ):
        grid = Grid(stop - first, length, step, None if ticks is None else ticks[first:stop])
        runs.append(Run(first, first, grid, stretch))
    if holes is not None:
        runs = _filled(trace, runs)
    values = trace.values
    if not all(run.grid.fits for run in runs):
        values, runs = _resampled(trace, runs, total)
        trace.notes.append(_resampling_note(paced.rate, rate, ratio))
    return Timeline(trace, values, runs, int(lengths.max(initial=0)))


def _ratio(paced: Paced, rate: float | None) -> float:
    """Own samples for each even one."""
    if not (rate and paced.rate):
        return 1
    ratio = paced.rate / rate
    if not 1 / MOST_UP <= ratio <= MOST_DOWN:
        raise InvalidInput(
            f"{paced.trace.where}: {paced.rate:.4g} Hz is too far from the {rate:.4g} Hz it is needed at; "
            f"expected {rate / MOST_UP:.4g} to {rate * MOST_DOWN:.4g} Hz. Check sample_rate and time_unit."
        )
    return ratio


def _resampling_note(own: float | None, rate: float | None, ratio: float) -> str:
    if own and rate and abs(ratio - 1) > 0.005:
        return f"Resampled from {own:.4g} Hz to {rate:.4g} Hz."
    return f"Resampled to an even {f'{rate or own:.4g} Hz' if rate or own else 'rate'}."


def _holes(trace: Trace, timed: bool) -> Ints | None:
    """The (start, stop) of each long hole in any channel; None if no sample at all is missing."""
    if is_clean(trace.values):
        return None
    check_range(trace.values, trace.where, trace.names)
    counts = [len(trace) - int(np.count_nonzero(np.isnan(channel))) for channel in trace.values]
    if min(counts) == len(trace):
        return None
    length = unpadded(trace.values)
    # Channels with timestamps may take turns, so the fullest one says how many samples there should be.
    expected = max(counts) if timed and sum(counts) >= length else length
    holes = [np.array([[length, len(trace)]])]
    for at, (channel, count) in enumerate(zip(trace.values, counts, strict=True)):
        if count < (1 if trace.sparse else expected / 2):
            raise mostly_missing(place(trace.where, at, trace.names), expected - count, expected)
        spacing = _spacing(channel, count)
        holes += [found[found[:, 1] - found[:, 0] > GAP * spacing] for found in _missing(channel)]
    return np.concatenate(holes)


def _missing(channel: Floats) -> Iterator[Ints]:
    """The (start, stop) of every hole, a piece at a time."""
    begun = NONE  # the start of a hole that the last piece ended in
    for piece in pieces(len(channel)):
        changes = np.flatnonzero(np.diff(np.isnan(channel[piece]), prepend=len(begun) > 0))
        edges = np.concatenate([begun, changes + piece.start])
        closed, begun = np.split(edges, [len(edges) // 2 * 2])
        yield closed.reshape(-1, 2)
    if len(begun):
        yield np.array([[begun[0], len(channel)]])


def _spacing(channel: Floats, count: int) -> float:
    """The usual number of steps between a channel's `count` samples: 1, unless most are next to a hole."""
    sizes = np.concatenate([np.diff(found).astype(np.int32) for found in _missing(channel)])
    return float(np.median(sizes, overwrite_input=True)) + 1 if 2 * len(sizes) > count else 1


def _spans(paced: Paced, holes: Ints | None) -> tuple[Ints, Ints, Ints]:
    """The first step, the stop and the stretch of every run."""
    trace = paced.trace
    holes = NONE.reshape(0, 2) if holes is None else holes
    breaks = np.union1d(paced.breaks, holes)
    edges = np.unique(
        np.concatenate([[0, len(trace)], breaks, trace.labels.starts if trace.labels else NONE])
    )
    firsts, stops = edges[:-1], edges[1:]
    begun, ended = (np.searchsorted(np.sort(edge), firsts, side="right") for edge in holes.T)
    whole = begun == ended
    return firsts[whole], stops[whole], np.searchsorted(breaks, firsts[whole], side="right")


def _whole(paced: Paced) -> tuple[Ints, Ints, Ints]:
    if len(paced.breaks):
        raise InvalidInput(
            f"{paced.trace.where}: expected an unbroken series, but at sample {paced.breaks[0]:,} there is a "
            "long gap or another source. Cut it there, or send it as a recording: with `window` to train, "
            "or to /classify/recording.",
            code="needs_window",
        )
    return np.array([0]), np.array([len(paced.trace)]), np.array([0])


def _filled(trace: Trace, runs: list[Run]) -> list[Run]:
    """Interpolates each run's missing samples from that run alone. A run that lacks a channel is dropped."""
    count, kept = 0, []
    for run in runs:
        values = trace.values[:, run.first : run.first + run.grid.count]
        if not any(np.isnan(np.fmax.reduce(channel)) for channel in values):
            count += sum(interpolate(channel, run.grid.ticks) for channel in values)
            kept.append(run)
    if count:
        trace.notes.append("Aligned the channels in time." if trace.sparse else filled(count))
    return kept


def _share(values: Floats, ticks: Array) -> None:
    """Samples with one timestamp become their mean, so that none is lost."""
    for start, stop in pairwise([*ticks.searchsorted(ticks[::PIECE]), len(ticks)]):
        own, times = values[:, start:stop], ticks[start:stop]
        if (again := times[1:] == times[:-1]).any():
            firsts = np.flatnonzero(np.r_[True, ~again])
            sizes = np.diff(firsts, append=len(times))
            own[:] = (np.add.reduceat(own, firsts, axis=1) / sizes).repeat(sizes, axis=1)


def _resampled(trace: Trace, runs: list[Run], total: int) -> tuple[Floats, list[Run]]:
    """In the trace's own memory where that has room, as a long recording should not be held twice."""
    moved, at = [], 0
    for run in runs:
        moved.append(Run(run.first, at, run.grid, run.stretch))
        at += run.grid.length
    stops = [*(run.first for run in runs[1:]), len(trace)]
    room = all(run.at + run.grid.length <= stop for run, stop in zip(moved, stops, strict=True))
    values = trace.values if room else np.empty((len(trace.values), total))
    for run in moved:
        own = trace.values[:, run.first : run.first + run.grid.count]
        if run.grid.ticks is not None:
            _share(own, run.grid.ticks)
        resample(own, run.grid, values[:, run.at : run.at + run.grid.length])
    return values, moved
