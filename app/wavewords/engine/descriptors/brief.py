"""BRIEF for time series: a bit for each of some fixed random pairs of samples around a keypoint."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.descriptor import ChannelScaling, Descriptor, Width, locate, phases, stretch, whole
from wavewords.engine.encoders.registry import EncoderName
from wavewords.engine.grid import Choices, ParamGrid, Params, doubling
from wavewords.engine.jit import kernel
from wavewords.engine.search.method import SearchedMethod
from wavewords.engine.stage import require, within

LEVEL = -1  # in place of a pair's second sample: the first is compared with the margin alone
LEVEL_SHARE = 5  # every fifth test
DONORS = 32


@dataclass(frozen=True)
class Brief(Descriptor, kind="brief"):
    """A bit is 1 when window[i1] - window[i2] < margin. The paper's margins are all 0."""

    width: Width
    pairs: Annotated[Ints, "tests 2"]
    margins: Annotated[Singles, "channels tests"]

    binary: ClassVar[bool] = True

    def check(self) -> None:
        require(len(self.margins) == self.channels, "its margins are for other channels")
        firsts, seconds = self.pairs.T
        require(
            within(firsts, 0, self.width) and within(seconds, LEVEL, self.width),
            "a test reads outside its window",
        )

    @property
    def size(self) -> int:
        return self.margins.size

    def at(self, signal: Floats, first: int, count: int) -> Array:
        return _compare(signal, first, count, self.step, self.width, self.pairs, self.margins)


class BriefMethod(SearchedMethod):
    width: Choices[Width] = None
    pairs: Choices[Annotated[int, Field(ge=1, le=4096)]] = None
    encoder: EncoderName = "bossanova"

    def descriptor_grid(self, length: int, channels: int, full: bool) -> ParamGrid:
        if full:
            return {"width": doubling(16, 1024), "pairs": doubling(16, 1024), "words": doubling(16, 512)}
        pairs = max(16, 256 // channels)
        return {"width": doubling(8, min(3 * length // 2, 1024)), "pairs": (pairs, pairs // 2)}

    def descriptor_size(self, params: Params, channels: int) -> int:
        return channels * int(params["pairs"])

    def descriptor(self, params: Params, scaling: ChannelScaling, batch: Batch, seed: int) -> Brief:
        rng, width, count = np.random.default_rng(seed), params["width"], params["pairs"]
        firsts = rng.integers(width, size=count)
        pairs = np.stack([firsts, (firsts + rng.integers(1, width, size=count)) % width], axis=1)
        margins = np.zeros((batch.channels, count), np.float32)
        if not self.normalize:
            pairs[::LEVEL_SHARE, 1] = LEVEL
            for tests in np.array_split(np.arange(count), min(DONORS, count)):
                signal = scaling(batch[int(rng.integers(len(batch)))])
                margins[:, tests] = _observed(
                    signal, pairs[tests], rng.integers(signal.shape[1], size=len(tests)) - width // 2
                )
        return Brief(scaling, params["step"], width, pairs, margins)


def _observed(signal: Floats, pairs: Ints, starts: Ints) -> Floats:
    """(channels, pairs): each pair's difference in one window. Such a margin splits real data."""
    samples = signal[:, np.clip(starts[:, None] + pairs, 0, signal.shape[1] - 1)] * (pairs != LEVEL)
    # Integer samples repeat a difference exactly. Just below it, rounding cannot decide the bit.
    margins: Floats = samples[..., 0] - samples[..., 1] - 1e-5 * abs(samples).sum(axis=2)
    return margins


@kernel()
def _compare(
    signal: Floats, first: int, count: int, step: int, width: int, pairs: Ints, margins: Singles
) -> Array:
    lanes = whole(count)
    bits = np.zeros(((margins.size + 31) // 32, lanes), np.uint32)
    for channel in range(len(signal)):
        split = phases(stretch(signal[channel], first - width // 2, (lanes - 1) * step + width), step)
        for test in range(len(pairs)):
            place, margin = channel * len(pairs) + test, margins[channel, test]
            row, bit, unset = np.uint64(place // 32), np.uint32(1 << place % 32), np.uint32(0)
            i, a = locate(pairs[test, 0], step)
            if pairs[test, 1] == LEVEL:
                for t in range(np.uint64(lanes)):
                    bits[row, t] |= bit if split[i, a + t] < margin else unset
            else:
                j, b = locate(pairs[test, 1], step)
                for t in range(np.uint64(lanes)):
                    bits[row, t] |= bit if split[i, a + t] - split[j, b + t] < margin else unset
    return bits[:, :count]
