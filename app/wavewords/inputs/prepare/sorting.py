"""Sorting a recording's steps in its own memory, as a long recording should not be held twice."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from wavewords.engine.arrays import Array, Ints
from wavewords.inputs.data.recording import Recording, RunLengthColumn
from wavewords.inputs.pieces import PIECE, pieces
from wavewords.limits import Limits


def sort_steps(
    recording: Recording, by: Literal["time", "sources"], spans: list[slice], limits: Limits
) -> Recording:
    """The recording with the steps of each span in order. It overwrites `recording`'s arrays."""
    marks = {name: one for name in ("labels", "sources") if (one := getattr(recording, name))}
    arrays = {"values": recording.values} | {
        name: _step_codes(one, len(recording)) for name, one in marks.items()
    }
    if recording.clock:
        arrays["time"] = np.require(recording.clock.ticks, requirements="W")
    for span in spans:
        _sort(arrays[by][span], [array[..., span] for array in arrays.values()])
    for name, one in marks.items():
        changes = int(np.count_nonzero(arrays[name][1:] != arrays[name][:-1]))
        limits.enforce(
            "max_changes", changes, f"{recording.where}: the number of times that the sorted {name} change"
        )
        marks[name] = RunLengthColumn.of(arrays[name], one.values)
    clock = recording.clock and replace(recording.clock, ticks=arrays["time"])
    return replace(recording, clock=clock, ids=None, notes=list(recording.notes), **marks)


def _step_codes(marks: RunLengthColumn, length: int) -> Array:
    """The code at each step, in the smallest type that holds it."""
    codes = marks.codes.astype(np.min_scalar_type(marks.codes.max()))
    return codes.repeat(np.diff(marks.starts, append=length))


def sorted_steps(keys: Array) -> Iterator[Ints]:
    """A stable argsort of timestamps in about sixteen parts, so that it is never held whole."""
    sample = np.sort(keys[::1024])
    every = max(PIECE // 1024, len(sample) // 16)
    for low, high in pairwise([-np.inf, *sample[every::every], np.inf]):
        steps = np.flatnonzero((keys >= low) & (keys < high))
        yield steps[np.argsort(keys[steps], kind="stable")]


def _sort(keys: Array, arrays: list[Array]) -> None:
    """A stable merge sort of `arrays` along their last axis. `keys` is one of them."""
    if len(keys) <= PIECE:
        order = np.argsort(keys, kind="stable")
        for array in arrays:
            array[:] = array[..., order]
        return
    middle = len(keys) // 2
    for half in (slice(middle), slice(middle, None)):
        _sort(keys[half], [array[..., half] for array in arrays])
    first, second = keys[:middle], keys[middle:]
    if first[-1] > second[0]:
        later = np.zeros(len(keys), bool)  # the places that the second half takes
        for piece in pieces(len(second)):
            later[first.searchsorted(second[piece], side="right") + np.arange(piece.start, piece.stop)] = True
        for column in chain(*map(np.atleast_2d, arrays)):
            _merge(column, middle, later)


def _merge(column: Array, middle: int, later: Array) -> None:
    first, second = column[:middle].copy(), column[middle:]
    for piece in pieces(len(column)):
        seconds, firsts = np.flatnonzero(later[piece]), np.flatnonzero(~later[piece])
        column[piece][seconds] = second[: len(seconds)].copy()
        column[piece][firsts] = first[: len(firsts)]
        first, second = first[len(firsts) :], second[len(seconds) :]
