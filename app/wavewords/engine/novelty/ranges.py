"""The level, spread and roughness that each class showed in each channel.

Words saturate: a sensor with 50 times its gain can spell much the same ones. These statistics do not.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Floats, Ints
from wavewords.engine.batch import Batch
from wavewords.engine.novelty.kernels import RangeArrays, all_statistics
from wavewords.engine.stage import Stage, require

LEVEL, SPREAD, ROUGHNESS = range(3)
NOTHING = 1e-150  # keeps the log of a flat line's spread finite
FLAT = 1e-4  # a spread below this share of a channel's usual one is no spread
LEVEL_MARGIN = 3.0  # spreads
SPREAD_MARGIN, WIDEST_SPREAD_MARGIN = np.log(3.0), np.log(10.0)
ROUGHNESS_MARGIN = 0.25  # a smooth curve's roughness is near 0, white noise's 1.13, a zigzag's 2
SCATTER_MARGIN = 2.0  # times the upper quartile of the distances from a class's median


@dataclass(frozen=True)
class Ranges(Stage, kind="ranges"):
    flat: Annotated[Floats, "channels"]
    low: Annotated[Floats, "classes channels 3"]
    high: Annotated[Floats, "classes channels 3"]
    strictness: Annotated[Floats, "classes channels 3"]  # one over the margin; 0 ignores a statistic

    def check(self) -> None:
        require((self.flat > 0).all(), "a channel's least spread is not positive")
        require((self.low <= self.high).all() and (self.strictness >= 0).all(), "a range is inside out")

    def distances(self, other: "Ranges", classes: Ints) -> Floats:
        """(classes, channels, 3): how many margins lie between `other`'s ranges and those of `classes`."""
        gaps = np.maximum(self.low[classes] - other.high, other.low - self.high[classes])
        return np.asarray(gaps * self.strictness[classes])

    @property
    def arrays(self) -> RangeArrays:
        return self.flat, self.low, self.high, self.strictness


def fit_ranges(batch: Batch, y: Ints, *, normalized: bool, ignores_gain: bool) -> Ranges:
    """A `normalized` model was told that level and amplitude mean nothing, short of a flat line.

    One that `ignores_gain` answers as well at any gain, so only a change that suggests a fault counts.
    """
    flat = np.full(batch.channels, NOTHING) if normalized else _flat_spreads(batch)
    table = all_statistics(batch.values, batch.starts, batch.lengths, flat)
    members = [table[y == label] for label in range(y.max() + 1)]
    low, high = np.array([one.min(axis=0) for one in members]), np.array([one.max(axis=0) for one in members])

    deviations = np.concatenate([abs(one - np.median(one, axis=0)) for one in members])
    margins = np.zeros(low.shape) + SCATTER_MARGIN * np.quantile(deviations, 0.75, axis=0)
    margins[..., LEVEL] += LEVEL_MARGIN * np.exp(high[..., SPREAD])
    margins[..., SPREAD] += WIDEST_SPREAD_MARGIN if ignores_gain else SPREAD_MARGIN
    margins[..., SPREAD] = np.minimum(margins[..., SPREAD], WIDEST_SPREAD_MARGIN)
    margins[..., ROUGHNESS] += ROUGHNESS_MARGIN
    if normalized:
        margins[..., LEVEL] = np.inf
        low[..., SPREAD] = np.minimum(low[..., SPREAD], np.log(1000 * NOTHING))
        high[..., SPREAD] = -np.log(NOTHING)
    return Ranges(flat, low, high, 1 / margins)


def _flat_spreads(batch: Batch) -> Floats:
    """For each channel, a spread too small to count. The median resists a series with a wild sample."""
    table = all_statistics(batch.values, batch.starts, batch.lengths, np.full(batch.channels, NOTHING))
    spreads = np.exp(table[..., SPREAD]).T
    moving = (one[one > 2 * NOTHING] for one in spreads)
    return np.array([NOTHING + (FLAT * np.median(one) if len(one) else 0) for one in moving])
