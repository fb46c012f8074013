"""The outline of the spectrum as it changes, for speech and other sounds with a course.

A few cosine terms of the bands' log power keep the resonances and drop the pitch. Time is counted by
loudness, so that neither the pace nor the silence around a sound changes much.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel
from wavewords.engine.multibrief.spectrum import as_batch, frame_power
from wavewords.engine.multibrief.views.base import LONGEST_FRAME, NOTHING, TAPER, View, swings
from wavewords.engine.stage import require

FLOOR = 1e-4  # of the loudest band's power at its loudest
LOUDNESS = 0.25  # the power of the power that the ear roughly hears
SILENCE = 0.1  # of the greatest loudness: below it time all but stands still
PERIODS = 16  # of the median frequency in a frame
KNEE = 1.4  # times the median frequency
BANDS, TERMS = 12, 3.3  # for each unit of pitch
SMOOTHING = np.array(
    [1, 2, 3, 2, 1]
)  # of power in relevance, or one loud sample of noise would outshine a burst
FEWEST_MOMENTS, MOST_MOMENTS = 32, 128


@dataclass(frozen=True)
class Cepstra(View, kind="cepstra"):
    """Bands lie evenly in pitch, which is `log(1 + frequency / knee)`. A channel gives one for each term."""

    knee: Annotated[float, Field(ge=1e-4, le=1)]  # in cycles per sample
    bands: Annotated[int, Field(ge=1, le=256)]
    terms: Annotated[int, Field(ge=1, le=256)]
    moments: Annotated[int, Field(ge=1, le=MOST_MOMENTS)]

    @classmethod
    def fit(cls, gain: Floats, length: int, median_frequency: float) -> Self:
        """Its scales follow the sound's own frequencies, so the sample rate need not be known."""
        frame = _power_of_two(
            min(np.clip(PERIODS / median_frequency, length / 64, length / 12), LONGEST_FRAME)
        )
        knee = max(KNEE * median_frequency, 8 / frame)
        pitch = np.log1p(0.5 / knee)
        moments = _power_of_two(np.clip(length / frame, FEWEST_MOMENTS, MOST_MOMENTS))
        return cls(gain, frame, float(knee), int(BANDS * pitch), 1 + round(TERMS * pitch), moments)

    def check(self) -> None:
        super().check()
        require(self.terms <= self.bands <= self.frame // 2, "the cepstra have too many terms or bands")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.gain) * self.terms, self.moments

    @property
    def edges(self) -> Floats:
        pitch = (np.arange(self.bands + 1) + 0.5) / (self.bands + 1) * np.log1p(0.5 / self.knee)
        return np.asarray(self.knee * np.expm1(pitch))

    def transform(self, batch: Batch) -> Batch:
        return as_batch(self._outlines(batch)[0].reshape(-1, len(batch), self.moments))

    def levels(self, viewed: Floats) -> Floats:
        return np.asarray(np.einsum("kb,ckm->cbm", np.linalg.pinv(self._cosines).T, self._by_term(viewed)))

    def credit_bands(self, credit: Floats, deviation: Floats, contrast: Floats) -> Floats:
        departs = (self.levels(deviation) * contrast[..., None]) ** 2 + 1e-12
        shares = departs / departs.sum(axis=1, keepdims=True)
        return np.asarray(np.einsum("cbm,ckm->cb", shares, self._by_term(credit)))

    def credit_samples(self, series: Floats, credit: Floats) -> Floats:
        """A moment's credit goes to the frames that it spans, and a frame's to its samples by their power."""
        spans, relevance = self._outlines(Batch.of([series]))[1], np.zeros(series.shape)
        length, count = series.shape[1], spans.shape[1]
        width, power = min(self.frame, length), swings(series) ** 2 + 1e-12
        frames = (np.arange(count) * (length - width) // max(count - 1, 1))[:, None] + np.arange(width)
        for channel, by_moment in enumerate(self._by_term(credit).sum(axis=1)):
            clock = np.r_[0, spans[channel].cumsum()]
            by_frame = np.diff(np.interp(clock, np.arange(self.moments + 1), np.r_[0, by_moment.cumsum()]))
            weights = np.convolve(power[channel], SMOOTHING)[len(SMOOTHING) // 2 :][frames]
            np.add.at(relevance[channel], frames, weights * (by_frame / weights.sum(axis=1))[:, None])
        return relevance

    def _by_term(self, values: Floats) -> Floats:
        return values.reshape(-1, self.terms, self.moments)

    def _outlines(self, batch: Batch) -> tuple[Floats, Floats]:
        """(channels, terms, series, moments); and the moments that a frame spans, as (channels, frames)."""
        power, firsts = frame_power(batch, self.gain, self.frame, TAPER)
        bounds = np.append(firsts, power.shape[1])

        def of_series(reduce: np.ufunc, by_frame: Floats) -> Floats:
            return np.repeat(reduce.reduceat(by_frame, firsts, axis=1), np.diff(bounds), axis=1)

        energy = _band_power(power, self._places, self.bands)[..., 1 : self.bands + 1]
        levels = np.log(energy / (of_series(np.maximum, energy.max(axis=2))[..., None] + NOTHING) + FLOOR)
        loudness = (energy.sum(axis=2) + NOTHING) ** LOUDNESS
        spans = np.maximum(loudness / of_series(np.maximum, loudness) - SILENCE, 0.01 * SILENCE)
        spans *= self.moments / of_series(np.add, spans)
        return _pool_frames(levels, spans, bounds, self._cosines, self.moments), spans

    @cached_property
    def _places(self) -> Floats:
        """Each bin's pitch, in bands: band b peaks at b + 1, and ends at its neighbours' peaks."""
        pitch = np.log1p(np.arange(1, self.frame // 2 + 1) / self.frame / self.knee)
        return np.asarray(pitch / pitch[-1] * (self.bands + 1))

    @cached_property
    def _cosines(self) -> Floats:
        return np.cos(np.outer(np.arange(self.terms), np.arange(self.bands) + 0.5) * np.pi / self.bands)


def _power_of_two(number: float) -> int:
    return 1 << round(float(np.log2(number)))


@kernel()
def _band_power(power: Floats, places: Floats, bands: int) -> Floats:
    """(channels, frames, bands + 3), with room for what lies beyond the outer bands."""
    energy = np.zeros((len(power), power.shape[1], bands + 3))
    for channel in range(len(power)):
        for n in range(power.shape[1]):
            for j in range(len(places)):
                below = int(places[j])
                upper = power[channel, n, j] * (places[j] - below)
                energy[channel, n, below] += power[channel, n, j] - upper
                energy[channel, n, below + 1] += upper
    return energy


@kernel()
def _pool_frames(levels: Floats, spans: Floats, bounds: Ints, cosines: Floats, moments: int) -> Floats:
    """Each moment's cosine terms, averaged over the frames that span it."""
    outlines = np.zeros((len(levels), len(cosines), len(bounds) - 1, moments))
    for channel in range(len(levels)):
        for i in range(len(bounds) - 1):
            start = 0.0
            for n in range(bounds[i], bounds[i + 1]):
                end = start + spans[channel, n]
                for k in range(len(cosines)):
                    term = 0.0
                    for band in range(cosines.shape[1]):
                        term += cosines[k, band] * levels[channel, n, band]
                    for m in range(max(int(start), 0), min(int(end) + 1, moments)):
                        outlines[channel, k, i, m] += term * (min(end, m + 1) - max(start, m))
                start = end
    return outlines
