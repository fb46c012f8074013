"""The compiled loops that read novelty's signs, as one call: for a short series, calls cost more than sums.

They share a file because numba's cache does not notice when a loop that is called from another file changes.
"""

import numpy as np

from wavewords.engine.arrays import Floats, Ints, Singles
from wavewords.engine.jit import kernel

STEEPNESS = 4  # the centre says little of a series well inside its radius, so that sign starts late
HIGHEST = 1e6

ExemplarArrays = tuple[Ints, Singles, Singles, Ints]
RangeArrays = tuple[Floats, Floats, Floats, Floats]


@kernel()
def strongest(
    values: Floats,
    starts: Ints,
    lengths: Ints,
    features: Singles,
    classes: Ints,
    probabilities: Floats,
    members: ExemplarArrays,
    centres: ExemplarArrays,
    ranges: RangeArrays,
    radii: Floats,
    shortest: int,
    longest: int,
    short_power: float,
) -> Floats:
    to_member, to_centre = nearest(features, classes, members), nearest(features, classes, centres)
    novelty = np.empty(len(classes))
    for i, label in enumerate(classes):
        # The radii were measured at the trained lengths. At others, the same signal's words scatter more.
        slack = max((shortest / lengths[i]) ** short_power, 1.0, (lengths[i] / longest) ** 0.5)
        member = doubted(to_member[i], probabilities[i, label]) / (radii[0, label] * slack)
        centre = 1 + STEEPNESS * (to_centre[i] / (radii[1, label] * slack) - 1)
        outside = excess(values, starts[i], lengths[i], label, ranges)
        novelty[i] = min(HIGHEST, max(outside, member, centre))
    return novelty


@kernel()
def doubted(distance: Floats, confidence: Floats) -> Floats:
    """An unknown class often lies near a known one, but splits the classifier's vote."""
    return distance * (2 - confidence)


@kernel(fastmath={"reassoc", "contract"})
def nearest(features: Singles, classes: Ints, exemplars: ExemplarArrays) -> Floats:
    """The distance from each series to the nearest point of its class."""
    columns, weights, points, firsts = exemplars
    distances, point = np.empty(len(features)), np.empty(len(columns), np.float32)
    for i, label in enumerate(classes):
        for k in range(len(point)):
            point[k] = features[i, np.uint64(columns[k])] * weights[k]
        least = np.inf
        for j in range(firsts[label], firsts[label + 1]):
            total = np.float32(0)
            for k in range(len(point)):
                gap = point[k] - points[j, k]
                total += gap * gap
            least = min(least, float(total))
        distances[i] = np.sqrt(least)
    return distances


@kernel()
def excess(values: Floats, start: int, length: int, label: int, ranges: RangeArrays) -> float:
    """How many margins a series lies outside its class's ranges, at the worst."""
    flat, low, high, strictness = ranges
    worst = 0.0
    for c in range(len(flat)):
        for k, value in enumerate(statistics(values[c, start : start + length], flat[c])):
            outside = max(low[label, c, k] - value, value - high[label, c, k])
            worst = max(worst, outside * strictness[label, c, k])
    return worst


@kernel(fastmath={"reassoc", "contract"})
def statistics(samples: Floats, flat: float) -> tuple[float, float, float]:
    """The mean, the log of the standard deviation, and the mean step in standard deviations."""
    first, total, squares, steps = samples[0], 0.0, 0.0, 0.0
    later = samples[1:]
    for t in range(len(later)):
        shifted = later[t] - first  # keeps a small signal on a large offset, and a flat line exactly flat
        total += shifted
        squares += shifted * shifted
        steps += abs(later[t] - samples[t])
    mean = total / len(samples)
    spread = np.sqrt(max(squares / len(samples) - mean * mean, 0.0)) + flat
    return first + mean, np.log(spread), steps / max(len(later), 1) / spread


@kernel()
def all_statistics(values: Floats, starts: Ints, lengths: Ints, flat: Floats) -> Floats:
    """(series, channels, 3)"""
    table = np.empty((len(starts), len(flat), 3))
    for i in range(len(starts)):
        for c in range(len(flat)):
            for k, value in enumerate(statistics(values[c, starts[i] : starts[i] + lengths[i]], flat[c])):
                table[i, c, k] = value
    return table
