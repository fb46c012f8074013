"""Groups of six tests, each of which spells one of 64 words at every moment of a series."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.multibrief.bank import Source, fill_bank
from wavewords.engine.multibrief.count import count_words
from wavewords.engine.stage import Stage, require, within

WIDEST = 4096  # samples in a window
LEVELS = WIDEST.bit_length() - 1


@dataclass(frozen=True)
class WordTests(Stage, kind="speller"):
    """A test has two taps (row, lag). At moment t it holds if row[t + lag] of the first, less that of the
    second, exceeds its threshold.
    """

    centre: Annotated[Floats, "channels"]
    gain: Annotated[Floats, "channels"]  # brings the training samples to about 1
    rows: Annotated[Ints, "rows 4"]  # see bank.py
    taps: Annotated[Ints, "groups 6 2 2"]
    thresholds: Annotated[Singles, "groups 6"]

    def check(self) -> None:
        require(within(self.gain, 1e-200, 1e301), "a channel's gain is out of range")
        for column, extent in zip(self.rows.T, (len(self.gain), len(Source), 2, LEVELS), strict=True):
            require(within(column, 0, extent), "a row is unknown")
        finer = np.roll(self.rows, 1, axis=0) + np.array([0, 0, 0, 1])
        follows = (self.rows == finer).all(axis=1) & (np.arange(len(finer)) > 0)
        require((follows | (self.rows[:, 3] == 0)).all(), "a row does not follow the one that it pools")
        require(len(np.unique(self.rows, axis=0)) == len(self.rows), "a row is repeated")
        require(within(self.taps[..., 0], 0, len(self.rows)), "a test reads no row")
        require(within(self.taps[..., 1], -WIDEST, WIDEST), "a test reads far outside the series")

    @property
    def groups(self) -> int:
        return len(self.taps)

    @cached_property
    def pad(self) -> int:
        """How far before and after a moment its tests read."""
        lags, spans = self.taps[..., 1], 1 << self.rows[self.taps[..., 0], 3]
        return int(np.maximum(-lags, lags + spans).max(initial=0))

    def count(self, batch: Batch, counts: Array, first_group: int) -> None:
        series = batch.values, batch.starts, batch.lengths
        tests = self.rows, self.taps, self.thresholds, self.pad
        count_words(*series, self.centre, self.gain, tests, counts, first_group)

    def bank(self, series: Floats, moments: slice) -> Singles:
        """The rows from `pad` samples before these moments to `pad` after."""
        bank = np.zeros((len(self.rows), moments.stop - moments.start + 2 * self.pad), np.float32)
        fill_bank(series, self.centre, self.gain, self.rows, moments.start - self.pad, bank)
        return bank
