"""Families of groups, each of which looks at a series in one way, and how their tests are drawn."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.multibrief.bank import Source as S
from wavewords.engine.multibrief.count import BITS
from wavewords.engine.multibrief.thresholds import draw_thresholds
from wavewords.engine.multibrief.word_tests import LEVELS, WIDEST, WordTests

NARROWEST = 4
POOLING = (0.5, 3.5)  # a row pools between window / 2**0.5 and window / 2**3.5 samples, rounded down
# A group is counted this often within its finest pooling, and in all. Less costs accuracy: counts get noisy.
OVERSAMPLING, FEWEST_MOMENTS = 4, 128


@dataclass(frozen=True)
class Family:
    sources: tuple[S, ...]  # each test reads one of these, so a repeat counts double
    windows: tuple[float, float] = (0, 1)  # on a log scale from 4 samples to the series' length
    single: float = 0.2  # the share of tests that read one value, not the difference of two
    clock: float = 0  # the share that ask how far into the series the moment lies
    across: float = 0  # the share that compare two channels
    standard: bool = False  # whether the series' amplitude is divided out
    spectral: bool = False
    magnitude: bool = False  # whether it reads the magnitudes of three-axis sensors


FINE, COARSE = (0, 0.55), (0.45, 1)
MIXED = (S.SHAPE, S.SHAPE, S.SHAPE, S.SLOPE, S.SLOPE, S.ROUGH)
FAMILIES = (
    # The level.
    Family((S.LEVEL,), single=0.6, clock=0.05, across=0.3),
    Family((S.LEVEL,), (0.5, 1), single=1, clock=0.35),
    # Fine shape.
    Family((S.SHAPE, S.SLOPE, S.SLOPE), (0, 0.2), single=0.4),
    Family((S.SHAPE,), (0.15, 0.6), single=0.1),
    Family((S.SLOPE,), FINE, single=0.5),
    Family((S.SLOPE,), (0.2, 0.8), single=0),
    Family((S.SLOPE,), (0.2, 0.7), single=1, clock=0.35),
    Family(MIXED, FINE, across=0.5, standard=True),
    # Coarse shape.
    Family((S.SHAPE,), COARSE, single=0.1),
    Family((S.SLOPE,), COARSE, single=0.5),
    Family(MIXED, COARSE, standard=True),
    Family(MIXED, (0.2, 1), clock=0.3),
    Family((S.LOOP,), COARSE),
    Family((S.LOOP, S.LOOP, S.SLOPE), (0.8, 1)),
    Family((S.ISLAND,), (0.6, 1)),
    # The envelope.
    Family((S.ROUGH, S.BEND), single=0.6),
    Family((S.HIGH, S.LOW), (0.15, 0.6)),
    Family((S.HIGH, S.LOW), COARSE),
    Family((S.HIGH, S.LOW), (0.3, 0.9), single=0.7, clock=0.3),
    # The spectrum, which comes last as it does in the vector.
    Family((S.SHAPE,), (0.3, 1), single=0, standard=True, spectral=True),
    Family((S.LEVEL, S.LEVEL, S.SLOPE), clock=0.1, spectral=True),
    Family((S.LEVEL,), (0, 0.5), single=0.8, clock=0.35, spectral=True),
)
ON_MAGNITUDES = (
    Family((S.LEVEL,), single=0.6, magnitude=True),
    Family((S.SHAPE, S.SLOPE, S.SLOPE), FINE, single=0.4, magnitude=True),
    Family(MIXED, COARSE, standard=True, magnitude=True),
    Family((S.HIGH, S.LOW, S.ROUGH), (0.15, 0.8), single=0.4, magnitude=True),
)


def draw_tests(
    families: list[Family],
    threshold_sample: Batch,
    length: int,
    normalize: bool,
    rng: np.random.Generator,
    magnitudes: int = 0,
) -> WordTests:
    """A group for each entry of `families`, in which equal entries are neighbours. Windows reach `length`.

    The sample's last channels are `magnitudes`, one for every three of the others.
    """
    axes = threshold_sample.channels - magnitudes
    channel, source, standard, level, lag = _draw_taps(families, axes, length, rng)
    if magnitudes:
        turned = np.array([family.magnitude for family in families], bool)
        channel[turned] = axes + channel[turned] * magnitudes // axes
    if normalize:
        source[source == S.LEVEL] = S.SHAPE
        standard[:] = True
    signal = source > S.CLOCK  # the other two rows are the same in every channel and at every level
    rows, row = _list_rows(channel * signal, source, standard * signal, level * signal)
    blank = np.zeros((len(families), BITS), np.float32)
    taps = np.stack([row, lag], axis=-1)
    word_tests = WordTests(*centre_and_gain(threshold_sample), rows, taps, blank, _longest_step(length))
    return (
        replace(word_tests, thresholds=draw_thresholds(word_tests, threshold_sample, rng))
        if families
        else word_tests
    )


def centre_and_gain(threshold_sample: Batch) -> tuple[Floats, Floats]:
    samples = np.concatenate(list(threshold_sample), axis=1)
    low, high = samples.min(axis=1), samples.max(axis=1)
    return samples.mean(axis=1), 1 / np.where(high - low > 1e-300, high - low, 1)


def _longest_step(length: int) -> int:
    return min(1 << max((length - 1) // FEWEST_MOMENTS, 1).bit_length() - 1, WIDEST)


def _draw_taps(families: list[Family], channels: int, length: int, rng: np.random.Generator) -> list[Ints]:
    """The channel, source, standard flag, level and lag of each tap, as (groups, tests, 2) arrays."""
    groups, tests, taps = (len(families), 1, 1), (len(families), BITS, 1), (len(families), BITS, 2)
    runs, second = [list(run) for _, run in groupby(families)], np.array([False, True])
    kinds, sizes = [run[0] for run in runs], np.array([len(run) for run in runs], np.int64)

    def each(values: Any) -> Array:
        """From a value for each family, one for each group."""
        return np.repeat(values, sizes).reshape(groups)

    def below(bounds: Array) -> Ints:
        """A random number for each test. `rng.integers` is slow for bounds that vary."""
        return (rng.random(tests) * bounds).astype(np.int64)

    def share(field: str) -> Array:
        return np.asarray(rng.random(tests) < each([getattr(kind, field) for kind in kinds]))

    # Windows rise evenly within a family, so that neighbouring groups find their rows in the cache.
    rank = np.arange(len(families)).reshape(groups) - each(sizes.cumsum() - sizes) + rng.random(groups)
    low, high = (each([kind.windows[end] for kind in kinds]) for end in (0, 1))
    widest = min(max(length, NARROWEST + 1), WIDEST)
    window = (NARROWEST * (widest / NARROWEST) ** (low + (high - low) * rank / each(sizes))).astype(np.int64)
    level = np.clip(np.log2(window) - rng.uniform(*POOLING, tests), 0, LEVELS - 1).astype(np.int64)
    clock = share("clock")
    # A group is counted in the largest step that divides its lags.
    finest = np.where(clock, WIDEST, 1 << level).min(axis=1, keepdims=True)
    step = np.clip(finest // OVERSAMPLING, 1, _longest_step(length))
    places = np.maximum(window // step, 2)
    place = (below(places) + second * (1 + below(places - 1))) % places
    lag = (place - places // 2 - (1 << level) // step // 2) * step

    channel = np.where(rng.random(groups) < 0.5, *(rng.integers(channels, size=s) for s in (tests, groups)))
    channel = np.where(share("across") & second, rng.integers(channels, size=taps), channel)
    choices = np.array([len(kind.sources) for kind in kinds], np.int64)
    chosen = each(choices.cumsum() - choices) + below(each(choices))
    source = np.where(clock, S.CLOCK, np.array([one for kind in kinds for one in kind.sources])[chosen])
    source = np.where((share("single") | clock) & second, S.ZERO, source)
    parts = channel, source, each([kind.standard for kind in kinds]), level, lag
    return [np.broadcast_to(part, taps).astype(np.int64) for part in parts]


def _list_rows(channel: Ints, source: Ints, standard: Ints, level: Ints) -> tuple[Ints, Ints]:
    """The rows that the taps read, with the finer ones that those are pooled from; and each tap's row."""
    shape = (int(channel.max(initial=0)) + 1, len(S), 2, LEVELS)
    read = np.zeros(shape, bool)
    read[channel, source, standard, level] = True
    needed = np.logical_or.accumulate(read[..., ::-1], axis=-1)[..., ::-1]
    numbers = needed.cumsum().reshape(shape) - 1
    return np.ascontiguousarray(np.argwhere(needed)), numbers[channel, source, standard, level]
