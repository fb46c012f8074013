"""A recording's steps, grouped by source and in time order."""

import numpy as np

from wavewords.engine.arrays import Array, Ints
from wavewords.inputs.data.recording import Recording
from wavewords.inputs.pieces import pieces
from wavewords.inputs.prepare.sorting import sort_steps, sorted_steps
from wavewords.inputs.schema.profile import SAMPLE, epoch_unit
from wavewords.limits import Limits

GAP = 10  # a pause or a hole of more steps than this is a gap: it is never interpolated
NONE: Ints = np.empty(0, np.int64)


def in_order(recording: Recording, limits: Limits) -> tuple[Recording, Ints]:
    """The recording, sorted in its own memory, and the steps where a source or its clock starts anew."""
    sources = recording.sources
    # Without time, nothing says that a source's next long turn follows on from its last.
    turns = len(sources.codes) if sources and len(sources.codes) > len(np.unique(sources.codes)) else 0
    if turns and (recording.clock or len(recording) <= 16 * turns):
        recording = sort_steps(recording, "sources", [slice(None)], limits)
        recording.notes.append("Grouped the rows by source.")
    breaks = recording.sources.starts[1:] if recording.sources else NONE
    if not recording.clock or not _falls(ticks := recording.clock.ticks, breaks, 0).any():
        return recording, breaks
    since_boot = recording.clock.zone is None and not epoch_unit(ticks)
    if not recording.sparse and len(restarts := _restarts(ticks, breaks, since_boot)):
        breaks = np.union1d(breaks, restarts)
        recording.notes.append(
            "The clock starts again partway; each stretch is taken as a recording of its own."
        )
    if spans := _unsorted(ticks, breaks):
        recording = sort_steps(recording, "time", spans, limits)
        recording.notes.append("Sorted the samples by time.")
    return recording, breaks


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


def _restarts(ticks: Array, breaks: Ints, since_boot: bool) -> Ints:
    """The steps where the clock starts again or wraps, rather than being out of order.

    Sorting would then shuffle two recordings together, or put the later one first, with a gap between.
    """
    gap = GAP * float(np.median(np.abs(np.diff(ticks[:SAMPLE]))))
    falls = _falls(ticks, breaks, gap)
    if not 0 < 16 * np.count_nonzero(falls) <= len(ticks):
        return NONE
    restarts = np.flatnonzero(falls)
    turns = joins = 0  # how often the sorted steps would pass from one stretch to another, and without a gap
    for span in _unsorted(ticks, breaks):
        steps = NONE
        for more in sorted_steps(ticks[span]):
            steps = np.r_[steps[-1:], span.start + more]
            turned = np.flatnonzero(np.diff(restarts.searchsorted(steps, side="right")))
            turns += len(turned)
            joins += int(np.count_nonzero(ticks[steps[turned + 1]] - ticks[steps[turned]] <= gap))
    return restarts if turns > 4 * (len(restarts) + len(breaks)) or (since_boot and not joins) else NONE
