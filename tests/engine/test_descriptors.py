"""Each descriptor against figures that can be checked by hand, and against a plain statement of it."""

import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

from tests.engine.published import reloaded
from wavewords.engine import descriptor as base
from wavewords.engine.batch import Batch
from wavewords.engine.codebooks.hamming import Hamming
from wavewords.engine.descriptor import ChannelScaling
from wavewords.engine.descriptors import sift, wavelet
from wavewords.engine.descriptors.brief import LEVEL, Brief
from wavewords.engine.methods import choose_method

shapes = given(
    length=st.integers(1, 200), channels=st.integers(1, 3), step=st.integers(1, 5), normalize=st.booleans()
)
few = settings(max_examples=25, deadline=None)


def made(method, series, *, options=None, normalize=True, step=1, **chosen):
    batch, maker = Batch.of([series]), choose_method(method, {"normalize": normalize, **(options or {})})
    return maker.descriptor({"step": step, **chosen}, ChannelScaling.learn(batch, normalize), batch, 0)


def described(descriptor, series):
    return np.concatenate(list(descriptor.describe(series)), axis=1)


def walk(channels, length):
    return np.random.default_rng(length).normal(size=(channels, length)).cumsum(axis=1)


def windows(descriptor, series, width):
    """(channels, keypoints, width)"""
    padded = np.pad(descriptor.scaling(series), ((0, 0), (width // 2, width - 1 - width // 2)), "edge")
    return sliding_window_view(padded, width, axis=1)[:, :: descriptor.step]


def test_scaling_is_to_the_unit_range_or_by_the_training_set():
    series = np.array([[2.0, 4, 6, 4], [7, 7, 7, 7]])
    batch = Batch.of([series])
    assert_array_equal(ChannelScaling.learn(batch, True)(series), [[0, 0.5, 1, 0.5], [0, 0, 0, 0]])
    assert_allclose(ChannelScaling.learn(batch, False)(series + 7)[:, 0], [5 / np.sqrt(2), 1])


def test_a_brief_bit_is_set_when_the_first_sample_is_lower():
    series = np.array([[1.0, 3, 2, 2]])  # the windows are 1 1 3, 1 3 2, 3 2 2 and 2 2 2
    pairs, margins = np.array([[0, 1], [1, 2], [2, 0]]), np.zeros((1, 3), np.float32)
    brief = Brief(ChannelScaling.learn(Batch.of([series]), True), 1, 3, pairs, margins)
    assert described(brief, series).tolist() == [[0b010, 0b001, 0b100, 0b000]]


def test_normalized_brief_is_the_papers_own():
    series = walk(1, 50)
    brief = made("brief", series, width=2, pairs=64)
    assert (brief.pairs.sum(axis=1) == 1).all()  # two different samples of the window
    assert_array_equal(described(brief, series), described(brief, series**3))


@few
@shapes
def test_brief_matches_its_definition(length, channels, step, normalize):
    series = walk(channels, length)
    brief = made("brief", series, normalize=normalize, step=step, width=13, pairs=45)
    seen, (firsts, seconds) = windows(brief, series, 13).astype(np.float32), brief.pairs.T
    bits = seen[..., firsts] - seen[..., seconds] * (seconds != LEVEL) < brief.margins[:, None]
    assert_array_equal(Hamming.coordinates(described(brief, series), brief.size), np.hstack(bits))


def test_a_haar_word_is_the_centred_sums_of_pairs_at_unit_length():
    series = np.array([[0.0, 2, 5, 7]])
    haar = made("wavelet", series, options={"wavelet": "haar"}, width=4, level=1)
    assert_allclose(described(haar, series)[:, 2], [-(0.5**0.5), 0.5**0.5], rtol=1e-6)
    assert not described(haar, np.full((1, 9), 3.0)).any()


@few
@shapes
def test_wavelet_words_match_pywavelets(length, channels, step, normalize):
    series = walk(channels, length)
    descriptor = made("wavelet", series, normalize=normalize, step=step, width=31, level=2)
    seen = windows(descriptor, series, 31)
    means = seen.mean(axis=2, keepdims=True)
    words = pywt.wavedec(seen - means, "db3", level=2)[0] / np.sqrt(31)
    lengths = np.linalg.norm(words, axis=2, keepdims=True)
    if normalize:
        words = words / np.maximum(lengths, wavelet.FLAT)
    else:
        words = np.dstack([words / np.sqrt(lengths + 1e-18), wavelet.LEVEL * means])
    assert_allclose(described(descriptor, series).T, np.hstack(words), atol=2e-3)


def test_every_discrete_wavelet_can_be_saved_and_has_the_size_that_was_admitted():
    series = walk(1, 40)
    for name in pywt.wavelist(kind="discrete"):
        descriptor = made("wavelet", series, options={"wavelet": name}, normalize=False, width=32, level=3)
        size = choose_method("wavelet", {"wavelet": name}).descriptor_size({"width": 32, "level": 3}, 1)
        descriptor.check()
        assert described(descriptor, series).shape == (size, 40)


def test_sift_gives_the_values_of_its_authors_program():
    time = np.arange(64)
    series = (np.sin(time / 3) + time / 32)[None]
    found = described(reloaded(made("sift", series, blocks=4, block_size=4)), series).T
    assert found.shape == (448, 8)
    assert found.sum(dtype=np.float64) == pytest.approx(176.99803, abs=1e-4)
    assert_allclose(found[0], [0, 0, 0, 0, 0, 0.150047, 0.089992, 0.000771], atol=1e-6)
    assert_allclose(found[32], [0.113311, 0, 0.228401, 0, 0, 0.169016, 0, 0.239125], atol=1e-6)
    assert_allclose(found[6 * 64 + 63], [0, 0.063846, 0, 0.048872, 0, 0, 0, 0], atol=1e-6)


def plain_sift(samples, scale, blocks, block_size, level):
    sigma, half = 1.6 * 1.257013374521**scale, blocks * block_size // 2
    taps = np.arange(-int(4 * sigma), int(4 * sigma) + 1)
    density = np.exp(-(taps**2) / (2 * sigma**2)) / (sigma * np.sqrt(2 * np.pi))
    smoothed = np.convolve(np.pad(samples, taps[-1], "reflect"), density, "valid")
    gradient = np.r_[0, np.gradient(smoothed)[1:]] if len(samples) > 1 else np.zeros(1)
    near = sliding_window_view(np.pad(gradient, half), 2 * half + 1)
    near = np.delete(near * np.exp(-(np.arange(-half, half + 1) ** 2) / (2 * half**2)), half, axis=1)
    runs = near.reshape(len(samples), blocks, block_size)
    sums = np.dstack([-runs.clip(max=0).sum(axis=2), runs.clip(min=0).sum(axis=2)]).reshape(len(samples), -1)
    return np.column_stack([np.sqrt(sums), sift.LEVEL * smoothed]) if level else sums


@few
@shapes
def test_sift_matches_its_definition(length, channels, step, normalize):
    series = walk(channels, length)
    descriptor = sift.Sift(ChannelScaling.learn(Batch.of([series]), normalize), step, 6, 4, 9)
    expected = [
        np.hstack([plain_sift(row, scale, 6, 4, not normalize)[::step] for row in descriptor.scaling(series)])
        for scale in range(9)
    ]
    assert_allclose(described(descriptor, series).T, np.vstack(expected), atol=1e-5 if normalize else 2e-3)


@pytest.mark.parametrize("step", [1, 3])
@pytest.mark.parametrize("method", ["brief", "sift", "wavelet"])
def test_a_long_series_comes_in_blocks_that_hide_their_seams(method, step, monkeypatch):
    series = walk(2, 500)
    descriptor = made(
        method, series, normalize=False, step=step, width=32, pairs=40, level=1, blocks=4, block_size=4
    )
    whole = described(descriptor, series)
    monkeypatch.setattr(base, "BLOCK", 1)
    blocks = [block.reshape(len(block), descriptor.per_keypoint, -1) for block in descriptor.describe(series)]
    assert max(block.shape[2] for block in blocks) == 16
    assert_array_equal(np.dstack(blocks).reshape(whole.shape), whole)
