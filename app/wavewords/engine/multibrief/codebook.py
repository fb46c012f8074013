"""Groups of six tests, each of which spells one of 64 words at every sample."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from wavewords.engine.arrays import Array, Floats, Ints, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.jit import kernel
from wavewords.engine.stage import require, within
from wavewords.engine.vectorizer import Vectorizer

BITS = 6
WORDS = 1 << BITS


@dataclass(frozen=True)
class Codebook(Vectorizer, kind="multibrief"):
    levels: int
    pad: int
    shortest: int
    longest: int
    normalize: bool
    centre: Annotated[Floats, "channels"]
    rows: Annotated[Ints, "groups 6 2"]
    offsets: Annotated[Ints, "groups 6 2"]
    thresholds: Annotated[Singles, "groups 6"]

    @property
    def channel_count(self) -> int:
        return len(self.centre)

    @property
    def encoding(self) -> str:
        return "bow"

    @property
    def size(self) -> int:
        return len(self.rows) * WORDS

    def check(self) -> None:
        require(within(self.rows, 0, self.channel_count * 3 * self.levels + 1), "a test reads no row")
        require(within(self.offsets, 0, 2 * self.pad + 1), "a test reads outside the series")

    def bank(self, series: Floats) -> Singles:
        """Haar approximations of the signal, its slope and its absolute slope; then a row of zeros."""
        series = series - (series.mean(axis=1) if self.normalize else self.centre)[:, None]
        if self.normalize:
            series = series / (series.std(axis=1, keepdims=True) + 1e-300)
        signal = np.pad(series, ((0, 0), (self.pad, self.pad)), mode="edge")
        slope, time = np.diff(signal, append=signal[:, -1:]), np.arange(signal.shape[1])
        levels = [np.concatenate([signal, slope, abs(slope)])]
        for gap in 2 ** np.arange(self.levels - 1):
            around = np.clip([time - gap // 2, time + gap - gap // 2], 0, time[-1])
            levels.append(levels[-1][:, around].mean(axis=1))
        return np.vstack([*levels, 0 * time]).astype(np.float32)

    def encode(self, batch: Batch) -> Array:
        counts = np.zeros((len(batch), self.size), np.uint32)
        for series, out in zip(batch, counts, strict=True):
            count_words(self.bank(series), series.shape[1], self.rows, self.offsets, self.thresholds, out)
        return counts

    def features(self, vectors: Array, lengths: Ints) -> Singles:
        factor = np.clip(lengths, self.shortest, self.longest) / lengths
        roots: Singles = np.sqrt(vectors * factor[:, None], dtype=np.float32)
        return roots


@kernel()
def count_words(
    bank: Singles, length: int, rows: Ints, offsets: Ints, thresholds: Singles, out: Array
) -> None:
    words = np.empty(length, np.uint8)
    for g in range(len(rows)):
        words[:] = 0
        for k in range(BITS):
            a, b = bank[rows[g, k, 0], offsets[g, k, 0] :], bank[rows[g, k, 1], offsets[g, k, 1] :]
            threshold = thresholds[g, k]
            for t in range(length):
                words[t] |= (a[t] - b[t] > threshold) << k
        for t in range(length):
            out[g * WORDS + words[t]] += 1


def learn_codebook(batch: Batch, groups: int, normalize: bool, seed: int) -> Codebook:
    rng, shape, length = np.random.default_rng(seed), (groups, BITS), int(np.median(batch.lengths))
    levels, pad = max(1, length.bit_length() - 2), length // 2 + 3
    width = np.geomspace(4, max(5, length), groups).astype(int)[:, None]
    level = np.clip(np.log2(width) - rng.uniform(1, 4, shape), 0, levels - 1).astype(int)
    source = level * 3 + rng.choice(3, shape, p=(0.6, 0.3, 0.1))
    row = source * batch.channels + rng.integers(batch.channels, size=shape)
    rows = np.dstack([row, np.where(rng.random(shape) < 0.2, levels * 3 * batch.channels, row)])
    offsets = pad - width[..., None] // 2 + rng.integers(width[..., None], size=rows.shape)
    lengths, thresholds = (int(batch.lengths.min()), int(batch.lengths.max())), np.zeros(shape, np.float32)
    book = Codebook(levels, pad, *lengths, normalize, batch.values.mean(axis=1), rows, offsets, thresholds)
    donors = rng.choice(rng.permutation(len(batch))[:64], shape)
    for donor in np.unique(donors):
        moments = rng.integers(batch.lengths[donor], size=(*shape, 1))
        values = book.bank(batch[donor])[rows, offsets + moments]
        thresholds = np.where(donors == donor, values[..., 0] - values[..., 1], thresholds)
    return replace(book, thresholds=thresholds)
