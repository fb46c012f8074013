"""Dense temporal SIFT (Bailly et al., arXiv 1601.01799): sums of gradients at many Gaussian scales."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.classifiers.registry import ClassifierName
from wavewords.engine.descriptor import ChannelScaling, Descriptor, locate, phases, whole
from wavewords.engine.grid import Choices, ParamGrid, Params, doubling
from wavewords.engine.jit import kernel
from wavewords.engine.search.method import SearchedMethod

SIGMA = 1.6
GROWTH = 1.257013374521
MAX_SCALES = 24  # reached at 3,100 samples. Without a cap, smoothing would take quadratic time
LEVEL = 0.15  # the weight of the level beside the gradients

Blocks = Annotated[int, Field(ge=2, le=32, multiple_of=2)]
BlockSize = Annotated[int, Field(ge=2, le=64, multiple_of=2)]


def _gaussians() -> tuple[Singles, Ints]:
    """Each scale's density from its middle outwards, and its radius, made even with a tap of zero."""
    sigmas = SIGMA * GROWTH ** np.arange(MAX_SCALES)[:, None]
    radii = (4 * sigmas[:, 0]).astype(np.int64)
    taps = np.arange(radii[-1] + 2)
    density = np.exp(-0.5 * (taps / sigmas) ** 2) / (sigmas * math.sqrt(2 * math.pi))
    return np.where(taps <= radii[:, None], density, 0).astype(np.float32), radii + radii % 2


GAUSSIANS, RADII = _gaussians()


@dataclass(frozen=True)
class Sift(Descriptor, kind="sift"):
    """Without `normalize` the sums become square roots, and the smoothed level follows each channel's."""

    blocks: Blocks
    block_size: BlockSize
    scales: Annotated[int, Field(ge=1, le=MAX_SCALES)]

    @property
    def size(self) -> int:
        return self.channels * (2 * self.blocks + (not self.scaling.normalize))

    @property
    def per_keypoint(self) -> int:
        return self.scales

    def at(self, signal: Floats, first: int, count: int) -> Array:
        return _describe(signal, first, count, self.step, self._weights, self.scales, self.size)

    @cached_property
    def _weights(self) -> Singles:
        half = self.blocks * self.block_size // 2
        offsets = np.delete(np.arange(-half, half + 1), half).reshape(self.blocks, self.block_size)
        weights: Singles = np.exp(-0.5 * (offsets / half) ** 2).astype(np.float32)
        return weights


class SiftMethod(SearchedMethod):
    blocks: Choices[Blocks] = None
    block_size: Choices[BlockSize] = None
    classifier: ClassifierName = "linear_svm"

    leading: ClassVar[tuple[str, ...]] = ("blocks", "block_size")

    def keypoints(self) -> int:
        """Each gives a descriptor at every scale, so few suffice. The published descriptor needs them all."""
        return super().keypoints() if self.normalize or self.grid == "full" else 128

    def descriptor_grid(self, length: int, channels: int, full: bool) -> ParamGrid:
        if full:
            return {"blocks": (4, 8, 12, 16, 20), "block_size": (4, 8), "words": doubling(32, 1024)}
        return {"blocks": (4, 12, 20), "block_size": (4, 8)}

    def descriptor_size(self, params: Params, channels: int) -> int:
        return channels * (2 * int(params["blocks"]) + (not self.normalize))

    def descriptor(self, params: Params, scaling: ChannelScaling, batch: Batch, seed: int) -> Sift:
        scales = scale_count(int(np.median(batch.lengths)))
        return Sift(scaling, params["step"], params["blocks"], params["block_size"], scales)


def scale_count(length: int) -> int:
    return min(max(int(math.log(length / (8 * SIGMA), GROWTH)), 1), MAX_SCALES)


@kernel()
def _describe(
    signal: Floats, first: int, count: int, step: int, weights: Singles, scales: int, size: int
) -> Singles:
    """Scale by scale. Only the samples from `start` to `end` are smoothed: those that the keypoints see."""
    (channels, length), half, reach = signal.shape, weights.size // 2, RADII[scales - 1]
    found = np.empty((size, scales * count + 64), np.float32)  # a scale's spare lanes spill into the next
    origin, span = first - half, (whole(count) - 1) * step + 2 * half + 1
    start, end = max(origin - 1, 0), min(origin + span + 1, length)
    smoothed, gradient = np.empty(whole(end - start), np.float32), np.zeros(span, np.float32)
    with_level = size // channels % 2 == 1
    inner, ahead = gradient[start + 1 - origin :], smoothed[2:]
    for channel in range(channels):
        rows = found[channel * size // channels : (channel + 1) * size // channels]
        padded = _reflected(signal[channel], start - reach, len(smoothed) + 2 * reach)
        for scale in range(scales):
            _smooth(padded, reach, scale, smoothed)
            for t in range(end - start - 2):
                inner[t] = (ahead[t] - smoothed[t]) * np.float32(0.5)
            if end == length > 1 and length - 1 - origin < span:
                gradient[length - 1 - origin] = smoothed[end - start - 1] - smoothed[end - start - 2]
            _sum_blocks(phases(gradient, step), weights, rows, np.uint64(scale * count), whole(count))
            if with_level:
                for t in range(count):
                    rows[-1, scale * count + t] = LEVEL * smoothed[first + t * step - start]
        if with_level:
            _take_roots(rows[:-1], scales * count)
    return found[:, : scales * count]


@kernel()
def _take_roots(rows: Singles, count: int) -> None:
    """Or the steepest few gradients of a data set would take most of the words."""
    for j in range(len(rows)):
        for t in range(count):
            rows[j, t] = np.sqrt(rows[j, t])


@kernel()
def _reflected(samples: Floats, start: int, length: int) -> Singles:
    copy, period = np.empty(length, np.float32), max(2 * len(samples) - 2, 1)
    place = start % period
    for t in range(length):
        copy[t] = samples[min(place, period - place)]
        place = place + 1 if place + 1 < period else 0
    return copy


@kernel(fastmath={"contract"})
def _smooth(padded: Singles, middle: int, scale: int, smoothed: Singles) -> None:
    gaussian, taps = GAUSSIANS[scale], RADII[scale] // 2
    centre, peak = padded[middle:], gaussian[0]
    for t in range(len(smoothed)):
        smoothed[t] = peak * centre[t]
    for u in range(1, taps + 1):  # four samples a pass: the stores are the bottleneck
        v = u + taps
        a, b, c, d = padded[middle - u :], padded[middle + u :], padded[middle - v :], padded[middle + v :]
        near, far = gaussian[u], gaussian[v]
        for t in range(len(smoothed)):
            smoothed[t] = smoothed[t] + near * (a[t] + b[t]) + far * (c[t] + d[t])


@kernel(fastmath={"contract"})
def _sum_blocks(gradient: Singles, weights: Singles, rows: Singles, column: np.uint64, lanes: int) -> None:
    (blocks, block_size), step, zero = weights.shape, len(gradient), np.float32(0)
    for block in range(blocks):
        falls, rises = rows[2 * block, column:], rows[2 * block + 1, column:]
        for t in range(lanes):
            falls[t] = rises[t] = 0
        for i in range(0, block_size, 2):
            offset = block * block_size + i + (2 * block >= blocks)  # the keypoint itself is skipped
            (j, a), (k, b) = locate(offset, step), locate(offset + 1, step)
            p, q = weights[block, i], weights[block, i + 1]
            for t in range(np.uint64(lanes)):
                x, y = gradient[j, a + t], gradient[k, b + t]
                falls[t] = falls[t] + p * max(-x, zero) + q * max(-y, zero)
                rises[t] = rises[t] + p * max(x, zero) + q * max(y, zero)
