"""Mini-batch k-means (Sculley, 2010) on a bounded sample. On bits it is k-majority."""

import math
from itertools import islice

import numpy as np

from wavewords.engine.arrays import Array, Singles
from wavewords.engine.batch import Batch
from wavewords.engine.codebooks.base import Codebook
from wavewords.engine.codebooks.euclidean import Euclidean
from wavewords.engine.codebooks.hamming import Hamming
from wavewords.engine.descriptor import Descriptor
from wavewords.engine.jit import kernel

SAMPLE = 16_384  # descriptors
SAMPLE_VALUES = 1 << 24
SAMPLE_SERIES = 256  # series
BATCHES = 12
PER_WORD = 4  # descriptors in a batch


def sample_descriptors(descriptor: Descriptor, batch: Batch, seed: int) -> Array:
    """A like share of the descriptors of some series. Only one block of the rest is held at a time."""
    rng = np.random.default_rng(seed)
    sampled = batch.take(rng.permutation(len(batch))[:SAMPLE_SERIES])
    total = int((-(-sampled.lengths // descriptor.step)).sum()) * descriptor.per_keypoint
    share = min(SAMPLE, SAMPLE_VALUES // descriptor.size) / total
    # A block gives at least one descriptor, so where that is too many, blocks are passed over.
    stride, kept = math.ceil(1 / (share * descriptor.block_keypoints * descriptor.per_keypoint)), []
    for series in sampled:
        for block in islice(descriptor.describe(series), 0, None, stride):
            count = block.shape[1]
            picks = (rng.random(int(share * count) + 1) * count).astype(np.intp)
            kept.append(block if share >= 1 else block.take(picks, axis=1))
    return np.concatenate(kept, axis=1)


def learn_codebook(descriptor: Descriptor, sample: Array, words: int, seed: int) -> Codebook:
    space = Hamming if descriptor.binary else Euclidean
    rng, size = np.random.default_rng(seed), descriptor.size
    means = space.coordinates(_distinct(sample, words, rng), size)
    members = np.zeros(words, np.float32)
    for _ in range(BATCHES):
        drawn = sample.take(rng.integers(sample.shape[1], size=max(256, PER_WORD * words)), axis=1)
        (nearest,), _ = space.around(means).nearest(drawn, 1)
        _absorb(means, members, nearest, space.coordinates(drawn, size))
    return space.around(means)


def _distinct(sample: Array, count: int, rng: np.random.Generator) -> Array:
    """Random descriptors, unlike each other while there are enough: a twin word would stay empty."""
    drawn = np.ascontiguousarray(sample.T[rng.permutation(sample.shape[1])[: max(2048, 4 * count)]])
    _, firsts = np.unique(drawn.view(f"V{drawn[0].nbytes}"), return_index=True)
    return drawn[np.resize(np.sort(firsts), count)].T


@kernel()
def _absorb(means: Singles, members: Singles, nearest: Array, points: Singles) -> None:
    """Keeps each word the running mean of all that it has been nearest to."""
    for i in range(len(points)):
        mean, point = means[nearest[i]], points[i]
        members[nearest[i]] += 1
        rate = np.float32(1) / members[nearest[i]]
        for j in range(len(mean)):
            mean[j] += (point[j] - mean[j]) * rate
