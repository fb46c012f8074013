"""Recordings that are worked on in pieces: the same answers, in little more memory than the data takes."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from tests.inputs.helpers import LIMITS, model, refusal
from wavewords.inputs.budget import Budget
from wavewords.inputs.data.recording import Clock, Recording, RunLengthColumn
from wavewords.inputs.layout import Layout
from wavewords.inputs.pieces import PIECE
from wavewords.inputs.prepare.order import in_order
from wavewords.inputs.prepare.pace import sort_and_measure
from wavewords.inputs.prepare.runs import make_even, split
from wavewords.inputs.prepare.samples import interpolate, repair
from wavewords.inputs.schema.task import Task
from wavewords.limits import Limits

ROWS = 32 * PIECE
STEPS = np.arange(ROWS)


def ramp(*, missing=None, ticks=None, **more):
    """A recording at 100 Hz whose samples are their own times."""
    values = (STEPS if ticks is None else ticks).astype(float)
    if missing is not None:
        values[missing] = np.nan
    return Recording("f", values[None], clock=None if ticks is None else Clock(ticks.copy(), 100), **more)


def shuffled(steps):
    return np.random.default_rng(0).permutation(steps)


def prepare(recording, limits=LIMITS):
    one, budget = sort_and_measure(recording, Task(Layout(), limits, model())), Budget(limits)
    values, runs = make_even(one, split(one, 100, 64, budget), 100, budget)
    return SimpleNamespace(recording=one.recording, values=values, runs=runs)


def peak(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


UNTIDY = {
    "every other sample missing": lambda: ramp(missing=STEPS[1:-1:2]),
    "holes of three": lambda: ramp(missing=(STEPS + 4) % 7 < 3),
    "holes, with times": lambda: ramp(missing=(STEPS + 2) % 5 < 2, ticks=STEPS),
    "shuffled": lambda: ramp(ticks=shuffled(STEPS)),
    "newest first": lambda: ramp(ticks=STEPS[::-1].astype(float)),
    "blocks out of order": lambda: ramp(ticks=shuffled(STEPS.reshape(32, -1)).ravel()),
    "repeated times": lambda: ramp(ticks=np.sort(np.r_[STEPS, STEPS[::5]])),
}


@pytest.mark.parametrize("case", UNTIDY)
def test_an_untidy_recording_is_mended_in_less_memory_than_it_takes(case):
    recording = UNTIDY[case]()
    size = recording.values.nbytes + (recording.clock.ticks.nbytes if recording.clock else 0)
    line, used = peak(lambda: prepare(recording))
    (run,) = line.runs
    np.testing.assert_allclose(line.values[0, : run.grid.length], STEPS, atol=1e-6)
    assert used < 0.75 * size


def test_sources_that_take_turns_are_parted_in_less_memory_than_they_take():
    ticks = STEPS // 200 * 100 + STEPS % 100
    codes = STEPS // 100 % 2
    recording = ramp(
        ticks=ticks, sources=RunLengthColumn.of(codes, ["a", "b"]), labels=RunLengthColumn.of(codes, [1, 2])
    )
    line, used = peak(lambda: prepare(recording))
    assert [(line.recording.sources.at(r.first), line.recording.labels.at(r.first)) for r in line.runs] == [
        ("a", 1),
        ("b", 2),
    ]
    assert np.array_equal(line.values[0], np.r_[ticks[codes == 0], ticks[codes == 1]])
    assert used < 0.75 * 16 * ROWS


def test_sorting_keeps_rows_whole_and_those_of_one_time_in_order():
    steps = STEPS[: 3 * PIECE]
    ticks = shuffled(steps * 9 // 10)
    recording = Recording("f", np.stack([steps + 0.1, -steps / 3]), clock=Clock(ticks.copy(), 100))
    expected = recording.values[:, np.argsort(ticks, kind="stable")]
    assert np.array_equal(in_order(recording, LIMITS)[0].values, expected)


def test_a_hole_across_pieces_is_one_gap():
    missing = np.r_[PIECE - 6 : PIECE + 6, 2 * PIECE - 5 : 2 * PIECE + 5, 3 * PIECE : 6 * PIECE, -20:0]
    runs = [(run.first, run.first + run.grid.count) for run in prepare(ramp(missing=missing)).runs]
    assert runs == [(0, PIECE - 6), (PIECE + 6, 3 * PIECE), (6 * PIECE, ROWS - 20)]


def test_holes_longer_than_a_piece_are_interpolated():
    known = np.array([PIECE + 5, 2 * PIECE - 1, 2 * PIECE, 5 * PIECE + 9])
    samples = np.full(8 * PIECE, np.nan)
    samples[known] = [1, -2, 7, 3]
    assert interpolate(samples) == len(samples) - 4
    assert np.array_equal(samples, np.interp(STEPS[: len(samples)], known, [1, -2, 7, 3]))


def test_a_whole_series_is_repaired_in_one_copy():
    values = ramp(missing=STEPS[1:-1:2]).values
    assert peak(lambda: repair(values, "f"))[1] < 1.5 * values.nbytes


@pytest.mark.parametrize(
    "make",
    [
        lambda: ramp(ticks=STEPS + STEPS // 3 * 100),
        lambda: ramp(ticks=shuffled(STEPS), labels=RunLengthColumn.of(STEPS * 2 // ROWS, ["a", "b"])),
    ],
    ids=["gaps", "labels that sorting mixes"],
)
def test_countless_changes_are_refused_before_the_memory_is_spent(make):
    recording = make()
    said, used = peak(lambda: refusal(prepare, recording, Limits(max_changes=1000)))
    assert "WAVEWORDS_MAX_CHANGES" in said
    assert used < 0.75 * 16 * ROWS
