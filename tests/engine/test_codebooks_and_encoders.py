"""Words and vectors, on inputs small enough to check by hand and against plain numpy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from wavewords.engine import descriptor as base
from wavewords.engine.batch import Batch
from wavewords.engine.codebooks import kmeans
from wavewords.engine.codebooks.euclidean import Euclidean
from wavewords.engine.codebooks.hamming import Hamming
from wavewords.engine.descriptor import ChannelScaling
from wavewords.engine.descriptors.brief import Brief
from wavewords.engine.descriptors.sift import Sift
from wavewords.engine.encoders.bossanova import BossaNova
from wavewords.engine.encoders.bow import Bow
from wavewords.engine.encoders.vlad import Vlad

UNIT = ChannelScaling(True, np.zeros(1), np.ones(1))
LINE = Euclidean.around(np.float32([[0], [10]]))
POINTS = np.float32([[1, -3, 8, 11, 10]])

sizes = given(words=st.integers(3, 70), size=st.integers(1, 70), count=st.integers(1, 300))
few = settings(max_examples=25, deadline=None)


def pooled(encoder, codebook, descriptors):
    sums = np.zeros((1, encoder.size(codebook)))
    encoder.pool(codebook, descriptors, np.zeros(descriptors.shape[1], np.int64), sums)
    return sums[0]


def packed(bits):
    return np.ascontiguousarray(Hamming.around(np.float32(bits)).strings.T)


def test_hamming_distance_counts_differing_bits_and_ties_go_to_the_first_word():
    codebook = Hamming(2, 4, np.uint32([[0b0000], [0b1111]]))
    words, distances = codebook.nearest(np.uint32([[0b0001, 0b0111, 0b0101]]), 2)
    assert words.T.tolist() == [[0, 1], [1, 0], [0, 1]]
    assert distances.T.tolist() == [[1, 3], [1, 3], [2, 2]]


def test_a_binary_word_is_the_majority_of_its_members():
    assert Hamming.around(np.float32([[0.9, 0.2, 0.6]])).strings.tolist() == [[0b101]]


@few
@sizes
def test_the_nearest_bit_strings_are_those_of_a_full_sort(words, size, count):
    bits = np.random.default_rng(size).integers(2, size=(words + count, size))
    found, distances = Hamming.around(np.float32(bits[:words])).nearest(packed(bits[words:]), 3)
    expected = (bits[:words, None] != bits[words:]).sum(axis=2)
    assert_array_equal(found, expected.argsort(axis=0, kind="stable")[:3])
    assert_array_equal(distances, np.sort(expected, axis=0)[:3])


@few
@sizes
def test_the_nearest_points_are_those_of_a_full_sort(words, size, count):
    points = np.random.default_rng(size).normal(size=(words + count, size)).astype(np.float32)
    found, distances = Euclidean.around(points[:words]).nearest(points[words:].T.copy(), 3)
    squares = np.square(points[:words, None] - points[words:]).sum(axis=2)
    for got in (distances**2, np.take_along_axis(squares, found, axis=0)):
        assert_allclose(got, np.sort(squares, axis=0)[:3], rtol=1e-4, atol=1e-5)


def test_kmeans_finds_the_means_of_two_clouds():
    rng = np.random.default_rng(0)
    sample = np.float32(rng.normal(size=(4, 600)) + 20 * (np.arange(600) % 2))
    codebook = kmeans.learn_codebook(Sift(UNIT, 1, 2, 2, 1), sample, 2, seed=0)
    assert_allclose(np.sort(codebook.centres, axis=0), [[0] * 4, [20] * 4], atol=1)


def test_k_majority_recovers_bit_strings_from_noisy_copies():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=(2, 40))
    sample = packed(np.tile(truth, (200, 1)) ^ (rng.random((400, 40)) < 0.1))
    brief = Brief(UNIT, 1, 2, np.zeros((40, 2), np.int64), np.zeros((1, 40), np.float32))
    assert sorted(kmeans.learn_codebook(brief, sample, 2, seed=0).points.tolist()) == sorted(truth.tolist())


def test_the_codebooks_sample_stays_bounded_on_a_long_series():
    batch = Batch.of(np.random.default_rng(0).normal(size=(1, 1, 200_000)))
    sample = kmeans.sample_descriptors(Sift(UNIT, 1, 2, 2, 4), batch, seed=0)
    assert sample.shape[1] == pytest.approx(kmeans.SAMPLE, rel=0.01)


def test_the_sample_stays_bounded_when_there_are_more_blocks_than_it_has_room(monkeypatch):
    monkeypatch.setattr(kmeans, "SAMPLE", 10)
    monkeypatch.setattr(base, "BLOCK", 1)
    batch = Batch.of(np.random.default_rng(0).normal(size=(1, 1, 5_000)))
    assert 5 <= kmeans.sample_descriptors(Sift(UNIT, 1, 2, 2, 1), batch, seed=0).shape[1] <= 20


def test_a_bag_counts_nearest_words_and_its_features_are_roots_of_shares():
    vectors = Bow().vectors(pooled(Bow(), LINE, POINTS)[None])
    assert (vectors.tolist(), vectors.dtype.kind) == ([[2, 3]], "u")
    assert_allclose(Bow().features(vectors) ** 2, [[0.4, 0.6]], rtol=1e-6)


def test_vlad_sums_residuals_then_takes_signed_roots_at_unit_length():
    sums = pooled(Vlad(), LINE, np.float32([[1, -4, 9, 12]]))
    assert sums.tolist() == [-3, 1]
    assert_allclose(Vlad().vectors(sums[None]), [[-np.sqrt(3) / 2, 0.5]], rtol=1e-6)


def test_vlad_on_bits_sums_the_bits_that_differ():
    codebook = Hamming(2, 3, np.uint32([[0b000], [0b111]]))
    assert pooled(Vlad(), codebook, np.uint32([[0b001, 0b001, 0b011]])).tolist() == [2, 0, 0, 0, 0, -1]


def test_a_sigma_is_the_root_mean_square_distance_of_a_words_members():
    options = {"bins": 2, "neighbours": 9, "reach": 3.0}
    codebook = Euclidean.around(np.float32([[0], [10], [99]]))
    encoder = BossaNova.learn(codebook, POINTS, options)
    assert_allclose(encoder.sigmas, np.sqrt([5, 5 / 3, 3 / 4]), rtol=1e-5)  # the empty word has the floor
    assert encoder.neighbours == 3


def test_bossanova_shares_a_descriptor_between_the_bins_of_its_nearest_words():
    near, far = np.array([np.e, 1]) / (np.e + 1)  # 2 lies one sigma from word 0, and two from word 1
    sigmas, two = np.float32([2, 4]), np.float32([[2]])
    assert_allclose(pooled(BossaNova(2, 2, 3.0, sigmas), LINE, two), [near, 0, 0, far, 1, 0], rtol=1e-6)
    assert_allclose(pooled(BossaNova(2, 2, 1.5, sigmas), LINE, two), [0, near, 0, 0, 1, 0], rtol=1e-6)


def test_bossanova_with_one_bin_and_one_neighbour_is_the_bag_twice():
    assert pooled(BossaNova(1, 1, 1e30, np.float32([1, 1])), LINE, POINTS).tolist() == [2, 3, 2, 3]


def test_a_descriptors_weights_sum_to_one():
    sums = pooled(BossaNova(4, 2, 1e30, np.float32([1, 3])), LINE, POINTS)
    assert sums[:8].sum() == pytest.approx(5)
