"""A trace's steps in time order, and the pace at which they came."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wavewords.engine.arrays import Array, Ints
from wavewords.errors import InvalidInput
from wavewords.inputs.context import Context
from wavewords.inputs.layout import FASTEST, SLOWEST
from wavewords.inputs.recordings.sorting import sort_steps, sorted_steps
from wavewords.inputs.traces.trace import Trace, pieces

GAP = 10  # a pause or a hole of more steps than this is a gap: it is never interpolated
NONE: Ints = np.empty(0, np.int64)
_ENOUGH = 1 << 17  # steps, to measure a pace


@dataclass(frozen=True)
class Paced:
    trace: Trace  # in order
    breaks: Ints  # the steps that do not follow on from the one before
    rate: float | None  # Hz
    step: float | None = None  # ticks between samples, where timestamps say when each was taken


def pace(trace: Trace, context: Context) -> Paced:
    trace = _by_source(trace, context)
    breaks = trace.sources.starts[1:] if trace.sources else NONE
    if trace.clock is None or len(trace) < 2:
        return Paced(trace, breaks, trace.rate or context.layout.sample_rate)
    trace, breaks = _by_time(trace, breaks, context)
    assert trace.clock
    ticks = trace.clock.ticks
    densest, per_sample = _densest(trace)
    steps = np.diff(densest)
    crowd = min(4 * per_sample, len(ticks))
    crowded = np.count_nonzero(ticks[crowd:] == ticks[:-crowd]) > len(breaks) * crowd
    if crowded or np.count_nonzero(steps == 0) > len(breaks) + 0.2 * len(steps) or not (steps > 0).any():
        return _coarse(trace, breaks, steps, context)
    step = _typical(steps[steps > 0])
    gaps = _with_gaps(breaks, trace, GAP * step, context)
    return Paced(trace, gaps, _rate(trace, step, context), step)


def even_rate(rate: float) -> float:
    """The round rate, or round interval, that a measured rate stands for."""
    if rate < 1:
        return 1 / even_rate(1 / rate)
    for digits, within in ((5, 1e-7), (2, 0.004)):
        if abs((rounded := float(f"{rate:.{digits}g}")) - rate) <= within * rate:
            return rounded
    return float(f"{rate:.3g}")


def _by_source(trace: Trace, context: Context) -> Trace:
    """Brings together the steps of sources that take turns."""
    sources = trace.sources
    if sources is None or len(sources.codes) == len(np.unique(sources.codes)):
        return trace
    if trace.clock is None and len(trace) > 16 * len(sources.codes):
        return trace  # without time, nothing says that a source's next turn follows on from its last
    trace = sort_steps(trace, "sources", [slice(None)], context)
    trace.notes.append("Grouped the rows by source.")
    return trace


def _by_time(trace: Trace, breaks: Ints, context: Context) -> tuple[Trace, Ints]:
    assert trace.clock
    ticks = trace.clock.ticks
    if not _falls(ticks, breaks, 0).any():
        return trace, breaks
    if not trace.sparse and len(restarts := _restarts(ticks, breaks)):
        breaks = np.union1d(breaks, restarts)
        trace.notes.append("The clock starts again partway; each stretch is taken as a recording of its own.")
    if spans := _unsorted(ticks, breaks):
        trace = sort_steps(trace, "time", spans, context)
        trace.notes.append("Sorted the samples by time.")
    return trace, breaks


def _falls(ticks: Array, breaks: Ints, least: float) -> Array:
    """Whether the clock goes back by more than `least` at each step, other than at a break."""
    falls = np.zeros(len(ticks), bool)
    for piece in pieces(len(ticks) - 1):
        falls[1:][piece] = ticks[piece] - ticks[1:][piece] > least
    falls[breaks] = False
    return falls


def _unsorted(ticks: Array, breaks: Ints) -> list[slice]:
    """The spans between breaks that are out of order."""
    edges = np.r_[0, breaks, len(ticks)]
    found = np.flatnonzero(np.logical_or.reduceat(_falls(ticks, breaks, 0), edges[:-1]))
    return [slice(edges[at], edges[at + 1]) for at in found]


def _restarts(ticks: Array, breaks: Ints) -> Ints:
    """The steps where the clock starts again, so that sorting would shuffle two recordings together."""
    falls = _falls(ticks, breaks, GAP * float(np.median(np.abs(np.diff(ticks[:_ENOUGH])))))
    if not 0 < 16 * np.count_nonzero(falls) <= len(ticks):
        return NONE
    restarts = np.flatnonzero(falls)
    turns = 0  # how often the sorted steps would pass from one stretch to another
    for span in _unsorted(ticks, breaks):
        stretches = NONE
        for steps in sorted_steps(ticks[span]):
            stretches = np.r_[stretches[-1:], restarts.searchsorted(span.start + steps, side="right")]
            turns += int(np.count_nonzero(np.diff(stretches)))
    return restarts if turns > 4 * (len(restarts) + len(breaks)) else NONE


def _densest(trace: Trace) -> tuple[Array, int]:
    """The first timestamps of the fullest channel, and how many steps there are to each of its samples."""
    assert trace.clock
    ticks = trace.clock.ticks[:_ENOUGH]
    present = max((~np.isnan(channel[:_ENOUGH]) for channel in trace.values), key=np.count_nonzero)
    count = int(np.count_nonzero(present))
    return (ticks[present], round(len(ticks) / count)) if count > 1 else (ticks, 1)


def _typical(steps: Array) -> float:
    """The mean step. Each counts as the nearest whole number of median steps, so lost samples add no bias."""
    median = float(np.median(steps))
    steps = steps[steps <= GAP * median].astype(np.float64)
    counts = np.rint(steps / median)
    # Long steps are lost samples only if the others keep to their grid; otherwise they are jitter.
    on_grid = np.median(np.abs(steps / median - counts)) < 0.1
    return float(steps.sum() / (np.maximum(counts, 1).sum() if on_grid else len(steps)))


def _jumps(ticks: Array, longest: float) -> Iterator[Ints]:
    """The steps that come more than `longest` after the one before, a piece at a time."""
    for piece in pieces(len(ticks)):
        yield np.flatnonzero(np.diff(ticks[piece.start : piece.stop + 1]) > longest) + piece.start + 1


def _with_gaps(breaks: Ints, trace: Trace, longest: float, context: Context) -> Ints:
    """`breaks`, and the steps after each pause of more than `longest`."""
    assert trace.clock
    found, count = [NONE], 0
    for jumps in _jumps(trace.clock.ticks, longest):
        found.append(jumps)
        count += len(jumps)
        context.limits.enforce("max_changes", count, f"{trace.where}: the number of gaps in time, so far,")
    return np.union1d(breaks, np.concatenate(found))


def _rate(trace: Trace, step: float, context: Context) -> float | None:
    assert trace.clock
    per_second = trace.clock.per_second or trace.clock.guess_unit(step, context)
    if per_second is None:
        return None
    if not trace.clock.per_second and step >= 1 and not context.remembered.time_unit:
        trace.notes.append(f"The timestamps have no unit; took them to mean {per_second / step:.4g} Hz.")
    if not SLOWEST <= per_second / step <= FASTEST:
        raise InvalidInput(
            f"{trace.where}: the timestamps give {per_second / step:g} Hz. Check them, and time_unit."
        )
    return per_second / step


def _if_plausible(rate: float | None, trace: Trace) -> float | None:
    """The rate of the training data, unless the rows between timestamps show another."""
    assert trace.clock
    ticks, unit = trace.clock.ticks[:_ENOUGH], trace.clock.per_second
    changes = np.flatnonzero(np.diff(ticks) > 0) + 1
    if rate is None or unit is None or len(changes) < 2:
        return rate
    seconds = np.abs(np.diff(ticks[changes])) / unit
    stretch = np.quantile(seconds * rate / np.diff(changes), 0.25, method="lower")  # gaps only raise it
    return rate if 0.8 < stretch < 1.25 else None


def _coarse(trace: Trace, breaks: Ints, steps: Array, context: Context) -> Paced:
    """Timestamps that many samples share cannot place them, but they still show where the gaps are."""
    assert trace.clock
    rate = context.layout.sample_rate or _if_plausible(context.remembered.sample_rate, trace)
    if rate is None:
        shared = np.diff(np.concatenate([[0], *_jumps(trace.clock.ticks, 0), [len(trace)]])).max()
        raise InvalidInput(
            f"{trace.where}: the timestamps are too coarse to place the samples: up to {shared:,} share one. "
            "Give sample_rate to take the rows as evenly spaced, or source_column if devices share the rows."
        )
    context.learned["sample_rate"] = rate
    trace.notes.append(f"The timestamps are too coarse; took the samples as evenly spaced at {rate:g} Hz.")
    if (steps > 0).any():
        unit = trace.clock.per_second or 0
        longest = max(1.5 * float(np.median(steps[steps > 0])), GAP * unit / rate)
        breaks = _with_gaps(breaks, trace, longest, context)
    return Paced(trace, breaks, rate)
