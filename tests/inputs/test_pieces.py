"""A recording that comes piece by piece gives the windows of the whole."""

from dataclasses import replace

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.inputs.helpers import LIMITS, model
from wavewords.errors import InvalidInput
from wavewords.inputs.budget import Budget
from wavewords.inputs.data.recording import Clock, Recording
from wavewords.inputs.layout import Layout
from wavewords.inputs.prepare.pace import sort_and_measure
from wavewords.inputs.prepare.runs import spacings
from wavewords.inputs.prepare.series import in_windows
from wavewords.inputs.prepare.stream import Stream
from wavewords.inputs.prepare.windows import WindowSpec
from wavewords.inputs.schema.task import Task

ROWS = 400


@st.composite
def recordings(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    values, rate = rng.normal(size=(2, ROWS)), draw(st.sampled_from([100, 100, 40, 110, 250, 416]))
    for size in draw(st.lists(st.sampled_from([1, 3, 10, 11, 30]), max_size=4)):
        start = rng.integers(ROWS - size - 1)
        values[rng.integers(2), start : start + size] = np.nan
    kind = draw(st.sampled_from(["none", "even", "rounded", "jittered", "lossy", "repeats"]))
    if kind == "none":
        return Recording("r", values, rate=rate)
    steps = np.ones(ROWS) + (kind == "lossy") * (rng.random(ROWS) < 0.2)
    steps[rng.integers(ROWS, size=draw(st.integers(0, 3)))] = 50
    times = (steps.cumsum() + (kind == "jittered") * rng.uniform(-0.4, 0.4, ROWS)) * 1000 / rate
    if kind == "repeats":
        times[20::20] = times[19:-1:20]
    return Recording("r", values, clock=Clock(np.floor(times) if kind == "rounded" else times, 1000))


@settings(max_examples=80)
@given(
    recordings(), st.sampled_from([(8, 8), (30, 7), (8, 50)]), st.sampled_from([4, 40]), st.integers(0, 99)
)
def test_any_cut_into_pieces_gives_the_windows_of_the_whole(recording, cut, most, seed):
    rows, spec = np.arange(ROWS), WindowSpec(*cut)
    task = Task(
        Layout(), LIMITS, model(spec.window, channels=2, rate=100, window=spec.window, stride=spec.stride)
    )
    try:
        whole = in_windows(recording.take(rows), task, Budget(LIMITS))
    except InvalidInput:
        assume(False)
    pace = sort_and_measure(recording.take(rows), task).pace
    stream = Stream(replace(pace, spacing=spacings(recording, pace)), 100, spec)
    edges = np.random.default_rng(seed).integers(1, most + 1, ROWS).cumsum()
    pending, found, samples = None, [], []
    for steps in np.split(rows, edges[edges < ROWS]):
        last = steps[-1] == ROWS - 1
        windows, pending = stream.advance(pending, recording.take(steps), Budget(LIMITS), last=last)
        found += zip(windows.start.tolist(), windows.end.tolist(), strict=True)
        samples += [one.copy() for one in windows.windows]
        assert len(pending.tail) < 5 * spec.window + 100
    assert found == list(zip(whole.start.tolist(), whole.end.tolist(), strict=True))
    np.testing.assert_allclose(samples, list(whole.windows), atol=1e-7)
