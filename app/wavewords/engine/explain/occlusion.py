"""Relevance for any model: hide a patch of the series, and see how far the class's lead falls."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wavewords.engine.arrays import Floats
from wavewords.engine.batch import Batch
from wavewords.engine.parallel import chunks
from wavewords.engine.vectorizer import CHUNK

FEWEST_PATCHES, MOST_PATCHES = 8, 256
SAMPLES = 1 << 22  # each patch costs a prediction, so a large series gets fewer
CUTS = (4, 8, 16, 32)  # a patch spans one part in this many of the series
CLOSER = 7  # half-overlapping patches around the peak, at each finer width


class Patch(NamedTuple):
    channels: slice
    samples: slice


def lead(scores: Floats, label: int) -> Floats:
    """How far the class's score is above the mean of the others."""
    ahead: Floats = scores[:, label] - np.delete(scores, label, axis=1).mean(axis=1)
    return ahead


def occlude(score: Callable[[Batch], Floats], series: Floats, label: int) -> Floats:
    """(channels, samples): the fall in the lead for each hidden sample, averaged over the patches.

    Whole channels are hidden first. What is left of the budget goes to those that mattered most, and
    then to ever finer patches around the peak, since an event may be far shorter than the series.
    """
    budget = int(np.clip(SAMPLES // series.size, FEWEST_PATCHES, MOST_PATCHES))
    channels, length = series.shape
    intact = lead(score(Batch.of([series])), label)
    falls, covers = np.zeros(series.shape), np.zeros(series.shape)

    def hide(patches: list[Patch]) -> Floats:
        parts = chunks(len(patches), int(np.clip(SAMPLES // series.size, 1, CHUNK)))
        scores = [score(Batch.of([_hidden(series, patch) for patch in patches[part]])) for part in parts]
        lost = intact - lead(np.concatenate(scores), label)
        for patch, fall in zip(patches, lost, strict=True):
            falls[patch] += fall / falls[patch].size
            covers[patch] += 1
        return lost

    bands = chunks(channels, -(-channels // (budget // 2)))
    effects = hide([Patch(band, slice(0, length)) for band in bands])
    finest = length // CUTS[-1]
    widths = [finest >> halvings for halvings in range(1, finest.bit_length())][: budget // (4 * CLOSER)]
    budget -= len(bands) + CLOSER * len(widths)
    chosen = np.argsort(-abs(effects), kind="stable")[: max(1, budget // 64)]
    hide([Patch(bands[band], span) for band in chosen for span in _spans(length, budget // len(chosen))])
    for width in widths:
        channel, peak = divmod(int((falls / covers).argmax()), length)
        starts = np.unique(
            (peak + (np.arange(CLOSER) - 1 - CLOSER // 2) * width // 2).clip(0, length - width)
        )
        hide([Patch(slice(channel, channel + 1), slice(start, start + width)) for start in starts.tolist()])
    return falls / covers


def _spans(length: int, most: int) -> list[slice]:
    """Half-overlapping stretches, from coarse to as fine as `most` of them allow."""
    spans: list[slice] = []
    for cuts in CUTS:
        width = min(length, max(2, length // cuts))
        count = min(2 * cuts - 1, length - width + 1, most)
        if len(spans) + count > most:
            break
        starts = np.linspace(0, length - width, count).round().astype(int)
        spans += [slice(start, start + width) for start in starts]
    return spans


def _hidden(series: Floats, patch: Patch) -> Floats:
    """The patch becomes a line between its neighbours, which adds no edge that could pass for a feature."""
    rows, start, stop = series[patch.channels], patch.samples.start, patch.samples.stop
    ends = [rows[:, at] for at in (start - 1, stop) if 0 <= at < rows.shape[1]] or [rows.mean(axis=1)]
    hidden = series.copy()
    hidden[patch] = np.linspace(ends[0], ends[-1], stop - start + 2, axis=1)[:, 1:-1]
    return hidden
