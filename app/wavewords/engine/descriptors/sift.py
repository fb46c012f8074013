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
from wavewords.engine.descriptors.base import Descriptor, Scaling, phases, whole
from wavewords.engine.jit import kernel
from wavewords.engine.search.grid import Choices, Grid, Settings, doubling
from wavewords.engine.search.method import SearchedMethod

SIGMA = 1.6
GROWTH = 1.257013374521
MAX_SCALES = 24  # reached at 3,100 samples. Without a cap, smoothing would take quadratic time
LEVEL = 0.03  # brings a level to the size of a sum of gradients

Blocks = Annotated[int, Field(ge=2, le=32, multiple_of=2)]
BlockSize = Annotated[int, Field(ge=1, le=64)]


def _gaussians() -> tuple[Singles, Ints]:
    """Each scale's density from its middle outwards, and its radius."""
    sigmas = SIGMA * GROWTH ** np.arange(MAX_SCALES)[:, None]
    radii = (4 * sigmas[:, 0]).astype(np.int64)
    density = np.exp(-0.5 * (np.arange(radii[-1] + 1) / sigmas) ** 2) / (sigmas * math.sqrt(2 * math.pi))
    return density.astype(np.float32), radii


GAUSSIANS, RADII = _gaussians()


@dataclass(frozen=True)
class Sift(Descriptor, kind="sift"):
    """Without `normalize`, the smoothed level at the keypoint follows each channel's gradients."""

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
        return _describe(
            signal, first, count, self.step, self._weights, GAUSSIANS, RADII[: self.scales], self.size
        )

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

    def descriptor_grid(self, length: int, channels: int, full: bool) -> Grid:
        if full:
            return {"blocks": (4, 8, 12, 16, 20), "block_size": (4, 8), "words": doubling(32, 1024)}
        return {"blocks": (4, 12, 20), "block_size": (4, 8)}

    def descriptor_size(self, settings: Settings, channels: int) -> int:
        return channels * (2 * int(settings["blocks"]) + (not self.normalize))

    def descriptor(self, settings: Settings, scaling: Scaling, batch: Batch, seed: int) -> Sift:
        scales = scale_count(int(np.median(batch.lengths)))
        return Sift(scaling, settings["step"], settings["blocks"], settings["block_size"], scales)


def scale_count(length: int) -> int:
    return min(max(int(math.log(length / (8 * SIGMA), GROWTH)), 1), MAX_SCALES)


@kernel(fastmath={"contract"})
def _describe(
    signal: Floats,
    first: int,
    count: int,
    step: int,
    weights: Singles,
    gaussians: Singles,
    radii: Ints,
    size: int,
) -> Singles:
    (channels, length), half = signal.shape, weights.size // 2
    found = np.empty((size, len(radii) * count), np.float32)
    lanes = whole(count)
    origin, span = first - half, (lanes - 1) * step + 2 * half + 1
    start, end = max(origin - 1, 0), min(origin + span + 1, length)
    for channel in range(channels):
        rows = found[channel * size // channels : (channel + 1) * size // channels]
        padded = _reflected(signal[channel], start - radii[-1], whole(end - start) + 2 * radii[-1])
        for scale in range(len(radii)):
            radius = radii[scale]
            smoothed = _smooth(padded[radii[-1] - radius :], gaussians[scale], radius, whole(end - start))
            gradient = np.zeros(span, np.float32)
            inner, ahead = gradient[start + 1 - origin :], smoothed[2:]
            for t in range(end - start - 2):
                inner[t] = (ahead[t] - smoothed[t]) * np.float32(0.5)
            if end == length > 1 and length - 1 - origin < span:
                gradient[length - 1 - origin] = smoothed[end - start - 1] - smoothed[end - start - 2]
            _sum_blocks(phases(gradient, step), weights, rows, scale * count, count)
            if len(rows) % 2:
                for t in range(count):
                    rows[-1, scale * count + t] = LEVEL * smoothed[first + t * step - start]
    return found


@kernel()
def _reflected(samples: Floats, start: int, length: int) -> Singles:
    copy, period = np.empty(length, np.float32), max(2 * len(samples) - 2, 1)
    place = start % period
    for t in range(length):
        copy[t] = samples[min(place, period - place)]
        place = place + 1 if place + 1 < period else 0
    return copy


@kernel(fastmath={"contract"})
def _smooth(padded: Singles, gaussian: Singles, radius: int, length: int) -> Singles:
    smoothed: Singles = padded[radius : radius + length] * gaussian[0]
    for u in range(1, radius + 1):
        before, after, weight = np.uint64(radius - u), np.uint64(radius + u), gaussian[u]
        for t in range(np.uint64(length)):
            smoothed[t] += weight * (padded[before + t] + padded[after + t])
    return smoothed


@kernel(fastmath={"contract"})
def _sum_blocks(gradient: Singles, weights: Singles, rows: Singles, column: int, count: int) -> None:
    (blocks, block_size), step, zero = weights.shape, len(gradient), np.float32(0)
    falls, rises = np.empty(whole(count), np.float32), np.empty(whole(count), np.float32)
    for block in range(blocks):
        falls[:], rises[:] = 0, 0
        for i in range(block_size):
            offset = block * block_size + i + (2 * block >= blocks)  # the keypoint itself is skipped
            slopes, weight = gradient[offset % step, offset // step :], weights[block, i]
            for t in range(len(falls)):
                falls[t] += weight * max(-slopes[t], zero)
                rises[t] += weight * max(slopes[t], zero)
        down, up = rows[2 * block, column:], rows[2 * block + 1, column:]
        for t in range(count):
            down[t], up[t] = falls[t], rises[t]
